//! What the proofs about a launch look up in its kernel.

use ir::edit::Definitions;
use ir::{AccessId, Binary, BlockId, Cast, Flow, Op, SiteKind, Space, Value};
use rustc_hash::FxHashMap;

use super::intervals::{self, Intervals};
use crate::Prepared;
use crate::conditions::{Conditions, Relation};

/// The ids of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    /// Along x, y and z, as are the next two.
    pub group_size: [u64; 3],
    /// How many work-groups there are.
    pub group_count: [u64; 3],
    /// The first global id.
    pub offset: [u64; 3],
    /// The most work-items in a sub-group.
    pub sub_group_size: u64,
}

impl Range {
    pub(super) fn items(&self) -> u64 {
        self.group_size.into_iter().chain(self.group_count).fold(1, u64::saturating_mul)
    }
}

/// Answers, for any launch of one kernel, who touches which bytes.
pub struct Ownership {
    pub(super) definitions: Definitions,
    pub(super) flow: Flow,
    /// The block and address of each load, store and atomic of the entry function.
    pub(super) addresses: FxHashMap<AccessId, (BlockId, Value)>,
    pub(super) counters: FxHashMap<Value, Counter>,
    /// The block of each phi, and its number there.
    pub(super) phis: FxHashMap<Value, (BlockId, usize)>,
    /// By either of their sides.
    pub(super) guards: FxHashMap<Value, Vec<Guard>>,
    /// For global and for local memory, by access.
    pub(super) intervals: [Vec<Intervals>; 2],
}

/// A phi that grows by some step in each iteration.
#[derive(Clone, Copy)]
pub struct Counter {
    pub header: BlockId,
    pub first: Value,
    pub step: Value,
    /// Its sum with the step.
    pub next: Value,
}

/// What holds after a branch has gone one way.
#[derive(Clone, Copy)]
pub struct Guard {
    pub relation: Relation,
    pub from: BlockId,
    pub to: BlockId,
}

impl Ownership {
    /// Does the part that no launch changes.
    pub fn of(prepared: &Prepared) -> Ownership {
        let function = &prepared.kernel.functions[0];
        let (definitions, flow) = (Definitions::of(function), Flow::of(function));
        let (mut addresses, mut counters) = (FxHashMap::default(), FxHashMap::default());
        let (mut phis, mut guards) = (FxHashMap::default(), FxHashMap::<Value, Vec<Guard>>::default());
        let conditions = Conditions { function, definitions: &definitions, flow: &flow };
        for id in function.block_ids() {
            phis.extend(function[id].phis.iter().enumerate().map(|(number, phi)| (phi.result, (id, number))));
            for to in function[id].terminator.successors() {
                for relation in conditions.on_edge(id, to) {
                    let guard = Guard { relation, from: id, to };
                    relation.sides().into_iter().for_each(|side| guards.entry(side).or_default().push(guard));
                }
            }
            for instruction in &function[id].instructions {
                if let Op::Site(site, operands) = &instruction.op
                    && let SiteKind::Load(access) | SiteKind::Store(access) | SiteKind::Atomic(access) =
                        prepared.sites[*site as usize].kind
                {
                    addresses.insert(access, (id, operands[1]));
                }
            }
            for phi in function[id].phis.iter().filter(|_| flow.is_header(id)) {
                let input = |repeats: bool| phi.incoming.iter().find(|(from, _)| (*from > id) == repeats);
                if let Some(((_, first), (_, next))) = input(false).zip(input(true))
                    && let Some(step) = step_of(&definitions, phi.result, *next)
                {
                    counters.insert(phi.result, Counter { header: id, first: *first, step, next: *next });
                }
            }
        }
        let intervals = [Space::Global, Space::Local].map(|space| intervals::of(prepared, space));
        Ownership { definitions, flow, addresses, counters, phis, guards, intervals }
    }
}

/// What `next` adds to `phi`. C computes `i += get_global_size(0)` in the wider type, which gives the same low bits.
fn step_of(definitions: &Definitions, phi: Value, next: Value) -> Option<Value> {
    let (sum, is_widened) = match *definitions.op(next)? {
        Op::Cast(Cast::Truncate, wide) => (wide, true),
        _ => (next, false),
    };
    let is_own = |value: Value| match definitions.op(value) {
        Some(&Op::Cast(Cast::SignExtend | Cast::ZeroExtend, narrow)) if is_widened => narrow == phi,
        _ => value == phi,
    };
    let (Op::Binary(Binary::Add, a, b) | Op::Offset(a, b)) = *definitions.op(sum)? else { return None };
    [(a, b), (b, a)].into_iter().find_map(|(own, step)| is_own(own).then_some(step))
}
