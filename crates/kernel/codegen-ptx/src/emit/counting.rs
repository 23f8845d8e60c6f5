//! The sites of coverage and of efficiency.

use std::collections::BTreeSet;

use ir::{SiteKind, Type, Value};

use super::emitter::{Emitter, call};
use super::groups::Participants;
use crate::abi;

impl<'a> Emitter<'a> {
    /// As the kernel begins, the work-item has visited nothing.
    pub(super) fn forget_visits(&self) {
        let words = self.unit.prepared.visits.counters.div_ceil(32);
        (0..words).for_each(|word| _ = self.b.store(self.b.i32(0), self.b.at(self.visited, 4 * word)));
    }

    /// In a loop it only sets a bit, since a branch to an atomic would keep that from being unrolled.
    pub(super) fn visit(&mut self, counter: u32, once: bool, condition: Value) {
        if once {
            return self.when(self.get(condition), |emitter| emitter.count_visit(counter));
        }
        let (b, word) = (self.b, self.b.at(self.visited, counter / 32 * 4));
        let bit = b.select(self.get(condition), b.i32(1u32 << (counter % 32)), 0);
        b.store(b.or(b.load(b.number(Type::I32), word), bit), word);
    }

    /// As the kernel ends.
    pub(super) fn count_visited(&mut self) {
        let repeated = self.unit.sites.iter().filter_map(|site| match site.kind {
            SiteKind::Visit { counter, once: false } => Some(counter),
            _ => None,
        });
        for counter in BTreeSet::from_iter(repeated) {
            let b = self.b;
            let word = b.load(b.number(Type::I32), b.at(self.visited, counter / 32 * 4));
            self.when(b.ne(b.and(word, 1u32 << (counter % 32)), 0), |emitter| emitter.count_visit(counter));
        }
    }

    fn count_visit(&self, counter: u32) {
        call!(self, visit(abi::visit_stride(self.unit.prepared.visits.counters), counter));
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
