//! The signals that count as a crash.

pub const FATAL_SIGNALS: [(i32, &str); 6] = [
    (libc::SIGSEGV, "SIGSEGV (segmentation fault)"),
    (libc::SIGBUS, "SIGBUS (bus error)"),
    (libc::SIGFPE, "SIGFPE (arithmetic error)"),
    (libc::SIGILL, "SIGILL (illegal instruction)"),
    (libc::SIGABRT, "SIGABRT (abort)"),
    (libc::SIGTRAP, "SIGTRAP (trap)"),
];

/// How reports name the signal, if it is a crash.
pub fn fatal_signal(number: i32) -> Option<&'static str> {
    FATAL_SIGNALS.iter().find(|(fatal, _)| *fatal == number).map(|(_, name)| *name)
}
