//! The shape of a function's graph, and that definitions dominate their uses.

use super::flaw::{Flaws, Invariant};
use crate::{BlockId, Flow, Function, Position, Value};

/// Returns whether every value that is used has a definition, and so a type.
pub fn check(function: &Function, flaws: &mut Flaws) -> bool {
    let (flow, before) = (Flow::of(function), flaws.all.len());
    graph(function, &flow, flaws);
    // Dominators mean nothing in a graph of another shape.
    flaws.all.len() == before && dominance(function, &flow, flaws)
}

fn graph(function: &Function, flow: &Flow, flaws: &mut Flaws) {
    for block in function.block_ids() {
        let mut flaw = |position: Position, message: &str| flaws.add(Invariant::Control, position, message);
        let (end, mut predecessors) = (function.end_of(block), flow.predecessors[block.index()].clone());
        if block.0 != 0 && predecessors.is_empty() {
            flaw(end, "no path leads to this block");
            continue;
        }
        let successors = function[block].terminator.successors();
        if successors.len() == 2 && successors[0] == successors[1] {
            flaw(end, "both ways lead to one block");
        }
        if successors.contains(&BlockId(0)) {
            flaw(end, "this leads back to the entry");
        }
        for latch in flow.latches(block).into_iter().filter(|latch| !flow.dominates(block, *latch)) {
            flaw(function.end_of(latch), "this closes a loop that has a second entry");
        }
        predecessors.sort();
        for (line, phi) in function[block].phis.iter().enumerate() {
            let mut sources: Vec<BlockId> = phi.incoming.iter().map(|(from, _)| *from).collect();
            sources.sort();
            if sources != predecessors || block.0 == 0 {
                flaw(Position { block, line }, "a phi needs one input for each predecessor");
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Definition {
    Parameter,
    At(Position),
}

fn dominance(function: &Function, flow: &Flow, flaws: &mut Flaws) -> bool {
    let phis = || {
        let of_block = |block| (0..).map(move |line| Position { block, line }).zip(&function[block].phis);
        function.block_ids().flat_map(of_block)
    };
    let mut definitions = vec![None; function.types.len()];
    for parameter in &function.parameters {
        if definitions[parameter.index()].replace(Definition::Parameter).is_some() {
            flaws.add(Invariant::Dominance, None, "two parameters are one value");
        }
    }
    let results = function.positioned().flat_map(|(at, it)| it.results.iter().map(move |result| (at, *result)));
    for (position, value) in phis().map(|(position, phi)| (position, phi.result)).chain(results) {
        match &mut definitions[value.index()] {
            Some(_) => flaws.add(Invariant::Dominance, position, "the value is defined twice"),
            free => *free = Some(Definition::At(position)),
        }
    }
    let mut all_defined = true;
    let mut check = |shown: Position, used: Position, (number, value): (usize, Value)| {
        let problem = match definitions[value.index()] {
            Some(Definition::Parameter) => return,
            Some(Definition::At(at)) if at.block == used.block && at.line < used.line => return,
            Some(Definition::At(at)) if at.block != used.block && flow.dominates(at.block, used.block) => return,
            Some(_) => "is not defined on every path to here",
            None => "is never defined",
        };
        all_defined &= definitions[value.index()].is_some();
        flaws.add(Invariant::Dominance, shown, format!("operand {} {problem}", number + 1));
    };
    for (position, phi) in phis() {
        for (number, &(from, value)) in phi.incoming.iter().enumerate() {
            check(position, function.end_of(from), (number, value));
        }
    }
    for (position, instruction) in function.positioned() {
        instruction.op.operands().into_iter().enumerate().for_each(|operand| check(position, position, operand));
    }
    for block in function.block_ids() {
        let end = function.end_of(block);
        function[block].terminator.operands().iter().copied().enumerate().for_each(|operand| check(end, end, operand));
    }
    all_defined
}
