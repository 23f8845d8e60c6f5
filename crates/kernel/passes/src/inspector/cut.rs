//! Drops what a slice does not need, and makes it take both arms of each branch that is in doubt.
//!
//! An open loop runs once, which leaves each such branch at the head of a region that it cannot come back to. The way
//! through one arm is copied and leads into the other. No phi tells the two apart, since those are in doubt as well.

use ir::{BlockId, Function, Instruction, Op, SiteKind, Terminator, Value};
use rustc_hash::FxHashMap;

use super::Slice;
use super::control::{Control, region};
use super::numbering::share_values;
use super::slicer::MOST_BLOCKS;
use crate::flow::order_blocks;

impl Slice<'_> {
    /// Gives the function and the block of each value. A site may then stand several times, and a marked one has only
    /// its first two operands. There is none if the copies get too many.
    pub(super) fn cut(&self) -> Option<(Function, Vec<BlockId>)> {
        let mut function = self.slicer.function.clone();
        for id in function.block_ids() {
            function[id].phis.retain(|phi| self.relevance.values[phi.result.index()]);
            function[id].instructions.retain(|instruction| self.keeps(instruction));
            if let Some(target) = self.shortcut(id) {
                function[id].terminator = Terminator::Jump(target);
            }
        }
        order_blocks(&mut function);
        let control = Control::of(&function)?;
        for branch in function.block_ids().rev() {
            if self.doubt.has_branch(&function[branch].terminator) {
                take_both_arms(&mut function, branch, control.rejoin(branch));
                (function.blocks.len() <= 2 * MOST_BLOCKS).then_some(())?;
            }
        }
        order_blocks(&mut function);
        let homes = share_values(&mut function, self.prepared, &self.marks);
        Some((function, homes))
    }

    fn keeps(&self, instruction: &Instruction) -> bool {
        let Op::Site(site, _) = instruction.op else { return self.relevance.values[instruction.results[0].index()] };
        let site = site as usize;
        self.marks[site] || self.relevance.sites[site] || matches!(self.prepared.sites[site].kind, SiteKind::Loop)
    }

    /// Where a block goes, if not where it does in the kernel.
    fn shortcut(&self, block: BlockId) -> Option<BlockId> {
        let control = &self.slicer.control;
        match self.slicer.function[block].terminator {
            Terminator::Jump(header) if header <= block && self.doubt.open_loops[header.index()] => {
                Some(control.after_loop(header))
            }
            Terminator::Branch { .. } if !self.relevance.branches[block.index()] => Some(control.rejoin(block)),
            Terminator::Branch { condition, .. } if self.doubt.has(condition) => {
                self.doubt.only_arm_with_marks(self.slicer, block)
            }
            _ => None,
        }
    }
}

fn take_both_arms(function: &mut Function, branch: BlockId, end: BlockId) {
    let Terminator::Branch { then, otherwise, .. } = function[branch].terminator else { return };
    let [first, second] = [then, otherwise].map(|arm| region(function, &[arm], end));
    let has_effects = |block: &BlockId| function[*block].instructions.iter().any(|it| !it.op.is_pure());
    let target = match [&first, &second].map(|arm| arm.iter().any(has_effects)) {
        [_, false] => then,
        [false, true] => otherwise,
        _ if first.len() <= second.len() => copy_region(function, &Vec::from_iter(first), (end, otherwise))[&then],
        _ => copy_region(function, &Vec::from_iter(second), (end, then))[&otherwise],
    };
    function[branch].terminator = Terminator::Jump(target);
}

/// Gives the copy of each block. Where the region leads to `end`, its copy leads to `next`.
fn copy_region(
    function: &mut Function,
    blocks: &[BlockId],
    (end, next): (BlockId, BlockId),
) -> FxHashMap<BlockId, BlockId> {
    let copies = FxHashMap::from_iter(blocks.iter().map(|block| (*block, function.new_block())));
    let results = blocks.iter().map(|block| &function[*block]).flat_map(|block| {
        block.phis.iter().map(|phi| &phi.result).chain(block.instructions.iter().flat_map(|it| &it.results))
    });
    let results: Vec<Value> = results.copied().collect();
    let values = FxHashMap::from_iter(results.into_iter().map(|old| (old, function.new_value(function.type_of(old)))));
    let rename = |value: &mut Value| *value = values.get(value).copied().unwrap_or(*value);
    for original in blocks {
        let mut block = function[*original].clone();
        for phi in &mut block.phis {
            rename(&mut phi.result);
            phi.incoming.retain_mut(|(from, _)| copies.get(from).map(|copy| *from = *copy).is_some());
            phi.incoming.iter_mut().for_each(|(_, value)| rename(value));
        }
        for Instruction { op, results, .. } in &mut block.instructions {
            op.operands_mut().into_iter().chain(results).for_each(rename);
        }
        block.terminator.operands_mut().iter_mut().for_each(rename);
        for successor in block.terminator.successors_mut() {
            *successor = if *successor == end { next } else { copies[successor] };
        }
        function[copies[original]] = block;
    }
    copies
}
