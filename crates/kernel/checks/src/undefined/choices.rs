//! Finds the branches that only choose among values, as `if (other > best) best = other` does in unoptimised code.
//! An optimiser would make selects of them, so they are no use of their conditions either.
//!
//! While values are followed, each phi at the end of such a branch is wrapped in a select that gives it either way, and
//! whose condition is computed from those of the branches. So a choice needs no rule of its own.

use std::collections::BTreeSet;

use ir::{
    Binary, BlockId, Builder, Flow, Function, Instruction, Op, Phi, Site, SiteKind, Terminator, Type, Value, edit,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

/// A longer way to the join counts as doing something.
const MOST_BLOCKS: usize = 32;

/// Those of one function.
#[derive(Default)]
pub struct Choices {
    /// The blocks whose branches only choose.
    pub branches: FxHashSet<BlockId>,
    /// Each select with what it wraps.
    wrappers: FxHashMap<Value, Value>,
}

impl Choices {
    /// Wraps what is chosen. Needs ordered blocks.
    pub fn make_explicit(function: &mut Function, sites: &[Site]) -> Choices {
        let flow = Flow::of(function);
        let all = Vec::from_iter(function.block_ids().filter_map(|block| Choice::at(function, &flow, sites, block)));
        let (mut choices, own_phis) =
            (Choices::default(), Vec::from_iter(function.blocks.iter().map(|it| it.phis.len())));
        // A part of `a || b` may share its target with the first, and so belongs to the innermost choice around it.
        for choice in all.iter().rev() {
            let deciders =
                FxHashSet::from_iter(choice.blocks.iter().copied().filter(|it| choices.branches.insert(*it)));
            let decided = choice.decided(function, &flow, &deciders);
            for number in 0..own_phis[choice.join.index()] {
                // The phi gets a new name, so that all its uses see the select.
                let wrapper = function[choice.join].phis[number].result;
                let phi = function.new_value(function.type_of(wrapper));
                function[choice.join].phis[number].result = phi;
                let select =
                    Instruction { op: Op::Select(decided, phi, phi), results: smallvec![wrapper], location: None };
                function[choice.join].instructions.insert(0, select);
                choices.wrappers.insert(wrapper, phi);
            }
        }
        choices
    }

    /// The selects and their conditions are then unused.
    pub fn unwrap(&self, function: &mut Function) {
        edit::replace_uses(function, &self.wrappers);
    }
}

struct Choice {
    /// Where all paths from the branch meet. Its phis are what is chosen.
    join: BlockId,
    /// The branch's own block, and those on the way.
    blocks: Vec<BlockId>,
}

impl Choice {
    /// A phi at the join that depends on the condition of each of those branches that a work-item has passed.
    fn decided(&self, function: &mut Function, flow: &Flow, deciders: &FxHashSet<BlockId>) -> Value {
        let mut leaving = FxHashMap::<BlockId, Value>::default();
        let enter = |function: &mut Function, leaving: &FxHashMap<BlockId, Value>, block: BlockId| {
            let of_edge = |&from: &BlockId| {
                (
                    from,
                    leaving.get(&from).copied().unwrap_or_else(|| Builder::new(function, from).constant(Type::BOOL, 0)),
                )
            };
            let incoming = flow.predecessors[block.index()].iter().map(of_edge).collect();
            let result = function.new_value(Type::BOOL);
            function[block].phis.push(Phi { result, incoming });
            result
        };
        for &block in &self.blocks {
            let before = (block != self.blocks[0]).then(|| enter(function, &leaving, block));
            let own = function[block].terminator.operands().first().copied().filter(|_| deciders.contains(&block));
            let both =
                before.into_iter().chain(own).reduce(|a, b| Builder::new(function, block).binary(Binary::Xor, a, b));
            leaving.extend(both.map(|value| (block, value)));
        }
        enter(function, &leaving, self.join)
    }

    /// There is none if a path has an effect or a loop. Needs ordered blocks.
    fn at(function: &Function, flow: &Flow, sites: &[Site], branch: BlockId) -> Option<Choice> {
        let Terminator::Branch { then, otherwise, .. } = function[branch].terminator else { return None };
        let is_harmless = |instruction: &Instruction| match instruction.op {
            Op::Site(site, _) => {
                let kind = &sites[site as usize].kind;
                kind.only_observes() || matches!(kind, SiteKind::Load(_))
            }
            ref op => op.is_pure(),
        };
        let (mut open, mut blocks) = (BTreeSet::from([then, otherwise]), vec![branch]);
        loop {
            let next = open.pop_first()?;
            if open.is_empty() {
                return Some(Choice { join: next, blocks });
            }
            let is_on_the_way = flow.dominates(branch, next) && !flow.is_header(next) && blocks.len() < MOST_BLOCKS;
            if !is_on_the_way || !function[next].instructions.iter().all(is_harmless) {
                return None;
            }
            blocks.push(next);
            open.extend(function[next].terminator.successors());
        }
    }
}
