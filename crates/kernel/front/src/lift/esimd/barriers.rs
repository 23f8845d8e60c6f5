//! Fences and barriers.
//!
//! A named or split barrier is a counter in local memory, which arrivals release and waits acquire. So it orders just
//! the threads that take part.

use ir::{Atomic, AtomicKind, Binary, Combine, Compare, Fence, Op, Order, Scope, Terminator, Type, Value};

use super::operands::VECTOR;
use crate::error::{Result, unsupported};
use crate::esimd::Operation;
use crate::lift::call::Call;
use crate::lift::lifter::{Counters, Lifter, Place};
use crate::lift::scalars::{Scalars, scalar_at};
use crate::lift::work_items::{local_linear_id, work_group_size};

const NAMED_BARRIERS: i64 = 32;
/// A counter holds the arrivals so far in its low bits, and the completed phases above them.
const PHASE: i64 = 1 << 16;
const WORK_GROUP: Fence = Fence { order: Order::AcquireRelease, scope: Scope::WorkGroup, local: true, global: true };

impl Lifter<'_, '_> {
    pub(super) fn thread_synchronization(&mut self, operation: Operation, call: &Call) -> Result<()> {
        let word = |lifter: &mut Self, index| scalar_at(call.operands, index).map(|x| lifter.b.resize(x, Type::I32));
        let fence =
            |group_only| Fence { scope: if group_only { Scope::WorkGroup } else { Scope::System }, ..WORK_GROUP };
        match operation {
            Operation::Fence => {
                const COHERENT: i64 = 1;
                const LOCAL_ONLY: i64 = 0x20;
                let group_only = call.constant(0).is_some_and(|flags| flags & (COHERENT | LOCAL_ONLY) == LOCAL_ONLY);
                self.b.effect(Op::Fence(fence(group_only)));
            }
            Operation::ScopedFence => self.b.effect(Op::Fence(fence(call.constant(3) == Some(0)))),
            Operation::SplitBarrier => {
                let id = self.b.constant(Type::I32, NAMED_BARRIERS);
                if call.immediate(0)? == 0 {
                    self.wait_at(id);
                } else {
                    let (one, all) = (self.b.constant(Type::I32, 1), work_group_size(&mut self.b));
                    let all = self.b.resize(all, Type::I32);
                    self.arrive_at(id, one, all);
                }
            }
            Operation::NamedArrive => {
                let (id, role) = (word(self, 0)?, word(self, 1)?);
                let (producers, consumers) = (word(self, 2)?, word(self, 3)?);
                let has_both_roles = self.b.compare_with(Compare::Eq, role, 0);
                let extra = self.b.resize(has_both_roles, Type::I32);
                let (weight, total) = (self.b.binary_with(Binary::Add, extra, 1), self.b.add(producers, consumers));
                self.arrive_at(id, weight, total);
            }
            Operation::NamedWait if call.constant(0) != Some(0) => {
                return unsupported("llvm.genx.nbarrier as a signal");
            }
            Operation::NamedWait => {
                let id = word(self, 1)?;
                self.wait_at(id);
            }
            _ => self.b.effect(Op::Barrier { group: Scope::WorkGroup, fence: WORK_GROUP }),
        }
        Ok(())
    }

    fn set_up_counters(&mut self) -> Counters {
        let zeros = [self.b.constant(Type::I32, 0); NAMED_BARRIERS as usize + 1];
        let (shared, seen) = (self.own_local_words("named barriers", zeros.len()), self.spill(VECTOR, &zeros).address);
        let id = local_linear_id(&mut self.b);
        let is_first = self.b.compare_with(Compare::Eq, id, 0);
        let is_first = self.b.resize(is_first, Type::I64);
        let bytes = self.b.binary_with(Binary::Mul, is_first, 4 * zeros.len() as i64);
        let byte = self.b.constant(Type::I8, 0);
        self.b.effect(Op::Fill { to: shared, byte, bytes, align: 4 });
        self.b.effect(Op::Barrier { group: Scope::WorkGroup, fence: WORK_GROUP });
        Counters { shared, seen }
    }

    /// The address of a barrier's counter, and the place of what this thread saw there.
    fn counter(&mut self, id: Value) -> (Value, Place) {
        let counters = self.esimd.barriers.unwrap_or_else(|| self.in_prologue(Self::set_up_counters));
        self.esimd.barriers = Some(counters);
        (self.element_at(counters.shared, id, 1, Type::I32).address, self.element_at(counters.seen, id, 1, Type::I32))
    }

    fn count(&mut self, address: Value, added: Option<Value>, order: Order) -> Value {
        let kind = added.map_or(AtomicKind::Load, |_| AtomicKind::Update(Combine::Add));
        let atomic = Atomic { kind, address, operands: added.into_iter().collect(), order, scope: Scope::WorkGroup };
        self.b.value(Op::Atomic(atomic), Type::I32)
    }

    fn arrive_at(&mut self, id: Value, weight: Value, total: Value) {
        let (counter, seen) = self.counter(id);
        let before = self.count(counter, Some(weight), Order::Release);
        self.store(seen, &[before]);
        let earlier = self.b.binary_with(Binary::And, before, PHASE - 1);
        let arrived = self.b.add(earlier, weight);
        let is_last = self.b.compare(Compare::Eq, arrived, total);
        self.when(is_last, &[], |lifter| {
            let phase = lifter.b.constant(Type::I32, PHASE);
            let step = lifter.b.sub(phase, total);
            lifter.count(counter, Some(step), Order::Relaxed);
            Default::default()
        });
    }

    fn wait_at(&mut self, id: Value) {
        let (counter, seen) = self.counter(id);
        let before = self.load(seen, Type::I32, 1)[0];
        let [poll, after] = [(); 2].map(|()| self.b.function.new_block());
        self.terminate(Terminator::Jump(poll));
        self.b.block = poll;
        let now = self.count(counter, None, Order::Acquire);
        let changed = self.b.binary(Binary::Xor, before, now);
        let condition = self.b.compare_with(Compare::ULt, changed, PHASE);
        self.terminate(Terminator::Branch { condition, then: poll, otherwise: after });
        self.b.block = after;
    }
}
