//! Findings from probes, which their rules word.

use checks::{Hit, Wording};
use ir::SiteKind;
use protocol::{Finding, Kind, Role, Trace};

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
        let Wording { finding, place, output } = (rule.word)(&Hit { operands, global_id, local_id });
        if finding.kind == Kind::OutOfBounds && self.repeats_an_access(all) {
            return None;
        }
        // A closed output is the program's own affair.
        let _ = std::io::Write::write_all(&mut std::io::stderr(), output.as_bytes());
        let trace = match (self.location(), place) {
            (None, Some(frame)) => Trace::Source(vec![frame]),
            _ => self.trace(),
        };
        Some(finding.at(Role::Access, trace, self.who(self.entry.first)))
    }

    /// Whether the same work-items also left their memory there.
    fn repeats_an_access(&self, all: &[(Key, Entry)]) -> bool {
        all.iter().any(|(key, entry)| {
            matches!(key.what, What::Access { problem: Problem::Outside, .. })
                && self.execution.sites[key.site as usize].location == self.location()
                && entry.work_items >= self.entry.work_items
        })
    }
}
