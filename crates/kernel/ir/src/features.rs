//! What a kernel needs of its device.

use serde::{Deserialize, Serialize};

use crate::{AtomicKind, Kernel, Op, Scope, Service, Type};

/// What a kernel uses that a device may lack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Features {
    /// Arithmetic in that type. Only moving or converting it does not count.
    pub fp16: bool,
    /// As for `fp16`.
    pub fp64: bool,
    /// Of any width.
    pub atomics: bool,
    /// Atomics on 64 bits.
    pub atomic64: bool,
    /// Atomic arithmetic on floats.
    pub float_atomics: bool,
    /// Those of a work-group.
    pub barriers: bool,
    /// Barriers for all work-items of a launch.
    pub root_barriers: bool,
    /// It asks for twice the usual registers.
    pub large_registers: bool,
    /// Intel's matrix multiply-accumulate.
    pub matrix_units: bool,
    /// Intel's 2D block loads and stores.
    pub blocks_2d: bool,
    /// Group algorithms of a work-group.
    pub work_group_functions: bool,
    /// Barriers or group algorithms of a sub-group.
    pub sub_groups: bool,
    /// It prints.
    pub printf: bool,
    /// It has an assertion.
    pub assert: bool,
    /// Recursive or indirect ones.
    pub calls: bool,
}

impl Features {
    /// Of those that are used, for people.
    pub fn names(self) -> Vec<&'static str> {
        let all = [
            (self.fp16, "fp16"),
            (self.fp64, "fp64"),
            (self.atomics, "atomics"),
            (self.atomic64, "atomic64"),
            (self.float_atomics, "float atomics"),
            (self.barriers, "barriers"),
            (self.root_barriers, "root-group barriers"),
            (self.large_registers, "large registers"),
            (self.matrix_units, "matrix units"),
            (self.blocks_2d, "2D blocks"),
            (self.work_group_functions, "work-group functions"),
            (self.sub_groups, "sub-groups"),
            (self.printf, "printf"),
            (self.assert, "assert"),
            (self.calls, "recursive or indirect calls"),
        ];
        all.into_iter().filter_map(|(has, name)| has.then_some(name)).collect()
    }
}

impl Kernel {
    /// Only right before its effects have become sites.
    pub fn features(&self) -> Features {
        let Kernel { large_registers, matrix_units, blocks_2d, .. } = *self;
        let mut features = Features { large_registers, matrix_units, blocks_2d, ..Features::default() };
        for function in &self.functions {
            for instruction in function.instructions() {
                let has = |ty| instruction.op.operands().iter().any(|operand| function.type_of(*operand) == ty);
                match &instruction.op {
                    Op::Unary(..) | Op::Binary(..) | Op::Compare(..) | Op::Math(..) => {
                        features.fp16 |= has(Type::F16);
                        features.fp64 |= has(Type::F64);
                    }
                    Op::Atomic(atomic) => {
                        let value = instruction.results.first().or(atomic.operands.first());
                        let ty = value.map_or(Type::I32, |value| function.type_of(*value));
                        features.atomics = true;
                        features.atomic64 |= ty.bits() == 64;
                        features.float_atomics |= ty.is_float() && matches!(atomic.kind, AtomicKind::Update(_));
                    }
                    Op::Barrier { group: Scope::SubGroup, .. } => features.sub_groups = true,
                    Op::Barrier { group: Scope::Device, .. } => features.root_barriers = true,
                    Op::Barrier { .. } => features.barriers = true,
                    Op::Collective(collective) if collective.group == Scope::SubGroup => features.sub_groups = true,
                    Op::Collective(_) => features.work_group_functions = true,
                    Op::Service(Service::Print, _) => features.printf = true,
                    Op::Probe(probe, _) => features.assert |= probe.aborts,
                    Op::Call(..) => features.calls = true,
                    _ => {}
                }
            }
        }
        features
    }
}
