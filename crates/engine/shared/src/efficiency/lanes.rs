//! Finds the loops in which few lanes of a sub-group work.
//!
//! A block's *work* is its instructions times the turns that sub-groups take there, whatever their lanes do. A
//! sub-group that skips a block costs nothing, so the later steps of a tree reduction are cheap. A loop with a barrier
//! is not judged, nor one that waits for another work-item, whose turns depend on the schedule. Nor is one in the
//! language's own headers, where it often stands for a single instruction of a GPU.

use ir::{BlockId, Flow, Function, LocationId, Op, Scope, Terminator};
use protocol::{Finding, Kind, Role, Trace};

use super::sampling::{Samples, Sampling};
use super::traffic::line_of;
use crate::Execution;
use crate::dialect::Language;

/// At most this share of the lanes is few.
const FEW: f64 = 0.3;
/// An inner loop that has this share of the idle work of the one around it is reported in its place.
const MOST: f64 = 0.75;
const FEWEST_ITERATIONS: f64 = 3.0;

/// Sums over the run.
#[derive(Clone, Copy, Default)]
struct Block {
    turns: f64,
    /// Those turns, each counted by the share of its lanes that work.
    busy_turns: f64,
    instructions: f64,
}

struct Loop {
    header: BlockId,
    latch: BlockId,
    work: f64,
    idle_work: f64,
}

/// All work of the launch, and the findings with the idle part of theirs.
pub fn judge(execution: &Execution, sampling: &Sampling, samples: &[Samples]) -> (f64, Vec<(Finding, f64)>) {
    let (kernel, lanes) = (execution.kernel, f64::from(execution.launch.geometry.sub_group_size));
    let mut blocks = Vec::from_iter(kernel.prepared.functions.iter().map(|it| vec![Block::default(); it.blocks.len()]));
    for (slot, Samples { counts, .. }) in samples.iter().enumerate() {
        for (count, gauge) in counts.iter().zip(kernel.gauges().iter().cycle()).filter(|(_, it)| it.access.is_none()) {
            let (block, weight) = (&mut blocks[gauge.function][gauge.block.index()], sampling.weight_of(slot));
            block.turns += weight * count.turns as f64;
            block.busy_turns += weight * count.lanes as f64 / lanes;
            block.instructions = gauge.work.into();
        }
    }
    let mut findings = Vec::new();
    for (function, blocks) in kernel.prepared.functions.iter().zip(&blocks) {
        let flow = Flow::of(function);
        let is_systems = |it: &Loop| {
            location_of(execution, function, it)
                .is_some_and(|at| quirks::is_system_source(&kernel.prepared.locations[at.index()].file))
        };
        let poor = Vec::from_iter(
            function
                .block_ids()
                .filter_map(|header| poor_loop(execution, function, &flow, blocks, header))
                .filter(|it| !is_systems(it)),
        );
        let is_inside = |inner: &Loop, outer: &Loop| outer.header < inner.header && inner.latch < outer.latch;
        let is_explained =
            |outer: &Loop| poor.iter().any(|it| is_inside(it, outer) && it.idle_work >= MOST * outer.idle_work);
        let causes = Vec::from_iter(poor.iter().filter(|it| !is_explained(it)));
        let outermost = causes.iter().filter(|it| !causes.iter().any(|outer| is_inside(it, outer)));
        findings.extend(outermost.map(|it| (word(execution, function, &flow, blocks, it), it.idle_work)));
    }
    (blocks.iter().flatten().map(|block| block.turns * block.instructions).sum(), findings)
}

fn poor_loop(
    execution: &Execution,
    function: &Function,
    flow: &Flow,
    blocks: &[Block],
    header: BlockId,
) -> Option<Loop> {
    let (latch, prepared) = (*flow.latches(header).first()?, &execution.kernel.prepared);
    let waits = |op: &Op| {
        let Op::Site(site, _) = op else { return false };
        let kind = &prepared.sites[*site as usize].kind;
        let retries = |id| {
            matches!(
                prepared.accesses[id as usize].kind,
                ir::AccessKind::Atomic { kind: ir::AtomicKind::CompareExchange(_), .. }
            )
        };
        kind.gathers() == Some(Scope::WorkGroup)
            || matches!(kind, ir::SiteKind::Idle | ir::SiteKind::Barrier { .. })
            || kind.accesses().any(retries)
    };
    let body = header.index()..=latch.index();
    let sum = |part: fn(&Block) -> f64| blocks[body.clone()].iter().map(|it| part(it) * it.instructions).sum::<f64>();
    let (work, busy) = (sum(|block| block.turns), sum(|block| block.busy_turns));
    let repeats = blocks[header.index()].turns >= FEWEST_ITERATIONS * blocks[flow.dominator(header).index()].turns;
    let mut instructions = function.blocks[body.clone()].iter().flat_map(|block| &block.instructions);
    (work > 0.0 && busy <= FEW * work && repeats && !instructions.any(|it| waits(&it.op))).then_some(Loop {
        header,
        latch,
        work,
        idle_work: work - busy,
    })
}

/// That of the first branch that leaves it or else of any code, which has a line.
fn location_of(execution: &Execution, function: &Function, it: &Loop) -> Option<LocationId> {
    let body = &function.blocks[it.header.index()..=it.latch.index()];
    let leaves = |block: &&ir::Block| match block.terminator {
        Terminator::Branch { then, otherwise, .. } => then.max(otherwise) > it.latch,
        _ => false,
    };
    let code = body.iter().flat_map(|block| &block.instructions).filter_map(|instruction| instruction.location);
    let mut places = body.iter().filter(leaves).filter_map(|block| block.location).chain(code);
    places.find(|place| execution.kernel.prepared.locations[place.index()].line > 0)
}

fn word(execution: &Execution, function: &Function, flow: &Flow, blocks: &[Block], it: &Loop) -> Finding {
    let (geometry, [entry, header]) =
        (&execution.launch.geometry, [flow.dominator(it.header), it.header].map(|id| blocks[id.index()]));
    let (lanes, is_few) = (geometry.sub_group_size, |block: Block| block.busy_turns <= 2.0 * FEW * block.turns);
    let of_lanes = |share: f64| format!("{:.1} of {lanes} lanes", share * f64::from(lanes)).replace(".0 of", " of");
    let reduction = match execution.language() {
        Language::Sycl => "`reduce_over_group` or `sycl::reduction`",
        Language::Kokkos => "`parallel_reduce`",
        Language::OpenMp => "`teams distribute parallel for` with a `reduction` clause",
        Language::OpenClC => "`work_group_reduce_add` or a tree in local memory",
    };
    let (label, help) = match () {
        _ if f64::from(geometry.items_in_group()) <= 2.0 * FEW * f64::from(lanes) => (
            format!("a work-group has {}", crate::faults::plural(geometry.items_in_group().into(), "work-item")),
            format!("make the work-group's size a multiple of {lanes}"),
        ),
        _ if is_few(entry) => (
            format!("{} enter it", of_lanes(entry.busy_turns / entry.turns)),
            format!("share the iterations among the work-items; for a sum, use {reduction}"),
        ),
        _ if is_few(header) => (
            format!(
                "a work-item stays for {:.0} iterations on average, and its sub-group for {:.0}",
                header.busy_turns / entry.busy_turns,
                header.turns / entry.turns
            ),
            "give neighbouring work-items equal amounts of work: sort the tasks by their length, or let a \
             sub-group share each one"
                .into(),
        ),
        _ => (
            "a condition lets few of them through".into(),
            "gather the elements that pass the condition first, or order them so that \
             neighbouring work-items agree on it"
                .into(),
        ),
    };
    let (location, message) = (
        location_of(execution, function, it),
        format!("on average {} work in a loop", of_lanes(1.0 - it.idle_work / it.work)),
    );
    let place = location.map_or_else(|| format!("block {}", it.header.0), |_| line_of(execution, location));
    let finding = Finding { discriminator: Some(place), ..Finding::warning(Kind::IdleLanes, message) };
    finding.at(Role::Access, Trace::Source(execution.kernel.frames(location)), label).help(help)
}
