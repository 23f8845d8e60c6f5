//! Room for signal handlers to run in.

use std::cell::OnceCell;
use std::ffi::c_void;
use std::ptr::null_mut;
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

fn current_alternate() -> libc::stack_t {
    let mut current = DISABLED;
    // SAFETY: it only reads the setting.
    unsafe { libc::sigaltstack(null_mut(), &mut current) };
    current
}

struct Alternate(*mut c_void);

impl Drop for Alternate {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and goes only once the kernel no longer uses it.
        unsafe {
            if current_alternate().ss_sp != self.0 || libc::sigaltstack(&DISABLED, null_mut()) == 0 {
                libc::munmap(self.0, ALTERNATE_SIZE);
            }
        }
    }
}

/// Lets this thread take a signal while its stack has overflowed or is protected.
pub fn ensure_alternate() {
    thread_local!(static OWN: OnceCell<Option<Alternate>> = const { OnceCell::new() });
    let install = || {
        let base = (current_alternate().ss_flags & libc::SS_DISABLE != 0).then(|| map(ALTERNATE_SIZE))??;
        // SAFETY: the mapping lives until the thread ends.
        unsafe { libc::sigaltstack(&libc::stack_t { ss_sp: base, ss_flags: 0, ss_size: ALTERNATE_SIZE }, null_mut()) };
        Some(Alternate(base))
    };
    let _ = OWN.try_with(|own| _ = own.get_or_init(install));
}

/// Runs part of a signal handler on a large stack, since the program may have chosen a tiny one.
pub fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    let spare = SPARE.iter().map(|slot| slot.swap(null_mut(), Ordering::Acquire)).find(|base| !base.is_null());
    let Some(base) = spare.or_else(|| map(LARGE_SIZE)) else { return work() };
    let (mut work, mut result) = (Some(work), None);
    let mut run = || {
        // A second signal would overwrite the first one's frame. Returning from the handler restores the setting.
        // SAFETY: this thread has left its alternate stack.
        unsafe { libc::sigaltstack(&DISABLED, null_mut()) };
        result = work.take().map(|work| work());
    };
    extern "C" fn enter(run: &mut &mut dyn FnMut()) {
        run();
    }
    // SAFETY: the stack is mapped, aligned and used by no one else.
    unsafe { call_on(&mut (&mut run as &mut dyn FnMut()), enter, base.byte_add(LARGE_SIZE)) };
    let keep = |slot: &AtomicPtr<c_void>| slot.compare_exchange(null_mut(), base, Ordering::Release, Ordering::Relaxed);
    if !SPARE.iter().any(|slot| keep(slot).is_ok()) {
        // SAFETY: the mapping is ours, and no longer in use.
        unsafe { libc::munmap(base, LARGE_SIZE) };
    }
    result.expect("the work has run")
}
