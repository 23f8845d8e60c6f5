//! Barriers that SYCL's own headers put into kernels.
//!
//! Reductions and hierarchical kernels rely on them to order global memory, though they fence only local memory.
//! That works on every device, and no user can change it, so they count as fencing both.

use ir::{Kernel, Op};

const LIBRARY_BARRIER: &str = "workGroupBarrier";

pub fn widen_barriers(kernel: &mut Kernel) {
    let is_sycl = kernel.name.starts_with("_ZTS");
    let blocks = kernel.functions.iter_mut().flat_map(|function| &mut function.blocks);
    for instruction in blocks.flat_map(|block| &mut block.instructions) {
        if let Op::Barrier { fence, .. } = &mut instruction.op {
            // Without debug information they cannot be told from the user's.
            let innermost = instruction.location.map(|location| &kernel.locations[location.index()]);
            fence.global |= innermost.map_or(is_sycl, |location| location.function == LIBRARY_BARRIER);
        }
    }
}
