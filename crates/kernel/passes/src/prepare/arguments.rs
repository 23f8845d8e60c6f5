//! Turns reads of the argument block at fixed offsets, and addresses of globals, into plain values.

use ir::edit::{self, Definitions};
use ir::{Function, GlobalId, Kernel, Op, Symbol, Value};
use smallvec::smallvec;

/// The argument block: the parameters, then the address of each global.
pub struct Block {
    parameter_bytes: u32,
    pub bytes: u32,
}

impl Block {
    pub fn of(kernel: &Kernel) -> Block {
        let parameter_bytes = kernel.argument_bytes.next_multiple_of(8);
        Block { parameter_bytes, bytes: parameter_bytes + 8 * kernel.globals.len() as u32 }
    }

    pub fn global_offset(&self, global: GlobalId) -> u32 {
        self.parameter_bytes + 8 * global.0
    }

    /// The offset, if `bytes` at `address` are always the same bytes of the parameters.
    fn fixed_offset(&self, definitions: &Definitions, mut address: Value, bytes: u32) -> Option<u32> {
        let mut offset = 0i64;
        while let Op::Offset(base, step) = definitions.op(address)? {
            offset = offset.checked_add(definitions.constant(*step)?)?;
            address = *base;
        }
        let offset = u32::try_from(offset).ok()?;
        let inside = offset.checked_add(bytes)? <= self.parameter_bytes;
        (definitions.op(address) == Some(&Op::Symbol(Symbol::Arguments)) && inside).then_some(offset)
    }
}

pub fn read_directly(function: &mut Function, block: &Block) {
    let definitions = Definitions::of(function);
    edit::rewrite(function, |builder, instruction| match instruction.op {
        Op::Symbol(Symbol::Global(global)) => {
            builder.define(Op::Argument(block.global_offset(global)), instruction.results);
        }
        Op::Load { address, .. } => {
            let size = builder.type_of(instruction.results[0]).bytes();
            let Some(start) = block.fixed_offset(&definitions, address, size * instruction.results.len() as u32) else {
                return edit::keep(builder, instruction);
            };
            for (result, element) in instruction.results.into_iter().zip(0..) {
                builder.define(Op::Argument(start + element * size), smallvec![result]);
            }
        }
        _ => edit::keep(builder, instruction),
    });
}
