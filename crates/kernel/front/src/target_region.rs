//! Allowances for the code that Intel's compiler and runtime make of an OpenMP `target` region.

use crate::error::Result;
use crate::form::Form;

/// What Intel's GPUs need for an access of any larger size.
const WORD: u32 = 4;

/// In the sequential parts of a region all work-items compute, and only the stores are left to the first. The loads
/// that feed nothing but such a store move to it, since the others' reads are not the program's and can race with it.
pub fn leave_loads_to_the_storer(form: &mut Form) -> Result<()> {
    Ok(form.module.run("function(sink)")?)
}

/// When the first mapped member of a struct lies at an odd multiple of four, the runtime pads the device's copy twice,
/// and so misplaces all of it by four bytes.
pub fn relax_alignment(kernel: &mut ir::Kernel) {
    let blocks = kernel.functions.iter_mut().flat_map(|function| &mut function.blocks);
    for instruction in blocks.flat_map(|block| &mut block.instructions) {
        use ir::Op::{Copy, Fill, Load, Store};
        if let Load { align, .. } | Store { align, .. } | Copy { align, .. } | Fill { align, .. } = &mut instruction.op
        {
            *align = WORD.min(*align);
        }
    }
}
