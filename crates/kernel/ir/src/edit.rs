//! Small tools for changing functions.

use rustc_hash::FxHashMap;

use crate::{Builder, Function, Instruction, Op, Value};

/// Hands each instruction to `replace`, which appends whatever stands for it.
pub fn rewrite(function: &mut Function, mut replace: impl FnMut(&mut Builder, Instruction)) {
    for block in function.block_ids() {
        let instructions = std::mem::take(&mut function[block].instructions);
        let mut builder = Builder::new(function, block);
        for instruction in instructions {
            builder.location = instruction.location;
            replace(&mut builder, instruction);
        }
    }
}

/// Appends an instruction as it is, in a [`rewrite`].
pub fn keep(builder: &mut Builder, instruction: Instruction) {
    builder.define(instruction.op, instruction.results);
}

/// A replacement may itself be replaced.
pub fn replace_uses(function: &mut Function, replacements: &FxHashMap<Value, Value>) {
    let replace = |value: &mut Value| {
        while let Some(new) = replacements.get(value) {
            *value = *new;
        }
    };
    for block in &mut function.blocks {
        block.phis.iter_mut().flat_map(|phi| &mut phi.incoming).for_each(|(_, value)| replace(value));
        block.instructions.iter_mut().flat_map(|instruction| instruction.op.operands_mut()).for_each(replace);
        block.terminator.operands_mut().iter_mut().for_each(replace);
    }
}

/// The operation behind each value. Phis and parameters have none.
pub struct Definitions(Vec<Option<Op>>);

impl Definitions {
    /// As the function is now.
    pub fn of(function: &Function) -> Definitions {
        let mut ops = vec![None; function.types.len()];
        for instruction in function.instructions() {
            instruction.results.iter().for_each(|result| ops[result.index()] = Some(instruction.op.clone()));
        }
        Definitions(ops)
    }

    /// There is none for a phi, a parameter, or a value that is newer than this table.
    pub fn op(&self, value: Value) -> Option<&Op> {
        self.0.get(value.index())?.as_ref()
    }

    /// Its bits, if the value is an [`Op::Constant`].
    pub fn constant(&self, value: Value) -> Option<i64> {
        match self.op(value)? {
            Op::Constant(bits) => Some(*bits),
            _ => None,
        }
    }

    /// How far into the argument block an address is, if that is always the same.
    pub fn argument_offset(&self, mut address: Value) -> Option<u32> {
        let mut offset = 0i64;
        while let Op::Offset(base, step) = self.op(address)? {
            offset = offset.checked_add(self.constant(*step)?)?;
            address = *base;
        }
        u32::try_from(offset).ok().filter(|_| self.op(address) == Some(&Op::Symbol(crate::Symbol::Arguments)))
    }
}

/// Moves what has no operands to the entry, once each, so that loops do not seem to compute it.
pub fn hoist_leaves(function: &mut Function) {
    let mut known = FxHashMap::default();
    let mut replacements = FxHashMap::default();
    let mut leaves = Vec::new();
    rewrite(function, |builder, instruction| {
        if !instruction.op.is_pure() || !instruction.op.operands().is_empty() {
            return keep(builder, instruction);
        }
        let result = instruction.results[0];
        let first = *known.entry((instruction.op.clone(), builder.type_of(result))).or_insert(result);
        if first == result {
            leaves.push(instruction);
        } else {
            replacements.insert(result, first);
        }
    });
    function.blocks[0].instructions.splice(0..0, leaves);
    replace_uses(function, &replacements);
}

/// Removes the pure instructions and the phis that no effect and no terminator depends on.
pub fn remove_unused(function: &mut Function) {
    let mut inputs = vec![Vec::new(); function.types.len()];
    let mut needed = Vec::new();
    for block in &function.blocks {
        for phi in &block.phis {
            inputs[phi.result.index()].extend(phi.incoming.iter().map(|(_, value)| *value));
        }
        for instruction in &block.instructions {
            let list = if instruction.op.is_pure() { &mut inputs[instruction.results[0].index()] } else { &mut needed };
            list.extend(instruction.op.operands());
        }
        needed.extend(block.terminator.operands());
    }
    let mut used = vec![false; inputs.len()];
    while let Some(value) = needed.pop() {
        used[value.index()] = true;
        needed.append(&mut inputs[value.index()]);
    }
    for block in &mut function.blocks {
        block.phis.retain(|phi| used[phi.result.index()]);
        block.instructions.retain(|instruction| !instruction.op.is_pure() || used[instruction.results[0].index()]);
    }
}
