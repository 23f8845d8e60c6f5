//! Group algorithms. The work is shared with the engine as in tuned code, and floats are combined in the same order.

use codegen_cpu::abi::MAX_LANES;
use ir::interpret::combine;
use ir::scalar::{Bits, truncated};
use ir::{CollectiveKind, Combine, Scope, Type};

use super::call::Call;
use crate::steps::{Site, Typed};

/// A value for each lane.
struct Column {
    values: [Bits; MAX_LANES],
    lanes: usize,
    ty: Type,
}

impl Column {
    fn identity(&self, operation: Combine) -> Bits {
        truncated(self.ty, ir::identity(operation, self.ty).into())
    }

    /// Gives each lane the total of its run of `size`.
    fn reduce(&mut self, operation: Combine, size: usize) {
        for run in self.values[..self.lanes].chunks_mut(size) {
            for gap in (0..size.ilog2()).rev().map(|step| 1 << step) {
                (0..gap).for_each(|lane| run[lane] = combine(operation, self.ty, run[lane], run[lane + gap]));
            }
            run.fill(run[0]);
        }
    }

    fn scan(&mut self, operation: Combine, is_inclusive: bool) {
        let identity = self.identity(operation);
        for gap in (0..self.lanes.ilog2()).map(|step| 1 << step) {
            for lane in (0..self.lanes).rev() {
                let earlier = lane.checked_sub(gap).map_or(identity, |earlier| self.values[earlier]);
                self.values[lane] = combine(operation, self.ty, earlier, self.values[lane]);
            }
        }
        if !is_inclusive {
            self.values.copy_within(..self.lanes - 1, 1);
            self.values[0] = identity;
        }
    }
}

impl<const N: usize> Call<'_, N> {
    #[inline(never)]
    pub fn collective(&self, site: &Site, kind: CollectiveKind, group: Scope, orders: bool, mask: u32) {
        if group != Scope::SubGroup {
            return self.of_work_group(site, kind, mask);
        }
        let (operands, results) = (&site.values.operands, &site.values.results);
        let is_whole = self.lanes() == self.gang.program.layout.sub_group_size as usize && mask == self.full();
        let is_unwritten = |bits: &Typed| (0..self.lanes()).any(|lane| self.registers.get(*bits, lane) != 0);
        if !is_whole || operands.get(2).is_some_and(is_unwritten) {
            return self.hand_to_engine(site, mask);
        }
        results[0].iter().for_each(|result| self.within_gang(kind, operands, *result));
        results[1..].iter().flatten().for_each(|unwritten| self.registers.clear(*unwritten));
        if orders && self.is_watched() {
            self.call_site(site.id, 0);
        }
    }

    fn column(&self, value: Typed) -> Column {
        let mut column = Column { values: [0; _], lanes: self.lanes(), ty: value.ty };
        (0..self.lanes()).for_each(|lane| column.values[lane] = self.registers.get(value, lane));
        column
    }

    fn within_gang(&self, kind: CollectiveKind, operands: &[Typed], result: Typed) {
        let (registers, lanes) = (self.registers, self.lanes());
        let combined = |work: &dyn Fn(&mut Column)| {
            let mut column = self.column(operands[0]);
            work(&mut column);
            (0..lanes).for_each(|lane| registers.set(result, lane, column.values[lane]));
        };
        match kind {
            CollectiveKind::Ballot => {
                registers.splat(result, (registers.mask(operands[0].register) & self.full()).into())
            }
            CollectiveKind::First => registers.splat(result, registers.get(operands[0], 0) as u64),
            CollectiveKind::Reduce(operation) => combined(&|column| column.reduce(operation, lanes)),
            CollectiveKind::ClusteredReduce(operation, size) => {
                combined(&|column| column.reduce(operation, 1 << (size as usize).clamp(1, lanes).ilog2()));
            }
            CollectiveKind::InclusiveScan(operation) => combined(&|column| column.scan(operation, true)),
            CollectiveKind::ExclusiveScan(operation) => combined(&|column| column.scan(operation, false)),
            CollectiveKind::Shuffle => {
                for lane in 0..lanes {
                    let source = registers.get(operands[1], lane) as usize;
                    registers.set(result, lane, registers.get(operands[0], if source < lanes { source } else { lane }));
                }
            }
        }
    }

    /// The first running lane speaks for the gang: with the gang's total, in a reduction or a scan.
    fn of_work_group(&self, site: &Site, kind: CollectiveKind, mask: u32) {
        let (operands, results, speaker) =
            (&site.values.operands, &site.values.results, mask.trailing_zeros() as usize);
        let (operation, is_inclusive) = match kind {
            CollectiveKind::Reduce(operation) => (Some(operation), None),
            CollectiveKind::InclusiveScan(operation) => (Some(operation), Some(true)),
            CollectiveKind::ExclusiveScan(operation) => (Some(operation), Some(false)),
            _ => (None, None),
        };
        // The value, and its unwritten bits.
        let parts = operation.into_iter().flat_map(|operation| [(0, operation), (2, Combine::Or)]).take(results.len());
        let running = |(slot, operation): (usize, Combine)| {
            let mut column = self.column(operands[slot]);
            let identity = column.identity(operation);
            (0..self.lanes()).filter(|lane| mask >> lane & 1 == 0).for_each(|lane| column.values[lane] = identity);
            column
        };
        self.fill_slots(&site.values);
        for (slot, operation) in parts.clone() {
            let mut column = running((slot, operation));
            column.reduce(operation, self.lanes());
            match column.ty.bytes() as usize {
                _ if column.ty == Type::BOOL => self.slot(slot).write(0, (column.values[0] as u32).wrapping_neg()),
                size => self.slot(slot).write_int(speaker * size, size, column.values[0] as u64),
            }
        }
        self.wait_at(site.id, mask);
        for (number, result) in results.iter().enumerate() {
            let Some(result) = *result else { continue };
            self.registers.unpack(result, self.lanes(), self.slot(operands.len() + number));
            let answer = self.registers.get(result, speaker);
            let Some((part, is_inclusive)) = parts.clone().nth(number).zip(is_inclusive) else {
                self.registers.splat(result, answer as u64);
                continue;
            };
            let mut column = running(part);
            column.scan(part.1, is_inclusive);
            for lane in 0..self.lanes() {
                self.registers.set(result, lane, combine(part.1, result.ty, answer, column.values[lane]));
            }
        }
    }
}
