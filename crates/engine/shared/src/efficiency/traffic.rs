//! Counts the cache lines and the cycles of banks that accesses take, and finds the lines of source that waste them.
//!
//! A turn is *poor* if it takes several times what its bytes need. So a broadcast and a few active lanes are not. Nor
//! is one whose neighbours in the same iteration use the rest, as the members of a struct do.

use std::collections::BTreeMap;

use ir::{Access, Flow, LocationId, address};
use protocol::{Finding, Kind, Role, Trace};
use rustc_hash::FxHashMap;

use super::remedy::{self, Circumstances};
use super::sampling::{Samples, Sampling};
use super::turn::{self, Banks, Turn};
use super::walk::Walk;
use crate::Execution;
use crate::bindings::Bound;

/// A poor turn needs at most this share of its cache lines, and uses less than half of them with its neighbours.
const POOR_USE: f64 = 0.3;
/// A table of this size stays in the nearest cache, and no order suits it.
const LARGEST_TABLE: u64 = 4096;
/// A compiler joins accesses to neighbouring words up to this many bytes.
const WIDEST_ACCESS: u64 = 16;
/// The lines that each waste less than the first share are reported as one, if together they waste the second.
const SMALL_SHARES: (f64, f64) = (0.1, 0.25);

/// The poor turns of a gauge, or of a line of source, as sums over the run.
#[derive(Clone, Copy)]
struct Waste<'a> {
    turns: f64,
    taken: f64,
    needed: f64,
    bytes: f64,
    /// The one that wastes most, with how much.
    worst: (Turn<'a>, f64),
}

impl Waste<'_> {
    fn amount(&self) -> f64 {
        self.taken - self.needed
    }

    fn add(&mut self, other: &Self) {
        (self.turns, self.taken) = (self.turns + other.turns, self.taken + other.taken);
        (self.needed, self.bytes) = (self.needed + other.needed, self.bytes + other.bytes);
        self.worst = if other.worst.1 > self.worst.1 { other.worst } else { self.worst };
    }
}

/// What one turn takes and needs.
struct Cost {
    taken: u64,
    needed: u64,
    bytes: u64,
    is_poor: bool,
}

struct Judge<'a> {
    execution: &'a Execution<'a>,
    turns: &'a [Turn<'a>],
    line: u64,
    banks: u64,
}

/// For global and for local memory: all that it has taken, and the findings with their waste.
pub fn judge(execution: &Execution, sampling: &Sampling, samples: &[Samples]) -> [(f64, Vec<(Finding, f64)>); 2] {
    let (limits, turns) = (&execution.kernel.setup().settings.limits, &turn::all(execution, sampling, samples));
    let judge = Judge { execution, turns, line: limits.cache_line.into(), banks: limits.local_banks.into() };
    let flows = Vec::from_iter(execution.kernel.prepared.functions.iter().map(Flow::of));
    let (mut totals, mut wastes) = ([0.0; 2], [BTreeMap::new(), BTreeMap::new()]);
    let mut used = FxHashMap::<_, u128>::default();
    for together in turns.chunk_by(|a, b| (a.sub_group, a.pattern.turn) == (b.sub_group, b.pattern.turn)) {
        let company = |turn: &Turn| {
            let gauge = execution.kernel.gauges()[turn.gauge];
            (
                gauge.function,
                flows[gauge.function].innermost_loop(gauge.block),
                is_local(turn) && judge.access(turn).writes(),
            )
        };
        let lines = Vec::from_iter(together.iter().map(|turn| turn.lines(judge.line)));
        used.clear();
        for (turn, lines) in together.iter().zip(&lines) {
            lines.iter().for_each(|(line, bytes)| *used.entry((company(turn), *line)).or_default() |= bytes);
        }
        for (turn, lines) in together.iter().zip(&lines) {
            let in_company = lines.iter().map(|(line, _)| used[&(company(turn), *line)].count_ones()).sum::<u32>();
            let Some(cost) = judge.cost(turn, lines, in_company.into()) else { continue };
            let [taken, needed, bytes] = [cost.taken, cost.needed, cost.bytes].map(|it| it as f64 * turn.weight);
            totals[usize::from(is_local(turn))] += taken;
            if cost.is_poor {
                let waste = Waste { turns: turn.weight, taken, needed, bytes, worst: (*turn, taken - needed) };
                wastes[usize::from(is_local(turn))]
                    .entry(turn.gauge)
                    .and_modify(|it: &mut Waste| it.add(&waste))
                    .or_insert(waste);
            }
        }
    }
    let [global, local] = wastes;
    [(totals[0], judge.findings(global, totals[0])), (totals[1], judge.findings(local, totals[0] + totals[1]))]
}

fn first_address(turn: &Turn) -> u64 {
    turn.pattern.addresses[turn.pattern.mask.trailing_zeros() as usize % 32]
}

fn is_local(turn: &Turn) -> bool {
    address::split(first_address(turn)).0 == address::LOCAL
}

/// The user's line, or else the library's.
pub(super) fn line_of(execution: &Execution, location: Option<LocationId>) -> String {
    let chain = || execution.kernel.prepared.inlining_chain(location);
    let place = chain().find(|at| quirks::is_users_source(&at.file)).or_else(|| chain().next());
    place.map(|at| format!("{}:{}", at.file, at.line)).unwrap_or_default()
}

impl<'a> Judge<'a> {
    fn access(&self, turn: &Turn) -> &'a Access {
        let kernel = self.execution.kernel;
        &kernel.prepared.accesses[kernel.gauges()[turn.gauge].access.unwrap_or(0) as usize]
    }

    /// There is none for private memory, and for memory that does not exist.
    fn cost(&self, turn: &Turn, lines: &[(u64, u128)], in_company: u64) -> Option<Cost> {
        let (bytes, fetched) = (lines.iter().map(|(_, bytes)| u64::from(bytes.count_ones())).sum(), lines.len() as u64);
        if is_local(turn) {
            let Banks { cycles, fewest_cycles, is_crowded } = Banks::of(&turn.addresses(), turn.bytes, self.banks);
            let is_joined = |stride: u64| stride <= WIDEST_ACCESS && in_company * turn.bytes >= bytes * stride;
            let is_poor = is_crowded && turn.stride().is_some_and(|stride| !is_joined(stride.unsigned_abs()));
            return Some(Cost { taken: cycles, needed: fewest_cycles, bytes, is_poor });
        }
        let (size, needed) = (
            self.execution.kernel.memory.find(first_address(turn))?.allocation.size(),
            u64::div_ceil(bytes, self.line),
        );
        let is_poor = needed as f64 <= POOR_USE * fetched as f64
            && 2 * in_company < fetched * self.line
            && (size > LARGEST_TABLE || turn.stride().is_some());
        Some(Cost { taken: fetched, needed, bytes, is_poor })
    }

    fn name(&self, turn: &Turn) -> Option<String> {
        let Execution { kernel, bindings, .. } = self.execution;
        match bindings.bound_at(first_address(turn)) {
            Bound::Local(local) => bindings.locals[local].name.clone(),
            _ => self.execution.name_of(self.access(turn), kernel.memory.find(first_address(turn)).as_ref()),
        }
    }

    /// One for each line of source and each memory.
    fn findings(&self, by_gauge: BTreeMap<usize, Waste>, total: f64) -> Vec<(Finding, f64)> {
        let mut by_line = BTreeMap::<String, Waste>::new();
        for waste in by_gauge.into_values() {
            let (access, name) = (self.access(&waste.worst.0), self.name(&waste.worst.0));
            let place = format!(
                "{} {}",
                line_of(self.execution, access.location),
                name.unwrap_or(format!("{:?}", access.roots))
            );
            by_line.entry(place).and_modify(|known| known.add(&waste)).or_insert(waste);
        }
        let (large, mut small): (Vec<_>, Vec<_>) =
            by_line.into_iter().partition(|(_, it)| it.amount() >= SMALL_SHARES.0 * total);
        let mut findings =
            Vec::from_iter(large.into_iter().map(|(place, waste)| (self.word(place, &waste), waste.amount())));
        let rest: f64 = small.iter().map(|(_, waste)| waste.amount()).sum();
        small.sort_by(|a, b| b.1.amount().total_cmp(&a.1.amount()));
        if let Some((place, waste)) = small.first().filter(|_| rest >= SMALL_SHARES.1 * total) {
            let note = format!(
                "{} more accesses on other lines or to other arrays are counted with this one",
                small.len() - 1
            );
            findings.push((self.word(place.clone(), waste).note(note), rest));
        }
        findings
    }

    fn at_gauge(&self, gauge: usize) -> Vec<&Turn<'a>> {
        self.turns.iter().filter(|turn| turn.gauge == gauge).collect()
    }

    fn word(&self, place: String, waste: &Waste) -> Finding {
        let example = &waste.worst.0;
        let (access, name) = (self.access(example), self.name(example));
        let walk = Walk::of(self.execution, &self.at_gauge(example.gauge), example);
        let memory = name
            .as_ref()
            .map_or(if is_local(example) { "local memory" } else { "global memory" }.into(), |it| format!("`{it}`"));
        let what = format!("{} {} {memory}", crate::faults::verb(access), if access.reads() { "of" } else { "to" });
        let (lanes, [taken, needed]) =
            (self.execution.launch.geometry.sub_group_size, [waste.taken, waste.needed].map(|it| it / waste.turns));
        let case = Circumstances { execution: self.execution, memory: &memory, example, walk };
        let finding = if is_local(example) {
            let ways = (taken / needed).round().max(2.0);
            Finding::warning(Kind::BankConflict, format!("{ways}-way bank conflict in the {what}"))
                .note(format!(
                    "a sub-group of {lanes} takes {taken:.0} cycles of the {} banks of 4 bytes, where {needed:.0} \
                     would do",
                    self.banks
                ))
                .help(remedy::for_banks(&case, self.banks))
        } else {
            let used = (100.0 * waste.bytes / (waste.taken * self.line as f64)).round().max(1.0);
            Finding::warning(Kind::Uncoalesced, format!("the {what} uses {used}% of the cache lines that it fetches"))
                .note(format!(
                    "a sub-group of {lanes} fetches {taken:.0} lines of {} bytes, where {needed:.0} would do",
                    self.line
                ))
                .help(remedy::for_lines(&case, self.line, &|axis| self.needs_order_kept(axis, waste.turns)))
        };
        let trace = Trace::Source(self.execution.kernel.frames(access.location));
        let finding = Finding { array: name, discriminator: Some(place), ..finding };
        finding.at(Role::Access, trace, remedy::label(&case))
    }

    /// Whether as many turns would become poor as are now, if that axis were the fastest.
    fn needs_order_kept(&self, axis: usize, poor_turns: f64) -> bool {
        let would_be_poor = |gauge: usize| {
            let all = self.at_gauge(gauge);
            let walk = Walk::of(self.execution, &all, all.first().filter(|first| !is_local(first))?);
            let is_dense = walk.stride?.unsigned_abs() <= 2 * all[0].bytes;
            let (own, step) = walk.across?;
            (is_dense && own == axis && step.unsigned_abs() >= self.line)
                .then(|| all.iter().map(|it| it.weight).sum::<f64>())
        };
        (0..self.execution.kernel.gauges().len()).filter_map(would_be_poor).sum::<f64>() >= poor_turns / 2.0
    }
}
