//! Atomic operations.

use ir::{Atomic, AtomicKind, Combine, Compare, Order, Type};
use smallvec::smallvec;
use spirv::Op;

use super::call::Call;
use super::lifter::Lifter;
use super::orders::{Direction, Forms};
use super::scalars::{Leaves, Scalars, scalar_at};
use crate::error::{Result, unsupported};

impl Lifter<'_, '_> {
    pub(super) fn atomic(&mut self, op: Op, call: &Call) -> Result<Leaves> {
        use Op::*;
        let b = &mut self.b;
        let at = |index| scalar_at(call.operands, index);
        let update = |combine, value| (AtomicKind::Update(combine), smallvec![value]);
        let (kind, operands) = match op {
            AtomicLoad => (AtomicKind::Load, smallvec![]),
            AtomicStore => (AtomicKind::Store, smallvec![at(3)?]),
            AtomicExchange => (AtomicKind::Exchange, smallvec![at(3)?]),
            AtomicCompareExchange | AtomicCompareExchangeWeak => {
                (AtomicKind::CompareExchange(Order::Relaxed), smallvec![at(4)?, at(5)?])
            }
            AtomicFlagTestAndSet => (AtomicKind::Exchange, smallvec![b.constant(Type::I32, 1)]),
            AtomicFlagClear => (AtomicKind::Store, smallvec![b.constant(Type::I32, 0)]),
            AtomicIIncrement => update(Combine::Add, b.constant(call.ty()?, 1)),
            AtomicIDecrement => update(Combine::Add, b.constant(call.ty()?, -1)),
            AtomicISub => {
                let zero = b.constant(call.ty()?, 0);
                update(Combine::Add, b.sub(zero, at(3)?))
            }
            AtomicIAdd | AtomicFAddEXT => update(Combine::Add, at(3)?),
            AtomicSMin | AtomicFMinEXT => update(Combine::Min, at(3)?),
            AtomicSMax | AtomicFMaxEXT => update(Combine::Max, at(3)?),
            AtomicUMin => update(Combine::UMin, at(3)?),
            AtomicUMax => update(Combine::UMax, at(3)?),
            AtomicAnd => update(Combine::And, at(3)?),
            AtomicOr => update(Combine::Or, at(3)?),
            AtomicXor => update(Combine::Xor, at(3)?),
            _ => return unsupported(format!("Op{op:?}")),
        };
        let (direction, result) = match op {
            AtomicLoad => (Direction::Reads, Some(call.ty()?)),
            AtomicStore | AtomicFlagClear => (Direction::Writes, None),
            AtomicFlagTestAndSet => (Direction::Both, Some(Type::I32)),
            _ => (Direction::Both, Some(call.ty()?)),
        };
        let may_fail = matches!(kind, AtomicKind::CompareExchange(_));
        let failures = if may_fail { self.orders(call, 3, Direction::Reads)? } else { Forms::only(Order::Relaxed) };
        let (address, scopes, orders) = (at(0)?, self.scopes(call, 1)?, self.orders(call, 2, direction)?);
        let perform = |lifter: &mut Self, scope, order, failure| {
            let kind = if may_fail { AtomicKind::CompareExchange(failure) } else { kind };
            let atomic = Atomic { kind, address, operands: operands.clone(), order, scope };
            lifter.b.values(ir::Op::Atomic(atomic), result).into_iter().collect()
        };
        let old = self.among(&scopes, |lifter, scope| {
            lifter.among(&orders, |lifter, order| {
                lifter.among(&failures, |lifter, failure| perform(lifter, scope, order, failure))
            })
        });
        Ok(if op == AtomicFlagTestAndSet { smallvec![self.b.compare_with(Compare::Ne, old[0], 0)] } else { old })
    }
}
