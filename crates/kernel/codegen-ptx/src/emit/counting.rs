//! The sites of coverage and of efficiency.

use ir::{Type, Value};

use super::emitter::{Emitter, call};
use super::groups::Participants;

impl<'a> Emitter<'a> {
    /// As the kernel begins, no counter has counted the work-item.
    pub(super) fn forget_visits(&self) {
        let words = self.unit.prepared.visits.counters.div_ceil(32);
        (0..words).for_each(|word| _ = self.b.store(self.b.i32(0), self.b.at(self.visited, 4 * word)));
    }

    pub(super) fn visit(&mut self, counter: u32, once: bool, condition: Value) {
        let (b, counters) = (self.b, self.unit.prepared.visits.counters);
        if once {
            return self.when(self.get(condition), |emitter| call!(emitter, visit(counters, counter)));
        }
        let (word, bit) = (b.at(self.visited, counter / 32 * 4), 1u32 << (counter % 32));
        let before = b.load(b.number(Type::I32), word);
        self.when(b.and(self.get(condition), b.eq(b.and(before, bit), 0)), |emitter| {
            b.store(b.or(before, bit), word);
            call!(emitter, visit(counters, counter));
        });
    }

    pub(super) fn sample(
        &mut self,
        gauge: u32,
        address: Option<Value>,
        Participants { present, lanes }: Participants<'a>,
    ) {
        self.when(present, |emitter| {
            let (size, word) =
                (emitter.unit.variant.sub_group_size, address.map_or(emitter.b.i64(0), |it| emitter.word(it)));
            call!(emitter, sample(size, gauge, lanes, u8::from(address.is_some()), word));
        });
    }
}
