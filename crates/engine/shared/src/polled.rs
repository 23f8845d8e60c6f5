//! The memory that a launch may be waiting on.

use engine::Polled;
use ir::Root;

use crate::CoreKernel;
use crate::bindings::{Bindings, Bound};

/// There is none if another process may write some of it, since nobody here can tell whether that will.
pub fn polled(kernel: &CoreKernel, bindings: &Bindings) -> Option<Polled> {
    let polls = || kernel.prepared.accesses.iter().filter(|access| access.may_spin);
    let anywhere = polls().any(|access| access.roots.contains(&Root::Unknown));
    let is_polled = |number: &usize| polls().any(|access| bindings.may_reach(&access.roots, Bound::Block(*number)));
    let blocks = Vec::from_iter((0..bindings.blocks.len()).filter(is_polled).map(|number| &bindings.blocks[number]));
    let is_shared = blocks.iter().any(|block| block.is_shared())
        || anywhere && kernel.memory.all().iter().any(|block| block.is_shared());
    let allocations = blocks.iter().map(|block| block.allocation.clone()).collect();
    (!is_shared).then_some(Polled { allocations, anywhere })
}
