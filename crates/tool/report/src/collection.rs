//! The distinct findings of a run, with repeats merged.

use std::collections::{HashMap, HashSet};
use std::fmt;

use protocol::Severity;

use crate::{Report, Suppressions, fingerprint};

/// A finding names no more processes than this.
const MOST_PROCESSES: usize = 64;

/// The reports so far, in the order in which they were first seen.
pub struct Collection {
    reports: Vec<Report>,
    /// For each report, its count when it was first seen.
    first_counts: Vec<u64>,
    /// Findings beyond the limit have no report.
    seen: HashMap<String, Option<usize>>,
    suppressed: HashSet<String>,
    suppressions: Suppressions,
    limit: usize,
    errors: usize,
}

/// What has become of a report that was added.
pub enum Added<'a> {
    /// It is the first with its id, and is to be shown.
    New(&'a Report),
    /// It has been counted with an earlier one.
    Repeat,
    /// A suppression matches it.
    Suppressed,
    /// It is new, but only counted.
    BeyondLimit,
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
}

impl Collection {
    /// Findings beyond `limit` are only counted.
    pub fn new(suppressions: Suppressions, limit: usize) -> Collection {
        let (reports, first_counts, seen, suppressed) = Default::default();
        Collection { reports, first_counts, seen, suppressed, suppressions, limit, errors: 0 }
    }

    /// Suppresses, merges or keeps a report. One without an id gets its own.
    pub fn add(&mut self, mut report: Report) -> Added<'_> {
        if report.id.is_empty() {
            report.id = fingerprint::id(&report, None);
        }
        if self.suppressions.silence(&report) {
            self.suppressed.insert(report.id);
            return Added::Suppressed;
        }
        if let Some(index) = self.seen.get(&report.id) {
            if let Some(first) = index.map(|index| &mut self.reports[index]) {
                first.count = first.count.saturating_add(report.count);
                for process in report.processes {
                    if first.processes.len() < MOST_PROCESSES && !first.processes.contains(&process) {
                        first.processes.push(process);
                    }
                }
            }
            return Added::Repeat;
        }
        self.errors += usize::from(report.severity == Severity::Error);
        let index = Some(self.reports.len()).filter(|index| *index < self.limit);
        self.seen.insert(report.id.clone(), index);
        let Some(index) = index else { return Added::BeyondLimit };
        self.first_counts.push(report.count);
        self.reports.push(report);
        Added::New(&self.reports[index])
    }

    /// Those that were kept, with their counts so far.
    pub fn reports(&self) -> &[Report] {
        &self.reports
    }

    /// The reports that were seen again after they were first added.
    pub fn repeated(&self) -> impl Iterator<Item = &Report> {
        self.reports.iter().zip(&self.first_counts).filter(|(report, first)| report.count > **first).map(|pair| pair.0)
    }

    /// How many distinct findings have no report.
    pub fn beyond_limit(&self) -> usize {
        self.seen.len() - self.reports.len()
    }

    /// They know which of them have matched.
    pub fn suppressions(&self) -> &Suppressions {
        &self.suppressions
    }

    /// The counts so far. Only the caller knows of launches.
    pub fn summary(&self, launches: Option<u64>) -> Summary {
        let warnings = self.seen.len() - self.errors;
        Summary { errors: self.errors, warnings, suppressed: self.suppressed.len(), launches }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} errors, {} warnings, {} suppressed", self.errors, self.warnings, self.suppressed)?;
        self.launches.map_or(Ok(()), |launches| write!(out, ", {launches} kernels checked"))
    }
}
