//! Our signal handler stays in front, while the program sets, reads and runs its own as if it were alone.
//!
//! The program's calls of `sigaction` and the like are wrapped, and only change a table here. A signal goes first to
//! [`Handlers::first`], then to the program's handler, and to [`Handlers::last`] if it would end the process.
//!
//! A signal can strike while the program holds any of its locks, that of its allocator included. So the table is made
//! of atomics, and the handlers use only locks, a heap and [thread-local variables](crate::thread_storage) that the
//! program's code never holds.
//!
//! A program that sets its handlers by raw system calls replaces ours.

use std::ffi::{CStr, c_void};
use std::ptr::null;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use libc::{SIG_DFL, SIG_IGN, SIGINT, SIGSEGV, SIGTERM, siginfo_t, sigset_t};

use super::{NEVER_BLOCKED, bit, bits, change_mask, die_of, fatal_name};
use crate::fork::Process;
use crate::library::function;
use crate::x86::registers::Registers;
use crate::{errno, interpose, stack};

/// A signal that is being handled.
pub struct Signal<'a> {
    /// One of the `SIG` constants.
    pub number: i32,
    /// Its `si_code`, which says why it was raised.
    pub code: i32,
    /// The address that faulted, if the signal is a fault.
    pub address: u64,
    /// Those of the interrupted code.
    pub registers: &'a mut Registers,
}

/// The signals that a thread had blocked before it was stepped.
pub struct Stepping(u64);

impl Signal<'_> {
    /// Whether an instruction raised it, rather than `kill`, `raise` or `abort`.
    pub fn is_from_instruction(&self) -> bool {
        self.code > 0 && fatal_name(self.number).is_some()
    }

    /// Whether an instruction touched a page that is mapped, but forbids the access.
    pub fn is_protection_fault(&self) -> bool {
        const SEGV_ACCERR: i32 = 2;
        (self.number, self.code) == (SIGSEGV, SEGV_ACCERR) && !self.registers.was_fetching(self.address)
    }

    /// Asks for a `SIGTRAP` after the next instruction. Other signals wait meanwhile, so that their handlers cannot
    /// start a step within this one.
    pub fn begin_step(&mut self) -> Stepping {
        self.registers.set_stepping(true);
        Stepping(std::mem::replace(bits(&mut self.registers.0.uc_sigmask), !NEVER_BLOCKED))
    }

    /// Lets the thread run freely again.
    pub fn end_step(&mut self, stepping: Stepping) {
        self.registers.set_stepping(false);
        *bits(&mut self.registers.0.uc_sigmask) = stepping.0;
    }
}

/// Whether a signal was ours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handled {
    /// The program goes on, and never hears of it.
    Yes,
    /// It is the program's.
    No,
    /// The process dies of it at once.
    Fatally,
}

/// Who hears of the crashes, `SIGINT` and `SIGTERM`. Both keep to the rules of this module.
pub struct Handlers {
    /// Sees each signal before the program does.
    pub first: fn(&mut Signal) -> Handled,
    /// Gets a signal that the program leaves to end the process, and sees to that end.
    pub last: fn(&Signal),
}

static HANDLERS: OnceLock<Handlers> = OnceLock::new();

/// What the program has asked for.
struct Action {
    handler: AtomicUsize,
    flags: AtomicI32,
    mask: AtomicU64,
}

static ACTIONS: [Action; 32] =
    [const { Action { handler: AtomicUsize::new(SIG_DFL), flags: AtomicI32::new(0), mask: AtomicU64::new(0) } }; 32];

static REAL_SIGACTION: AtomicUsize = AtomicUsize::new(0);
static REAL_SIGMASK: AtomicUsize = AtomicUsize::new(0);

static TRAMPOLINE: AtomicUsize = AtomicUsize::new(0);

/// The address that signal handlers return to. On a stack, the interrupted code comes next.
pub fn trampoline() -> usize {
    TRAMPOLINE.load(Relaxed)
}

fn empty_action() -> libc::sigaction {
    // SAFETY: it is plain data, and zero means the default action.
    unsafe { std::mem::zeroed() }
}

fn real_sigaction(number: i32, new: Option<&libc::sigaction>, old: Option<&mut libc::sigaction>) -> i32 {
    type Sigaction = extern "C" fn(i32, Option<&libc::sigaction>, Option<&mut libc::sigaction>) -> i32;
    // SAFETY: `take_over` has stored that function.
    unsafe { function::<Sigaction>(REAL_SIGACTION.load(Relaxed))(number, new, old) }
}

fn is_watched(number: i32) -> bool {
    fatal_name(number).is_some() || [SIGINT, SIGTERM].contains(&number)
}

/// Puts our handler in front of the program's, for the rest of the process's life. Later calls do nothing.
pub fn take_over(handlers: Handlers) {
    if HANDLERS.set(handlers).is_err() {
        return;
    }
    let real = |name, linked: *const ()| interpose::original(name).unwrap_or(linked as usize);
    REAL_SIGACTION.store(real(c"sigaction", libc::sigaction as _), Relaxed);
    REAL_SIGMASK.store(real(c"pthread_sigmask", libc::pthread_sigmask as _), Relaxed);
    stack::ensure_alternate();
    for number in 1..32 {
        let mut found = empty_action();
        if real_sigaction(number, None, Some(&mut found)) == 0 && (is_watched(number) || found.sa_sigaction > SIG_IGN) {
            sigaction(number, Some(&found), None);
        }
    }
    let mut ours = empty_action();
    real_sigaction(SIGSEGV, None, Some(&mut ours));
    TRAMPOLINE.store(ours.sa_restorer.map_or(0, |restorer| restorer as usize), Relaxed);
    change_mask(libc::SIG_UNBLOCK, NEVER_BLOCKED);
    let wrappers: [(&CStr, *const ()); 6] = [
        (c"sigaltstack", stack::sigaltstack as _),
        (c"sigaction", wrapped_sigaction as _),
        (c"signal", signal::<{ libc::SA_RESTART }> as _),
        (c"__sysv_signal", signal::<{ libc::SA_RESETHAND | libc::SA_NODEFER }> as _),
        (c"pthread_sigmask", pthread_sigmask as _),
        (c"sigprocmask", sigprocmask as _),
    ];
    // SAFETY: each wrapper has the signature of its name.
    wrappers.into_iter().for_each(|(name, wrapper)| unsafe { interpose::redirect(name, wrapper) });
}

extern "C" fn wrapped_sigaction(number: i32, new: *const libc::sigaction, old: *mut libc::sigaction) -> i32 {
    // SAFETY: each is null or valid. They may be the same, so the first is copied.
    unsafe { sigaction(number, new.as_ref().copied().as_ref(), old.as_mut()) }
}

fn sigaction(number: i32, new: Option<&libc::sigaction>, old: Option<&mut libc::sigaction>) -> i32 {
    let mut new = new.copied();
    // A child of `vfork` shares the table, but not the handlers that it describes.
    if !is_watched(number) || !Process::current().owns_memory() {
        new.iter_mut().for_each(|new| *bits(&mut new.sa_mask) &= !NEVER_BLOCKED);
        return real_sigaction(number, new.as_ref(), old);
    }
    let action = &ACTIONS[number as usize];
    if let Some(old) = old {
        *old = libc::sigaction {
            sa_sigaction: action.handler.load(Relaxed),
            sa_flags: action.flags.load(Relaxed),
            ..empty_action()
        };
        *bits(&mut old.sa_mask) = action.mask.load(Relaxed);
    }
    let Some(mut new) = new else { return 0 };
    action.flags.store(new.sa_flags, Relaxed);
    action.mask.store(*bits(&mut new.sa_mask), Relaxed);
    action.handler.store(new.sa_sigaction, Relaxed);
    // The kernel has to know that a signal is ignored, to pass that on to other programs.
    if new.sa_sigaction == SIG_IGN && bit(number) & NEVER_BLOCKED == 0 {
        return real_sigaction(number, Some(&new), None);
    }
    let stack = if fatal_name(number).is_some() { libc::SA_ONSTACK } else { new.sa_flags & libc::SA_ONSTACK };
    let restart = if new.sa_sigaction == SIG_DFL { libc::SA_RESTART } else { new.sa_flags & libc::SA_RESTART };
    let defer = if bit(number) & NEVER_BLOCKED == 0 { 0 } else { libc::SA_NODEFER };
    let sa_flags = libc::SA_SIGINFO | stack | restart | defer;
    real_sigaction(
        number,
        Some(&libc::sigaction { sa_sigaction: handle as *const () as usize, sa_flags, ..empty_action() }),
        None,
    )
}

extern "C" fn signal<const FLAGS: i32>(number: i32, handler: usize) -> usize {
    let (new, mut old) = (libc::sigaction { sa_sigaction: handler, sa_flags: FLAGS, ..empty_action() }, empty_action());
    if sigaction(number, Some(&new), Some(&mut old)) == 0 { old.sa_sigaction } else { libc::SIG_ERR }
}

extern "C" fn pthread_sigmask(how: i32, new: *const sigset_t, old: *mut sigset_t) -> i32 {
    type Sigmask = unsafe extern "C" fn(i32, *const sigset_t, *mut sigset_t) -> i32;
    // SAFETY: the program passes null or a set, and `take_over` has stored that function.
    unsafe {
        let mut new = new.as_ref().copied();
        new.iter_mut().filter(|_| how != libc::SIG_UNBLOCK).for_each(|new| *bits(new) &= !NEVER_BLOCKED);
        function::<Sigmask>(REAL_SIGMASK.load(Relaxed))(how, new.as_ref().map_or(null(), |new| new), old)
    }
}

extern "C" fn sigprocmask(how: i32, new: *const sigset_t, old: *mut sigset_t) -> i32 {
    match pthread_sigmask(how, new, old) {
        0 => 0,
        error => {
            errno::set(error);
            -1
        }
    }
}

/// It may unwind, because a handler of the program may throw.
extern "C-unwind" fn handle(number: i32, info: &mut siginfo_t, registers: &mut Registers) {
    let Some(handlers) = HANDLERS.get() else { die_of(number) };
    // SAFETY: the field is plain data, whichever signal this is.
    let mut signal = Signal { number, code: info.si_code, address: unsafe { info.si_addr() } as u64, registers };
    let handled = errno::keeping(|| (handlers.first)(&mut signal));
    let action = &ACTIONS[number as usize];
    match (handled, action.handler.load(Relaxed)) {
        (Handled::Yes, _) => {}
        (Handled::Fatally, _) => die_of(number),
        (Handled::No, SIG_IGN) if !signal.is_from_instruction() => {}
        (Handled::No, SIG_DFL | SIG_IGN) => errno::keeping(|| (handlers.last)(&signal)),
        (Handled::No, handler) => {
            let flags = action.flags.load(Relaxed);
            if flags & libc::SA_RESETHAND != 0 {
                action.handler.store(SIG_DFL, Relaxed);
            }
            let itself = if flags & libc::SA_NODEFER == 0 { bit(number) } else { 0 };
            let others = action.mask.load(Relaxed) & !NEVER_BLOCKED;
            change_mask(libc::SIG_SETMASK, *bits(&mut registers.0.uc_sigmask) | others | itself);
            type Handler = extern "C-unwind" fn(i32, &mut siginfo_t, *mut c_void);
            // SAFETY: the program gave this handler. One that takes only the number ignores the rest.
            unsafe { function::<Handler>(handler)(number, info, std::ptr::from_mut(registers).cast()) }
        }
    }
}
