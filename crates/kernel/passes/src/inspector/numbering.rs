//! Makes equal values of a slice one, each in the earliest block that has its operands.
//!
//! An address that is computed twice, or again in each iteration, is then known for one.

use ir::{BlockId, Flow, Function, Instruction, Op, SiteKind, Type, Value, edit};
use rustc_hash::FxHashMap;

use super::slicer::is_variable;
use crate::Prepared;

/// Needs ordered blocks and closed loops. Gives the block of each value. A slice writes no global memory, so what it
/// reads from there it need not read again, unless `is_mark` says that the read itself is of interest.
pub fn share_values(function: &mut Function, prepared: &Prepared, is_mark: &[bool]) -> Vec<BlockId> {
    let (flow, mut homes) = (Flow::of(function), vec![BlockId(0); function.types.len()]);
    let mut known = FxHashMap::<(Option<Op>, Vec<Value>, Vec<Type>), (BlockId, Instruction)>::default();
    let mut replacements = FxHashMap::default();
    for block in function.block_ids() {
        function[block].phis.iter().for_each(|phi| homes[phi.result.index()] = block);
        for mut instruction in std::mem::take(&mut function[block].instructions) {
            let rename = |value: &mut Value| *value = replacements.get(value).copied().unwrap_or(*value);
            instruction.op.operands_mut().into_iter().for_each(rename);
            let (op, operands) = (&instruction.op, instruction.op.operands().to_vec());
            let earliest = operands.iter().map(|operand| homes[operand.index()]).max().unwrap_or(BlockId(0));
            let home = if op.is_pure() { earliest } else { block };
            if op.is_pure() || matches!(*op, Op::Site(site, _) if !is_mark[site as usize] && is_steady(prepared, site))
            {
                let types = instruction.results.iter().map(|result| function.type_of(*result)).collect();
                let key = (op.is_pure().then(|| op.clone()), operands, types);
                if let Some((_, earlier)) = known.get(&key).filter(|(place, _)| flow.dominates(*place, block)) {
                    replacements.extend(instruction.results.into_iter().zip(earlier.results.clone()));
                    continue;
                }
                known.insert(key, (home, instruction.clone()));
            }
            instruction.results.iter().for_each(|result| homes[result.index()] = home);
            function[home].instructions.push(instruction);
        }
    }
    edit::replace_uses(function, &replacements);
    homes
}

fn is_steady(prepared: &Prepared, site: u32) -> bool {
    let SiteKind::Load(id) = prepared.sites[site as usize].kind else { return false };
    !prepared.accesses[id as usize].roots.iter().any(|root| is_variable(prepared, *root))
}
