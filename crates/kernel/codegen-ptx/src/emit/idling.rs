//! The signs of life that `device/idling.hpp` asks of a kernel with loops that may be waiting.

use ir::{BlockId, Op, SiteKind, Terminator, Value};

use super::emitter::{Emitter, call};

impl Emitter<'_> {
    pub(super) fn iterated(&mut self, site: u32, operands: &[Value]) {
        self.report_deferred();
        let [streak, access, address, seen] = [1, 2, 3, 4].map(|number| self.word(operands[number]));
        call!(self, iterated(self.thread, site, streak, access, address, seen));
    }

    pub(super) fn step(&self) {
        if self.unit.prepared.needs.idles {
            call!(self, step(self.thread));
        }
    }

    /// At the end of a block. A loop that may be waiting counts its iterations itself.
    pub(super) fn step_if_repeating(&self, block: BlockId) {
        if self.header_after(block).is_some() && !self.ends_wait(block) {
            self.step();
        }
    }

    /// At the start of a block.
    pub(super) fn stop_idling_if_out(&self, block: BlockId) {
        let blocks = || self.function.block_ids().filter(|_| self.unit.prepared.needs.idles);
        let waits = blocks().filter(|latch| *latch < block && self.ends_wait(*latch));
        let mut inside = waits.filter_map(|latch| Some(self.header_after(latch)?.0..=latch.0)).flatten();
        if inside.any(|from| self.function[BlockId(from)].terminator.successors().contains(&block)) {
            call!(self, stop_idling(self.thread));
        }
    }

    fn header_after(&self, latch: BlockId) -> Option<BlockId> {
        match self.function[latch].terminator {
            Terminator::Jump(header) if header <= latch => Some(header),
            _ => None,
        }
    }

    fn ends_wait(&self, block: BlockId) -> bool {
        let is_idle = |site: u32| matches!(self.unit.sites[site as usize].kind, SiteKind::Idle);
        self.function[block].instructions.iter().any(|it| matches!(it.op, Op::Site(site, _) if is_idle(site)))
    }
}
