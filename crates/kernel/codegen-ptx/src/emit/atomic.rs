//! Atomics and fences.

use ir::{AccessId, AccessKind, AtomicKind, Fence, Order, Scope, Value};

use super::emitter::{Emitter, Odds, call};
use super::place::Place;
use crate::abi;
use crate::codes::{self, Use};

impl<'a> Emitter<'a> {
    pub(super) fn atomic(&mut self, site: u32, id: AccessId, operands: &[Value], results: &[Value]) {
        let place = self.place_of(site, id, operands);
        self.zero(results);
        self.usually(place.allowed, |emitter| emitter.allowed_atomic(&place, operands, results));
        self.report_deferred();
    }

    /// Stamps and marks are left before the operation, since whoever sees its value may rely on them.
    fn allowed_atomic(&mut self, place: &Place<'a>, operands: &[Value], results: &[Value]) {
        let (b, access) = (self.b, place.by.access);
        let AccessKind::Atomic { kind, order, scope } = access.kind else { return };
        let failure = if let AtomicKind::CompareExchange(failure) = kind { Some(failure) } else { None };
        let acquires = order.acquires() || failure.is_some_and(Order::acquires);
        let operand = |number: usize| operands.get(2 + number).map_or(b.i64(0), |value| self.word(*value));
        let (new, expected, address) = (operand(0), operand(1), self.get(operands[1]));
        if access.reads() {
            self.acquire(address, acquires.then_some(scope));
        }
        let (operation, ty) = (codes::of_atomic(kind), codes::of_type(access.element));
        let perform = |emitter: &Self, operation: u32| call!(emitter, atomic(place.data, place.subject, operation, ty, new, expected) -> i64);
        // A compare-exchange that is about to fail is only a read.
        let may_only_read = failure.is_some() && place.by.races;
        let writes = if may_only_read { b.eq(perform(self, abi::LOAD), expected) } else { b.bool(access.writes()) };
        let watch = |class: u32| move |emitter: &mut Self| emitter.watch_unhashed(place, Use { class, ..place.by });
        self.either(writes, Odds::Even, watch(abi::ATOMIC_WRITE), watch(abi::ATOMIC_READ));
        if access.writes() {
            self.release(address, order.releases().then_some(scope));
        }
        let overwrites = matches!(kind, AtomicKind::Store | AtomicKind::Exchange);
        if overwrites {
            self.if_unwritten(place, |emitter| {
                emitter.mark_written(place);
                emitter.hardware_fence(Scope::Device);
            });
        }
        if order.releases() {
            self.hardware_fence(scope);
        }
        let old = perform(self, operation);
        results.iter().for_each(|result| self.set_word(*result, old));
        if acquires {
            self.hardware_fence(scope);
        }
        if !overwrites {
            self.if_unwritten(place, |emitter| emitter.read_unwritten_atomically(place));
        }
    }

    /// The first look may have overtaken the operation.
    fn read_unwritten_atomically(&mut self, place: &Place<'a>) {
        self.hardware_fence(Scope::Device);
        self.if_unwritten(place, |emitter| {
            call!(emitter, atomic_unwritten(emitter.thread, place.by.code(), place.subject, place.offset));
            if place.by.access.writes() {
                emitter.mark_written(place);
            }
        });
    }

    fn if_unwritten(&mut self, place: &Place<'a>, then: impl FnOnce(&mut Self)) {
        let (b, ty) = (self.b, self.b.number(place.by.access.element.as_int()));
        self.when(place.shadow.exists, |emitter| {
            emitter.unless(b.eq(b.load(ty, place.shadow.start).set_volatile(true), -1), then);
        });
    }

    /// Tells the race detector. The address of a fence is zero, and a relaxed atomic has no scope.
    fn acquire(&self, address: llvm::Value<'a>, scope: Option<Scope>) {
        if self.unit.variant.synchronises {
            call!(self, acquire(self.thread, address, scope.map_or(0, codes::of_scope)));
        }
    }

    fn release(&self, address: llvm::Value<'a>, scope: Option<Scope>) {
        if self.unit.variant.synchronises {
            call!(self, release(self.thread, address, scope.map_or(0, codes::of_scope)));
        }
    }

    fn hardware_fence(&self, scope: Scope) {
        call!(self, fence(codes::of_scope(scope)));
    }

    /// Older OpenCL code has only the work-group's fence to publish with, and Intel's GPUs let it.
    pub(super) fn fence(&self, fence: Fence) {
        if fence.order.acquires() {
            self.acquire(self.b.i64(0), Some(fence.scope));
        }
        if fence.order.releases() {
            self.release(self.b.i64(0), Some(fence.scope));
        }
        self.hardware_fence(if fence.global { fence.scope.max(Scope::Device) } else { Scope::WorkGroup });
    }
}
