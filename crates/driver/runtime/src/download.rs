//! Copies that give the host words which were never written.
//!
//! The host's own memory is not followed, so nobody knows whether it then reads them. Such a copy is therefore a
//! warning only where the user asks for that, and otherwise a suspect that is named if the run fails.

use protocol::{Finding, Kind, Role};
use quirks::{Caller, Habit};

use crate::command::Purpose;
use crate::gaps::{Gaps, Unwritten};
use crate::operand::Operand;
use crate::{Command, Runtime, byte_count};

/// Of how many places a process tells the launcher.
const MOST_SUSPECTS: usize = 16;

/// Whether a copy brings bytes from a device to where the host sees them, or to where they are no longer followed.
pub(crate) fn is_download(to: &Operand, from: &Operand) -> bool {
    let is_visible = |end: &Operand| end.allocation.as_ref().map(|it| it.request.kind.host_can_access());
    matches!((is_visible(to), is_visible(from)), (None, Some(_)) | (Some(true), Some(false)))
}

impl Runtime {
    pub(crate) fn judge_download(&self, command: &Command, [to, from]: [&Operand; 2], gaps: &Gaps) {
        let all = from.extent.bytes();
        let Some((Unwritten { bytes, first }, source)) = gaps.beside_padding(all).zip(from.allocation.as_ref()) else {
            return;
        };
        let is_mapping = || to.allocation.is_some() && Caller::of(&command.stack.0).has(Habit::MapsByCopying);
        let is_to_fill = match command.purpose {
            Purpose::Read => bytes == all && is_mapping(),
            Purpose::Update => bytes == all,
            Purpose::Write => true,
        };
        let is_scratch = source.handed_on.get().is_none() && self.allocations.read().own_buffers.contains(&all);
        if is_to_fill || is_scratch {
            return;
        }
        let mut suspects = self.suspects.lock();
        let is_new = suspects.len() < MOST_SUSPECTS && suspects.insert(command.stack.clone());
        drop(suspects);
        if !is_new && !self.checks.downloads {
            return;
        }
        let (offset, were) = (first - source.address, if bytes == 1 { "was" } else { "were" });
        let message = format!("a copy gives the host {} that {were} never written", byte_count(bytes));
        let label = format!("this copies {}; the first unwritten one is at offset {offset}", byte_count(all));
        let finding = Finding::warning(Kind::Uninitialized, message).at(Role::Access, command.stack.clone(), label);
        let finding = source.explain(finding).help("new memory is not zeroed; fill it first, or copy only the results");
        if is_new {
            self.setup.sink.suspect(finding.clone());
        }
        if self.checks.downloads {
            self.report(finding);
        }
    }
}
