//! Findings about values that were used and never written.

use ir::{Holds, Use};
use protocol::{Finding, Frame, Kind, Role, Trace};

use super::{Case, Detail, Subject};
use crate::memory::Origin;

impl Case<'_> {
    pub(super) fn unwritten(&self, usage: Use) -> Finding {
        let Detail::Unwritten { origin, read } = &self.entry.detail else { unreachable!() };
        if let Some(Origin::Variable { holds: Holds::AbsentLane, declared, .. }) = origin {
            return self.absent_lane(declared);
        }
        let source = match (read, origin) {
            (None, Some(Origin::Variable { name: Some(name), holds: Holds::Result, .. })) => {
                format!(" that `{name}` returns")
            }
            // Such as a texel on its way. The origin says more.
            (Some((access, subject @ Subject::Private(_), _)), Some(_))
                if self.name(self.access(*access), subject).is_none() =>
            {
                String::new()
            }
            (Some((access, subject, _)), _) => format!(" from {}", self.call(self.access(*access), subject)),
            (None, Some(Origin::Variable { name: Some(name), .. })) => format!(" of `{name}`"),
            _ => String::new(),
        };
        let message = match usage {
            Use::Branch => format!("a branch depends on an uninitialised value{source}"),
            Use::Address => format!("an address depends on an uninitialised value{source}"),
            Use::Length => format!("the length of a copy depends on an uninitialised value{source}"),
            Use::Atomic => format!("an atomic operation uses an uninitialised value{source}"),
            Use::Argument => format!("an uninitialised value{source} is passed to a built-in function"),
            Use::StoredResult => format!("a result computed from an uninitialised value{source} is stored"),
        };
        let mut finding = self.finding(Kind::Uninitialized, message, "");
        let elements = read.as_ref().and_then(|(access, subject, _)| self.elements(self.access(*access), subject));
        if let Some((access, subject, offset)) = read {
            let access = self.access(*access);
            let label = format!("{} is read here", self.position(access, subject, *offset as i64, elements.as_ref()));
            finding =
                finding.at(Role::OtherAccess, Trace::Source(self.execution.kernel.frames(access.location)), label);
            finding.stacks[1].variables = self.variables_at(self.entry.first, access, (subject, *offset as i64));
            finding.array = self.name(access, subject);
        }
        match origin {
            Some(Origin::Allocation(allocation)) => {
                let read_there =
                    matches!(read, Some((_, Subject::Block(block), _)) if block.allocation.id == allocation.id);
                let label = allocation.origin(elements.filter(|_| read_there).and_then(|it| it.amount()));
                let finding = finding.at(Role::Origin, allocation.stack(), label);
                let finding = if read_there {
                    finding
                } else {
                    finding.note("the unwritten bytes were copied from that allocation")
                };
                finding.help("new memory is not zeroed; fill it, or copy into all of it, before it is used")
            }
            Some(Origin::Variable { holds: Holds::Result, declared, .. }) => finding
                .at(Role::Origin, Trace::Source(declared.to_vec()), "this function ends without returning a value")
                .help("return a value on every path"),
            Some(Origin::Variable { name, space, declared, .. }) => {
                let local = *space == ir::Space::Local;
                let name =
                    name.as_ref().map_or(if local { "a local array" } else { "a private variable" }.into(), |name| {
                        format!("`{name}`")
                    });
                let finding = match declared[..] {
                    [] => finding.note(format!("the value comes from {name}")),
                    _ => finding.at(Role::Origin, Trace::Source(declared.to_vec()), format!("{name} is declared here")),
                };
                finding.help(if local {
                    "local memory starts unwritten in every work-group"
                } else {
                    "give the variable a value on every path"
                })
            }
            None => finding,
        }
    }

    /// For such a value that has been through memory, which does not keep the lane's number.
    fn absent_lane(&self, shuffle: &[Frame]) -> Finding {
        let label = format!("the result is used here, after it was stored, by {}", self.who(self.entry.first));
        Finding::error(Kind::InactiveLane, "a value from a lane that its sub-group does not have is used")
            .at(Role::Access, Trace::Source(shuffle.to_vec()), "")
            .at(Role::Use, self.trace(), label)
            .help(checks::rules::lanes::HELP)
    }
}
