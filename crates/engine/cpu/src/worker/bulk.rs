//! Copies and fills within a kernel that are too long to run inline.

use ir::{AccessId, Type};

use super::unwritten::WRITTEN;
use super::view::View;
use super::{Next, SiteCall, Worker};

impl Worker<'_> {
    pub(super) fn copy(&mut self, call: &SiteCall, to: AccessId, from: AccessId) -> Next {
        let mut faulty = false;
        for lane in call.lanes().filter(|lane| call.slots.get(4, *lane, Type::I64) != 0) {
            let bytes = call.slots.get(4, lane, Type::I64);
            let (source, target) = (self.view(call, from, 2, lane, bytes), self.view(call, to, 0, lane, bytes));
            faulty |= source.is_none() || target.is_none();
            source.inspect(|source| drop(self.observe(call, lane, from, source, &|| false)));
            match (source, target) {
                (Some(source), Some(target)) => {
                    let same = |(at, size)| source.read(source.data, at, size) == target.read(target.data, at, size);
                    let _stripe = self.observe(call, lane, to, &target, &|| target.pieces().all(same));
                    self.move_bytes(call, lane, &target, &source, from);
                }
                (None, Some(target)) => set(&target, 0),
                (_, None) => {}
            }
        }
        self.after_access(call, self.access(to), faulty)
    }

    fn move_bytes(&mut self, call: &SiteCall, lane: usize, target: &View, source: &View, read_by: AccessId) {
        let backwards = target.owner == source.owner && target.offset > source.offset;
        let mut pieces = if target.interleaving.is_some() { target.pieces() } else { source.pieces() };
        while let Some((at, size)) = if backwards { pieces.next_back() } else { pieces.next() } {
            let marks = self.marks(read_by, lane, source, at, size);
            target.write(target.data, at, size, source.read(source.data, at, size));
            match (marks, target.shadow) {
                (Some(marks), _) => self.store_marks(call, lane, target, (at, size), marks, Some(read_by)),
                (None, Some(shadow)) => target.write(shadow, at, size, u64::MAX),
                (None, None) => {}
            }
        }
    }

    pub(super) fn fill(&mut self, call: &SiteCall, access: AccessId) -> Next {
        let operands = |lane: usize| (call.slots.get(2, lane, Type::I8) as u8, call.slots.get(3, lane, Type::I64));
        let first = call.mask.trailing_zeros() as usize;
        let alike = call.mask == self.plans()[self.plan_number(call.gang)].mask
            && call.lanes().all(|lane| {
                operands(lane) == operands(first) && call.slots.address(1, lane) == call.slots.address(1, first)
            });
        let mut faulty = false;
        for lane in call.lanes().filter(|lane| operands(*lane).1 != 0) {
            let (byte, bytes) = operands(lane);
            let Some(target) = self.view(call, access, 0, lane, bytes) else {
                faulty = true;
                continue;
            };
            if let Some(rows) =
                target.interleaving.filter(|rows| alike && (target.offset | target.size) % rows.granule == 0)
            {
                set(
                    &View {
                        offset: target.offset * rows.lanes,
                        size: target.size * rows.lanes,
                        interleaving: None,
                        ..target
                    },
                    byte,
                );
                break;
            }
            let unchanged = || (0..target.size).all(|at| target.read(target.data, at, 1) == u64::from(byte));
            let _stripe = self.observe(call, lane, access, &target, &unchanged);
            set(&target, byte);
        }
        self.after_access(call, self.access(access), faulty)
    }
}

fn set(target: &View, byte: u8) {
    target.fill(target.data, byte);
    target.shadow.inspect(|shadow| target.fill(*shadow, WRITTEN));
}
