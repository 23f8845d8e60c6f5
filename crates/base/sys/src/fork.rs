//! What a forked child owns.
//!
//! The rule: **a child owns nothing that its parent started.** It has none of the parent's threads, any lock may be
//! held by one of those, and what is due at the parent's exit is not due at the child's. It keeps what the kernel
//! copies: plain data, and the actions of signals. Shared pages stay shared, so neither side may wipe them: see
//! [`Era`].
//!
//! So whatever has a thread, a lock that a wrapper of the C library takes, or a duty, remembers the [`Process`] that
//! made it, most simply by living in a [`PerProcess`]. Nothing is locked around a fork, since the forking thread goes
//! on to take the locks of the program's allocator, which another thread may hold while it waits for ours.
//!
//! All other state is changed only during a [`Visit`]. A child may go on with its copy if no other thread was on one.
//! Otherwise it is [stranded](is_stranded), and must leave that state alone.
//!
//! A child of `vfork` runs no fork handlers and borrows its parent's memory, threads' locks included. It may use what
//! is there, but must not take that for a description of itself.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering};
use std::sync::{LazyLock, Once, OnceLock};

static OWNER_OF_MEMORY: AtomicU32 = AtomicU32::new(0);
static VISITING_THREADS: AtomicU32 = AtomicU32::new(0);
static IS_STRANDED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static NESTED_VISITS: Cell<u32> = const { Cell::new(0) };
}

/// While it lives, this thread may hold our locks or have left our state half changed.
pub struct Visit(PhantomData<*const ()>);

impl Visit {
    /// Visits may nest.
    #[inline]
    pub fn begin() -> Visit {
        if NESTED_VISITS.replace(NESTED_VISITS.get() + 1) == 0 {
            VISITING_THREADS.fetch_add(1, Ordering::Acquire);
        }
        Visit(PhantomData)
    }

    /// Whether this thread is on one.
    pub fn is_under_way() -> bool {
        NESTED_VISITS.get() > 0
    }
}

impl Drop for Visit {
    #[inline]
    fn drop(&mut self) {
        if NESTED_VISITS.replace(NESTED_VISITS.get() - 1) == 1 {
            VISITING_THREADS.fetch_sub(1, Ordering::Release);
        }
    }
}

/// Whether this is a child that cannot use what it has of its parent's state.
#[inline]
pub fn is_stranded() -> bool {
    IS_STRANDED.load(Ordering::Relaxed)
}

/// For a handler that finds a reason of its own for [`is_stranded`].
pub extern "C" fn strand() {
    IS_STRANDED.store(true, Ordering::Relaxed);
}

/// Has every child run `handler` as soon as it is forked.
pub fn in_children(handler: extern "C" fn()) {
    // SAFETY: the function takes nothing, and this library is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// The time from one fork to the next. Shared pages that were in use in an earlier one are a relative's too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Era(u32);

static ERA: AtomicU32 = AtomicU32::new(0);

/// A segment of shared memory, since the kernel counts the processes that have one. A fork adds one, and an `exec` or
/// an exit takes one away.
static RELATIVES: LazyLock<i32> = LazyLock::new(|| {
    extern "C" fn begin_era() {
        ERA.fetch_add(1, Ordering::Relaxed);
    }
    // SAFETY: the handler only counts, and nothing uses the segment's bytes.
    unsafe {
        libc::pthread_atfork(Some(begin_era), Some(begin_era), Some(begin_era));
        let segment = libc::shmget(libc::IPC_PRIVATE, 1, 0o600);
        libc::shmat(segment, std::ptr::null(), libc::SHM_RDONLY);
        libc::shmctl(segment, libc::IPC_RMID, std::ptr::null_mut());
        segment
    }
});

impl Era {
    /// The present one.
    pub fn now() -> Era {
        LazyLock::force(&RELATIVES);
        Era(ERA.load(Ordering::Relaxed))
    }

    /// Whether another process may still have what this one had then.
    pub fn may_have_heirs(self) -> bool {
        let mut status = std::mem::MaybeUninit::<libc::shmid_ds>::zeroed();
        // SAFETY: the status is plain data, and stays zero if the call fails.
        let mut processes = || unsafe {
            libc::shmctl(*RELATIVES, libc::IPC_STAT, status.as_mut_ptr());
            status.assume_init_ref().shm_nattch
        };
        self != Era::now() && processes() != 1
    }
}

/// A process, as the owner of something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(u32);

impl Process {
    /// The one that runs this code. The first call must not come from a signal handler.
    pub fn current() -> Process {
        Process::owner_of_memory();
        Process(std::process::id())
    }

    /// The same, but in a child of `vfork` its parent. It makes no system call after the first.
    pub fn owner_of_memory() -> Process {
        extern "C" fn take_over() {
            OWNER_OF_MEMORY.store(std::process::id(), Ordering::Relaxed);
            let own = u32::from(Visit::is_under_way());
            if VISITING_THREADS.swap(own, Ordering::Relaxed) != own {
                strand();
            }
        }
        static WATCH_FORKS: Once = Once::new();
        WATCH_FORKS.call_once(|| {
            OWNER_OF_MEMORY.store(std::process::id(), Ordering::Relaxed);
            in_children(take_over);
        });
        Process(OWNER_OF_MEMORY.load(Ordering::Relaxed))
    }

    /// Whether this is the process that runs, and not one of its children.
    pub fn is_current(self) -> bool {
        self.0 == std::process::id()
    }

    /// Whether the memory here is that process's own, neither a copy of it nor borrowed by it. Makes no system call.
    #[inline]
    pub fn owns_memory(self) -> bool {
        self.0 == OWNER_OF_MEMORY.load(Ordering::Relaxed)
    }
}

/// A value that is set once in each process. A forked child finds it empty, and never drops the parent's.
pub struct PerProcess<T> {
    slot: AtomicPtr<(Process, OnceLock<T>)>,
    shared_as: PhantomData<OnceLock<T>>,
}

impl<T> PerProcess<T> {
    /// An empty one, for a `static`.
    pub const fn empty() -> PerProcess<T> {
        PerProcess { slot: AtomicPtr::new(std::ptr::null_mut()), shared_as: PhantomData }
    }

    /// The value, if this process has set it.
    #[inline]
    pub fn get(&self) -> Option<&T> {
        self.own(self.slot.load(Ordering::Acquire))?.get()
    }

    /// The value, which `make` gives if this process has not set it.
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        loop {
            let seen = self.slot.load(Ordering::Acquire);
            if let Some(cell) = self.own(seen) {
                return cell.get_or_init(make);
            }
            let fresh = Box::into_raw(Box::new((Process::owner_of_memory(), OnceLock::new())));
            if self.slot.compare_exchange(seen, fresh, Ordering::AcqRel, Ordering::Relaxed).is_err() {
                // SAFETY: no other thread has seen the box.
                drop(unsafe { Box::from_raw(fresh) });
            }
        }
    }

    #[inline]
    fn own(&self, slot: *const (Process, OnceLock<T>)) -> Option<&OnceLock<T>> {
        // SAFETY: a slot that has been published is never freed.
        unsafe { slot.as_ref() }.filter(|(owner, _)| owner.owns_memory()).map(|(_, cell)| cell)
    }
}

/// Runs `test` in a forked child, and gives its status as `waitpid` does.
#[cfg(test)]
pub(crate) fn in_child(test: impl FnOnce() -> bool) -> i32 {
    let mut status = 0;
    // SAFETY: the child runs only the test, and ends without exit handlers.
    unsafe {
        match libc::fork() {
            0 => libc::_exit(i32::from(!test())),
            child => assert_eq!(libc::waitpid(child, &mut status, 0), child),
        }
    }
    status
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_starts_with_nothing() {
        static VALUE: PerProcess<u32> = PerProcess::empty();
        let parent = Process::current();
        assert_eq!(*VALUE.get_or_init(|| 1), 1);
        let is_apart = || !parent.is_current() && !parent.owns_memory() && Process::current().owns_memory();
        assert_eq!(in_child(|| is_apart() && VALUE.get().is_none() && *VALUE.get_or_init(|| 2) == 2), 0);
        assert!(parent.is_current() && parent.owns_memory());
        assert_eq!(VALUE.get(), Some(&1));
    }

    #[test]
    fn only_the_visit_of_another_thread_strands_a_child() {
        Process::current();
        let _own = Visit::begin();
        assert_eq!(in_child(|| !is_stranded()), 0);
        let meeting = std::sync::Barrier::new(2);
        let status = std::thread::scope(|scope| {
            scope.spawn(|| drop((Visit::begin(), meeting.wait(), meeting.wait())));
            (meeting.wait(), in_child(is_stranded), meeting.wait()).1
        });
        assert_eq!((status, is_stranded()), (0, false));
    }
}
