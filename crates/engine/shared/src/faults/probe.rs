//! Findings from probes, which their rules word.

use checks::{Hit, Wording};
use ir::{LocationId, SiteKind};
use protocol::{Finding, Kind, Role, Trace};

use super::case::ids;
use super::tally::Entry;
use super::{Case, Detail, Key, Problem, What};

impl Case<'_> {
    /// There is none if the launch's checks leave the rule out, or if `all` has a finding that says more.
    pub(super) fn probe(&self, all: &[(Key, Entry)]) -> Option<Finding> {
        let (SiteKind::Probe { probe, .. }, Detail::Operands(operands)) =
            (&self.execution.sites[self.key.site as usize].kind, &self.entry.detail)
        else {
            unreachable!("only probes are hit")
        };
        let rule = checks::rule_of(probe).filter(|rule| (rule.is_on)(self.execution.launch.checks))?;
        let [global_id, local_id, _] = self.execution.ids(self.entry.first);
        let hit = Hit { operands, global_id, local_id };
        let Wording { finding, place, output, declared, culprit } = (rule.word)(&hit);
        if finding.kind == Kind::OutOfBounds && self.repeats_an_access(all) {
            return None;
        }
        // A closed output is the program's own affair.
        let _ = std::io::Write::write_all(&mut std::io::stderr(), output.as_bytes());
        let trace = match (self.location(), place) {
            (None, Some(frame)) => Trace::Source(vec![frame]),
            _ => self.trace(),
        };
        let frames = |location| Trace::Source(self.execution.kernel.frames(location));
        let (user, blamed) = (self.who(self.entry.first), culprit.unwrap_or(local_id));
        let maker = ids([0, 1, 2].map(|axis| global_id[axis] - local_id[axis] + blamed[axis]), blamed);
        let mut finding = finding.at(Role::Access, trace, &maker);
        let used_at = rule.spread().and_then(|_| self.execution.sites[hit.tag().site() as usize].location);
        if used_at.is_some() && (maker != user || self.users_line(used_at) != self.users_line(self.location())) {
            let by = if maker == user { String::new() } else { format!(" by {user}") };
            finding = finding.at(Role::Use, frames(used_at), format!("the result is used here{by}"));
        }
        Some(declared.into_iter().fold(finding, |it, at| it.at(Role::Allocation, frames(Some(at)), "declared here")))
    }

    fn users_line(&self, location: Option<LocationId>) -> Option<(&str, u32)> {
        let mut chain = self.execution.kernel.prepared.inlining_chain(location);
        chain.find(|at| !quirks::is_library_header(&at.file)).map(|at| (&*at.file, at.line))
    }

    /// Whether work-items also left their memory there, which has the same cause.
    fn repeats_an_access(&self, all: &[(Key, Entry)]) -> bool {
        all.iter().any(|(key, _)| {
            matches!(key.what, What::Access { problem: Problem::Outside, .. })
                && self.execution.sites[key.site as usize].location == self.location()
        })
    }
}
