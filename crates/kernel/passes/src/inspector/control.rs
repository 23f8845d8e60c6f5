//! Which branches decide whether a block runs (Ferrante, Ottenstein and Warren, 1987).

use std::collections::BTreeSet;

use ir::{BlockId, Flow, Function};

/// Of a function with ordered blocks. Each list goes by block.
pub struct Control {
    pub flow: Flow,
    /// The immediate post-dominator.
    rejoins: Vec<BlockId>,
    deciders: Vec<Vec<BlockId>>,
}

impl Control {
    /// There is none if some block cannot lead to the return.
    pub fn of(function: &Function) -> Option<Control> {
        let flow = Flow::of(function);
        let rejoins = post_dominators(function, &flow)?;
        let mut deciders = vec![Vec::new(); rejoins.len()];
        for branch in function.block_ids() {
            for mut block in function[branch].terminator.successors() {
                while block != rejoins[branch.index()] {
                    deciders[block.index()].push(branch);
                    block = rejoins[block.index()];
                }
            }
        }
        Some(Control { flow, rejoins, deciders })
    }

    /// The first block that all ways on from a block pass.
    pub fn rejoin(&self, block: BlockId) -> BlockId {
        self.rejoins[block.index()]
    }

    /// The first block that all ways out of a loop pass.
    pub fn after_loop(&self, header: BlockId) -> BlockId {
        let mut block = header;
        while self.flow.is_in_loop(block, header) {
            block = self.rejoin(block);
        }
        block
    }

    /// The branches of which one arm is sure to run a block, and the other is not.
    pub fn deciders(&self, block: BlockId) -> &[BlockId] {
        &self.deciders[block.index()]
    }
}

/// The blocks that can be reached from some, those included, without passing `end`.
pub fn region(function: &Function, starts: &[BlockId], end: BlockId) -> BTreeSet<BlockId> {
    let (mut waiting, mut found) = (starts.to_vec(), BTreeSet::new());
    while let Some(block) = waiting.pop() {
        if block != end && found.insert(block) {
            waiting.extend(function[block].terminator.successors());
        }
    }
    found
}

/// The method of Cooper, Harvey and Kennedy, on the reversed graph.
fn post_dominators(function: &Function, flow: &Flow) -> Option<Vec<BlockId>> {
    let (count, exit) = (function.blocks.len(), function.block_ids().next_back()?);
    let (mut postorder, mut seen) = (Vec::new(), vec![false; count]);
    let mut path = vec![(exit, flow.predecessors[exit.index()].iter())];
    while let Some((block, predecessors)) = path.last_mut() {
        match predecessors.find(|earlier| !std::mem::replace(&mut seen[earlier.index()], true)) {
            Some(&earlier) => path.push((earlier, flow.predecessors[earlier.index()].iter())),
            None => {
                postorder.push(*block);
                path.pop();
            }
        }
    }
    (postorder.len() == count).then_some(())?;
    let (mut rank, mut rejoins) = (vec![0; count], vec![None; count]);
    postorder.iter().enumerate().for_each(|(number, block)| rank[block.index()] = number);
    rejoins[exit.index()] = Some(exit);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in postorder.iter().rev().skip(1) {
            let common = |mut a: BlockId, mut b: BlockId| {
                while a != b {
                    let further = if rank[a.index()] < rank[b.index()] { &mut a } else { &mut b };
                    *further = rejoins[further.index()].unwrap_or(exit);
                }
                a
            };
            let successors = function[block].terminator.successors().into_iter();
            let new = successors.filter(|next| rejoins[next.index()].is_some()).reduce(common);
            changed |= std::mem::replace(&mut rejoins[block.index()], new) != new;
        }
    }
    rejoins.into_iter().collect()
}
