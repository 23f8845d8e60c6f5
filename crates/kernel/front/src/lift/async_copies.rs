//! Asynchronous copies. They are made at once, and a wait is a barrier.
//!
//! An event is a bit that stands for one copy in the source, and a hidden variable has the bits not yet waited for.
//! Copies that share a bit, as those of a loop do, can hide each other's faults but never cause a finding.

use checks::rules::async_copies;
use ir::{Binary, Builder, Builtin, Compare, Fence, Op, Order, Scope, Space, Symbol, Terminator, Type, Value};
use smallvec::smallvec;

use super::call::Call;
use super::groups::differ;
use super::lifter::{Copies, Lifter, PROLOGUE, Place};
use super::scalars::{Leaves, Scalars, scalar_at};
use super::work_items::{local_linear_id, work_group_size};
use crate::error::Result;

impl Lifter<'_, '_> {
    fn pending(&mut self) -> Place {
        self.copies.pending.unwrap_or_else(|| {
            let variable = self.tables.add_variable(None, Space::Private, 8, 8);
            self.b.function.frame.push(variable);
            let block = std::mem::replace(&mut self.b.block, PROLOGUE);
            let address = self.b.value(Op::Symbol(Symbol::Variable(variable)), Type::Pointer);
            let (place, none) = (Place { address, align: 8, volatile: false }, self.b.constant(Type::I64, 0));
            self.store(place, &[none]);
            self.b.block = block;
            *self.copies.pending.insert(place)
        })
    }

    fn update_pending(&mut self, kind: Binary, bits: Value) {
        let place = self.pending();
        let before = self.load(place, Type::I64, 1)[0];
        let after = self.b.binary(kind, before, bits);
        self.store(place, &[after]);
    }

    /// A loop that goes on while its first variable is below `end`. Gives the variables as they are after it.
    fn while_below<const N: usize>(
        &mut self,
        initial: [Value; N],
        end: Value,
        step: impl FnOnce(&mut Self, [Value; N]) -> [Value; N],
    ) -> [Value; N] {
        let (before, [head, body, after]) = (self.b.block, [(); 3].map(|()| self.b.function.new_block()));
        let current = initial.map(|value| self.b.function.new_value(self.b.type_of(value)));
        self.terminate(Terminator::Jump(head));
        self.b.block = head;
        let condition = self.b.compare(Compare::ULt, current[0], end);
        self.terminate(Terminator::Branch { condition, then: body, otherwise: after });
        self.b.block = body;
        let next = step(self, current);
        let phi = |at: usize| ir::Phi { result: current[at], incoming: vec![(before, initial[at]), (body, next[at])] };
        self.b.function[head].phis.extend((0..N).map(phi));
        self.terminate(Terminator::Jump(head));
        self.b.block = after;
        current
    }

    /// The work-items share the elements among them. The size of an element follows the instruction's operands.
    pub(super) fn async_copy(&mut self, group: Scope, call: &Call) -> Result<Leaves> {
        let b = &mut self.b;
        let [to, from, count, stride, event, size] = [1, 2, 3, 4, 5, 6].map(|index| scalar_at(call.operands, index));
        let (to, from, count, stride, size) =
            (to?, from?, b.resize(count?, Type::I64), b.resize(stride?, Type::I64), size?);
        let unequal = differ(b, group, &[to, from, count, stride]);
        self.report_if(unequal, async_copies::UNEQUAL_COPY, &[]);
        let b = &mut self.b;
        let (first, step) = share(b, group);
        // The stride is that of the side in global memory.
        let (gathers, strided) = (b.value(Op::InSpace(Space::Local, to), Type::BOOL), b.mul(stride, size));
        let steps = [b.select(gathers, size, strided), b.select(gathers, strided, size)];
        self.while_below([first], count, |Lifter { b, .. }, [index]| {
            let [to, from] = [(to, steps[0]), (from, steps[1])].map(|(start, step)| {
                let offset = b.mul(index, step);
                b.value(Op::Offset(start, offset), Type::Pointer)
            });
            b.effect(Op::Copy { to, from, bytes: size, align: 1 });
            [b.add(index, step)]
        });
        Ok(smallvec![self.start_event(event?)])
    }

    /// The event of a copy: the one that it is given, or else its own.
    fn start_event(&mut self, given: Value) -> Value {
        let (b, locations) = (&mut self.b, &mut self.copies.locations);
        if locations.len() < u64::BITS as usize {
            locations.push(b.location);
        }
        let (ty, given) = (b.type_of(given), b.bits_of(given));
        let (given, own) = (b.resize(given, Type::I64), b.constant(Type::I64, 1 << (locations.len() - 1)));
        let is_new = b.compare_with(Compare::Eq, given, 0);
        let event = b.select(is_new, own, given);
        self.update_pending(Binary::Or, event);
        self.b.reinterpret(event, ty)
    }

    /// Without a count and a list, it waits for all copies.
    pub(super) fn wait_for_copies(&mut self, group: Scope, call: &Call) -> Result<Leaves> {
        let none = self.b.constant(Type::I64, 0);
        let mut kept = none;
        if let (Ok(count), Ok(list)) = (scalar_at(call.operands, 1), scalar_at(call.operands, 2)) {
            let (count, no) = (self.b.resize(count, Type::I64), self.b.constant(Type::BOOL, 0));
            let [_, events, has_null] =
                self.while_below([none, none, no], count, |lifter, [index, events, has_null]| {
                    let place = lifter.element_at(list, index, 1, Type::I64);
                    let (event, b) = (lifter.load(place, Type::I64, 1)[0], &mut lifter.b);
                    let is_null = b.compare(Compare::Eq, event, none);
                    [b.binary_with(Binary::Add, index, 1), b.or(events, event), b.or(has_null, is_null)]
                });
            self.report_if(has_null, async_copies::NULL_EVENT, &[]);
            let unequal = differ(&mut self.b, group, &[events]);
            self.report_if(unequal, async_copies::UNEQUAL_WAIT, &[]);
            kept = self.b.not(events);
        }
        self.update_pending(Binary::And, kept);
        let fence = Fence { order: Order::AcquireRelease, scope: group, local: true, global: true };
        self.b.effect(Op::Barrier { group, fence });
        Ok(smallvec![])
    }

    /// Makes each return look for copies that are pending. A function that was not inlined may have waited for them.
    pub(super) fn check_unwaited_copies(&mut self) {
        let Copies { pending: Some(pending), locations } = std::mem::take(&mut self.copies) else { return };
        if self.tables.functions.len() > 1 {
            return;
        }
        for block in self.b.function.block_ids().collect::<Vec<_>>() {
            let ir::Block { terminator: end @ Terminator::Return(_), location, .. } = &self.b.function[block] else {
                continue;
            };
            let (end, location) = (end.clone(), *location);
            self.b.block = block;
            let bits = self.load(pending, Type::I64, 1)[0];
            for (number, copy) in locations.iter().enumerate() {
                self.b.location = *copy;
                let bit = self.b.binary_with(Binary::And, bits, 1 << number);
                let is_pending = self.b.compare_with(Compare::Ne, bit, 0);
                self.report_if(is_pending, async_copies::UNWAITED, &[]);
            }
            self.b.location = location;
            self.terminate(end);
        }
    }
}

/// The first element that a work-item copies, and the distance to its next.
fn share(b: &mut Builder, group: Scope) -> (Value, Value) {
    let (own, step) = match group {
        Scope::WorkGroup => (local_linear_id(b), work_group_size(b)),
        _ => (b.built_in(Builtin::SubGroupLocalId), b.built_in(Builtin::SubGroupSize)),
    };
    let (own, step) = (b.resize(own, Type::I64), b.resize(step, Type::I64));
    // A work-item's own element goes to its neighbour, since nothing orders the copy with that work-item either.
    let (next, zero) = (b.binary_with(Binary::Add, own, 1), b.constant(Type::I64, 0));
    let wraps = b.compare(Compare::Eq, next, step);
    (b.select(wraps, zero, next), step)
}
