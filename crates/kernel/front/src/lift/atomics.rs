//! Atomic operations, and the scopes and orders that they share with fences.

use ir::{Atomic, AtomicKind, Combine, Compare, Fence, Order, Scope, Type};
use smallvec::smallvec;
use spirv::{MemorySemantics as Semantics, Op};

use super::call::Call;
use super::lifter::Lifter;
use super::scalars::{Leaves, Scalars, scalar_at};
use crate::error::{Result, unsupported};

fn scope(constant: Option<i64>) -> Scope {
    match constant.and_then(|number| spirv::Scope::from_u32(number as u32)) {
        Some(spirv::Scope::Invocation) => Scope::WorkItem,
        Some(spirv::Scope::Subgroup) => Scope::SubGroup,
        Some(spirv::Scope::Workgroup) => Scope::WorkGroup,
        Some(spirv::Scope::Device) => Scope::Device,
        _ => Scope::System,
    }
}

/// The group that an operation's first operand names.
pub fn group(call: &Call) -> Result<Scope> {
    match scope(call.constant(0)) {
        group @ (Scope::SubGroup | Scope::WorkGroup) => Ok(group),
        _ => unsupported("a group operation or a barrier of other than a work-group or a sub-group"),
    }
}

fn semantics(constant: Option<i64>) -> Semantics {
    constant.map_or(Semantics::all(), |bits| Semantics::from_bits_retain(bits as u32))
}

fn order(constant: Option<i64>) -> Order {
    let has = |flags| semantics(constant).contains(flags);
    match () {
        _ if has(Semantics::SEQUENTIALLY_CONSISTENT) => Order::Sequential,
        _ if has(Semantics::ACQUIRE_RELEASE) || has(Semantics::ACQUIRE | Semantics::RELEASE) => Order::AcquireRelease,
        _ if has(Semantics::ACQUIRE) => Order::Acquire,
        _ if has(Semantics::RELEASE) => Order::Release,
        _ => Order::Relaxed,
    }
}

/// From a scope and the semantics after it.
pub fn fence(call: &Call, first: usize) -> Fence {
    let flags = call.constant(first + 1);
    Fence {
        order: order(flags),
        scope: scope(call.constant(first)),
        local: semantics(flags).contains(Semantics::WORKGROUP_MEMORY),
        global: semantics(flags).contains(Semantics::CROSS_WORKGROUP_MEMORY),
    }
}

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
                (AtomicKind::CompareExchange(order(call.constant(3))), smallvec![at(4)?, at(5)?])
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
        let Fence { order, scope, .. } = fence(call, 1);
        let atomic = ir::Op::Atomic(Atomic { kind, address: at(0)?, operands, order, scope });
        Ok(match op {
            AtomicStore | AtomicFlagClear => {
                b.effect(atomic);
                smallvec![]
            }
            AtomicFlagTestAndSet => {
                let old = b.value(atomic, Type::I32);
                smallvec![b.compare_with(Compare::Ne, old, 0)]
            }
            _ => smallvec![b.value(atomic, call.ty()?)],
        })
    }
}
