//! Intel's explicit SIMD, in which a work-item is a hardware thread and its vectors are the lanes.
//!
//! Each lane becomes scalar code, and each access an ordinary one behind a branch on its mask, so the checks need to
//! know nothing of ESIMD.

mod addresses;
mod barriers;
mod blocks;
mod dpas;
mod lanewise;
mod messages;
mod operation;
mod regions;

use ir::{Binary, Compare, Op, Phi, Space, Symbol, Terminator, Type, Value, VariableId};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

pub use self::addresses::restore_origins;
pub use self::operation::Operation;
use super::intrinsics::Call;
use super::memory::Place;
use super::scalars::{Scalars, leaves_at, scalar_at};
use super::{Leaves, Lifter, PROLOGUE};
use crate::{Result, invalid};

/// What the operations of one function share.
#[derive(Default)]
pub struct State {
    /// Those among the first `scanned` instructions of the prologue.
    constants: FxHashMap<Value, i64>,
    scanned: usize,
    /// The start of every piece of local memory. Plain offsets lead into the first.
    local_starts: Vec<Value>,
    barriers: Option<barriers::Counters>,
}

impl Call<'_> {
    /// An operand that has to be a small constant.
    fn immediate(&self, index: usize) -> Result<usize> {
        match self.constant(index) {
            Some(value @ 0..=0xffff) => Ok(value as usize),
            _ => invalid(format!("operand {index} of an ESIMD intrinsic is not a small constant")),
        }
    }
}

fn malformed<T>() -> Result<T> {
    invalid("the operands of an ESIMD intrinsic do not fit together")
}

impl Lifter<'_, '_> {
    pub(super) fn esimd(&mut self, operation: Operation, call: &Call) -> Result<Leaves> {
        match operation {
            Operation::ReadRegion => self.read_region(call),
            Operation::WriteRegion => self.write_region(call),
            Operation::Lanewise(operation) => lanewise::apply(&mut self.b, operation, call),
            Operation::ReduceMask(kind) => {
                let mask = leaves_at(call.operands, 0)?.iter().copied();
                Ok(mask.reduce(|x, y| self.b.binary(kind, x, y)).into_iter().collect())
            }
            Operation::DotOfFour => {
                let products = self.b.each(call.operands, |b, [x, y]| b.mul(x, y))?;
                let sum = |four: &[Value]| vec![four[1..].iter().fold(four[0], |x, &y| self.b.add(x, y)); four.len()];
                Ok(products.chunks(4).flat_map(sum).collect())
            }
            Operation::Dpas { accumulates } => self.dpas(accumulates, call),
            Operation::Message(message) => self.message(message, call),
            Operation::Block2d { stores, described, transposed, packed } => {
                self.block_2d(stores, described.then_some((transposed, packed)), call)
            }
            Operation::SizeLocalMemory => self.size_local_memory(call).map(|()| smallvec![]),
            Operation::LocalPointer => {
                let offset = self.b.bits_of(scalar_at(call.operands, 0)?);
                Ok(smallvec![self.local_address(offset)])
            }
            Operation::Hint => Ok(call.types.iter().map(|&ty| self.b.constant(ty, 0)).collect()),
            _ => self.thread_synchronization(operation, call).map(|()| smallvec![]),
        }
    }

    fn known(&mut self, value: Value) -> Option<i64> {
        let (state, prologue) = (&mut self.esimd, &self.b.function[PROLOGUE].instructions);
        for instruction in &prologue[std::mem::replace(&mut state.scanned, prologue.len())..] {
            if let Op::Constant(bits) = instruction.op {
                state.constants.insert(instruction.results[0], bits);
            }
        }
        state.constants.get(&value).copied()
    }

    /// Gives what `then` gives, or `otherwise` where the condition fails.
    fn when(&mut self, condition: Value, otherwise: &[Value], then: impl FnOnce(&mut Self) -> Leaves) -> Leaves {
        if let Some(bits) = self.known(condition) {
            return if bits == 0 { otherwise.into() } else { then(self) };
        }
        let (before, [inside, after]) = (self.b.block, [(); 2].map(|()| self.b.function.new_block()));
        self.terminate(Terminator::Branch { condition, then: inside, otherwise: after });
        self.b.block = inside;
        let values = then(self);
        self.terminate(Terminator::Jump(after));
        let (last, function) = (std::mem::replace(&mut self.b.block, after), &mut *self.b.function);
        let join = |(&value, &other): (&Value, &Value)| {
            let result = function.new_value(function.type_of(value));
            function[after].phis.push(Phi { result, incoming: vec![(before, other), (last, value)] });
            result
        };
        values.iter().zip(otherwise).map(join).collect()
    }

    /// A loop of at least one round, which carries values along. `body` gets them after the round's 32-bit number.
    fn repeat(
        &mut self,
        rounds: usize,
        initial: &[Value],
        body: impl FnOnce(&mut Self, Value, &[Value]) -> Leaves,
    ) -> Leaves {
        let initial = [initial, &[self.b.constant(Type::I32, 0)]].concat();
        let carried: Leaves = initial.iter().map(|&value| self.b.function.new_value(self.b.type_of(value))).collect();
        let (before, [head, after]) = (self.b.block, [(); 2].map(|()| self.b.function.new_block()));
        self.terminate(Terminator::Jump(head));
        self.b.block = head;
        let round = carried[carried.len() - 1];
        let results = body(self, round, &carried[..carried.len() - 1]);
        let next = self.b.binary_with(Binary::Add, round, 1);
        let condition = self.b.compare_with(Compare::ULt, next, rounds as i64);
        self.terminate(Terminator::Branch { condition, then: head, otherwise: after });
        let last = std::mem::replace(&mut self.b.block, after);
        for ((result, first), &later) in carried.into_iter().zip(initial).zip(results.iter().chain([&next])) {
            self.b.function[head].phis.push(Phi { result, incoming: vec![(before, first), (last, later)] });
        }
        results
    }

    fn variable_address(&mut self, variable: VariableId) -> Value {
        self.in_prologue(|lifter| lifter.b.value(Op::Symbol(Symbol::Variable(variable)), Type::Pointer))
    }

    /// Puts a vector into private memory, where a variable index can reach its elements.
    fn spill(&mut self, values: &[Value]) -> Place {
        let align = self.b.type_of(values[0]).bytes().next_power_of_two();
        let variable = self.tables.add_variable(None, Space::Private, u64::from(align) * values.len() as u64, align);
        self.tables.kernel.variables[variable.index()].name = Some("simd".into());
        self.b.function.frame.push(variable);
        let place = Place { address: self.variable_address(variable), align, volatile: false };
        self.store(place, values);
        place
    }
}
