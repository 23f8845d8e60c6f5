//! The distinct findings of a run, with repeats merged and those of one cause folded into the first.

use std::collections::{HashMap, HashSet};
use std::fmt;

use protocol::{Role, Severity};

use crate::causes::{Causes, Leader};
use crate::{Report, Share, Stack, Suppressions, fingerprint};

/// A finding names no more processes than this.
const MOST_PROCESSES: usize = 64;
/// Nor more places.
const MOST_STACKS: usize = 200;

/// The reports so far, in the order in which they were first seen.
pub struct Collection {
    reports: Vec<Report>,
    /// For each report, its count and the number of its stacks when it was shown.
    when_shown: Vec<(u64, usize)>,
    /// By id.
    seen: HashMap<String, Seen>,
    causes: Causes,
    suppressed: HashSet<String>,
    suppressions: Suppressions,
    limit: usize,
    errors: usize,
    warnings: usize,
}

#[derive(Clone)]
struct Seen {
    leader: Leader,
    is_folded: bool,
    memory: fingerprint::Memory,
}

/// What has become of reports that were added together.
#[derive(Default)]
pub struct Added {
    /// The positions in [`Collection::reports`] of those that are to be shown.
    pub new: Vec<usize>,
    /// Those that were folded into another, each the first with its id.
    pub folded: Vec<Report>,
}

/// The last line of every run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    /// Distinct ones, also beyond the limit.
    pub errors: usize,
    /// Counted as the errors are.
    pub warnings: usize,
    /// Distinct findings that count as neither.
    pub suppressed: usize,
    /// How many were checked. Saved findings do not tell.
    pub launches: Option<u64>,
    /// Of the user's kernel code, if coverage was counted.
    pub lines: Option<Share>,
}

impl Collection {
    /// Findings beyond `limit` are only counted.
    pub fn new(suppressions: Suppressions, limit: usize) -> Collection {
        let (reports, when_shown, seen, causes, suppressed) = Default::default();
        Collection { reports, when_shown, seen, causes, suppressed, suppressions, limit, errors: 0, warnings: 0 }
    }

    /// Suppresses, merges, folds or keeps each report. One without an id gets its own.
    pub fn add(&mut self, mut reports: Vec<Report>) -> Added {
        reports.retain_mut(|report| {
            if report.id.is_empty() {
                report.id = fingerprint::id(report, None);
            }
            let is_silenced = self.suppressions.silence(report);
            self.suppressed.extend(is_silenced.then(|| report.id.clone()));
            !is_silenced
        });
        self.causes.expect(&mut reports);
        let mut added = Added::default();
        reports.into_iter().for_each(|report| self.add_one(report, &mut added));
        self.when_shown
            .extend(added.new.iter().map(|index| (self.reports[*index].count, self.reports[*index].stacks.len())));
        added
    }

    fn add_one(&mut self, mut report: Report, added: &mut Added) {
        let memory = fingerprint::Memory::of(&report);
        let specific = memory.id_with(&report.id);
        if self.seen.get(&report.id).is_some_and(|first| first.memory.differs_from(&memory)) {
            report.id.clone_from(&specific);
        }
        if let Some(&Seen { leader, is_folded, .. }) = self.seen.get(&report.id) {
            self.causes.note(&report, leader);
            leader.index.filter(|_| !is_folded).into_iter().for_each(|index| merge(&mut self.reports[index], &report));
            return;
        }
        let earlier = self.causes.leader_of(&report);
        let index = Some(self.reports.len()).filter(|index| *index < self.limit);
        let leader = earlier.unwrap_or(Leader { index, severity: report.severity });
        self.causes.note(&report, leader);
        // Another run may have met the two memories in the other order.
        let seen = Seen { leader, is_folded: earlier.is_some(), memory };
        self.seen.extend([specific, report.id.clone()].map(|id| (id, seen.clone())));
        if earlier.is_some() {
            leader.index.into_iter().for_each(|index| fold(&mut self.reports[index], &report));
            return added.folded.push(report);
        }
        *if report.severity == Severity::Error { &mut self.errors } else { &mut self.warnings } += 1;
        added.new.extend(index);
        self.reports.extend(index.map(|_| report));
    }

    /// Those that were kept, with their counts so far.
    pub fn reports(&self) -> &[Report] {
        &self.reports
    }

    /// The reports that were seen again after they were shown.
    pub fn repeated(&self) -> impl Iterator<Item = &Report> {
        self.reports
            .iter()
            .zip(&self.when_shown)
            .filter(|(report, (count, _))| report.count > *count)
            .map(|pair| pair.0)
    }

    /// Whether some report has got further places since it was shown.
    pub fn has_unshown_places(&self) -> bool {
        self.reports.iter().zip(&self.when_shown).any(|(report, (_, stacks))| report.stacks.len() > *stacks)
    }

    /// How many distinct findings have no report.
    pub fn beyond_limit(&self) -> usize {
        self.errors + self.warnings - self.reports.len()
    }

    /// They know which of them have matched.
    pub fn suppressions(&self) -> &Suppressions {
        &self.suppressions
    }

    /// The counts so far. Only the caller knows of launches.
    pub fn summary(&self, launches: Option<u64>) -> Summary {
        Summary {
            errors: self.errors,
            warnings: self.warnings,
            suppressed: self.suppressed.len(),
            launches,
            lines: None,
        }
    }
}

fn merge(first: &mut Report, repeat: &Report) {
    first.count = first.count.saturating_add(repeat.count);
    for process in &repeat.processes {
        if first.processes.len() < MOST_PROCESSES && !first.processes.contains(process) {
            first.processes.push(process.clone());
        }
    }
    repeat.folded_stacks().for_each(|stack| add_place(first, stack.clone()));
}

fn fold(leader: &mut Report, member: &Report) {
    let is_place = |(number, stack): &(usize, &Stack)| *number == 0 || stack.role == Role::OtherAccess;
    for (_, stack) in member.stacks.iter().enumerate().filter(is_place) {
        let (label, frames) = (member.message.clone(), stack.frames.clone());
        add_place(leader, Stack { role: Role::Use, label, frames, folded: Some(member.kind) });
    }
}

fn add_place(report: &mut Report, place: Stack) {
    let line = |stack: &Stack| stack.nearest().map(|frame| (frame.file.clone(), frame.line));
    let is_named = |known: &Stack| match line(&place) {
        own @ Some(_) => known.role != Role::Launch && line(known) == own,
        None => known.label == place.label,
    };
    if report.stacks.len() < MOST_STACKS && !report.stacks.iter().any(is_named) {
        report.stacks.push(place);
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} errors, {} warnings, {} suppressed", self.errors, self.warnings, self.suppressed)?;
        self.launches.map_or(Ok(()), |launches| write!(out, ", {launches} kernels checked"))?;
        self.lines.map_or(Ok(()), |lines| write!(out, ", {lines} of {} kernel lines run", lines.all))
    }
}
