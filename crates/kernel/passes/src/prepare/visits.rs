//! Turns the probes of coverage into as few counters and sites as give the same numbers.
//!
//! A point asks only whether a work-item has come to any of its probes. So a probe that another dominates says nothing
//! new, and one can move up to a block that leads only there, which takes it out of the head of a loop. Points whose
//! probes are then the same share a counter.

use std::collections::{BTreeMap, BTreeSet};

use ir::edit::{self, Definitions};
use ir::{BlockId, Builder, Flow, Function, Kernel, Op, Probe, Site, SiteKind, Terminator, Type, Value};

use crate::prepared::Visits;

/// A block of a function, and what has to hold there.
type Place = (usize, BlockId, Option<Value>);

/// Needs ordered blocks.
pub fn count(Kernel { functions, sites, .. }: &mut Kernel) -> Visits {
    let is_visit = |op: &Op| matches!(op, Op::Probe(probe, _) if probe.rule == Probe::VISIT);
    if !functions.iter().flat_map(Function::instructions).any(|instruction| is_visit(&instruction.op)) {
        return Visits::default();
    }
    let flows = Vec::from_iter(functions.iter().map(Flow::of));
    let mut places = BTreeMap::<u32, BTreeSet<Place>>::new();
    for (number, function) in functions.iter_mut().enumerate() {
        let definitions = Definitions::of(function);
        edit::rewrite(function, |builder, instruction| {
            let (true, &[condition, point]) = (is_visit(&instruction.op), &instruction.op.operands()[..]) else {
                return edit::keep(builder, instruction);
            };
            let place = match definitions.constant(condition) {
                Some(0) => return,
                Some(_) => (number, earliest(builder.function, &flows[number], builder.block), None),
                None => (number, builder.block, Some(condition)),
            };
            places.entry(definitions.constant(point).unwrap_or(0) as u32).or_default().insert(place);
        });
    }
    let (mut counters, mut points) = (BTreeMap::new(), Vec::new());
    for (point, places) in places {
        let next = counters.len() as u32;
        points.push((point, *counters.entry(without_dominated(&places, &flows)).or_insert(next)));
    }
    for (places, &counter) in &counters {
        let once = matches!(places[..], [(0, block, _)] if flows[0].innermost_loop(block).is_none());
        for &(number, block, condition) in places {
            sites.push(Site::new(SiteKind::Visit { counter, once }, None));
            place(&mut Builder::new(&mut functions[number], block), sites.len() as u32 - 1, condition);
        }
    }
    Visits { counters: counters.len(), points }
}

/// The first block that every work-item runs which runs this one, and no other work-item.
fn earliest(function: &Function, flow: &Flow, mut block: BlockId) -> BlockId {
    while block != BlockId(0) && matches!(function[flow.dominator(block)].terminator, Terminator::Jump(_)) {
        block = flow.dominator(block);
    }
    block
}

/// What a block dominates follows it without a gap, so only the last place that is kept can dominate the next.
fn without_dominated(places: &BTreeSet<Place>, flows: &[Flow]) -> Vec<Place> {
    let (mut kept, mut dominator) = (Vec::new(), None);
    for &place @ (number, block, condition) in places {
        if !dominator.is_some_and(|(function, by)| function == number && flows[number].dominates(by, block)) {
            kept.push(place);
            dominator = condition.is_none().then_some((number, block));
        }
    }
    kept
}

/// Without a condition it comes first, and so also counts a work-item that never gets to the end of the block.
fn place(builder: &mut Builder, site: u32, condition: Option<Value>) {
    let before = builder.function[builder.block].instructions.len();
    let holds = condition.unwrap_or_else(|| builder.constant(Type::BOOL, -1));
    builder.effect(Op::Site(site, vec![holds]));
    if condition.is_none() {
        builder.function[builder.block].instructions.rotate_left(before);
    }
}
