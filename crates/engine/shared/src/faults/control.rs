//! Findings about where work-items went: barriers, calls, formats and endless loops.

use ir::{Scope, SiteKind};
use protocol::{Finding, Kind, Role, Trace};

use super::{Case, Detail, Elsewhere, plural};

impl Case<'_> {
    pub(super) fn bad_format(&self) -> Finding {
        let message =
            "printf has too few arguments for its format, an unknown conversion, or a string that it cannot read";
        self.finding(Kind::ApiMisuse, message.into(), "")
    }

    pub(super) fn divergence(&self) -> Finding {
        let Detail::Divergence { group, ref arrived, ref expected, elsewhere } = self.entry.detail else {
            unreachable!()
        };
        let is_barrier = matches!(self.execution.sites[self.key.site as usize].kind, SiteKind::Barrier { .. });
        let what = if is_barrier { "barrier" } else { "group operation" };
        let (members, ids, whole) = match group {
            Scope::SubGroup => ("work-items", "local ids", "sub-group"),
            Scope::Device => ("work-groups", "group ids", "root group"),
            _ => ("work-items", "local ids", "work-group"),
        };
        let is_flat = self.execution.launch.geometry.group_size[1..] == [1, 1];
        let ids = if is_flat || group == Scope::Device { ids.to_owned() } else { format!("linear {ids}") };
        let message = format!("only {} of {} {members} of a {whole} reach this {what}", arrived.len(), expected.len());
        let within = format!(" of group {}", self.execution.axes().id(self.execution.ids(self.entry.first)[2]));
        let within = if group == Scope::Device { "" } else { &within };
        let label = format!("{ids} {}{within} arrived", runs(arrived.iter().copied()));
        let finding = Finding::error(Kind::BarrierDivergence, message).at(Role::Access, self.trace(), label);
        let absent = runs(expected.clone().filter(|item| !arrived.contains(item)));
        let finding = match elsewhere {
            Elsewhere::Finished => finding.note(format!("{ids} {absent} returned from the kernel without it")),
            Elsewhere::Branch => finding.note(format!("{ids} {absent} took a branch around it, or returned before it")),
            Elsewhere::Later => {
                finding.note(format!("{ids} {absent} came in another iteration of a loop, or through another call"))
            }
            Elsewhere::Waiting(site) => {
                let trace = Trace::Source(self.execution.kernel.frames(self.execution.sites[site as usize].location));
                finding.at(Role::OtherAccess, trace, "others wait here").note(format!("{ids} {absent} did not come"))
            }
        };
        finding.help(format!("all work-items of the {whole} have to reach it; move it out of the condition, and guard the accesses instead"))
    }

    pub(super) fn stack_overflow(&self) -> Finding {
        let message = format!("the stack is full after {}", plural(self.entry.callers.len() as u64, "nested call"));
        let finding = self.finding(Kind::StackOverflow, message, "").note("the launch ended here");
        finding.help("look for recursion that does not end; a GPU's stack is much smaller than this one")
    }

    pub(super) fn interrupted(&self, reason: &str) -> Finding {
        self.finding(Kind::Deadlock, format!("{reason} while a kernel was in this loop"), "")
    }
}

/// As in "0 to 21, 40".
pub(super) fn runs(ids: impl Iterator<Item = impl Into<u64>>) -> String {
    const SHOWN: usize = 4;
    let ids: Vec<u64> = ids.map(Into::into).collect();
    let show =
        |run: &[u64]| if let [first, .., last] = run { format!("{first} to {last}") } else { run[0].to_string() };
    let runs: Vec<String> = ids.chunk_by(|a, b| a + 1 == *b).map(show).collect();
    runs[..runs.len().min(SHOWN)].join(", ") + if runs.len() > SHOWN { ", ..." } else { "" }
}
