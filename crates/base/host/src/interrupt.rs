//! Ctrl-C, a request to terminate and `--timeout` first ask the observer where the program is.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use libc::{SIGINT, SIGTERM};
use protocol::{HostStack, Message};
use sys::fork::Process;
use sys::signal::front::Signal;
use sys::signal::{die_of, trap_main_thread};
use sys::unwind::Position;

use crate::observer::{channel, observer, settings};

/// How long the observer has for its finding.
const PATIENCE: Duration = Duration::from_secs(4);

/// The signal that is ending the process, or zero. The watching thread sleeps on it.
static SIGNAL: AtomicU32 = AtomicU32::new(0);

/// The process that has the watching thread.
static WATCHED: OnceLock<Process> = OnceLock::new();

static IS_REPORTING: AtomicBool = AtomicBool::new(false);

/// The main thread's stack, once it has been asked for.
static MAIN_STACK: OnceLock<[AtomicUsize; HostStack::DEPTH]> = OnceLock::new();

pub fn start() {
    if sys::thread::spawn("watch", watch).is_ok() {
        WATCHED.get_or_init(Process::current);
    }
}

/// Handles a signal that would have ended the process.
pub fn on_signal(number: i32) {
    if !WATCHED.get().is_some_and(|process| process.is_current()) {
        die_of(number);
    }
    let _ = SIGNAL.compare_exchange(0, number.cast_unsigned(), Ordering::SeqCst, Ordering::SeqCst);
    sys::thread::wake(&SIGNAL);
    // Unless this thread is needed for the report, the program should not get any further.
    wait_until(Duration::from_millis(500), || IS_REPORTING.load(Ordering::SeqCst));
}

/// Returns whether the trap is our request for the main thread's stack.
pub fn on_trap(signal: &Signal) -> bool {
    let Some(slots) = MAIN_STACK.get() else { return false };
    for (slot, address) in
        slots.iter().zip(Position::interrupted(signal.registers).walk(&mut [0; HostStack::DEPTH])).rev()
    {
        slot.store(*address, Ordering::SeqCst);
    }
    thread::sleep(PATIENCE);
    true
}

/// Ends the process once the finding that [`Observer::interrupt`](crate::Observer::interrupt) promised has been made.
pub fn end_interrupted() -> ! {
    die_of(received().unwrap_or(SIGTERM))
}

fn watch() {
    let signal = wait_for_signal();
    // The observer may be stuck behind the very thing that hangs.
    let _ = sys::thread::spawn("stop", move || {
        let reason = match signal {
            None => "stopped by --timeout",
            Some(SIGINT) => "stopped by Ctrl-C",
            Some(_) => "stopped by SIGTERM",
        };
        if observer().is_some_and(|it| it.interrupt(reason)) {
            return IS_REPORTING.store(true, Ordering::SeqCst);
        }
        if signal.is_none() {
            let _ = channel().send(&Message::TimedOut(main_stack()));
        }
        end_interrupted();
    });
    thread::sleep(PATIENCE);
    end_interrupted();
}

fn received() -> Option<i32> {
    Some(SIGNAL.load(Ordering::SeqCst).cast_signed()).filter(|signal| *signal != 0)
}

/// Nothing if the deadline comes first.
fn wait_for_signal() -> Option<i32> {
    loop {
        if let Some(signal) = received() {
            return Some(signal);
        }
        let left = match settings().deadline {
            Some(deadline) => deadline.duration_since(SystemTime::now()).ok()?,
            None => Duration::from_secs(1 << 20),
        };
        sys::thread::sleep_on(&SIGNAL, left);
    }
}

fn main_stack() -> HostStack {
    let slots = MAIN_STACK.get_or_init(|| [const { AtomicUsize::new(0) }; HostStack::DEPTH]);
    trap_main_thread();
    wait_until(Duration::from_secs(1), || slots[0].load(Ordering::SeqCst) != 0);
    HostStack(slots.iter().map(|slot| slot.load(Ordering::SeqCst)).take_while(|address| *address != 0).collect())
}

fn wait_until(longest: Duration, is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() && start.elapsed() < longest {
        thread::sleep(Duration::from_millis(1));
    }
}
