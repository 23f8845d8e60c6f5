//! Finds the earlier report that a new one has its cause in common with, by their [ties](protocol::Tie).

use std::collections::{BTreeSet, HashMap, HashSet};

use protocol::{Cause, Kind, Role, Severity, Tie};

use crate::{Report, Stack};

/// A cause with the process that it means something to.
type Key = (u32, Cause);

/// A report that others may be folded into.
#[derive(Clone, Copy)]
pub struct Leader {
    /// There is none for one beyond the limit.
    pub index: Option<usize>,
    pub severity: Severity,
}

#[derive(Default)]
pub struct Causes {
    /// The first with each cause. An error takes the place of a warning.
    leaders: HashMap<Key, Leader>,
    /// The distinct findings that resemble each other, up to [`Tie::MANY`].
    alike: HashMap<Key, HashSet<Cause>>,
}

fn keyed(report: &Report) -> impl Iterator<Item = (Key, Tie)> {
    let process = report.processes.first().map_or(0, |process| process.pid);
    report.ties.iter().map(move |&tie| {
        let (Tie::Shares(cause) | Tie::Resembles(cause, _) | Tie::Spoils(cause) | Tie::Follows(cause)) = tie;
        ((process, cause), tie)
    })
}

/// For want of one wait or one event. It goes by the lines that submitted the commands, which only the launcher knows.
pub fn of_unordered_commands(report: &Report) -> Option<Tie> {
    let is_host = |stack: &&Stack| stack.frames.iter().any(|frame| frame.object.is_some());
    let submissions = |roles: &[Role]| {
        let stacks = report.stacks.iter().filter(is_host).filter(|stack| roles.contains(&stack.role));
        BTreeSet::from_iter(stacks.filter_map(|stack| stack.nearest()?.place()))
    };
    match report.kind {
        Kind::CommandRace => {
            Some(Tie::Shares(Cause::of(submissions(&[Role::Launch, Role::Access, Role::OtherAccess]))))
        }
        Kind::HostRace => {
            Some(Tie::Resembles(Cause::of((report.kind, submissions(&[Role::Launch, Role::OtherAccess]))), None))
        }
        _ => None,
    }
}

impl Causes {
    /// Before reports that come together are added: counts them, and puts those first that others may follow.
    pub fn expect(&mut self, reports: &mut [Report]) {
        let mut spoilt = HashSet::new();
        for (report, (key, tie)) in reports.iter().flat_map(|report| keyed(report).map(move |tie| (report, tie))) {
            match tie {
                Tie::Spoils(_) => _ = spoilt.insert(key),
                Tie::Resembles(_, member) => {
                    let members = self.alike.entry(key).or_default();
                    members.extend((members.len() < Tie::MANY).then(|| member.unwrap_or(Cause::of(&report.id))));
                }
                Tie::Shares(_) | Tie::Follows(_) => {}
            }
        }
        let follows =
            |report: &Report| keyed(report).any(|(key, tie)| matches!(tie, Tie::Follows(_)) && spoilt.contains(&key));
        let spoils = |report: &Report| report.ties.iter().any(|tie| matches!(tie, Tie::Spoils(_)));
        let is_tied_warning = |report: &Report| report.severity == Severity::Warning && !report.ties.is_empty();
        reports.sort_by_cached_key(|report| {
            (is_tied_warning(report), follows(report), follows(report) && !spoils(report))
        });
    }

    /// An error is never folded into a warning.
    pub fn leader_of(&self, report: &Report) -> Option<Leader> {
        let binds = |(key, tie): &(Key, Tie)| match tie {
            Tie::Shares(_) | Tie::Follows(_) => true,
            Tie::Resembles(..) => self.alike.get(key).is_some_and(|members| members.len() >= Tie::MANY),
            Tie::Spoils(_) => false,
        };
        let mut leaders = keyed(report).filter(binds).filter_map(|(key, _)| self.leaders.get(&key).copied());
        leaders.find(|leader| leader.severity == Severity::Error || report.severity == Severity::Warning)
    }

    /// Lets later reports with the causes of this one find its leader, which may be itself.
    pub fn note(&mut self, report: &Report, leader: Leader) {
        for (key, _) in keyed(report).filter(|(_, tie)| !matches!(tie, Tie::Follows(_))) {
            let known = self.leaders.entry(key).or_insert(leader);
            if known.severity == Severity::Warning && leader.severity == Severity::Error {
                *known = leader;
            }
        }
    }
}
