//! What code for a debugger has besides: comments for [`crate::dwarf`], and visits that keep the debugger's view fresh.

use ir::{BlockId, Instruction, LocationId, Op, SiteKind};

use super::Emitter;
use crate::abi;
use crate::dwarf::{AT, NEAR};

impl Emitter<'_> {
    pub(super) fn is_for_debugger(&self) -> bool {
        self.module.prepared.kernel.source_view.is_some()
    }

    fn mark(&mut self, mark: &str, location: Option<LocationId>) {
        if let Some(location) = location.filter(|_| self.is_for_debugger()) {
            self.text.line(format_args!("{mark}{}", location.0));
        }
    }

    pub(super) fn mark_block(&mut self, id: BlockId) {
        let block = &self.function[id];
        if id.0 > 0 {
            self.mark(NEAR, block.instructions.iter().find_map(|instruction| instruction.location).or(block.location));
        } else if self.is_for_debugger() {
            self.visit(abi::OBSERVE, "1");
        }
    }

    /// What has no operands has been moved to the entry, far from its line.
    pub(super) fn mark_instruction(&mut self, Instruction { op, location, .. }: &Instruction) {
        if self.is_for_debugger() && !(op.is_pure() && op.operands().is_empty()) {
            let is_statement = !matches!(op, Op::Site(site, _) if matches!(self.module.sites[*site as usize].kind, SiteKind::Declare(_)));
            self.mark(if is_statement { AT } else { NEAR }, *location);
        }
    }

    pub(super) fn mark_terminator(&mut self, id: BlockId) {
        self.mark(AT, self.function[id].location);
    }

    pub(super) fn observe_after(&mut self, instruction: &Instruction) {
        let Op::Site(site, _) = instruction.op else { return };
        let only_reads = matches!(
            self.module.sites[site as usize].kind,
            SiteKind::Load(_) | SiteKind::Probe { .. } | SiteKind::Unwritten(_) | SiteKind::Loop | SiteKind::Declare(_)
        );
        if self.is_for_debugger() && !only_reads {
            self.visit(abi::OBSERVE, "1");
        }
    }
}
