//! Puts blocks into the order in which diverged lanes run them.
//!
//! Afterwards there is one return, in the last block. A loop is a run of blocks: its header first, behind a block
//! that only enters it, and last a block that only jumps back. No other edge goes backwards. What a block dominates
//! follows it without a gap, so skipping a block that no lane needs skips every use of its values too.

use ir::{BlockId, Builder, Flow, Function, Phi, Terminator};

/// Gives a function one return and loops with one way in and one way back, and renumbers its blocks.
pub fn order_blocks(function: &mut Function) {
    unify_returns(function);
    let flow = Flow::of(function);
    for &header in flow.forward_order.iter().filter(|block| flow.is_header(**block)) {
        let latches = flow.latches(header);
        let entering: Vec<BlockId> =
            flow.predecessors[header.index()].iter().copied().filter(|from| !latches.contains(from)).collect();
        funnel(function, &entering, header);
        funnel(function, &latches, header);
    }
    let order = dominator_order(function);
    renumber(function, &order);
}

fn unify_returns(function: &mut Function) {
    let leaving: Vec<BlockId> =
        function.block_ids().filter(|block| function[*block].terminator.successors().is_empty()).collect();
    let exit = function.new_block();
    let types = function.returns.clone();
    let mut phis: Vec<Phi> =
        types.iter().map(|ty| Phi { result: function.new_value(*ty), incoming: Vec::new() }).collect();
    for block in leaving {
        let values = match std::mem::replace(&mut function[block].terminator, Terminator::Jump(exit)) {
            Terminator::Return(values) => values,
            _ => types.iter().map(|ty| Builder::new(function, block).constant(*ty, 0)).collect(),
        };
        phis.iter_mut().zip(values).for_each(|(phi, value)| phi.incoming.push((block, value)));
    }
    function[exit].terminator = Terminator::Return(phis.iter().map(|phi| phi.result).collect());
    function[exit].phis = phis;
}

/// Leads the edges from `sources` to `target` through one new block.
fn funnel(function: &mut Function, sources: &[BlockId], target: BlockId) {
    let middle = function.new_block();
    function[middle].terminator = Terminator::Jump(target);
    for &source in sources {
        function[middle].location = function[source].location.or(function[target].location);
        let successors = function[source].terminator.successors_mut();
        successors.into_iter().filter(|successor| **successor == target).for_each(|successor| *successor = middle);
    }
    let mut phis = std::mem::take(&mut function[target].phis);
    for phi in &mut phis {
        let incoming: Vec<_> = phi.incoming.extract_if(.., |(from, _)| sources.contains(from)).collect();
        let mut value = incoming[0].1;
        if incoming.iter().any(|(_, other)| *other != value) {
            value = function.new_value(function.type_of(phi.result));
            function[middle].phis.push(Phi { result: value, incoming });
        }
        phi.incoming.push((middle, value));
    }
    function[target].phis = phis;
}

/// A walk of the dominator tree in which the blocks after a loop hang from its header, behind those inside.
fn dominator_order(function: &Function) -> Vec<BlockId> {
    let flow = Flow::of(function);
    let mut inside = vec![Vec::new(); function.blocks.len()];
    let mut after = inside.clone();
    for &block in &flow.forward_order[1..] {
        match flow.loop_left_for(block) {
            Some(header) => after[header.index()].push(block),
            None => inside[flow.dominator(block).index()].push(block),
        }
    }
    let mut order = Vec::new();
    let mut waiting = vec![BlockId(0)];
    while let Some(block) = waiting.pop() {
        order.push(block);
        waiting.extend(inside[block.index()].iter().chain(&after[block.index()]).rev());
    }
    // The return comes last even if an endless loop would follow it.
    order.sort_by_key(|block| matches!(function[*block].terminator, Terminator::Return(_)));
    order
}

fn renumber(function: &mut Function, order: &[BlockId]) {
    let mut number = vec![None; function.blocks.len()];
    order.iter().zip(0..).for_each(|(block, new)| number[block.index()] = Some(BlockId(new)));
    function.blocks = order.iter().map(|block| std::mem::take(&mut function[*block])).collect();
    for block in &mut function.blocks {
        for successor in block.terminator.successors_mut() {
            *successor = number[successor.index()].expect("a reachable block's successor is reachable");
        }
        for phi in &mut block.phis {
            phi.incoming.retain_mut(|(from, _)| number[from.index()].map(|new| *from = new).is_some());
        }
    }
}
