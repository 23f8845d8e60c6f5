//! Stacks for fibers. They are made once and lent to one launch after another, so a launch makes no system call.
//!
//! A process may have tens of thousands, and Linux allows it only `vm.max_map_count` differently protected ranges,
//! 65,530 by default. From Linux 6.13 on, a guard is a mark in the page tables and takes none of those. Before that
//! it takes two, so only the first [`MOST_PROTECTED`] stacks get one.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::handler::ensure_alternate;
use crate::fork::PerProcess;
use crate::mapping::{Bytes, Mapping};
use crate::memory::Protection;

const STACK_BYTES: usize = 8 << 20;

/// Wide, so that a large frame does not step over it.
const GUARD_BYTES: usize = 1 << 20;
const GUARD: Range<usize> = 0..GUARD_BYTES;

const MOST_PROTECTED: usize = 4096;

struct Stack {
    mapping: Mapping,
    /// The one that was made before.
    earlier: *const Stack,
}

// SAFETY: a stack does not change once it is in the list, and is never freed.
unsafe impl Sync for Stack {}

/// The head of the list of all stacks, which a signal handler can read.
static LATEST: AtomicPtr<Stack> = AtomicPtr::new(std::ptr::null_mut());

fn spare() -> MutexGuard<'static, Vec<&'static Stack>> {
    static SPARE: PerProcess<Mutex<Vec<&Stack>>> = PerProcess::empty();
    SPARE.get_or_init(Mutex::default).lock().unwrap_or_else(PoisonError::into_inner)
}

impl Stack {
    fn new(mark_guard: fn(&Mapping, Range<usize>) -> io::Result<()>) -> io::Result<&'static Stack> {
        static PROTECTED: AtomicUsize = AtomicUsize::new(0);
        let mapping = Mapping::private(GUARD_BYTES + STACK_BYTES)?;
        if mark_guard(&mapping, GUARD).is_err() && PROTECTED.fetch_add(1, Ordering::Relaxed) < MOST_PROTECTED {
            mapping.protect(GUARD, Protection::None)?;
        }
        let stack = Box::into_raw(Box::new(Stack { mapping, earlier: std::ptr::null() }));
        // SAFETY: the box is leaked, and is written only before other threads can see it.
        unsafe {
            LATEST.update(Ordering::AcqRel, Ordering::Acquire, |latest| {
                (*stack).earlier = latest;
                stack
            });
            Ok(&*stack)
        }
    }
}

/// Whether an access at `address` has run off the end of a fiber's stack. A signal handler may ask.
pub fn is_in_guard(address: u64) -> bool {
    // SAFETY: the list holds only leaked stacks.
    let mut all = std::iter::successors(unsafe { LATEST.load(Ordering::Acquire).as_ref() }, |stack| unsafe {
        stack.earlier.as_ref()
    });
    all.any(|stack| GUARD.contains(&(address as usize).wrapping_sub(stack.mapping.start())))
}

/// Some stacks of 8 MiB, lent until this is dropped. They hold what their last user left.
pub struct Stacks(Vec<&'static Stack>);

impl Stacks {
    /// Borrows stacks for fibers on this thread, which can then take the signal of an overflow.
    pub fn take(count: usize) -> io::Result<Stacks> {
        ensure_alternate();
        let mut stacks = {
            let mut spare = spare();
            let left = spare.len().saturating_sub(count);
            Stacks(spare.split_off(left))
        };
        while stacks.0.len() < count {
            stacks.0.push(Stack::new(Mapping::mark_guard)?);
        }
        Ok(stacks)
    }

    /// One stack, without its guard. They end at different offsets in their pages, so that their tops do not compete
    /// for cache sets.
    pub fn get(&self, number: usize) -> Bytes {
        self.0[number].mapping.bytes(GUARD_BYTES..GUARD_BYTES + STACK_BYTES - number % 64 * 9 * 64)
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        spare().append(&mut self.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::{PAGE, first_inaccessible, is_readable};

    fn is_guarded(stack: Bytes) -> bool {
        let (start, end) = (stack.start() as u64, (stack.start() + stack.len()) as u64);
        let is_usable = [start, end - 1].iter().all(|byte| first_inaccessible(*byte..byte + 1, true).is_none());
        let mut guard = (start - GUARD_BYTES as u64..start).step_by(PAGE as usize);
        is_usable && !is_in_guard(start) && guard.all(|page| !is_readable(page) && is_in_guard(page))
    }

    #[test]
    fn each_stack_ends_in_a_guard_also_when_lent_again() {
        for count in [3, 5] {
            let stacks = Stacks::take(count).unwrap();
            assert!((0..count).all(|number| is_guarded(stacks.get(number))));
        }
    }

    #[test]
    fn an_overflow_faults() {
        let stacks = Stacks::take(2).unwrap();
        let overflow = || {
            // SAFETY: the child is meant to die of this.
            unsafe { (stacks.get(1).start() as *mut u8).sub(1).write_volatile(1) };
            true
        };
        assert_eq!(libc::WTERMSIG(crate::fork::in_child(overflow)), libc::SIGSEGV);
    }

    #[test]
    fn an_old_kernel_gets_guards_without_running_out_of_ranges() {
        let test = || {
            let ranges = || std::fs::read_to_string("/proc/self/maps").map_or(0, |maps| maps.lines().count());
            let before = ranges();
            let make = |_| Stack::new(|_, _| Err(io::ErrorKind::InvalidInput.into())).unwrap();
            let stacks = Stacks((0..3 * MOST_PROTECTED).map(make).collect());
            is_guarded(stacks.get(0)) && ranges() - before < 2 * MOST_PROTECTED + 100
        };
        assert_eq!(crate::fork::in_child(test), 0);
    }
}
