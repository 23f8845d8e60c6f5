//! Finds the accesses that a launch cannot reach, since its arguments alone decide a branch before them.
//!
//! A kernel that takes two arrays and a flag for which is the source writes both, but no launch of it does.

use ir::interpret::evaluate;
use ir::scalar::{Bits, truncated};
use ir::{Instruction, Op, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Prepared;

/// The branches of a kernel's entry that depend on nothing but arguments.
pub struct Switches {
    /// All that their conditions are computed from, in order.
    steps: Vec<Instruction>,
}

impl Switches {
    /// Does the part that no launch changes.
    pub fn of(prepared: &Prepared) -> Switches {
        let (function, mut fixed, mut steps) = (&prepared.kernel.functions[0], FxHashSet::default(), Vec::new());
        for instruction @ Instruction { op, results, .. } in function.instructions() {
            let suits = matches!(
                op,
                Op::Constant(_) | Op::Argument(_) | Op::Binary(..) | Op::Compare(..) | Op::Cast(..) | Op::Select(..)
            );
            if suits && !function.type_of(results[0]).is_float() && op.operands().iter().all(|it| fixed.contains(it)) {
                fixed.insert(results[0]);
                steps.push(instruction);
            }
        }
        let mut needed = FxHashSet::from_iter(function.blocks.iter().filter_map(|block| match block.terminator {
            Terminator::Branch { condition, .. } => Some(condition),
            _ => None,
        }));
        let is_needed = |step: &&Instruction| {
            let is_needed = needed.contains(&step.results[0]);
            needed.extend(step.op.operands().into_iter().filter(|_| is_needed));
            is_needed
        };
        let mut steps = Vec::from_iter(steps.into_iter().rev().filter(is_needed).cloned());
        steps.reverse();
        Switches { steps }
    }

    /// By access: whether a launch with that argument block may make it.
    pub fn live_accesses(&self, prepared: &Prepared, arguments: &[u8]) -> Vec<bool> {
        let (function, mut live) = (&prepared.kernel.functions[0], vec![true; prepared.accesses.len()]);
        if self.steps.is_empty() {
            return live;
        }
        let (values, mut is_reached) = (self.values(function, arguments), vec![false; function.blocks.len()]);
        is_reached[0] = true;
        for id in function.block_ids() {
            let (block, runs) = (&function[id], is_reached[id.index()]);
            match block.terminator {
                _ if !runs => {}
                Terminator::Branch { condition, then, otherwise } if let Some(holds) = values.get(&condition) => {
                    is_reached[if *holds != 0 { then } else { otherwise }.index()] = true;
                }
                _ => block.terminator.successors().iter().for_each(|next| is_reached[next.index()] = true),
            }
            for instruction in block.instructions.iter().filter(|_| !runs) {
                let Op::Site(site, _) = instruction.op else { continue };
                prepared.sites[site as usize].kind.accesses().for_each(|access| live[access as usize] = false);
            }
        }
        live
    }

    fn values(&self, function: &ir::Function, arguments: &[u8]) -> FxHashMap<Value, Bits> {
        let mut values = FxHashMap::<Value, Bits>::default();
        for Instruction { op, results, .. } in &self.steps {
            let (ty, operands) = (function.type_of(results[0]), op.operands());
            let bits = match *op {
                Op::Constant(bits) => i128::from(bits).cast_unsigned(),
                Op::Argument(offset) => {
                    let bytes = &arguments[offset as usize..][..ty.bytes() as usize];
                    bytes.iter().rev().fold(0, |all, byte| all << 8 | Bits::from(*byte))
                }
                _ => {
                    let inputs = std::array::from_fn(|at| operands.get(at).map_or(0, |operand| values[operand]));
                    evaluate(op, function.type_of(operands[0]), ty, inputs)
                }
            };
            values.insert(results[0], truncated(ty, bits));
        }
        values
    }
}
