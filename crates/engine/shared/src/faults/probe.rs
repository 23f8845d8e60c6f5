//! Findings from probes, which their rules word.

use checks::rules::images;
use checks::{Hit, Operand, Wording};
use ir::{LocationId, SiteKind};
use protocol::{Finding, Kind, Role, Trace};

use super::hindsight::Subscripted;
use super::tally::Entry;
use super::{Case, Detail, Key, Problem, Subject, What};
use crate::bindings::Bound;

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
        if rule.name == images::OUTSIDE.name || rule.is_subscript && self.repeats_an_access(all) {
            return None;
        }
        let subscripted = rule.is_subscript.then(|| self.subscripted(rule.name, operands[0].bits)).flatten();
        let [array, element] =
            if rule.is_subscript { self.names_of(subscripted.as_ref(), operands) } else { [None, None] };
        let hit = Hit { operands, global_id, local_id, array: array.as_deref(), element: element.as_deref() };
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
        let maker = self
            .execution
            .axes()
            .work_item([0, 1, 2].map(|axis| global_id[axis] - local_id[axis] + blamed[axis]), blamed);
        let mut finding = Finding { array: array.clone(), ..finding.at(Role::Access, trace, &maker) };
        finding.stacks[0].variables = subscripted.map(|it| it.variables).unwrap_or_default();
        let used_at = rule.spread().and_then(|_| self.execution.sites[hit.tag().site() as usize].location);
        if used_at.is_some() && (maker != user || self.users_line(used_at) != self.users_line(self.location())) {
            let by = if maker == user { String::new() } else { format!(" by {user}") };
            finding = finding.at(Role::Use, frames(used_at), format!("the result is used here{by}"));
        }
        Some(declared.into_iter().fold(finding, |it, at| it.at(Role::Allocation, frames(Some(at)), "declared here")))
    }

    /// Of the memory that a subscript was for, and of the element.
    fn names_of(&self, subscripted: Option<&Subscripted>, operands: &[Operand]) -> [Option<String>; 2] {
        let (prepared, bindings) = (&self.execution.kernel.prepared, self.execution.bindings);
        let Some(access) = prepared.accesses.iter().find(|it| it.location == self.location()) else {
            return [None, None];
        };
        let Some(Subscripted { subject, offset, bytes, .. }) = subscripted else {
            let subject =
                match access.fixed_root().filter(|_| self.location().is_some()).map(|root| bindings.bound(root)) {
                    Some(Bound::Block(block)) => Subject::Block(bindings.blocks[block].clone()),
                    Some(Bound::Local(local)) => Subject::Local(local),
                    _ => return [None, None],
                };
            return [self.name(access, &subject), None];
        };
        let (stray, offset) = ((operands[0].signed(), operands[1].bits), self.in_payload(subject, *offset));
        [self.name(access, subject), self.elements(access, subject).and_then(|it| it.at_stray(offset, *bytes, stray))]
    }

    /// The words for an access at this place that has left an image.
    pub(super) fn outside_image(&self, all: &[(Key, Entry)]) -> Option<Finding> {
        all.iter().find_map(|(key, entry)| {
            let site = &self.execution.sites[key.site as usize];
            let (SiteKind::Probe { probe, .. }, Detail::Operands(operands)) = (&site.kind, &entry.detail) else {
                return None;
            };
            let hit = Hit { operands, global_id: [0; 3], local_id: [0; 3], array: None, element: None };
            let is_it = *probe.rule == *images::OUTSIDE.name && site.location == self.location();
            is_it.then(|| (images::OUTSIDE.word)(&hit).finding)
        })
    }

    fn users_line(&self, location: Option<LocationId>) -> Option<(&str, u32)> {
        let mut chain = self.execution.kernel.prepared.inlining_chain(location);
        chain.find(|at| quirks::is_users_source(&at.file)).map(|at| (&*at.file, at.line))
    }

    /// Whether work-items also left their memory there, which has the same cause.
    fn repeats_an_access(&self, all: &[(Key, Entry)]) -> bool {
        all.iter().any(|(key, _)| {
            matches!(key.what, What::Access { problem: Problem::Outside, .. })
                && self.execution.sites[key.site as usize].location == self.location()
        })
    }
}
