//! Findings about values that were used and never written.

use ir::Use;
use protocol::{Finding, Kind, Role, Trace};

use super::{Case, Detail, Subject};
use crate::memory::Origin;

impl Case<'_> {
    pub(super) fn unwritten(&self, usage: Use) -> Finding {
        let Detail::Unwritten { origin, read } = &self.entry.detail else { unreachable!() };
        let source = match (read, origin) {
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
        if let Some((access, subject, offset)) = read {
            let access = self.access(*access);
            let label = format!("{} is read here", self.position(access, subject, *offset as i64));
            finding =
                finding.at(Role::OtherAccess, Trace::Source(self.execution.kernel.frames(access.location)), label);
        }
        match origin {
            Some(Origin::Allocation(allocation)) => {
                let read_there =
                    matches!(read, Some((_, Subject::Block(block), _)) if block.allocation.id == allocation.id);
                let label = allocation.origin();
                let finding = finding.at(Role::Origin, allocation.request.stack.clone(), label);
                let finding = if read_there {
                    finding
                } else {
                    finding.note("the unwritten bytes were copied from that allocation")
                };
                finding.help("new memory is not zeroed; fill it, or copy into all of it, before it is used")
            }
            Some(Origin::Variable { name, space, declared }) => {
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
}
