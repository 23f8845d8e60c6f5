//! Atomics and fences.

use compiler::llvm::{Form, value};
use compiler::{AccessId, AccessKind};
use ir::{AtomicKind, Fence, Order, Scope, Value};

use super::place::Place;
use super::{Emitter, LIKELY, THREAD, call};
use crate::abi;
use crate::codes::{self, Use};

impl Emitter<'_> {
    pub(super) fn atomic(&mut self, site: u32, id: AccessId, operands: &[Value], results: &[Value]) {
        let place = self.place_of(site, id, operands);
        self.zero(results);
        self.either(&place.allowed, LIKELY, |emitter| emitter.allowed_atomic(&place, &operands[2..], results), |_| {});
        self.report_doubts();
    }

    /// Stamps and marks are left before the operation, since whoever sees its value may rely on them.
    fn allowed_atomic(&mut self, place: &Place, operands: &[Value], results: &[Value]) {
        let access = place.by.access;
        let AccessKind::Atomic { kind, order, scope } = access.kind else { return };
        let failure = if let AtomicKind::CompareExchange(failure) = kind { Some(failure) } else { None };
        let acquires = order.acquires() || failure.is_some_and(Order::acquires);
        // Only the stamp of a successful exchange has to come after it.
        if acquires || failure.is_some() {
            self.acquired();
        }
        self.watch(place, if failure.is_some() { Use { class: abi::ATOMIC_READ, ..place.by } } else { place.by }, |_| "0".into());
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
        let mut operand = |number: usize| operands.get(number).map_or("0".into(), |value| self.word(*value));
        let (new, expected) = (operand(0), operand(1));
        let (operation, ty) = (codes::of_atomic(kind), codes::of_type(access.element));
        let old = call!(self, "atomic"(ptr place.data, i64 place.subject, i64 operation, i64 ty, i64 new, i64 expected) -> i64);
        results.iter().for_each(|result| self.set_word(*result, &old));
        if acquires {
            self.hardware_fence(scope);
        }
        if failure.is_some() {
            let succeeded = value!(self.text, "icmp eq i64 {old}, {expected}");
            self.when(&succeeded, |emitter| emitter.watch(place, place.by, |_| "0".into()));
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

    fn acquired(&mut self) {
        if self.module.variant.synchronises {
            call!(self, "acquired"());
        }
    }

    fn hardware_fence(&mut self, scope: Scope) {
        call!(self, "fence"(i64 codes::of_scope(scope)));
    }

    /// Older OpenCL code has only the work-group's fence to publish with, and Intel's GPUs let it.
    pub(super) fn fence(&mut self, fence: Fence) {
        if fence.order.acquires() {
            self.acquired();
        }
        self.hardware_fence(if fence.global { fence.scope.max(Scope::Device) } else { Scope::WorkGroup });
    }
}
