//! What code for a debugger has besides: source locations, and calls of the engine that keep the debugger's view fresh.

use ir::{BlockId, Instruction, LocationId, Op, SiteKind};

use super::emitter::Emitter;
use crate::abi;
use crate::dwarf::CompileUnit;

impl<'a> Emitter<'a> {
    pub(super) fn is_for_debugger(&self) -> bool {
        self.subprogram.is_some()
    }

    pub(super) fn describe(&mut self, unit: &'a CompileUnit<'a>) {
        let statements = self.function.blocks.iter().flat_map(|block| {
            let own = block.instructions.iter().filter(|instruction| self.is_statement(&instruction.op));
            own.filter_map(|instruction| instruction.location).chain(block.location)
        });
        self.subprogram = Some(unit.subprogram(self.b, &self.function.name, (self.frame, self.to.frame), statements));
    }

    fn is_statement(&self, op: &Op) -> bool {
        match *op {
            Op::Site(site, _) => !matches!(
                self.unit.sites[site as usize].kind,
                SiteKind::Declare(_) | SiteKind::Idle | SiteKind::Progress(_)
            ),
            _ => !is_hoisted(op),
        }
    }

    fn mark(&mut self, location: Option<LocationId>, has_line: bool) {
        if let Some((subprogram, location)) = self.subprogram.as_mut().zip(location) {
            self.b.set_location(Some(subprogram.location(location, has_line)));
        }
    }

    pub(super) fn mark_block(&mut self, id: BlockId) {
        let block = &self.function[id];
        if id.0 > 0 {
            self.mark(block.instructions.iter().find_map(|instruction| instruction.location).or(block.location), false);
        } else if let Some(subprogram) = &self.subprogram {
            self.b.set_location(Some(subprogram.nowhere()));
            self.call_site(abi::OBSERVE, self.b.i32(1));
        }
    }

    pub(super) fn mark_instruction(&mut self, Instruction { op, location, .. }: &Instruction) {
        if self.is_for_debugger() && !is_hoisted(op) {
            self.mark(*location, self.is_statement(op));
        }
    }

    pub(super) fn mark_terminator(&mut self, id: BlockId) {
        self.mark(self.function[id].location, true);
    }

    pub(super) fn observe_after(&mut self, instruction: &Instruction) {
        let Op::Site(site, _) = instruction.op else { return };
        let only_reads = matches!(
            self.unit.sites[site as usize].kind,
            SiteKind::Load(_)
                | SiteKind::Probe { .. }
                | SiteKind::Undefined { .. }
                | SiteKind::Unwritten(_)
                | SiteKind::Loop
                | SiteKind::Declare(_)
                | SiteKind::Idle
                | SiteKind::Progress(_)
                | SiteKind::Visit { .. }
                | SiteKind::Sample { .. }
        );
        if self.is_for_debugger() && !only_reads {
            self.call_site(abi::OBSERVE, self.b.i32(1));
        }
    }
}

/// What has no operands has been moved to the entry, far from its line.
fn is_hoisted(op: &Op) -> bool {
    op.is_pure() && op.operands().is_empty()
}
