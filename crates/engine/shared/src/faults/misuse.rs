//! Findings that a kernel makes by itself: about asynchronous copies, matrices, root groups, and arrays within structs.

use ir::Misuse;
use protocol::{Finding, Kind};

use super::tally::Entry;
use super::{Case, Detail, Key, Problem, What, plural};

impl Case<'_> {
    pub(super) fn misuse(&self, misuse: Misuse) -> Finding {
        let (kind, message, help) = match misuse {
            Misuse::UnequalCopy => (
                Kind::BarrierDivergence,
                "the work-items of a group give an asynchronous copy different arguments",
                "the group makes one copy together, so its pointers, count and stride must not depend on the work-item",
            ),
            Misuse::UnequalWait => (
                Kind::BarrierDivergence,
                "the work-items of a group wait for different asynchronous copies",
                "the group waits together, so its events must not depend on the work-item",
            ),
            Misuse::NullEvent => (
                Kind::ApiMisuse,
                "wait for an event that no asynchronous copy has returned",
                "keep the event that the copy returns, and wait only if a copy has been started",
            ),
            Misuse::UnwaitedCopy => (
                Kind::ApiMisuse,
                "the kernel ends without waiting for this asynchronous copy",
                "wait for the event that it returns; a barrier does not finish a copy",
            ),
            Misuse::UnequalMatrix => (
                Kind::BarrierDivergence,
                "the work-items of a sub-group give a joint_matrix load or store different arguments",
                "the sub-group moves one matrix together, so its pointer and stride must not depend on the work-item",
            ),
            Misuse::ShortSubGroup => (
                Kind::BarrierDivergence,
                "this sub-group lacks some of the work-items that share a joint_matrix",
                "make the work-group's size a multiple of the sub-group's",
            ),
            Misuse::LargeRootGroup => (
                Kind::ResourceLimit,
                "a barrier for the root group of several work-groups, but the device promises to run only one at a time",
                "launch no more work-groups than the kernel's max_num_work_groups, and give it use_root_sync",
            ),
            Misuse::OutsideMember => return self.outside_member(),
        };
        self.finding(kind, message.into(), "").help(help)
    }

    fn outside_member(&self) -> Finding {
        let Detail::Operands(operands) = &self.entry.detail else { unreachable!() };
        let (index, length) = (operands[0].cast_signed(), plural(operands[1], "element"));
        let message = format!("index {index} is outside an array of {length} within a struct");
        self.finding(Kind::OutOfBounds, message, "")
            .note("the access is not skipped, and goes to what lies beside the array")
    }

    /// An index that also leaves the struct's memory has a finding that says more.
    pub(super) fn repeats_an_access(&self, all: &[(Key, Entry)]) -> bool {
        let says_more = |(key, entry): &(Key, Entry)| {
            matches!(key.what, What::Access { problem: Problem::Outside, .. })
                && self.scene.sites[key.site as usize].location == self.location()
                && entry.work_items >= self.entry.work_items
        };
        self.key.what == What::Misuse(Misuse::OutsideMember) && all.iter().any(says_more)
    }
}
