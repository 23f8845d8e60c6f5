//! Keeps the host's hands off the ordinary memory that an unfinished copy names.

use std::sync::atomic::{AtomicUsize, Ordering};

use engine::TouchKind;
use host::{CopyEnd, Guard};

use crate::operand::{Operand, Operands};

/// Guards protect pages of the process, whichever runtime made them.
static GUARDS: AtomicUsize = AtomicUsize::new(0);

pub fn any_guards() -> bool {
    GUARDS.load(Ordering::Relaxed) > 0
}

/// A function that returns before its copy has finished leaves guarded pages where the runtime's frames are about
/// to be. Touching them now makes the fault come while no lock is held.
pub fn claim_stack() {
    #[inline(never)]
    fn touch() {
        let mut frame = [const { std::mem::MaybeUninit::<u8>::uninit() }; 32 << 10];
        frame.iter_mut().step_by(sys::memory::PAGE as usize).for_each(|byte| _ = byte.write(0));
        std::hint::black_box(&mut frame);
    }
    if any_guards() {
        touch();
    }
}

/// The guards of one command.
#[derive(Default)]
pub struct Guards {
    pub ends: Vec<GuardedEnd>,
    /// Whether the host has written to the destination or freed an end. The memory may hold something else by now,
    /// such as another function's frame, so the copy is left out.
    pub spoiled: bool,
}

pub struct GuardedEnd {
    pub operand: Operand,
    pub guard: Guard,
}

impl Drop for GuardedEnd {
    fn drop(&mut self) {
        GUARDS.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Guards {
    pub fn new(operands: &Operands) -> Guards {
        let guard = |operand: &Operand| {
            let end = if operand.kind == TouchKind::Write { CopyEnd::Destination } else { CopyEnd::Source };
            let span = operand.span();
            GUARDS.fetch_add(1, Ordering::Relaxed);
            GuardedEnd { operand: operand.clone(), guard: Guard::new(span.start, span.end - span.start, end) }
        };
        Guards { ends: operands.iter().filter(|end| end.allocation.is_none()).map(guard).collect(), spoiled: false }
    }
}
