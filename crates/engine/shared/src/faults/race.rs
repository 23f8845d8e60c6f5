//! Findings about data races.

use ir::{Access, AccessId, Scope};
use protocol::{Finding, Kind, Role, Severity, Trace};

use super::tally::Entry;
use super::{Case, Detail, Key, Subject, What, verb};

fn scope_name(scope: Scope) -> &'static str {
    match scope {
        Scope::WorkItem => "work_item",
        Scope::SubGroup => "sub_group",
        Scope::WorkGroup => "work_group",
        Scope::Device => "device",
        Scope::System => "system",
    }
}

/// A pair of accesses is reported once: as an error if any of its races is one, and from the later instruction.
pub(super) fn is_outranked(key: &Key, all: &[(Key, Entry)]) -> bool {
    let rank = |what: What| match what {
        What::Race { access, other, same_value } => {
            Some(((access.min(other), access.max(other)), (!same_value, access)))
        }
        _ => None,
    };
    let Some((pair, own)) = rank(key.what) else { return false };
    all.iter().filter_map(|(other, _)| rank(other.what)).any(|(other_pair, theirs)| other_pair == pair && theirs > own)
}

impl Case<'_> {
    pub(super) fn race(&self, id: AccessId, other_id: AccessId, same_value: bool) -> Finding {
        let Detail::Race { ref subject, offset, conflict } = self.entry.detail else { unreachable!() };
        let (own, other) = (self.access(id), self.access(other_id));
        let (target, partner) = (self.call(own, subject), (conflict.group, conflict.item));
        let is_seed = |load: &Access, update: &Access| load.seeds_exchange && update.atomic_scope().is_some();
        let seeds = is_seed(own, other) || is_seed(other, own);
        let article = if other.atomic_scope().is_some() { "an" } else { "a" };
        let message = match () {
            _ if same_value => {
                format!("several work-items write the same value to {target} with nothing to order them")
            }
            _ => format!("{} of {target} races with {article} {} by another work-item", verb(own), verb(other)),
        };
        let label = format!("{} of {}", verb(own), self.position(own, subject, offset as i64));
        let trace = Trace::Source(self.execution.kernel.frames(other.location));
        let finding = self.finding(Kind::DataRace, message, &label).at(
            Role::OtherAccess,
            trace,
            format!("{}, {}", verb(other), self.who(partner)),
        );
        let other_group = self.execution.ids(self.entry.first)[2] != self.execution.ids(partner)[2];
        let distance = if other_group { Scope::Device } else { conflict.distance.min(Scope::WorkGroup) };
        let (reason, help) = self.reason([own, other], distance, conflict.unfenced_barrier, subject);
        let help = match self.is_in_target_region() {
            true => self.directive_against_race([own, other], subject, other_group),
            false => help,
        };
        let finding = self.explain(finding.note(reason), subject).extent(
            self.in_payload(subject, offset as i64),
            own.bytes().max(1).into(),
            self.size_of(subject),
        );
        match () {
            _ if same_value => Finding {
                severity: Severity::Warning,
                ..finding.help("this usually works, but is undefined; let one work-item write, or use an atomic store")
            },
            _ if seeds => Finding {
                severity: Severity::Warning,
                ..finding.help("the read only seeds a compare-exchange loop; make it an atomic load")
            },
            _ => finding.help(help),
        }
    }

    /// Why nothing orders the two, and what would.
    fn reason(
        &self,
        accesses: [&Access; 2],
        distance: Scope,
        unfenced_barrier: bool,
        subject: &Subject,
    ) -> (String, String) {
        let memory = if matches!(subject, Subject::Block(_)) { "global" } else { "local" };
        let apart = match distance {
            Scope::Device | Scope::System => "different work-groups",
            Scope::WorkGroup => "different sub-groups",
            Scope::SubGroup | Scope::WorkItem => "different work-items",
        };
        if let [Some(a), Some(b)] = accesses.map(Access::atomic_scope) {
            let reason = format!("the atomic's scope is {}, but these are {apart}", scope_name(a.min(b)));
            return (reason, format!("give the atomic memory_scope::{}", scope_name(distance)));
        }
        let prepared = &self.execution.kernel.prepared;
        let has_flag = prepared.accesses.iter().any(|access| access.atomic_scope().is_some() && access.writes());
        let (reason, help) = match distance {
            Scope::Device | Scope::System if self.execution.kernel.info.features.root_barriers => (
                "different work-groups, with no barrier of the root group between them".into(),
                "put a group_barrier of the root group between them, or use atomic_ref",
            ),
            Scope::Device | Scope::System => (
                "different work-groups: a barrier cannot order these".into(),
                "split the kernel in two, give each work-item its own element, or use atomic_ref",
            ),
            _ if prepared.sites.iter().any(is_half_of_a_barrier) => (
                "one work-group: a split barrier orders only what precedes its arrival with what follows its wait"
                    .into(),
                "move one access before the arrival and the other after the wait, and fence this memory in both",
            ),
            _ if unfenced_barrier => (
                format!("the barrier between them does not fence {memory} memory"),
                "fence that memory too: SYCL's group_barrier fences all, and OpenCL C's barrier takes flags",
            ),
            Scope::SubGroup if prepared.needs.sub_groups => (
                "one sub-group, with no barrier between them: running in lockstep orders nothing".into(),
                "put a group_barrier of the sub-group or the work-group between them",
            ),
            _ if prepared.needs.groups => (
                "one work-group, with no barrier between them".into(),
                "put a group_barrier between them, or use atomic_ref",
            ),
            _ => (
                "the work-items of a kernel run in no particular order".into(),
                "give each work-item its own element, or use atomic_ref or a reduction",
            ),
        };
        let help = match () {
            _ if accesses.iter().any(|access| access.atomic_scope().is_some()) => {
                "only one of the two is atomic; make both atomic, or order them"
            }
            _ if has_flag && self.execution.synchronises => {
                return (format!("{reason}, and no release and acquire of a wide enough scope link them"), help.into());
            }
            _ if has_flag => {
                return (
                    format!("{reason}, and relaxed atomics order nothing"),
                    format!("if an atomic publishes this data, give it release and acquire order; otherwise {help}"),
                );
            }
            _ => help,
        };
        (reason, help.into())
    }
}

fn is_half_of_a_barrier(site: &ir::Site) -> bool {
    site.kind.fence_of_group().is_some_and(|fence| fence.half().is_some())
}
