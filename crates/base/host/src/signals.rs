//! Our signal handler stays in front, while the program sets, reads and runs its own as if it were alone.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicI32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use libc::{SIG_DFL, SIG_IGN, SIGINT, SIGSEGV, SIGTERM, SIGTRAP, siginfo_t, sigset_t, ucontext_t};

use crate::fault::{self, Handled};
use crate::{crash, interrupt, keeping_errno, modules, stacks};

/// A thread that blocked these would be killed by an access that we watch.
pub const NEVER_BLOCKED: u64 = bit(SIGSEGV) | bit(SIGTRAP);

/// What the program has asked for.
struct Action {
    handler: AtomicUsize,
    flags: AtomicI32,
    mask: AtomicU64,
}

static ACTIONS: [Action; 32] =
    [const { Action { handler: AtomicUsize::new(SIG_DFL), flags: AtomicI32::new(0), mask: AtomicU64::new(0) } }; 32];

/// The process that `ACTIONS` describes. A child of `vfork` shares the memory, but not the handlers.
static OWNER: AtomicI32 = AtomicI32::new(0);

static REAL_SIGACTION: AtomicUsize = AtomicUsize::new(0);
static REAL_SIGMASK: AtomicUsize = AtomicUsize::new(0);

/// The address that signal handlers return to.
pub static TRAMPOLINE: AtomicUsize = AtomicUsize::new(0);

const fn bit(number: i32) -> u64 {
    1 << (number - 1)
}

/// The kernel's part of a set.
pub fn bits(set: &mut sigset_t) -> &mut u64 {
    // SAFETY: a set is an array of such words.
    unsafe { &mut *std::ptr::from_mut(set).cast() }
}

fn empty_action() -> libc::sigaction {
    // SAFETY: it is plain data, and zero means the default action.
    unsafe { std::mem::zeroed() }
}

fn real_sigaction(number: i32, new: Option<&libc::sigaction>, old: Option<&mut libc::sigaction>) -> i32 {
    type Sigaction = extern "C" fn(i32, Option<&libc::sigaction>, Option<&mut libc::sigaction>) -> i32;
    // SAFETY: `take_over` has stored that function.
    unsafe { modules::function::<Sigaction>(REAL_SIGACTION.load(Relaxed))(number, new, old) }
}

/// Changes this thread's mask, past all wrappers, and returns the old one.
pub fn change_mask(how: i32, mask: u64) -> u64 {
    let mut old = 0u64;
    // SAFETY: both sets have the size that is given.
    unsafe { libc::syscall(libc::SYS_rt_sigprocmask, how, &raw const mask, &raw mut old, 8) };
    old
}

fn is_watched(number: i32) -> bool {
    protocol::fatal_signal(number).is_some() || [SIGINT, SIGTERM].contains(&number)
}

pub fn take_over() {
    extern "C" fn claim() {
        OWNER.store(std::process::id() as i32, Relaxed);
    }
    claim();
    let real = |name, linked: *const ()| modules::original(name).unwrap_or(linked as usize);
    REAL_SIGACTION.store(real(c"sigaction", libc::sigaction as _), Relaxed);
    REAL_SIGMASK.store(real(c"pthread_sigmask", libc::pthread_sigmask as _), Relaxed);
    stacks::ensure_alternate();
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
    let wrappers: [(&CStr, *const ()); 5] = [
        (c"sigaction", wrapped_sigaction as _),
        (c"signal", signal::<{ libc::SA_RESTART }> as _),
        (c"__sysv_signal", signal::<{ libc::SA_RESETHAND | libc::SA_NODEFER }> as _),
        (c"pthread_sigmask", pthread_sigmask as _),
        (c"sigprocmask", sigprocmask as _),
    ];
    // SAFETY: each wrapper has the signature of its name, and `claim` is safe in a forked child.
    unsafe {
        libc::pthread_atfork(None, None, Some(claim));
        wrappers.into_iter().for_each(|(name, wrapper)| modules::redirect(name, wrapper));
    }
}

extern "C" fn wrapped_sigaction(number: i32, new: *const libc::sigaction, old: *mut libc::sigaction) -> i32 {
    // SAFETY: each is null or valid. They may be the same, so the first is copied.
    unsafe { sigaction(number, new.as_ref().copied().as_ref(), old.as_mut()) }
}

fn sigaction(number: i32, new: Option<&libc::sigaction>, old: Option<&mut libc::sigaction>) -> i32 {
    let mut new = new.copied();
    if !is_watched(number) || OWNER.load(Relaxed) != std::process::id() as i32 {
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
    let stack =
        if protocol::fatal_signal(number).is_some() { libc::SA_ONSTACK } else { new.sa_flags & libc::SA_ONSTACK };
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
        modules::function::<Sigmask>(REAL_SIGMASK.load(Relaxed))(how, new.as_ref().map_or(null(), |new| new), old)
    }
}

extern "C" fn sigprocmask(how: i32, new: *const sigset_t, old: *mut sigset_t) -> i32 {
    match pthread_sigmask(how, new, old) {
        0 => 0,
        error => {
            // SAFETY: the location is this thread's own.
            unsafe { *libc::__errno_location() = error };
            -1
        }
    }
}

/// It may unwind, because a handler of the program may throw.
extern "C-unwind" fn handle(number: i32, info: &mut siginfo_t, context: &mut ucontext_t) {
    let handled = keeping_errno(|| match number {
        SIGSEGV => fault::on_fault(info, context),
        SIGTRAP if fault::on_trap(context) || interrupt::on_trap(context) => Handled::Yes,
        _ => Handled::No,
    });
    let action = &ACTIONS[number as usize];
    let is_from_instruction = info.si_code > 0 && protocol::fatal_signal(number).is_some();
    match (handled, action.handler.load(Relaxed)) {
        (Handled::Yes, _) => {}
        (Handled::Fatally, _) => die_of(number),
        (Handled::No, SIG_IGN) if !is_from_instruction => {}
        (Handled::No, SIG_DFL) if [SIGINT, SIGTERM].contains(&number) => keeping_errno(|| interrupt::on_signal(number)),
        (Handled::No, SIG_DFL | SIG_IGN) => stacks::on_large_stack(|| crash::report(number, info, context)),
        (Handled::No, handler) => {
            let flags = action.flags.load(Relaxed);
            if flags & libc::SA_RESETHAND != 0 {
                action.handler.store(SIG_DFL, Relaxed);
            }
            let itself = if flags & libc::SA_NODEFER == 0 { bit(number) } else { 0 };
            let others = action.mask.load(Relaxed) & !NEVER_BLOCKED;
            change_mask(libc::SIG_SETMASK, *bits(&mut context.uc_sigmask) | others | itself);
            type Handler = extern "C-unwind" fn(i32, &mut siginfo_t, *mut c_void);
            // SAFETY: the program gave this handler. One that takes only the number ignores the rest.
            unsafe { modules::function::<Handler>(handler)(number, info, std::ptr::from_mut(context).cast()) }
        }
    }
}

/// Ends the process as the signal would have without any handler.
pub fn die_of(number: i32) -> ! {
    // SAFETY: the action is the kernel's form of the default, and the other calls take only numbers.
    unsafe {
        libc::syscall(libc::SYS_rt_sigaction, number, [0usize; 4].as_ptr(), null_mut::<c_void>(), 8);
        change_mask(libc::SIG_UNBLOCK, bit(number));
        libc::raise(number);
        libc::_exit(128 + number)
    }
}
