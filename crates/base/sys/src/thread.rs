//! Threads of our own in the program's process, and what the program's threads are doing.

use std::collections::VecDeque;
use std::io;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::thread::futex;

use crate::fork::PerProcess;
use crate::signal;

/// How the names of our threads begin.
const NAME_PREFIX: &str = "gpugrind-";

/// Enough to run commands.
const STACK_BYTES: usize = 16 << 20;

/// The kernel's number for this thread.
pub fn id() -> i32 {
    rustix::thread::gettid().as_raw_pid()
}

/// Tells this thread from the others that run, without a system call.
#[inline]
pub fn key() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() as usize }
}

/// Starts a thread that takes no signals but those of its own instructions: the program means them for its threads.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let builder = std::thread::Builder::new().name(format!("{NAME_PREFIX}{name}")).stack_size(STACK_BYTES);
    signal::with_only_faults(|| builder.spawn(work)).map(drop)
}

/// A value that threads wait on. Unlike a channel it uses no thread-local variable, which a handler could not set up.
#[derive(Default)]
struct Watched<T> {
    value: Mutex<T>,
    changed: Condvar,
}

impl<T> Watched<T> {
    fn change(&self, change: impl FnOnce(&mut T)) {
        change(&mut self.value.lock().unwrap_or_else(PoisonError::into_inner));
        self.changed.notify_one();
    }

    fn wait(&self, limit: Option<Duration>, is_ready: impl Fn(&T) -> bool) -> MutexGuard<'_, T> {
        let (value, waits) = (self.value.lock().unwrap_or_else(PoisonError::into_inner), |it: &mut T| !is_ready(it));
        match limit {
            None => self.changed.wait_while(value, waits).unwrap_or_else(PoisonError::into_inner),
            Some(limit) => {
                self.changed.wait_timeout_while(value, limit, waits).unwrap_or_else(PoisonError::into_inner).0
            }
        }
    }
}

struct Job {
    work: Option<Box<dyn FnOnce() + Send>>,
    /// Set when the job is dropped: whether it has been started.
    outcome: Arc<Watched<Option<bool>>>,
}

impl Job {
    fn run(mut self) {
        self.work.take().into_iter().for_each(|work| work());
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.outcome.change(|outcome| *outcome = Some(self.work.is_none()));
    }
}

/// The queue of the thread that starts the others. `pthread_create` calls `calloc`, so a handler must not.
fn starter() -> Option<&'static Watched<VecDeque<Job>>> {
    static STARTER: PerProcess<Option<&Watched<VecDeque<Job>>>> = PerProcess::empty();
    *STARTER.get_or_init(|| {
        let jobs: &Watched<VecDeque<Job>> = Box::leak(Box::default());
        let serve = || {
            loop {
                let job = jobs.wait(None, |jobs| !jobs.is_empty()).pop_front();
                let _ = job.map(|job| spawn("worker", || job.run()));
            }
        };
        spawn("starter", serve).ok().map(|()| jobs)
    })
}

/// Makes [`run_aside`] fit for signal handlers.
pub fn prepare() {
    starter();
}

/// Runs `work` on a new thread and waits for it. Returns whether it has ended within `limit`; otherwise it goes on.
pub fn run_aside(limit: Option<Duration>, work: impl FnOnce() + Send + 'static) -> bool {
    let (Some(jobs), outcome) = (starter(), Arc::<Watched<_>>::default()) else { return false };
    jobs.change(|jobs| jobs.push_back(Job { work: Some(Box::new(work)), outcome: outcome.clone() }));
    *outcome.wait(limit, Option::is_some) == Some(true)
}

/// Sleeps while `word` is zero, until [`wake`] or the `limit`. It may also return early.
pub fn sleep_on(word: &AtomicU32, limit: Duration) {
    let _ = futex::wait(word, futex::Flags::PRIVATE, 0, futex::Timespec::try_from(limit).ok().as_ref());
}

/// Wakes a thread in [`sleep_on`]. Any signal handler may call it.
pub fn wake(word: &AtomicU32) {
    let _ = futex::wake(word, futex::Flags::PRIVATE, 1);
}

/// How often each thread of the program has been put to sleep, if all of them now sleep on a lock or a condition with
/// no time limit. When two answers agree, only a signal or a thread that `is_excused` by its id and name can make the
/// process go on.
pub fn all_sleeping(is_excused: impl Fn(i32, &str) -> bool) -> Option<Vec<(i32, String)>> {
    let mut sleepers = Vec::new();
    for task in std::fs::read_dir("/proc/self/task").ok()?.flatten() {
        let id = task.file_name().to_str()?.parse().ok()?;
        let read = |name| std::fs::read_to_string(task.path().join(name)).ok();
        let name = read("comm")?;
        if name.starts_with(NAME_PREFIX) || is_excused(id, &name) {
            continue;
        }
        let call = read("syscall")?;
        let fields: Vec<_> = call.split_whitespace().collect();
        let [number, _, _, _, time_limit, ..] = fields[..] else { return None };
        if number.parse() != Ok(libc::SYS_futex) || time_limit != "0x0" {
            return None;
        }
        sleepers.push((id, read("status")?.lines().find(|line| line.starts_with("voluntary_ctxt"))?.to_owned()));
    }
    Some(sleepers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_goes_on_after_the_limit() {
        let ((go, waiting), (done, result)) = (std::sync::mpsc::channel(), std::sync::mpsc::channel());
        assert!(!run_aside(Some(Duration::ZERO), move || done.send(waiting.recv().unwrap()).unwrap()));
        assert!(run_aside(None, move || go.send(5).unwrap()));
        assert_eq!(result.recv(), Ok(5));
    }

    #[test]
    fn a_child_gets_a_starter_of_its_own() {
        assert!(run_aside(None, || ()));
        assert_eq!(crate::fork::in_child(|| run_aside(Some(Duration::from_secs(60)), || ())), 0);
    }
}
