//! Atomics and fences.

use ir::{AccessId, AccessKind, AtomicKind, Fence, Order, Scope, Value};
use llvm::{Form, value};

use super::place::Place;
use super::{Emitter, LIKELY, THREAD, call};
use crate::abi;
use crate::codes::{self, Use};

impl Emitter<'_> {
    pub(super) fn atomic(&mut self, site: u32, id: AccessId, operands: &[Value], results: &[Value]) {
        let place = self.place_of(site, id, operands);
        self.zero(results);
        self.either(&place.allowed, LIKELY, |emitter| emitter.allowed_atomic(&place, operands, results), |_| {});
        self.report_doubts();
    }

    /// Stamps and marks are left before the operation, since whoever sees its value may rely on them.
    fn allowed_atomic(&mut self, place: &Place, operands: &[Value], results: &[Value]) {
        let access = place.by.access;
        let AccessKind::Atomic { kind, order, scope } = access.kind else { return };
        let failure = if let AtomicKind::CompareExchange(failure) = kind { Some(failure) } else { None };
        let acquires = order.acquires() || failure.is_some_and(Order::acquires);
        let mut operand = |number: usize| operands.get(2 + number).map_or("0".into(), |value| self.word(*value));
        let (new, expected, address) = (operand(0), operand(1), self.get(operands[1]));
        if access.reads() {
            self.acquire(&address, acquires.then_some(scope));
        }
        let (operation, ty) = (codes::of_atomic(kind), codes::of_type(access.element));
        let perform = |emitter: &mut Self, operation: u32| call!(emitter, "atomic"(ptr place.data, i64 place.subject, i64 operation, i64 ty, i64 new, i64 expected) -> i64);
        // A compare-exchange that is about to fail is only a read.
        let mut writes = access.writes().to_string();
        if failure.is_some() && place.by.races {
            let present = perform(self, abi::LOAD);
            writes = value!(self.text, "icmp eq i64 {present}, {expected}");
        }
        let watch =
            |class: u32| move |emitter: &mut Self| emitter.watch(place, Use { class, ..place.by }, |_| "0".into());
        self.either(&writes, "", watch(abi::ATOMIC_WRITE), watch(abi::ATOMIC_READ));
        if access.writes() {
            self.release(&address, order.releases().then_some(scope));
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
        results.iter().for_each(|result| self.set_word(*result, &old));
        if acquires {
            self.hardware_fence(scope);
        }
        if !overwrites {
            self.if_unwritten(place, |emitter| emitter.read_unwritten_atomically(place));
        }
    }

    /// The first look may have overtaken the operation.
    fn read_unwritten_atomically(&mut self, place: &Place) {
        self.hardware_fence(Scope::Device);
        self.if_unwritten(place, |emitter| {
            call!(emitter, "atomic_unwritten"(ptr THREAD, i64 place.by, i64 place.subject, i64 place.offset));
            if place.by.access.writes() {
                emitter.mark_written(place);
            }
        });
    }

    fn if_unwritten(&mut self, place: &Place, then: impl FnOnce(&mut Self)) {
        let (form, (has_shadow, shadow)) = (Form::scalar(place.by.access.element.as_int()), &place.shadow);
        self.when(has_shadow, |emitter| {
            let marks = value!(emitter.text, "load volatile {form}, ptr {shadow}");
            let written = value!(emitter.text, "icmp eq {form} {marks}, -1");
            emitter.unless(&written, then);
        });
    }

    /// Tells the race detector. The address of a fence is zero, and a relaxed atomic has no scope.
    fn acquire(&mut self, address: &str, scope: Option<Scope>) {
        if self.module.variant.synchronises {
            call!(self, "acquire"(ptr THREAD, i64 address, i64 scope.map_or(0, codes::of_scope)));
        }
    }

    fn release(&mut self, address: &str, scope: Option<Scope>) {
        if self.module.variant.synchronises {
            call!(self, "release"(ptr THREAD, i64 address, i64 scope.map_or(0, codes::of_scope)));
        }
    }

    fn hardware_fence(&mut self, scope: Scope) {
        call!(self, "fence"(i64 codes::of_scope(scope)));
    }

    /// Older OpenCL code has only the work-group's fence to publish with, and Intel's GPUs let it.
    pub(super) fn fence(&mut self, fence: Fence) {
        if fence.order.acquires() {
            self.acquire("0", Some(fence.scope));
        }
        if fence.order.releases() {
            self.release("0", Some(fence.scope));
        }
        self.hardware_fence(if fence.global { fence.scope.max(Scope::Device) } else { Scope::WorkGroup });
    }
}
