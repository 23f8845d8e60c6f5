//! Ctrl-C, a request to terminate and `--timeout` first ask the observer where the program is.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use libc::{SIGINT, SIGTERM, ucontext_t};
use protocol::{Finding, HostStack, Kind, Role};
use unwind::Position;

use crate::{observer, signals};

/// How long the observer has for its finding.
const PATIENCE: Duration = Duration::from_secs(4);

/// The signal that is ending the process, or zero. The watching thread sleeps on it.
static SIGNAL: AtomicI32 = AtomicI32::new(0);

/// The process that has the watching thread. Its forks do not.
static WATCHED_PROCESS: AtomicU32 = AtomicU32::new(0);

static IS_REPORTING: AtomicBool = AtomicBool::new(false);

/// The main thread's stack, once it has been asked for.
static MAIN_STACK: OnceLock<[AtomicUsize; HostStack::DEPTH]> = OnceLock::new();

pub fn start() {
    // The thread must not take signals that the program means for its own.
    let mask = signals::change_mask(libc::SIG_BLOCK, !signals::NEVER_BLOCKED);
    if thread::Builder::new().name("gpugrind-watch".to_owned()).spawn(watch).is_ok() {
        WATCHED_PROCESS.store(std::process::id(), Ordering::Relaxed);
    }
    signals::change_mask(libc::SIG_SETMASK, mask);
}

/// Handles a signal that would have ended the process.
pub fn on_signal(number: i32) {
    if WATCHED_PROCESS.load(Ordering::Relaxed) != std::process::id() {
        signals::die_of(number);
    }
    let _ = SIGNAL.compare_exchange(0, number, Ordering::SeqCst, Ordering::SeqCst);
    // SAFETY: the word is a static.
    unsafe { libc::syscall(libc::SYS_futex, SIGNAL.as_ptr(), libc::FUTEX_WAKE, 1) };
    // Unless this thread is needed for the report, the program should not get any further.
    wait_until(Duration::from_millis(500), || IS_REPORTING.load(Ordering::SeqCst));
}

/// Returns whether the trap is our request for the main thread's stack.
pub fn on_trap(context: &ucontext_t) -> bool {
    let Some(slots) = MAIN_STACK.get() else { return false };
    for (slot, address) in slots.iter().zip(Position::interrupted(context).walk(&mut [0; HostStack::DEPTH])).rev() {
        slot.store(*address, Ordering::SeqCst);
    }
    thread::sleep(PATIENCE);
    true
}

/// Ends the process once the finding that [`Observer::interrupt`](crate::Observer::interrupt) promised has been made.
pub fn end_interrupted() -> ! {
    signals::die_of(Some(SIGNAL.load(Ordering::SeqCst)).filter(|signal| *signal != 0).unwrap_or(SIGTERM))
}

fn watch() {
    let signal = wait_for_signal();
    // The observer may be stuck behind the very thing that hangs.
    let _ = thread::Builder::new().spawn(move || {
        let reason = match signal {
            None => "stopped by --timeout",
            Some(SIGINT) => "stopped by Ctrl-C",
            Some(_) => "stopped by SIGTERM",
        };
        if observer().interrupt(reason) {
            return IS_REPORTING.store(true, Ordering::SeqCst);
        }
        if signal.is_none() {
            let finding = Finding::error(Kind::Deadlock, format!("{reason}, outside any kernel"));
            protocol::emit(finding.at(Role::Call, main_stack(), "the main thread was here"));
        }
        end_interrupted();
    });
    thread::sleep(PATIENCE);
    end_interrupted();
}

/// Nothing if the deadline comes first.
fn wait_for_signal() -> Option<i32> {
    loop {
        if let signal @ 1.. = SIGNAL.load(Ordering::SeqCst) {
            return Some(signal);
        }
        let left = match protocol::settings().deadline {
            Some(deadline) => deadline.duration_since(SystemTime::now()).ok()?,
            None => Duration::from_secs(1 << 20),
        };
        let left = libc::timespec { tv_sec: left.as_secs() as i64, tv_nsec: left.subsec_nanos().into() };
        // SAFETY: the word is a static, and the time outlives the call.
        unsafe { libc::syscall(libc::SYS_futex, SIGNAL.as_ptr(), libc::FUTEX_WAIT, 0, &raw const left) };
    }
}

fn main_stack() -> HostStack {
    let slots = MAIN_STACK.get_or_init(|| [const { AtomicUsize::new(0) }; HostStack::DEPTH]);
    // SAFETY: the call takes only numbers, and our handler takes the signal.
    unsafe { libc::syscall(libc::SYS_tgkill, std::process::id(), std::process::id(), libc::SIGTRAP) };
    wait_until(Duration::from_secs(1), || slots[0].load(Ordering::SeqCst) != 0);
    HostStack(slots.iter().map(|slot| slot.load(Ordering::SeqCst)).take_while(|address| *address != 0).collect())
}

fn wait_until(longest: Duration, is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() && start.elapsed() < longest {
        thread::sleep(Duration::from_millis(1));
    }
}
