//! Phis, as moves on the edges that lead to them.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use ir::{BlockId, Builder, Function, Value};

use crate::steps::{Class, Edge, Move, Typed};

/// Copies each phi that is an input of its own block's phis at the end of the loop, so that moves can go one by one.
pub fn with_separate_inputs(original: &Function) -> Cow<'_, Function> {
    let mut function = Cow::Borrowed(original);
    for header in original.block_ids() {
        let own = HashSet::<Value>::from_iter(original[header].phis.iter().map(|phi| phi.result));
        for (number, phi) in original[header].phis.iter().enumerate() {
            for (edge, &(latch, input)) in phi.incoming.iter().enumerate() {
                if input != phi.result && own.contains(&input) {
                    let mut builder = Builder::new(function.to_mut(), latch);
                    let always = builder.constant(ir::Type::BOOL, -1);
                    let copy = builder.value(ir::Op::Select(always, input, input), original.type_of(input));
                    function.to_mut()[header].phis[number].incoming[edge].1 = copy;
                }
            }
        }
    }
    function
}

/// The moves of each edge that has some.
pub struct Edges(HashMap<(BlockId, BlockId), Vec<Move>>);

impl Edges {
    pub fn of(function: &Function, typed: impl Fn(Value) -> Typed) -> Edges {
        let mut edges = HashMap::<_, Vec<Move>>::new();
        for target in function.block_ids() {
            for phi in &function[target].phis {
                let Typed { register: to, ty } = typed(phi.result);
                for &(source, input) in phi.incoming.iter().filter(|(_, input)| *input != phi.result) {
                    let from = typed(input).register;
                    edges.entry((source, target)).or_default().push(Move { to, from, class: Class::of(ty) });
                }
            }
        }
        Edges(edges)
    }

    pub fn take(&mut self, source: BlockId, target: BlockId) -> Edge {
        Edge { target: target.0, moves: self.0.remove(&(source, target)).unwrap_or_default() }
    }
}
