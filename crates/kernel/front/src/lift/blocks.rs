//! Lifts a function block by block.

use ir::{BlockId, Terminator};
use llvm::Opcode;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lifter::{Lifter, PROLOGUE};
use super::values;
use crate::error::{Result, unsupported};
use crate::form::Meaning;

impl<'a> Lifter<'a, '_> {
    pub(super) fn function(&mut self, source: llvm::Value<'a>) -> Result<()> {
        self.b.function.returns = values::leaf_types(source.return_type())?.to_vec();
        for parameter in source.parameters() {
            let leaves = self.fresh(parameter)?;
            self.b.function.parameters.extend(leaves);
        }
        let order = source.reverse_postorder();
        let starts: FxHashMap<llvm::Block, BlockId> =
            order.iter().map(|&block| (block, self.b.function.new_block())).collect();
        self.b.function[PROLOGUE].terminator = Terminator::Jump(BlockId(1));

        // An operation may add blocks, so a block can end in another than it starts in.
        let mut ends = FxHashMap::default();
        let mut phis = Vec::new();
        for block in order {
            self.b.block = starts[&block];
            for instruction in block.instructions() {
                self.b.location = instruction.location().and_then(|location| self.tables.location(location));
                if instruction.is(Opcode::LLVMPHI) {
                    phis.push((self.b.block, instruction, self.fresh(instruction)?));
                } else if Some(instruction) == block.terminator() {
                    let targets: SmallVec<[BlockId; 2]> =
                        block.successors().iter().map(|target| starts[target]).collect();
                    let terminator = self.terminator(instruction, &targets)?;
                    self.terminate(terminator);
                } else {
                    self.define(instruction)?;
                }
            }
            ends.insert(block, self.b.block);
        }

        for (block, phi, results) in phis {
            let mut incoming =
                phi.incoming().filter_map(|(from, value)| Some((*ends.get(&from)?, value))).collect::<Vec<_>>();
            incoming.sort_by_key(|(from, _)| *from);
            incoming.dedup_by_key(|(from, _)| *from);
            let incoming = incoming
                .into_iter()
                .map(|(from, value)| Ok((from, self.leaves(value)?)))
                .collect::<Result<Vec<_>>>()?;
            for (index, result) in results.into_iter().enumerate() {
                let incoming = incoming.iter().map(|(from, leaves)| (*from, leaves[index])).collect();
                self.b.function[block].phis.push(ir::Phi { result, incoming });
            }
        }
        Ok(())
    }

    /// Notes which of the source's variables an address is that of.
    pub(super) fn describe(&mut self, call: llvm::Value<'a>) -> Option<()> {
        let described = self.form.described.get(call.operand(1).int()? as usize)?;
        let storage = match self.form.meaning(call.operand(0)) {
            Some(Meaning::Local(number)) => self.tables.variable(*number, ir::Space::Local),
            _ => *self.frame.get(&call.operand(0))?,
        };
        self.tables.kernel.source_view.as_mut()?.variables.push(ir::SourceVariable {
            name: described.name.clone(),
            ty: described.ty,
            is_parameter: described.is_parameter,
            storage,
            call: self.b.location?,
            lines: described.lines.clone(),
        });
        Some(())
    }

    pub(super) fn terminate(&mut self, terminator: Terminator) {
        let block = &mut self.b.function[self.b.block];
        (block.terminator, block.location) = (terminator, self.b.location);
    }

    fn terminator(&mut self, instruction: llvm::Value<'a>, targets: &[BlockId]) -> Result<Terminator> {
        Ok(match (instruction.opcode(), targets) {
            (Some(Opcode::LLVMBr), &[then, otherwise]) if then != otherwise => {
                Terminator::Branch { condition: self.scalar(instruction.operand(0))?, then, otherwise }
            }
            (Some(Opcode::LLVMBr), &[target, ..]) => Terminator::Jump(target),
            (Some(Opcode::LLVMRet), _) => Terminator::Return(self.flatten(instruction.operands())?),
            (Some(Opcode::LLVMUnreachable), _) => Terminator::Unreachable,
            _ => return unsupported(format!("`{instruction}`")),
        })
    }
}
