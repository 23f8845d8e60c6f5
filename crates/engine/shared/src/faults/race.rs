//! Findings about data races.

use ir::{Access, AccessId, Scope};
use protocol::{Finding, Kind, Role, Severity, Trace};

use super::tally::Entry;
use super::{Case, Detail, Key, Subject, What, verb};

/// A pair of accesses is reported once: as an error if any of its races is one, across sub-groups if any is, and from
/// the later instruction.
pub(super) fn is_outranked(key: &Key, all: &[(Key, Entry)]) -> bool {
    let rank = |what: What| match what {
        What::Race { access, other, same_value, in_sub_group } => {
            Some(((access.min(other), access.max(other)), (!same_value, !in_sub_group, access)))
        }
        _ => None,
    };
    let Some((pair, own)) = rank(key.what) else { return false };
    all.iter().filter_map(|(other, _)| rank(other.what)).any(|(other_pair, theirs)| other_pair == pair && theirs > own)
}

/// Whether running a sub-group's work-items together would order a race. It cannot where they write in one instruction.
pub(super) fn lockstep_orders(what: What, all: &[(Key, Entry)]) -> bool {
    let What::Race { access, other, in_sub_group: true, .. } = what else { return false };
    let collides = |(key, _): &(Key, Entry)| matches!(key.what, What::Race { access: a, other: b, in_sub_group: true, .. } if a == b && [access, other].contains(&a));
    !all.iter().any(collides)
}

/// The read of a race, if it only seeds a compare-exchange loop and races with an atomic.
pub(super) fn seed_among([a, b]: [&Access; 2]) -> Option<&Access> {
    let is_seed = |(load, update): &(&Access, &Access)| load.seeds_exchange && update.atomic_scope().is_some();
    [(a, b), (b, a)].into_iter().find(is_seed).map(|(load, _)| load)
}

impl Case<'_> {
    pub(super) fn race(&self, [id, other_id]: [AccessId; 2], same_value: bool, is_of_lockstep: bool) -> Finding {
        let Detail::Race { ref subject, offset, conflict } = self.entry.detail else { unreachable!() };
        let (own, other) = (self.access(id), self.access(other_id));
        let (target, partner) = (self.call(own, subject), (conflict.group, conflict.item));
        let article = if other.atomic_scope().is_some() { "an" } else { "a" };
        let message = match () {
            _ if same_value => {
                format!("several work-items write the same value to {target} with nothing to order them")
            }
            _ => format!("{} of {target} races with {article} {} by another work-item", verb(own), verb(other)),
        };
        let elements = self.elements(own, subject);
        let label = format!("{} of {}", verb(own), self.position(own, subject, offset as i64, elements.as_ref()));
        let trace = Trace::Source(self.execution.kernel.frames(other.location));
        let mut finding = self.finding(Kind::DataRace, message, &label).at(
            Role::OtherAccess,
            trace,
            format!("{}, {}", verb(other), self.who(partner)),
        );
        for (stack, (item, access)) in finding.stacks.iter_mut().zip([(self.entry.first, own), (partner, other)]) {
            stack.variables = self.variables_at(item, access, (subject, offset as i64));
        }
        finding.array = self.name(own, subject);
        let other_group = self.execution.ids(self.entry.first)[2] != self.execution.ids(partner)[2];
        let distance = if other_group { Scope::Device } else { conflict.distance.min(Scope::WorkGroup) };
        let distance = if is_of_lockstep { Scope::SubGroup } else { distance };
        let (reason, help) = self.reason([own, other], (distance, is_of_lockstep), conflict.unfenced_barrier, subject);
        let meant = "if the kernel counts on its sub-groups running in lockstep, --assume-lockstep accepts such races";
        let help = if is_of_lockstep && self.execution.kernel.prepared.needs.groups {
            format!("{help}; {meant}")
        } else {
            help
        };
        let help = match self.is_in_target_region() {
            true => self.directive_against_race([own, other], subject, other_group),
            false => help,
        };
        let finding = self.explain(finding.note(reason), subject, elements.and_then(|it| it.amount())).extent(
            self.in_payload(subject, offset as i64),
            own.bytes().max(1).into(),
            self.size_of(subject),
        );
        match () {
            _ if same_value => Finding {
                severity: Severity::Warning,
                ..finding.help("this usually works, but is undefined; let one work-item write, or use an atomic store")
            },
            _ if seed_among([own, other]).is_some() => Finding {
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
        (distance, is_of_lockstep): (Scope, bool),
        unfenced_barrier: bool,
        subject: &Subject,
    ) -> (String, String) {
        let (is_global, language) = (matches!(subject, Subject::Block(_)), self.execution.language());
        let (memory, atomic) = (if is_global { "global" } else { "local" }, language.atomic());
        let apart = match distance {
            Scope::Device | Scope::System => "different work-groups",
            Scope::WorkGroup => "different sub-groups",
            Scope::SubGroup | Scope::WorkItem => "different work-items",
        };
        if let [Some(a), Some(b)] = accesses.map(Access::atomic_scope) {
            let reason = format!("the atomic has {}, but these are {apart}", language.scope(a.min(b)));
            return (reason, format!("give the atomic {}", language.scope(distance)));
        }
        let prepared = &self.execution.kernel.prepared;
        let has_flag = prepared.accesses.iter().any(|access| access.atomic_scope().is_some() && access.writes());
        let barrier = language.barrier(if is_of_lockstep { distance } else { Scope::WorkGroup }, is_global);
        let (reason, help): (String, String) = match distance {
            Scope::Device | Scope::System if self.execution.kernel.info.features.root_barriers => (
                "different work-groups, with no barrier of the root group between them".into(),
                format!("put a group_barrier of the root group between them, or use {atomic}"),
            ),
            Scope::Device | Scope::System => (
                "different work-groups: a barrier cannot order these".into(),
                format!("split the kernel in two, give each work-item its own element, or use {atomic}"),
            ),
            _ if prepared.sites.iter().any(is_half_of_a_barrier) => (
                "one work-group: a split barrier orders only what precedes its arrival with what follows its wait"
                    .into(),
                "move one access before the arrival and the other after the wait, and fence this memory in both".into(),
            ),
            _ if unfenced_barrier => {
                (format!("the barrier between them does not fence {memory} memory"), language.wider_fence(is_global).into())
            }
            _ if is_of_lockstep && prepared.needs.groups => (
                "only work-items of one sub-group race here: running in lockstep would order them, and nothing promises that".into(),
                format!("put {barrier} between them"),
            ),
            _ if prepared.needs.groups => (
                "one work-group, with no barrier between them".into(),
                format!("put {barrier} between them, or use {atomic}"),
            ),
            _ => (
                "the work-items of a kernel run in no particular order".into(),
                format!("give each work-item its own element, or use {atomic} or a reduction"),
            ),
        };
        let help = match () {
            _ if accesses.iter().any(|access| access.atomic_scope().is_some()) => {
                "only one of the two is atomic; make both atomic, or order them".into()
            }
            _ if is_of_lockstep && prepared.needs.groups => help,
            _ if has_flag && self.execution.synchronises => {
                return (format!("{reason}, and no release and acquire of a wide enough scope link them"), help);
            }
            _ if has_flag => {
                return (
                    format!("{reason}, and relaxed atomics order nothing"),
                    format!("if an atomic publishes this data, give it release and acquire order; otherwise {help}"),
                );
            }
            _ => help,
        };
        (reason, help)
    }
}

fn is_half_of_a_barrier(site: &ir::Site) -> bool {
    site.kind.fence_of_group().is_some_and(|fence| fence.half().is_some())
}
