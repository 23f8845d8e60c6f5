//! What a forked child owns.
//!
//! The rule: **a child owns nothing that its parent started.** It has none of the parent's threads, any lock may be
//! held by one of those, and what is due at the parent's exit is not due at the child's. It keeps what the kernel
//! copies: plain data, and the actions of signals.
//!
//! So whatever has a thread, a lock that a wrapper of the C library takes, or a duty, remembers the [`Process`] that
//! made it, most simply by living in a [`PerProcess`]. Nothing is cleaned up or locked around a fork.
//!
//! A child of `vfork` runs no fork handlers and borrows its parent's memory, threads' locks included. It may use what
//! is there, but must not take that for a description of itself.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};
use std::sync::{Once, OnceLock};

static OWNER_OF_MEMORY: AtomicU32 = AtomicU32::new(0);

/// A process, as the owner of something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(u32);

impl Process {
    /// The one that runs this code. The first call must not come from a signal handler.
    pub fn current() -> Process {
        extern "C" fn claim_memory() {
            OWNER_OF_MEMORY.store(std::process::id(), Ordering::Relaxed);
        }
        static WATCH_FORKS: Once = Once::new();
        WATCH_FORKS.call_once(|| {
            claim_memory();
            // SAFETY: the handler only stores a number.
            unsafe { libc::pthread_atfork(None, None, Some(claim_memory)) };
        });
        Process(std::process::id())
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
            Process::current();
            let owner = Process(OWNER_OF_MEMORY.load(Ordering::Relaxed));
            let fresh = Box::into_raw(Box::new((owner, OnceLock::new())));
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
}
