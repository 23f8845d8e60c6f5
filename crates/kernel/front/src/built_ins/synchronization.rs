//! Barriers, fences, asynchronous copies and atomics.

use llvm::Value;
use spirv::{MemorySemantics as Semantics, Op, Scope};

use super::body::Body;
use crate::form::Intrinsic;

/// The orders of OpenCL C, by their numbers.
const RELAXED: u32 = 0;
const ACQUIRE: u32 = 2;
const RELEASE: u32 = 3;
const ACQUIRE_RELEASE: u32 = 4;
const SEQUENTIAL: u32 = 5;
/// Its flags for local and global memory together.
const ALL_MEMORY: u32 = 3;

impl<'m> Body<'_, 'm> {
    pub(super) fn constant(&self, scope: Scope) -> Value<'m> {
        self.b.i32(scope as u32)
    }

    /// Looks a number of OpenCL C up in a table. It folds, since the number is a constant once inlined.
    fn translated(&self, number: Value<'m>, table: &[u32]) -> Value<'m> {
        let b = self.b;
        let entries = table.iter().enumerate();
        entries
            .fold(b.i32(table[0]), |otherwise, (index, value)| b.select(b.eq(number, index), b.i32(*value), otherwise))
    }

    /// The scope that an argument gives, if the function has that argument.
    fn scope(&self, argument: usize, default: Scope) -> Value<'m> {
        let table = [Scope::Invocation, Scope::Workgroup, Scope::Device, Scope::CrossDevice, Scope::Subgroup];
        let given = self.argument(argument).map(|scope| self.translated(scope, &table.map(|scope| scope as u32)));
        given.unwrap_or(self.constant(default))
    }

    fn semantics(&self, order: Value<'m>, flags: Value<'m>) -> Value<'m> {
        let (none, local, global) =
            (Semantics::empty(), Semantics::WORKGROUP_MEMORY, Semantics::CROSS_WORKGROUP_MEMORY);
        let orders = [
            none,
            none,
            Semantics::ACQUIRE,
            Semantics::RELEASE,
            Semantics::ACQUIRE_RELEASE,
            Semantics::SEQUENTIALLY_CONSISTENT,
        ];
        // Images are global memory here.
        let spaces = [none, local, global, local | global, global, local | global, global, local | global];
        let order = self.translated(order, &orders.map(|order| order.bits()));
        let spaces = self.translated(flags, &spaces.map(|spaces| spaces.bits()));
        self.b.or(order, spaces)
    }

    pub(super) fn synchronization(&mut self) -> Option<Value<'m>> {
        let (b, name, arguments) = (self.b, self.function.name, self.arguments);
        let (work_group, device) = (self.constant(Scope::Workgroup), self.constant(Scope::Device));
        let (order, scope) = match name {
            "barrier" | "work_group_barrier" | "sub_group_barrier" => {
                let group = if name.starts_with("sub") { Scope::Subgroup } else { Scope::Workgroup };
                let (scope, semantics) =
                    (self.scope(1, group), self.semantics(b.i32(ACQUIRE_RELEASE), self.argument(0)?));
                return Some(self.core(Op::ControlBarrier, &[self.constant(group), scope, semantics]));
            }
            "intel_work_group_barrier_arrive" | "intel_work_group_barrier_wait" => {
                let (op, order) = match name.ends_with("arrive") {
                    true => (Op::ControlBarrierArriveINTEL, RELEASE),
                    false => (Op::ControlBarrierWaitINTEL, ACQUIRE),
                };
                let (scope, semantics) =
                    (self.scope(1, Scope::Workgroup), self.semantics(b.i32(order), self.argument(0)?));
                return Some(self.core(op, &[work_group, scope, semantics]));
            }
            // Programs rely on these between work-groups, and devices honour that.
            "mem_fence" => (b.i32(ACQUIRE_RELEASE), device),
            "read_mem_fence" => (b.i32(ACQUIRE), device),
            "write_mem_fence" => (b.i32(RELEASE), device),
            "atomic_work_item_fence" => (self.argument(1)?, self.scope(2, Scope::Device)),
            "get_fence" => return Some(b.lshr(self.core(Op::GenericPtrMemSemantics, arguments), 8)),
            "wait_group_events" => {
                let &[count, events] = arguments.first_chunk()?;
                return Some(self.core(Op::GroupWaitEvents, &[work_group, count, events]));
            }
            "async_work_group_copy" | "async_work_group_strided_copy" => {
                let (&[to, from, count], &event) = (arguments.first_chunk()?, arguments.last()?);
                let (stride, size) =
                    (if arguments.len() == 5 { arguments[3] } else { b.i64(1) }, b.i64(self.function.stride()));
                return Some(self.core(Op::GroupAsyncCopy, &[work_group, to, from, count, stride, event, size]));
            }
            _ => return self.atomic(name.strip_prefix("atomic_").or(name.strip_prefix("atom_"))?),
        };
        Some(self.core(Op::MemoryBarrier, &[scope, self.semantics(order, self.argument(0)?)]))
    }

    fn atomic(&mut self, name: &str) -> Option<Value<'m>> {
        use Op::*;
        let b = self.b;
        let name = name.trim_end_matches("_explicit");
        let operation = name.trim_start_matches("fetch_");
        let is_legacy = name == operation
            && ["add", "sub", "xchg", "inc", "dec", "cmpxchg", "min", "max", "and", "or", "xor"].contains(&name);
        let (op, values) = match operation {
            "init" => return Some(b.store(self.argument(1)?, self.argument(0)?)),
            "load" => (AtomicLoad, 0),
            "inc" => (AtomicIIncrement, 0),
            "dec" => (AtomicIDecrement, 0),
            "flag_test_and_set" => (AtomicFlagTestAndSet, 0),
            "flag_clear" => (AtomicFlagClear, 0),
            "store" => (AtomicStore, 1),
            "xchg" | "exchange" => (AtomicExchange, 1),
            "add" => (self.by_type([AtomicFAddEXT, AtomicIAdd, AtomicIAdd]), 1),
            "sub" => (self.by_type([AtomicFAddEXT, AtomicISub, AtomicISub]), 1),
            "min" => (self.by_type([AtomicFMinEXT, AtomicSMin, AtomicUMin]), 1),
            "max" => (self.by_type([AtomicFMaxEXT, AtomicSMax, AtomicUMax]), 1),
            "and" => (AtomicAnd, 1),
            "or" => (AtomicOr, 1),
            "xor" => (AtomicXor, 1),
            "cmpxchg" | "compare_exchange_strong" | "compare_exchange_weak" => (AtomicCompareExchange, 2),
            _ => return None,
        };
        let (&[pointer, ref operands @ ..], orders) = self.arguments.split_at_checked(1 + values)? else { return None };
        let default = b.i32(if is_legacy { RELAXED } else { SEQUENTIAL });
        let order = |index: usize| self.semantics(orders.get(index).copied().unwrap_or(default), b.i32(ALL_MEMORY));
        if op != AtomicCompareExchange {
            let (order, scope) = (order(0), self.scope(2 + values, Scope::Device));
            let given =
                operands.iter().map(|&it| if (operation, op) == ("sub", AtomicFAddEXT) { b.fneg(it) } else { it });
            return Some(self.core(op, &Vec::from_iter([pointer, scope, order].into_iter().chain(given))));
        }
        let (equal, unequal, scope) = (order(0), order(1), self.scope(5, Scope::Device));
        if is_legacy {
            return Some(self.core(op, &[pointer, scope, equal, unequal, operands[1], operands[0]]));
        }
        let ty = b.module().int_type(operands[1].ty().bits());
        let how = if operands[1].ty().is_pointer() { llvm::Opcode::LLVMPtrToInt } else { llvm::Opcode::LLVMBitCast };
        let (new, expected) = (b.cast(how, operands[1], ty), b.load(ty, operands[0]));
        let old = self.call(Intrinsic::Core(op), ty, &[pointer, scope, equal, unequal, new, expected]);
        let (exchanged, failed, done) = (b.eq(old, expected), b.new_block(), b.new_block());
        b.branch(exchanged, done, failed);
        b.begin(failed);
        b.store(old, operands[0]);
        b.jump(done);
        b.begin(done);
        Some(exchanged)
    }
}
