//! Hands sites to the engine, by a call or by suspending the gang.

use std::mem::offset_of;

use ir::{Cast, Scope, SiteKind, Type, Value};
use llvm::Attribute;

use super::emitter::{Emitter, FRESH_DEPTH};
use crate::abi::{self, Gang, Group, Plan};

impl<'a> Emitter<'a> {
    pub(super) fn site(&mut self, id: u32, operands: &[Value], results: &[Value]) {
        let (b, site, mask) = (self.b, &self.unit.sites[id as usize], self.mask);
        match site.kind {
            SiteKind::Load(access) | SiteKind::Store(access) => return self.access(id, access, operands, results),
            SiteKind::Atomic(access) if let Some(operation) = self.inline_update(access, operands[1]) => {
                self.atomic(id, access, operation, operands);
            }
            SiteKind::Declare(_) if !self.unit.keeps_shadows => {}
            SiteKind::Declare(variable) if let Some((shadow, bytes)) = self.short_shadow(variable) => {
                self.if_or_else(
                    self.is_full(),
                    |_| b.set_field(b.number(Type::I8).vector(bytes).zero(), shadow, 0),
                    |emitter| emitter.call_site(id, mask),
                );
            }
            SiteKind::Probe { .. } | SiteKind::Undefined { .. } | SiteKind::Unwritten(_) => {
                let faulty = b.and(self.bits(operands[0]), mask);
                self.unless(b.eq(faulty, 0), |emitter| {
                    emitter.fill_slots(operands, 1, 0);
                    emitter.call_site(id, faulty);
                });
            }
            SiteKind::Mark { shift, cells, once } => self.mark_cells(shift, cells, once, operands),
            SiteKind::Visit { counter, .. } => {
                let all = b.field(b.pointer(), self.to.group, offset_of!(Group, visits)).invariant();
                let own = b.field(b.number(Type::I32), self.to.plan, offset_of!(Plan, visits)).invariant();
                let word = b.add(b.resize(own, Type::I64), 4 * counter);
                let lanes = b.resize(b.and(self.bits(operands[0]), mask), Type::I32);
                b.set_field(b.or(b.field(lanes.ty(), all, word), lanes), all, word);
            }
            SiteKind::Sample { .. } => {
                let sampled = b.field(b.number(Type::I32), self.to.group, offset_of!(Group, sampled));
                self.unless(b.eq(sampled, 0), |emitter| {
                    emitter.fill_slots(operands, 0, 0);
                    emitter.call_site(id, mask);
                });
            }
            SiteKind::Loop => {
                let attention = b.field(b.pointer(), self.to.group, offset_of!(Group, attention)).invariant();
                let wanted = b.load(b.number(Type::Int(8)), attention).relaxed();
                self.unless(b.eq(wanted, 0), |emitter| emitter.call_site(id, mask));
            }
            SiteKind::Idle => {
                self.unless(b.ne(b.and(self.bits(operands[0]), mask), mask), |emitter| {
                    emitter.fill_slots(operands, 1, 0);
                    emitter.call_site(id, mask);
                });
            }
            // The lanes of a gang are always in one iteration.
            SiteKind::Progress(Scope::SubGroup) if self.holds_a_sub_group() => {}
            SiteKind::Progress(_) => {
                let progress = match self.shapes[operands[0]].is_uniform() {
                    true => self.first(operands[0]),
                    false => b.lane(self.vector(operands[0]), self.first_running_lane()),
                };
                b.set_field(progress, self.to.gang, offset_of!(Gang, progress));
            }
            SiteKind::Collective { kind, group, .. } if self.lanes > 1 => {
                return self.collective(id, kind, group, operands, results);
            }
            SiteKind::Barrier { group: Scope::SubGroup, .. } if self.holds_a_sub_group() => {
                self.unless(b.both(self.is_unwatched(), self.is_complete()), |emitter| emitter.call_site(id, mask));
            }
            _ if site.kind.gathers() == Some(Scope::WorkGroup) && !self.is_for_debugger() => {
                self.fill_slots(operands, 0, results.len());
                self.wait_at(id);
            }
            _ => {
                self.fill_slots(operands, 0, results.len());
                self.call_site(id, mask);
            }
        }
        for (position, result) in results.iter().enumerate() {
            let value = self.read_slot(operands.len() + position, *result);
            self.hold(*result, value);
        }
    }

    /// Suspends at a site whose slots are filled.
    pub(super) fn wait_at(&self, id: u32) {
        self.b.set_field(self.b.resize(self.mask, Type::I32), self.to.gang, offset_of!(Gang, mask));
        self.b.set_field(self.to.slots, self.to.gang, offset_of!(Gang, slots));
        self.suspend(id);
    }

    /// Lets the engine do a site, whose slots are filled, for the lanes of a mask.
    pub(super) fn call_site(&self, id: u32, mask: llvm::Value<'a>) {
        let arguments = [self.to.gang, self.b.i32(id), self.b.resize(mask, Type::I32), self.to.slots];
        self.b.call_named(abi::SITE_SYMBOL, self.unit.module.void_type(), &arguments, &[Attribute::NoUnwind]);
    }

    /// Leaves out the first `skipped` operands, and makes room for the results.
    pub(super) fn fill_slots(&mut self, operands: &[Value], skipped: usize, results: usize) {
        self.slot((operands.len() + results).saturating_sub(1));
        for (number, &operand) in operands.iter().enumerate().skip(skipped) {
            let (b, slot) = (self.b, self.slot(number));
            if self.ty(operand) == Type::BOOL {
                b.store(b.resize(self.bits(operand), Type::I32), slot);
            } else {
                b.store(self.fresh_vector(operand, FRESH_DEPTH), slot).aligned(8);
            }
        }
    }

    /// A result in its [`Emitter::held_type`]. A uniform one is taken from the first running lane.
    pub(super) fn read_slot(&mut self, number: usize, result: Value) -> llvm::Value<'a> {
        let (b, slot, ty) = (self.b, self.slot(number), self.held_type(result));
        let lane = self.shapes[result].is_uniform().then(|| self.first_running_lane());
        if self.ty(result) == Type::BOOL {
            let word = b.load(b.number(Type::I32), slot);
            return b.convert(Cast::Truncate, lane.map_or(word, |lane| b.lshr(word, lane)), ty);
        }
        b.load(ty, lane.map_or(slot, |lane| b.index(ty, slot, &[lane]))).aligned(1)
    }
}
