//! Removes what folding and scalarising leave unused.

use ir::{Function, GlobalId, Kernel, Op, Symbol, Value};
use smallvec::SmallVec;

/// Tells for each value whether it is used.
pub fn values(function: &mut Function) -> Vec<bool> {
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
    function.no_signed_wrap.retain(|value| used[value.index()]);
    used
}

/// Gives the former id of each global that stays.
pub fn globals(kernel: &mut Kernel) -> Vec<GlobalId> {
    let all = std::mem::take(&mut kernel.globals);
    let mut new_ids = vec![None; all.len()];
    let mut kept = Vec::new();
    let mut keep = |id: &mut GlobalId, kept: &mut Vec<GlobalId>| {
        let old = *id;
        *id = *new_ids[old.index()].get_or_insert_with(|| {
            kept.push(old);
            GlobalId(kept.len() as u32 - 1)
        });
    };
    let blocks = kernel.functions.iter_mut().flat_map(|function| &mut function.blocks);
    for instruction in blocks.flat_map(|block| &mut block.instructions) {
        if let Op::Symbol(Symbol::Global(id)) = &mut instruction.op {
            keep(id, &mut kept);
        }
    }
    while let Some(old) = kept.get(kernel.globals.len()) {
        let mut global = all[old.index()].clone();
        for relocation in &mut global.relocations {
            keep(&mut relocation.pointee, &mut kept);
        }
        kernel.globals.push(global);
    }
    kept
}
