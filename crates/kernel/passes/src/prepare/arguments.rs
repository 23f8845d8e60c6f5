//! Turns reads of the argument block at fixed offsets, and addresses of globals, into plain values.

use ir::edit::{self, Definitions};
use ir::{Kernel, Op, Symbol};
use smallvec::smallvec;

/// The argument block grows by the address of each global.
pub fn read_directly(kernel: &mut Kernel) {
    let table = *kernel.global_addresses.get_or_insert(kernel.argument_bytes.next_multiple_of(8));
    kernel.argument_bytes = table + 8 * kernel.globals.len() as u32;
    for function in &mut kernel.functions {
        let definitions = Definitions::of(function);
        edit::rewrite(function, |builder, instruction| match instruction.op {
            Op::Symbol(Symbol::Global(global)) => {
                builder.define(Op::Argument(table + 8 * global.0), instruction.results)
            }
            Op::Load { address, .. } => {
                let size = builder.type_of(instruction.results[0]).bytes();
                let last = table.checked_sub(size * instruction.results.len() as u32);
                let Some(start) = definitions.argument_offset(address).filter(|start| Some(*start) <= last) else {
                    return edit::keep(builder, instruction);
                };
                for (result, element) in instruction.results.into_iter().zip(0..) {
                    builder.define(Op::Argument(start + element * size), smallvec![result]);
                }
            }
            _ => edit::keep(builder, instruction),
        });
    }
}
