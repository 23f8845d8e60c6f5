//! Signals: [`front`] takes them in the program's process, and [`relay`] in the launcher's.

pub mod front;
pub mod relay;

use std::ffi::c_void;

use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};

/// The signals that count as a crash.
const FATAL: [(i32, &str); 6] = [
    (SIGSEGV, "SIGSEGV (segmentation fault)"),
    (SIGBUS, "SIGBUS (bus error)"),
    (SIGFPE, "SIGFPE (arithmetic error)"),
    (SIGILL, "SIGILL (illegal instruction)"),
    (SIGABRT, "SIGABRT (abort)"),
    (SIGTRAP, "SIGTRAP (trap)"),
];

/// A thread that blocked these would be killed by an access that we watch.
const NEVER_BLOCKED: u64 = bit(SIGSEGV) | bit(SIGTRAP);

/// The C library cancels threads by these, and has them all follow a `setuid`.
const OF_THE_C_LIBRARY: u64 = bit(32) | bit(33);

/// How reports name the signal, if it is a crash.
pub fn fatal_name(number: i32) -> Option<&'static str> {
    FATAL.iter().find(|(fatal, _)| *fatal == number).map(|(_, name)| *name)
}

const fn bit(number: i32) -> u64 {
    1 << (number - 1)
}

/// The kernel's part of a set.
fn bits(set: &mut libc::sigset_t) -> &mut u64 {
    // SAFETY: a set is an array of such words.
    unsafe { &mut *std::ptr::from_mut(set).cast() }
}

/// Changes this thread's mask, past all wrappers, and returns the old one.
fn change_mask(how: i32, mask: u64) -> u64 {
    let mut old = 0u64;
    // SAFETY: both sets have the size that is given.
    unsafe { libc::syscall(libc::SYS_rt_sigprocmask, how, &raw const mask, &raw mut old, 8) };
    old
}

/// Runs `work` with all signals blocked but those that an instruction raises. Threads that it starts stay so.
pub(crate) fn with_only_faults<T>(work: impl FnOnce() -> T) -> T {
    let open = FATAL.iter().fold(OF_THE_C_LIBRARY, |open, (number, _)| open | bit(*number));
    let before = change_mask(libc::SIG_SETMASK, !open);
    let result = work();
    change_mask(libc::SIG_SETMASK, before);
    result
}

/// Sends a signal to a process, which may be gone.
pub fn send(process: u32, number: i32) {
    // SAFETY: the call takes only numbers.
    unsafe { libc::kill(process as i32, number) };
}

/// Whether there is such a process, whoever owns it.
pub fn exists(process: u32) -> bool {
    let process = rustix::process::Pid::from_raw(process as i32);
    process.is_some_and(|process| rustix::process::test_kill_process(process) != Err(rustix::io::Errno::SRCH))
}

/// Sends `SIGTRAP` to this process's main thread.
pub fn trap_main_thread() {
    // SAFETY: the call takes only numbers.
    unsafe { libc::syscall(libc::SYS_tgkill, std::process::id(), std::process::id(), SIGTRAP) };
}

/// Ends the process as the signal would have without any handler, or else with the shell's status for it.
pub fn die_of(number: i32) -> ! {
    // SAFETY: the action is the kernel's form of the default, and the other calls take only numbers.
    unsafe {
        libc::syscall(libc::SYS_rt_sigaction, number, [0usize; 4].as_ptr(), std::ptr::null_mut::<c_void>(), 8);
        change_mask(libc::SIG_UNBLOCK, bit(number));
        libc::raise(number);
        libc::_exit(128 + number)
    }
}
