//! Finds the values that marks can reach, and those among them that are sure to be used.
//!
//! A value is sure to be used if every path from its definition leads to an effect, a branch or a return that takes
//! it, or to a value that always depends on it and is itself sure to be used. Around loops that is the greatest fixed
//! point, so a sum that is stored after its loop is sure from its first term on.

use ir::edit::Definitions;
use ir::{BlockId, Function, LocationId, Op, Site, SiteKind, Value};
use rustc_hash::FxHashMap;

use super::groups;
use super::spreading::{Passes, passes};
use super::subject::Subject;
use crate::rule::Spread;
use crate::unwritten::only_moves;

/// What is done with a value.
#[derive(Clone, Copy)]
enum Consumer {
    Use(BlockId, Option<LocationId>),
    Operation { block: BlockId, result: Value, always: bool },
    Phi { from: BlockId, into: BlockId, result: Value },
}

/// The use that a value is sure to have.
#[derive(Clone, Copy, PartialEq)]
pub enum Sure {
    /// None has been seen yet.
    Pending,
    At(Option<LocationId>),
    /// It is one of several.
    Somewhere,
}

#[derive(Default)]
pub struct Reach {
    /// The values that may have a shadow, each with the site of one mark that reaches it.
    pub marked_by: FxHashMap<Value, u32>,
    /// Their shadows are tested at once, and go no further.
    pub sure: FxHashMap<Value, Sure>,
    /// Those that may have been through arithmetic since, and so are more than a copy.
    pub computed: FxHashMap<Value, u32>,
}

struct Graph<'f> {
    function: &'f Function,
    consumers: Vec<Vec<Consumer>>,
    /// The block of each value's definition.
    homes: Vec<BlockId>,
    /// Each marked value with its mark's site.
    marks: Vec<(Value, u32)>,
}

impl Consumer {
    fn result(self) -> Option<Value> {
        match self {
            Consumer::Use(..) => None,
            Consumer::Operation { result, .. } | Consumer::Phi { result, .. } => Some(result),
        }
    }
}

impl Sure {
    fn and(self, other: Sure) -> Sure {
        match (self, other) {
            (Sure::Pending, only) | (only, Sure::Pending) => only,
            _ if self == other => self,
            _ => Sure::Somewhere,
        }
    }
}

impl Reach {
    pub fn of(function: &Function, definitions: &Definitions, sites: &[Site], subject: &Subject) -> Reach {
        let graph = Graph::of(function, definitions, sites, subject);
        let mut reach = Reach { marked_by: graph.reached(&graph.marks, |_| true), ..Reach::default() };
        if subject.spread == Spread::Lane {
            let computes = |value: &Value| match definitions.op(*value) {
                Some(Op::Site(site, _)) => !groups::only_moves(&sites[*site as usize].kind),
                Some(Op::Select(condition, ..)) => reach.marked_by.contains_key(condition),
                op => op.is_some_and(|op| !only_moves(op)),
            };
            let first =
                Vec::from_iter(reach.marked_by.iter().filter(|it| computes(it.0)).map(|(it, mark)| (*it, *mark)));
            reach.computed = graph.reached(&first, |_| true);
        }
        if subject.spread == Spread::Forbidden {
            reach.sure = graph.sure_among(reach.marked_by.keys().copied().collect());
            reach.marked_by = graph.reached(&graph.marks, |value| !reach.sure.contains_key(&value));
        }
        reach
    }
}

impl<'f> Graph<'f> {
    fn of(function: &'f Function, definitions: &Definitions, sites: &[Site], subject: &Subject) -> Self {
        let (count, spread) = (function.types.len(), subject.spread);
        let mut graph =
            Graph { function, consumers: vec![Vec::new(); count], homes: vec![BlockId(0); count], marks: Vec::new() };
        for block in function.block_ids() {
            for phi in &function[block].phis {
                graph.homes[phi.result.index()] = block;
                for &(from, value) in &phi.incoming {
                    graph.consumers[value.index()].push(Consumer::Phi { from, into: block, result: phi.result });
                }
            }
            for instruction in function[block].instructions.iter().filter(|it| !subject.witnesses.includes(&it.op)) {
                instruction.results.iter().for_each(|result| graph.homes[result.index()] = block);
                let (op, operands) = (&instruction.op, instruction.op.operands());
                let site = if let Op::Site(site, _) = op { Some((*site, &sites[*site as usize].kind)) } else { None };
                if let Some((site, _)) = site.filter(|(site, _)| subject.is_mark(*site)) {
                    graph.marks.push((operands[operands.len() - 1], site));
                }
                for (position, operand) in operands.into_iter().enumerate() {
                    let into = |always| Consumer::Operation { block, result: instruction.results[0], always };
                    graph.consumers[operand.index()].extend(match site {
                        Some((_, kind)) if kind.only_observes() => None,
                        Some((_, SiteKind::Collective { kind, .. }))
                            if spread != Spread::Forbidden && position == 0 =>
                        {
                            groups::passes(*kind).then(|| into(false))
                        }
                        _ if op.is_pure() => match passes(spread, definitions, op, position) {
                            Passes::Never => None,
                            passes => Some(into(passes == Passes::Always)),
                        },
                        _ => Some(Consumer::Use(block, instruction.location)),
                    });
                }
            }
            for value in function[block].terminator.operands().iter().filter(|_| subject.ends_in_use(function, block)) {
                graph.consumers[value.index()].push(Consumer::Use(block, function[block].location));
            }
        }
        graph
    }

    fn reached(&self, marks: &[(Value, u32)], goes_on: impl Fn(Value) -> bool) -> FxHashMap<Value, u32> {
        let mut reached = FxHashMap::default();
        let mut waiting = Vec::from_iter(marks.iter().rev().copied());
        while let Some((value, mark)) = waiting.pop() {
            if reached.contains_key(&value) {
                continue;
            }
            reached.insert(value, mark);
            let results = self.consumers[value.index()].iter().filter_map(|consumer| consumer.result());
            waiting.extend(results.filter(|_| goes_on(value)).map(|result| (result, mark)));
        }
        reached
    }

    fn sure_among(&self, mut waiting: Vec<Value>) -> FxHashMap<Value, Sure> {
        let mut sure: FxHashMap<Value, Sure> = waiting.iter().map(|value| (*value, Sure::Pending)).collect();
        let mut inputs = FxHashMap::<Value, Vec<Value>>::default();
        waiting.sort();
        for &value in &waiting {
            let results = self.consumers[value.index()].iter().filter_map(|consumer| consumer.result());
            results.for_each(|result| inputs.entry(result).or_default().push(value));
        }
        while let Some(value) = waiting.pop() {
            let Some(&before) = sure.get(&value) else { continue };
            match self.sure_use(value, &sure).map(|found| before.and(found)) {
                Some(after) if after == before => continue,
                Some(after) => sure.insert(value, after),
                None => sure.remove(&value),
            };
            waiting.extend(inputs.get(&value).into_iter().flatten());
        }
        sure
    }

    fn sure_use(&self, value: Value, sure: &FxHashMap<Value, Sure>) -> Option<Sure> {
        let (mut blocks, mut edges) = (FxHashMap::default(), FxHashMap::default());
        for consumer in &self.consumers[value.index()] {
            match (*consumer, consumer.result().and_then(|result| sure.get(&result))) {
                (Consumer::Use(block, location), _) => _ = blocks.entry(block).or_insert(Sure::At(location)),
                (Consumer::Operation { block, always: true, .. }, Some(it)) => _ = blocks.entry(block).or_insert(*it),
                (Consumer::Phi { from, into, .. }, Some(it)) => _ = edges.entry((from, into)).or_insert(*it),
                _ => {}
            }
        }
        let met = std::cell::Cell::new(Sure::Pending);
        let meets = |found: Option<&Sure>| found.inspect(|found| met.set(met.get().and(**found))).is_some();
        let home = self.homes[value.index()];
        self.function
            .cannot_avoid(home, |block| meets(blocks.get(&block)), |from, to| meets(edges.get(&(from, to))))
            .then(|| met.get())
    }
}
