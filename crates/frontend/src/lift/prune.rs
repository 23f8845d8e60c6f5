//! Removes the values that scalarising leaves unused.

use ir::{Function, Value};
use smallvec::SmallVec;

/// Tells for each value whether it is used.
pub fn run(function: &mut Function) -> Vec<bool> {
    let mut sources: Vec<SmallVec<[Value; 4]>> = vec![SmallVec::new(); function.types.len()];
    let mut pending = Vec::new();
    for block in &function.blocks {
        for phi in &block.phis {
            sources[phi.result.index()] = phi.incoming.iter().map(|(_, value)| *value).collect();
        }
        for instruction in &block.instructions {
            match instruction.results[..] {
                [result] if instruction.op.is_pure() => sources[result.index()] = instruction.op.operands(),
                _ => pending.extend(instruction.op.operands()),
            }
        }
        pending.extend(block.terminator.operands());
    }
    let mut used = vec![false; function.types.len()];
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut used[value.index()], true) {
            pending.extend(&sources[value.index()]);
        }
    }
    for block in &mut function.blocks {
        block.phis.retain(|phi| used[phi.result.index()]);
        block.instructions.retain(|instruction| !instruction.op.is_pure() || used[instruction.results[0].index()]);
    }
    used
}
