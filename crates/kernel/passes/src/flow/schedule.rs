//! How a gang walks ordered blocks when its lanes disagree.
//!
//! Lanes wait at the block they are bound for, and the gang always runs the earliest block at which some may wait.
//! Where none can be waiting, a branch stays an ordinary branch. This is partial linearisation, after Moll and Hack
//! (PLDI 2018).

use std::collections::BTreeSet;

use ir::{BlockId, Flow, Function, Terminator, Value};

/// Each list goes by block.
pub struct Schedule {
    /// The other blocks at which lanes may wait while a block runs.
    pub waiting: Vec<BTreeSet<BlockId>>,
    /// Whether the gang can get to a block with no lane for it.
    pub may_be_empty: Vec<bool>,
    /// An earlier block that runs with the same lanes.
    pub same_lanes_as: Vec<Option<BlockId>>,
}

/// Where the gang goes next, and where lanes may still wait then.
pub struct Hop {
    /// The earliest block at which lanes may wait.
    pub next: BlockId,
    /// The later ones.
    pub waiting: BTreeSet<BlockId>,
}

impl Schedule {
    /// `is_uniform` tells the conditions on which all lanes agree.
    pub fn of(function: &Function, flow: &Flow, is_uniform: impl Fn(Value) -> bool) -> Schedule {
        let count = function.blocks.len();
        let mut schedule = Schedule {
            waiting: vec![BTreeSet::new(); count],
            may_be_empty: vec![false; count],
            same_lanes_as: function.block_ids().map(|block| reconverges(function, flow, block)).collect(),
        };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in function.block_ids() {
                let terminator = &function[block].terminator;
                let successors = terminator.successors();
                if matches!(terminator, Terminator::Branch { condition, .. } if !is_uniform(*condition)) {
                    changed |= schedule.follow(block, &successors);
                } else {
                    successors.chunks(1).for_each(|target| changed |= schedule.follow(block, target));
                }
                if schedule.may_be_empty[block.index()] {
                    changed |= schedule.follow(block, &[]);
                }
            }
        }
        schedule
    }

    /// After `block`, whose lanes have gone to `targets`. There are none when it is skipped.
    pub fn hop(&self, block: BlockId, targets: &[BlockId]) -> Option<Hop> {
        let mut waiting = self.waiting[block.index()].clone();
        waiting.extend(targets);
        Some(Hop { next: waiting.pop_first()?, waiting })
    }

    /// Whether other lanes may already wait at `to` when those of `from` join them.
    pub fn merges(&self, from: BlockId, to: BlockId) -> bool {
        self.waiting[from.index()].contains(&to)
    }

    /// Whether every lane that entered the function runs this block when any does.
    pub fn runs_all_lanes(&self, block: BlockId) -> bool {
        self.waiting[block.index()].is_empty()
    }

    /// Returns whether a block that this pass has already seen has changed.
    fn follow(&mut self, block: BlockId, targets: &[BlockId]) -> bool {
        let Some(Hop { next, waiting }) = self.hop(block, targets) else { return false };
        let certain = targets == [next] || waiting.is_empty() || self.same_lanes_as[next.index()].is_some();
        self.may_be_empty[next.index()] |= !certain;
        let known = &mut self.waiting[next.index()];
        let before = known.len();
        known.extend(waiting);
        next <= block && known.len() > before
    }
}

/// The dominator, if all its lanes must get to `block` in the same iteration.
fn reconverges(function: &Function, flow: &Flow, block: BlockId) -> Option<BlockId> {
    let start = flow.dominator(flow.loop_left_for(block).unwrap_or(block));
    let stays = |from: u32| function.blocks[from as usize].terminator.successors().iter().all(|to| *to <= block);
    let same_loop = flow.innermost_loop(start) == flow.innermost_loop(block);
    (start < block && same_loop && (start.0..block.0).all(stays)).then_some(start)
}
