//! The built-in functions by which work-items work together: barriers, atomics and the functions of groups.

use spirv::{GroupOperation, MemorySemantics as Semantics, Op, Scope};

use super::built_ins::{Body, Typed, type_of, untyped};
use crate::form::Intrinsic;

/// The orders of OpenCL C, by their numbers.
const RELAXED: &str = "i32 0";
const ACQUIRE: &str = "i32 2";
const RELEASE: &str = "i32 3";
const ACQUIRE_RELEASE: &str = "i32 4";
const SEQUENTIAL: &str = "i32 5";
/// Its flags for local and global memory together.
const ALL_MEMORY: &str = "i32 3";

fn constant(scope: Scope) -> Typed {
    format!("i32 {}", scope as u32)
}

impl Body<'_, '_> {
    fn core(&mut self, op: Op, result: &str, arguments: &[&str]) -> Typed {
        self.call(
            Intrinsic::Core(op),
            result,
            &arguments.iter().map(|argument| argument.to_string()).collect::<Vec<_>>(),
        )
    }

    /// Looks a number of OpenCL C up in a table. It folds, since the number is a constant once inlined.
    fn translated(&mut self, number: &str, table: &[u32]) -> Typed {
        table.iter().enumerate().fold(format!("i32 {}", table[0]), |otherwise, (index, value)| {
            let chosen = self.emit("i1", format_args!("icmp eq {number}, {index}"));
            self.emit("i32", format_args!("select {chosen}, i32 {value}, {otherwise}"))
        })
    }

    /// The scope that an argument gives, if the function has that argument.
    fn scope(&mut self, argument: usize, default: Scope) -> Typed {
        let table = [Scope::Invocation, Scope::Workgroup, Scope::Device, Scope::CrossDevice, Scope::Subgroup];
        match self.arguments.get(argument).cloned() {
            Some(scope) => self.translated(&scope, &table.map(|scope| scope as u32)),
            None => constant(default),
        }
    }

    fn semantics(&mut self, order: &str, flags: &str) -> Typed {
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
        self.emit("i32", format_args!("or {order}, {}", untyped(&spaces)))
    }

    pub(super) fn synchronization(&mut self) -> Option<Typed> {
        let name = self.function.name;
        let work_group = constant(Scope::Workgroup);
        let arguments = self.arguments.clone();
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
        let (order, scope) = match name {
            "barrier" | "work_group_barrier" | "sub_group_barrier" => {
                let group = if name.starts_with("sub") { Scope::Subgroup } else { Scope::Workgroup };
                let (scope, semantics) = (self.scope(1, group), self.semantics(ACQUIRE_RELEASE, arguments.first()?));
                return Some(self.core(Op::ControlBarrier, "void", &[&constant(group), &scope, &semantics]));
            }
            // Programs rely on these between work-groups, and devices honour that.
            "mem_fence" => (ACQUIRE_RELEASE, constant(Scope::Device)),
            "read_mem_fence" => (ACQUIRE, constant(Scope::Device)),
            "write_mem_fence" => (RELEASE, constant(Scope::Device)),
            "atomic_work_item_fence" => (*arguments.get(1)?, self.scope(2, Scope::Device)),
            "get_fence" => {
                let semantics = self.core(Op::GenericPtrMemSemantics, "i32", &arguments);
                return Some(self.emit("i32", format_args!("lshr {semantics}, 8")));
            }
            "wait_group_events" => {
                let [count, events] = arguments.first_chunk()?;
                return Some(self.core(Op::GroupWaitEvents, "void", &[&work_group, count, events]));
            }
            "async_work_group_copy" | "async_work_group_strided_copy" => {
                let ([to, from, count], event) = (arguments.first_chunk()?, arguments.last()?);
                let (stride, size) = (
                    if arguments.len() == 5 { arguments[3] } else { "i64 1" },
                    format!("i64 {}", self.function.stride()),
                );
                return Some(self.core(
                    Op::GroupAsyncCopy,
                    self.result,
                    &[&work_group, to, from, count, stride, event, &size],
                ));
            }
            _ if let Some(rest) = name.strip_prefix("intel_sub_group_") => {
                return self.of_intel_sub_group(rest, &arguments);
            }
            _ if let Some(rest) = name.strip_prefix("work_group_") => {
                return self.of_group(rest, &work_group, &arguments);
            }
            _ if let Some(rest) = name.strip_prefix("sub_group_") => {
                return self.of_group(rest, &constant(Scope::Subgroup), &arguments);
            }
            _ => return self.atomic(name.strip_prefix("atomic_").or(name.strip_prefix("atom_"))?, &arguments),
        };
        let semantics = self.semantics(order, arguments.first()?);
        Some(self.core(Op::MemoryBarrier, "void", &[&scope, &semantics]))
    }

    /// The operation for floats, for signed or for unsigned integers, as the first parameter is.
    fn by_type(&self, [float, signed, unsigned]: [Op; 3]) -> Op {
        match (self.function.is_float(), self.function.is_unsigned()) {
            (true, _) => float,
            (_, true) => unsigned,
            _ => signed,
        }
    }

    fn of_intel_sub_group(&mut self, name: &str, arguments: &[&str]) -> Option<Typed> {
        let op = match name {
            "shuffle" => Op::SubgroupShuffleINTEL,
            "shuffle_xor" => Op::SubgroupShuffleXorINTEL,
            "shuffle_up" => Op::SubgroupShuffleUpINTEL,
            "shuffle_down" => Op::SubgroupShuffleDownINTEL,
            // Those on images take coordinates too.
            _ if name.starts_with("block_read") => (arguments.len() == 1).then_some(Op::SubgroupBlockReadINTEL)?,
            _ if name.starts_with("block_write") => (arguments.len() == 2).then_some(Op::SubgroupBlockWriteINTEL)?,
            _ => return self.of_group(name, &constant(Scope::Subgroup), arguments),
        };
        Some(self.core(op, self.result, arguments))
    }

    fn of_group(&mut self, name: &str, group: &str, arguments: &[&str]) -> Option<Typed> {
        use Op::*;
        let (value, rest) = arguments.split_first()?;
        let op = match name {
            "all" | "any" => {
                let holds = self.emit("i1", format_args!("icmp ne {value}, 0"));
                let holds = self.core(if name == "all" { GroupAll } else { GroupAny }, "i1", &[group, &holds]);
                return Some(self.cast("zext", &holds, self.result));
            }
            "broadcast" if rest.len() > 1 => {
                let ty = format!("<{} x i64>", rest.len());
                let ids = rest.iter().enumerate().fold(format!("{ty} zeroinitializer"), |ids, (axis, id)| {
                    self.emit(&ty, format_args!("insertelement {ids}, {id}, i32 {axis}"))
                });
                return Some(self.core(GroupBroadcast, self.result, &[group, value, &ids]));
            }
            "broadcast" => GroupBroadcast,
            "shuffle" => GroupNonUniformShuffle,
            "shuffle_xor" => GroupNonUniformShuffleXor,
            "shuffle_up" => GroupNonUniformShuffleUp,
            "shuffle_down" => GroupNonUniformShuffleDown,
            _ => {
                let (operation, combine) = name.rsplit_once('_')?;
                let operation = match operation {
                    "reduce" => GroupOperation::Reduce,
                    "scan_inclusive" => GroupOperation::InclusiveScan,
                    "scan_exclusive" => GroupOperation::ExclusiveScan,
                    _ => return None,
                };
                let op = self.by_type(match combine {
                    "add" => [GroupFAdd, GroupIAdd, GroupIAdd],
                    "min" => [GroupFMin, GroupSMin, GroupUMin],
                    "max" => [GroupFMax, GroupSMax, GroupUMax],
                    _ => return None,
                });
                return Some(self.call(
                    Intrinsic::Group(op, operation),
                    self.result,
                    &[group.into(), value.to_string()],
                ));
            }
        };
        Some(self.core(op, self.result, &[&[group], arguments].concat()))
    }

    fn atomic(&mut self, name: &str, arguments: &[&str]) -> Option<Typed> {
        use Op::*;
        let name = name.trim_end_matches("_explicit");
        let operation = name.trim_start_matches("fetch_");
        let is_legacy = name == operation
            && ["add", "sub", "xchg", "inc", "dec", "cmpxchg", "min", "max", "and", "or", "xor"].contains(&name);
        let (op, values) = match operation {
            "init" => return Some(self.emit("void", format_args!("store {}, ptr %a0", arguments.get(1)?))),
            "load" => (AtomicLoad, 0),
            "inc" => (AtomicIIncrement, 0),
            "dec" => (AtomicIDecrement, 0),
            "flag_test_and_set" => (AtomicFlagTestAndSet, 0),
            "flag_clear" => (AtomicFlagClear, 0),
            "store" => (AtomicStore, 1),
            "xchg" | "exchange" => (AtomicExchange, 1),
            "add" => (self.by_type([AtomicFAddEXT, AtomicIAdd, AtomicIAdd]), 1),
            "sub" if !self.function.is_float() => (AtomicISub, 1),
            "min" => (self.by_type([AtomicFMinEXT, AtomicSMin, AtomicUMin]), 1),
            "max" => (self.by_type([AtomicFMaxEXT, AtomicSMax, AtomicUMax]), 1),
            "and" => (AtomicAnd, 1),
            "or" => (AtomicOr, 1),
            "xor" => (AtomicXor, 1),
            "cmpxchg" | "compare_exchange_strong" | "compare_exchange_weak" => (AtomicCompareExchange, 2),
            _ => return None,
        };
        let ([pointer, operands @ ..], orders) = arguments.split_at_checked(1 + values)? else { return None };
        let mut order = |index: usize| {
            self.semantics(
                orders.get(index).copied().unwrap_or(if is_legacy { RELAXED } else { SEQUENTIAL }),
                ALL_MEMORY,
            )
        };
        if op != AtomicCompareExchange {
            let (order, scope) = (order(0), self.scope(2 + values, Scope::Device));
            return Some(self.core(op, self.result, &[&[*pointer, &scope, &order], operands].concat()));
        }
        let (equal, unequal, scope) = (order(0), order(1), self.scope(5, Scope::Device));
        if is_legacy {
            return Some(self.core(op, self.result, &[pointer, &scope, &equal, &unequal, operands[1], operands[0]]));
        }
        let ty = if ["i32", "float"].contains(&type_of(operands[1])) { "i32" } else { "i64" };
        let (new, expected) =
            (self.cast("bitcast", operands[1], ty), self.emit(ty, format_args!("load {ty}, {}", operands[0])));
        let old = self.core(op, ty, &[pointer, &scope, &equal, &unequal, &new, &expected]);
        let exchanged = self.emit("i1", format_args!("icmp eq {old}, {}", untyped(&expected)));
        self.emit(
            "void",
            format_args!(
                "br {exchanged}, label %done, label %failed\n  failed: store {old}, {}\n  br label %done\n  done:",
                operands[0]
            ),
        );
        Some(exchanged)
    }
}
