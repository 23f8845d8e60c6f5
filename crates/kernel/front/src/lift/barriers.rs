//! Fences and barriers.

use checks::rules::split_barriers;
use ir::{Collective, CollectiveKind, Combine, Compare, Fence, Order, Scope, Type};
use smallvec::smallvec;
use spirv::Op;

use super::call::Call;
use super::lifter::Lifter;
use super::orders::{Direction, group, strongest_fence};
use super::scalars::Leaves;
use crate::error::Result;

impl Lifter<'_, '_> {
    pub(super) fn synchronization(&mut self, op: Op, call: &Call) -> Result<Leaves> {
        match op {
            Op::MemoryBarrier => {
                self.meet_if_group_barrier(strongest_fence(call, 0));
                self.fence(call, 0)
            }
            Op::ControlBarrierArriveINTEL | Op::ControlBarrierWaitINTEL => {
                let arrives = op == Op::ControlBarrierArriveINTEL;
                match (group(call)?, arrives) {
                    // Within a sub-group, the wait does the work of both.
                    (Scope::SubGroup, true) => self.fence(call, 1),
                    (Scope::SubGroup, false) => self.barrier(call, Scope::SubGroup, Order::AcquireRelease),
                    (group, _) => {
                        self.alternate(arrives);
                        self.barrier(call, group, if arrives { Order::Release } else { Order::Acquire })
                    }
                }
            }
            Op::ControlBarrier => {
                let is_root = call.constant(0) == Some(spirv::Scope::Device as i64);
                let given = strongest_fence(call, 1);
                let order = if given.half().is_some() { Order::AcquireRelease } else { given.order };
                self.barrier(call, if is_root { Scope::Device } else { group(call)? }, order)
            }
            _ => self.atomic(op, call),
        }
    }

    /// Its scope is operand `first`. One that names only local memory orders nothing beyond the work-group.
    fn fence(&mut self, call: &Call, first: usize) -> Result<Leaves> {
        let (scopes, orders) = (self.scopes(call, first)?, self.orders(call, first + 1, Direction::Both)?);
        let (only_local, given) = (self.only_local(call, first + 1)?, strongest_fence(call, first));
        Ok(self.among(&only_local, |lifter, is_local| {
            lifter.among(&scopes, |lifter, scope| {
                let scope = if is_local { scope.min(Scope::WorkGroup) } else { scope };
                lifter.among(&orders, |lifter, order| {
                    lifter.b.effect(ir::Op::Fence(Fence { order, scope, ..given }));
                    smallvec![]
                })
            })
        }))
    }

    /// Work-items that disagree on its flags or its scope wait at different barriers, which is reported.
    fn barrier(&mut self, call: &Call, group: Scope, order: Order) -> Result<Leaves> {
        let (scopes, memories) = (self.scopes(call, 1)?, self.memories(call, 2)?);
        Ok(self.among(&scopes, |lifter, scope| {
            lifter.among(&memories, |lifter, [local, global]| {
                lifter.b.effect(ir::Op::Barrier { group, fence: Fence { order, scope, local, global } });
                smallvec![]
            })
        }))
    }

    /// Reports a half of a split barrier that does not follow the other. A function that is called cannot tell.
    fn alternate(&mut self, arrives: bool) {
        if self.tables.functions.len() > 1 {
            return;
        }
        let place = self.has_arrived.unwrap_or_else(|| {
            self.in_prologue(|lifter| {
                let no = lifter.b.constant(Type::I32, 0);
                lifter.spill("split barrier", &[no])
            })
        });
        self.has_arrived = Some(place);
        let (before, now) = (self.load(place, Type::I32, 1)[0], self.b.constant(Type::I32, arrives.into()));
        let repeats = self.b.compare(Compare::Eq, before, now);
        self.report_if(
            repeats,
            if arrives { split_barriers::ARRIVES_AGAIN } else { split_barriers::WAITS_UNARRIVED },
            &[],
        );
        self.store(place, &[now]);
    }

    /// SPIR-V has no barrier for a part of a sub-group, so DPC++ makes do with a fence. Without debug information, any
    /// fence that looks like the default one of `group_barrier` is taken for it.
    fn meet_if_group_barrier(&mut self, fence: Fence) {
        let mut callers = self.tables.kernel.inlining_chain(self.b.location).peekable();
        let is_barrier = match callers.peek() {
            Some(_) => callers.any(|caller| quirks::dpcpp::is_group_barrier(&caller.function, &caller.file)),
            None => (fence.scope, fence.order) == (Scope::SubGroup, Order::Sequential),
        };
        if is_barrier {
            let (kind, value) = (CollectiveKind::Reduce(Combine::Or), self.b.constant(Type::I32, 0));
            let meeting = Collective { kind, group: Scope::SubGroup, partial: true, orders: true, value, source: None };
            self.b.value(ir::Op::Collective(meeting), Type::I32);
        }
    }
}
