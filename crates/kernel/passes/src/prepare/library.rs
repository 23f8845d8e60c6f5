//! Barriers that SYCL's own headers put into kernels.
//!
//! Reductions and hierarchical kernels rely on them to order global memory, though they fence only local memory.
//! That works on every device, and no user can change it, so they count as fencing both.

use ir::{Kernel, Op};
use quirks::dpcpp;

pub fn widen_barriers(kernel: &mut Kernel) {
    let is_sycl = dpcpp::is_kernel(&kernel.name);
    let blocks = kernel.functions.iter_mut().flat_map(|function| &mut function.blocks);
    for instruction in blocks.flat_map(|block| &mut block.instructions) {
        if let Op::Barrier { fence, .. } = &mut instruction.op {
            // Once inlined, one is the same instruction as the user's. Only debug information tells them apart.
            let innermost = instruction.location.map(|location| &kernel.locations[location.index()]);
            fence.global |= innermost.map_or(is_sycl, |at| dpcpp::is_own_barrier(&at.function, &at.file));
        }
    }
}
