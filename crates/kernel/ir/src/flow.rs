//! Dominators and loops.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::{BlockId, Function};

/// The graph of a function with reducible control flow.
pub struct Flow {
    /// The reachable blocks, each before its successors unless the edge closes a loop.
    pub forward_order: Vec<BlockId>,
    /// For each block, the reachable ones that lead to it.
    pub predecessors: Vec<Vec<BlockId>>,
    /// The entry dominates itself.
    dominator: Vec<BlockId>,
    position: Vec<usize>,
    /// The numbers, in a walk of the dominator tree, of each block and of those that it dominates.
    dominated: Vec<Range<usize>>,
    /// The header of the innermost loop around each block.
    innermost_loop: Vec<Option<BlockId>>,
    /// For a header, that of the loop around its own.
    outer_loop: Vec<Option<BlockId>>,
}

impl Flow {
    /// As the function is now.
    pub fn of(function: &Function) -> Flow {
        let count = function.blocks.len();
        let mut flow = Flow {
            forward_order: reverse_postorder(function),
            predecessors: vec![Vec::new(); count],
            dominator: vec![BlockId(0); count],
            position: vec![usize::MAX; count],
            dominated: vec![0..0; count],
            innermost_loop: vec![None; count],
            outer_loop: vec![None; count],
        };
        for (position, &block) in flow.forward_order.iter().enumerate() {
            flow.position[block.index()] = position;
            for successor in function[block].terminator.successors() {
                flow.predecessors[successor.index()].push(block);
            }
        }
        flow.find_dominators();
        flow.number_dominator_tree();
        flow.find_loops();
        flow
    }

    /// One pass is enough, since an edge that closes a loop leads to a dominator.
    fn find_dominators(&mut self) {
        for position in 1..self.forward_order.len() {
            let block = self.forward_order[position];
            let entering = self.predecessors[block.index()].iter().copied().filter(|from| !self.closes(*from, block));
            let common = entering.reduce(|mut a, mut b| {
                while a != b {
                    let later = if self.position[a.index()] > self.position[b.index()] { &mut a } else { &mut b };
                    *later = self.dominator(*later);
                }
                a
            });
            self.dominator[block.index()] = common.unwrap_or(BlockId(0));
        }
    }

    fn number_dominator_tree(&mut self) {
        let mut size = vec![1; self.position.len()];
        for block in self.forward_order[1..].iter().rev() {
            size[self.dominator(*block).index()] += size[block.index()];
        }
        self.dominated[0] = 0..size[0];
        let mut next = vec![1; size.len()];
        for block in self.forward_order[1..].iter().map(|block| block.index()) {
            let parent = self.dominator[block].index();
            self.dominated[block] = next[parent]..next[parent] + size[block];
            (next[block], next[parent]) = (next[parent] + 1, next[parent] + size[block]);
        }
    }

    fn find_loops(&mut self) {
        let mut seen_for = vec![None; self.position.len()];
        for header in self.forward_order.clone() {
            let mut body = self.latches(header);
            if body.is_empty() {
                continue;
            }
            self.outer_loop[header.index()] = self.innermost_loop[header.index()].replace(header);
            seen_for[header.index()] = Some(header);
            while let Some(block) = body.pop() {
                if seen_for[block.index()].replace(header) != Some(header) {
                    self.innermost_loop[block.index()] = Some(header);
                    body.extend(&self.predecessors[block.index()]);
                }
            }
        }
    }

    fn closes(&self, from: BlockId, to: BlockId) -> bool {
        self.position[from.index()] >= self.position[to.index()]
    }

    /// The blocks that jump back to `header`.
    pub fn latches(&self, header: BlockId) -> Vec<BlockId> {
        self.predecessors[header.index()].iter().copied().filter(|from| self.closes(*from, header)).collect()
    }

    /// Its place in [`Flow::forward_order`].
    pub fn rank(&self, block: BlockId) -> usize {
        self.position[block.index()]
    }

    /// The immediate one.
    pub fn dominator(&self, block: BlockId) -> BlockId {
        self.dominator[block.index()]
    }

    /// Whether every path to `block` leads through `by`. A block dominates itself.
    pub fn dominates(&self, by: BlockId, block: BlockId) -> bool {
        self.dominated[by.index()].contains(&self.dominated[block.index()].start)
    }

    /// Whether a loop is entered at this block.
    pub fn is_header(&self, block: BlockId) -> bool {
        self.innermost_loop(block) == Some(block)
    }

    /// The header of the innermost loop around a block.
    pub fn innermost_loop(&self, block: BlockId) -> Option<BlockId> {
        self.innermost_loop[block.index()]
    }

    /// The headers of the loops around a block, from the innermost outwards.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.innermost_loop(block), |header| self.outer_loop[header.index()])
    }

    /// Whether a block is inside the loop with that header, at any depth.
    pub fn is_in_loop(&self, block: BlockId, header: BlockId) -> bool {
        self.loops_around(block).any(|around| around == header)
    }

    /// The header of the outermost loop that is left between a block's dominator and the block.
    pub fn loop_left_for(&self, block: BlockId) -> Option<BlockId> {
        self.loops_around(self.dominator(block)).take_while(|header| !self.is_in_loop(block, *header)).last()
    }
}

impl Function {
    /// Whether every path from a block meets one of some blocks or edges before it returns or comes back. A long search
    /// ends in no.
    pub fn cannot_avoid(
        &self,
        start: BlockId,
        has_block: impl Fn(BlockId) -> bool,
        has_edge: impl Fn(BlockId, BlockId) -> bool,
    ) -> bool {
        const LONGEST_SEARCH: usize = 64;
        let (mut waiting, mut seen) = (vec![start], FxHashSet::default());
        while let Some(block) = waiting.pop() {
            if has_block(block) {
                continue;
            }
            let successors = self[block].terminator.successors();
            if successors.is_empty() || seen.len() > LONGEST_SEARCH {
                return false;
            }
            for next in successors.into_iter().filter(|next| !has_edge(block, *next)) {
                if next == start {
                    return false;
                }
                waiting.extend(seen.insert(next).then_some(next));
            }
        }
        true
    }
}

fn reverse_postorder(function: &Function) -> Vec<BlockId> {
    let mut seen = vec![false; function.blocks.len()];
    let mut order = Vec::new();
    let mut path = vec![(BlockId(0), function.blocks[0].terminator.successors())];
    seen[0] = true;
    while let Some((block, successors)) = path.last_mut() {
        match successors.pop() {
            Some(next) if !std::mem::replace(&mut seen[next.index()], true) => {
                path.push((next, function[next].terminator.successors()));
            }
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
