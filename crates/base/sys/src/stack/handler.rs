//! Room for signal handlers to run in.
//!
//! A thread has our alternate stack only while the program has set none, and the program is never told of it.

use std::cell::{Cell, OnceCell};
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::memory::PAGE;
use crate::x86::switch::call_on;

/// The program's own handlers run on it too.
const ALTERNATE_SIZE: usize = 1 << 20;

/// An observer may compile and run kernels.
const LARGE_SIZE: usize = 32 << 20;

static SPARE: [AtomicPtr<c_void>; 16] = [const { AtomicPtr::new(null_mut()) }; 16];

const DISABLED: libc::stack_t = libc::stack_t { ss_sp: null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };

fn map(size: usize) -> Option<*mut c_void> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
    // SAFETY: a new mapping, whose lowest page becomes a guard.
    unsafe {
        let base = libc::mmap(null_mut(), size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
        (base != libc::MAP_FAILED && libc::mprotect(base, PAGE as usize, libc::PROT_NONE) == 0).then_some(base)
    }
}

thread_local! {
    /// Where our alternate stack for this thread is mapped, if anywhere.
    static OWN: Cell<*mut c_void> = const { Cell::new(null_mut()) };
}

/// The system call, past all wrappers.
///
/// # Safety
/// As for `sigaltstack`.
unsafe fn exchange(new: *const libc::stack_t, old: *mut libc::stack_t) -> i32 {
    // SAFETY: as the caller promises.
    unsafe { libc::syscall(libc::SYS_sigaltstack, new, old) as i32 }
}

fn current_alternate() -> libc::stack_t {
    let mut current = DISABLED;
    // SAFETY: it only reads the setting.
    unsafe { exchange(null(), &mut current) };
    current
}

fn use_own_if_there_is_none() {
    if !OWN.get().is_null() && current_alternate().ss_flags & libc::SS_DISABLE != 0 {
        // SAFETY: the mapping lives until the thread ends.
        unsafe { exchange(&libc::stack_t { ss_sp: OWN.get(), ss_flags: 0, ss_size: ALTERNATE_SIZE }, null_mut()) };
    }
}

struct Alternate;

impl Drop for Alternate {
    fn drop(&mut self) {
        let base = OWN.replace(null_mut());
        // SAFETY: the mapping is ours, and goes only once the kernel no longer uses it.
        unsafe {
            if current_alternate().ss_sp != base || exchange(&DISABLED, null_mut()) == 0 {
                libc::munmap(base, ALTERNATE_SIZE);
            }
        }
    }
}

/// Lets this thread take a signal while its stack has overflowed or is protected.
pub fn ensure_alternate() {
    thread_local!(static KEEPER: OnceCell<Option<Alternate>> = const { OnceCell::new() });
    let install = || {
        OWN.set(map(ALTERNATE_SIZE)?);
        use_own_if_there_is_none();
        Some(Alternate)
    };
    let _ = KEEPER.try_with(|keeper| _ = keeper.get_or_init(install));
}

/// Stands in for the program's `sigaltstack`.
pub(crate) unsafe extern "C" fn sigaltstack(new: *const libc::stack_t, old: *mut libc::stack_t) -> i32 {
    // SAFETY: these are the program's arguments, and the kernel has written to `old` if it is not null.
    unsafe {
        if exchange(new, old) != 0 {
            return -1;
        }
        old.as_mut().filter(|old| old.ss_sp == OWN.get()).into_iter().for_each(|old| *old = DISABLED);
    }
    use_own_if_there_is_none();
    0
}

/// Runs part of a signal handler on a large stack, since the program may have chosen a tiny one.
pub fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    let spare = SPARE.iter().map(|slot| slot.swap(null_mut(), Ordering::Acquire)).find(|base| !base.is_null());
    let Some(base) = spare.or_else(|| map(LARGE_SIZE)) else { return work() };
    let (mut work, mut result, mut alternate) = (Some(work), None, DISABLED);
    let mut run = || {
        // A second signal would overwrite the first one's frame.
        // SAFETY: this thread has left its alternate stack.
        unsafe { exchange(&DISABLED, &mut alternate) };
        result = work.take().map(|work| work());
    };
    extern "C" fn enter(run: &mut &mut dyn FnMut()) {
        run();
    }
    // SAFETY: the stack is mapped, aligned and used by no one else.
    unsafe { call_on(&mut (&mut run as &mut dyn FnMut()), enter, base.byte_add(LARGE_SIZE)) };
    // The program's handler may run next, and need not return.
    // SAFETY: it is the setting that the thread had.
    unsafe { exchange(&alternate, null_mut()) };
    let keep = |slot: &AtomicPtr<c_void>| slot.compare_exchange(null_mut(), base, Ordering::Release, Ordering::Relaxed);
    if !SPARE.iter().any(|slot| keep(slot).is_ok()) {
        // SAFETY: the mapping is ours, and no longer in use.
        unsafe { libc::munmap(base, LARGE_SIZE) };
    }
    result.expect("the work has run")
}
