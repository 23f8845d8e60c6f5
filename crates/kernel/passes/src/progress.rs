//! Lets engines tell work-items that come to one barrier in different iterations, or through different calls.
//!
//! Each loop around such a barrier gets a counter that starts from a multiple of the one around it, and a call hands a
//! number of the same kind to its callee. A [`SiteKind::Progress`] shows that number to the engine before the barrier,
//! and another takes it back. A barrier that whole groups provably reach together gets nothing, and so costs nothing.

use std::cell::LazyCell;

use ir::{Binary, BlockId, Builder, Flow, Function, Kernel, Op, Phi, Scope, Site, SiteKind, Type, Value, edit};
use rustc_hash::FxHashMap;

use crate::together::schedule_of;

/// Two work-items have the same number by chance only if an inner loop has run this much longer for one of them.
const NESTING: i64 = 1_000_003;

/// Needs closed loops, and leaves them closed.
pub fn mark_meetings(Kernel { functions, sites, .. }: &mut Kernel) {
    let meets = |function: &Function| function.instructions().any(|it| group_of(sites, &it.op).is_some());
    let (follows_calls, mut calls) = (functions[1..].iter().any(meets), 0);
    for (number, function) in functions.iter_mut().enumerate() {
        let (flow, is_callee) = (Flow::of(function), number > 0);
        let marked = doubtful_meetings(function, &flow, sites, is_callee);
        if marked.is_empty() && !follows_calls {
            continue;
        }
        let start = if is_callee {
            let parameter = function.new_value(Type::I32);
            *function.parameters.push_mut(parameter)
        } else {
            Builder::new(function, BlockId(0)).constant(Type::I32, 0)
        };
        let is_marked = |op: &Op| match op {
            Op::Site(site, _) => marked.contains(site),
            op => follows_calls && matches!(op, Op::Call(..)),
        };
        let (mut counters, mut progress) = (Counters { flow: &flow, start, made: FxHashMap::default() }, Vec::new());
        for block in function.block_ids() {
            let is_needed = function[block].instructions.iter().any(|it| is_marked(&it.op));
            progress.push(if is_needed { counters.at(function, block) } else { start });
        }
        edit::rewrite(function, |b, mut instruction| {
            let own = progress[b.block.index()];
            match (is_marked(&instruction.op), group_of(sites, &instruction.op), &mut instruction.op) {
                (true, Some(group), _) => {
                    show(b, sites, group, own);
                    edit::keep(b, instruction);
                    let none = b.constant(Type::I32, 0);
                    return show(b, sites, group, none);
                }
                (true, None, Op::Call(_, arguments)) => {
                    calls += 1;
                    let nested = b.binary_with(Binary::Mul, own, NESTING);
                    arguments.push(b.binary_with(Binary::Add, nested, calls));
                }
                _ => {}
            }
            edit::keep(b, instruction);
        });
        edit::hoist_leaves(function);
    }
}

/// The group that has to come to an operation as a whole.
fn group_of(sites: &[Site], op: &Op) -> Option<Scope> {
    let Op::Site(site, _) = op else { return None };
    let kind = &sites[*site as usize].kind;
    kind.gathers().filter(|_| !matches!(kind, SiteKind::Collective { partial: true, group: Scope::SubGroup, .. }))
}

/// The sites that can be reached more than once, and are not proven to be reached together.
fn doubtful_meetings(function: &Function, flow: &Flow, sites: &[Site], is_callee: bool) -> Vec<u32> {
    let schedules =
        [Scope::SubGroup, Scope::WorkGroup].map(|group| LazyCell::new(move || schedule_of(function, group)));
    let is_doubtful = |block: BlockId, group: Scope| {
        is_callee
            || flow.innermost_loop(block).is_some()
                && !schedules[usize::from(group == Scope::WorkGroup)].runs_all_lanes(block)
    };
    let doubtful = function.positioned().filter_map(|(at, instruction)| match instruction.op {
        Op::Site(site, _) if is_doubtful(at.block, group_of(sites, &instruction.op)?) => Some(site),
        _ => None,
    });
    doubtful.collect()
}

fn show(b: &mut Builder, sites: &mut Vec<Site>, group: Scope, progress: Value) {
    sites.push(Site::new(SiteKind::Progress(group), b.location));
    b.effect(Op::Site(sites.len() as u32 - 1, vec![progress]));
}

struct Counters<'a> {
    flow: &'a Flow,
    /// Outside all loops.
    start: Value,
    /// By header.
    made: FxHashMap<BlockId, Value>,
}

impl Counters<'_> {
    /// That of the innermost loop around a block.
    fn at(&mut self, function: &mut Function, block: BlockId) -> Value {
        let Some(header) = self.flow.innermost_loop(block) else { return self.start };
        if let Some(known) = self.made.get(&header) {
            return *known;
        }
        let (before, latch) = (self.flow.dominator(header), self.flow.latches(header)[0]);
        let (outer, result) = (self.at(function, before), function.new_value(Type::I32));
        let first = Builder::new(function, before).binary_with(Binary::Mul, outer, NESTING);
        let next = Builder::new(function, latch).binary_with(Binary::Add, result, 1);
        function[header].phis.push(Phi { result, incoming: vec![(before, first), (latch, next)] });
        self.made.insert(header, result);
        result
    }
}
