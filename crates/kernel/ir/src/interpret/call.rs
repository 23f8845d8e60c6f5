//! One running function: its values, its place in the graph, and the operations that need nothing else.

use super::ids::Ids;
use super::memory::{self, Memory};
use super::{arithmetic, math};
use crate::scalar::{Bits, truncated};
use crate::{BlockId, Flow, Function, Instruction, Op, Symbol, Value, VariableId, address};

/// The bits of a value, and for a pointer its origin.
#[derive(Clone, Copy, Default)]
pub struct Datum {
    pub bits: Bits,
    pub origin: u64,
}

/// A pointer that comes from plain bits is its own origin.
impl From<Bits> for Datum {
    fn from(bits: Bits) -> Datum {
        Datum { bits, origin: bits as u64 }
    }
}

pub struct Call<'k> {
    pub number: usize,
    pub function: &'k Function,
    pub values: Vec<Datum>,
    pub block: BlockId,
    /// The instruction that runs next, or that waits.
    pub next: usize,
    /// The header of each loop that it is in, from the outermost, and the iteration.
    pub loops: Vec<(BlockId, usize)>,
    /// Where its frame starts in the work-item's private memory.
    pub first_variable: usize,
}

impl Call<'_> {
    pub fn bits(&self, value: Value) -> Bits {
        self.values[value.index()].bits
    }

    /// Its number in the work-item's private memory, unless it is local.
    pub fn variable(&self, id: VariableId) -> Option<usize> {
        Some(self.first_variable + self.function.frame.iter().position(|own| *own == id)?)
    }

    /// Ends the instruction that it is at. Results that are not given are zero.
    pub fn complete(&mut self, results: impl IntoIterator<Item = Datum>) {
        let results = results.into_iter().chain(std::iter::repeat(Datum::default()));
        for (value, result) in self.function[self.block].instructions[self.next].results.iter().zip(results) {
            self.values[value.index()] =
                Datum { bits: truncated(self.function.type_of(*value), result.bits), ..result };
        }
        self.next += 1;
    }

    pub fn jump(&mut self, target: BlockId, flow: &Flow) {
        let phis = &self.function[target].phis;
        let inputs = phis.iter().flat_map(|phi| &phi.incoming).filter(|(from, _)| *from == self.block);
        let inputs = Vec::from_iter(inputs.map(|(_, value)| self.values[value.index()]));
        phis.iter().zip(inputs).for_each(|(phi, input)| self.values[phi.result.index()] = input);
        self.loops.retain(|(header, _)| flow.is_in_loop(target, *header));
        match self.loops.last_mut() {
            Some((header, iteration)) if *header == target => *iteration += 1,
            _ => self.loops.extend(flow.is_header(target).then_some((target, 0))),
        }
        (self.block, self.next) = (target, 0);
    }

    /// The result of a pure instruction.
    pub fn compute(&self, instruction: &Instruction, ids: &Ids, memory: &Memory) -> Datum {
        let (bits, type_of) = (|value| self.bits(value), |value| self.function.type_of(value));
        let ty = type_of(instruction.results[0]);
        Datum::from(match instruction.op {
            Op::Constant(constant) => i128::from(constant).cast_unsigned(),
            Op::Undefined(_) => 0,
            Op::Symbol(Symbol::Arguments) => address::of(address::ARGUMENTS, 0).into(),
            Op::Symbol(Symbol::Global(id)) => memory::global_address(id).into(),
            Op::Symbol(Symbol::Variable(id)) => match self.variable(id) {
                Some(number) => address::of(address::PRIVATE, number as u64).into(),
                None => address::of(address::LOCAL, id.0.into()).into(),
            },
            Op::Builtin(builtin) => ids.builtin(builtin).into(),
            Op::Argument(offset) => memory.argument(offset, ty.bytes()),
            Op::Unary(kind, a) => arithmetic::unary(kind, ty, bits(a)),
            Op::Binary(kind, a, b) => arithmetic::binary(kind, ty, bits(a), bits(b)),
            Op::Compare(kind, a, b) => arithmetic::compare(kind, type_of(a), bits(a), bits(b)).into(),
            Op::Cast(kind, a) => arithmetic::cast(kind, type_of(a), ty, bits(a)),
            Op::Select(condition, a, b) => return self.values[if bits(condition) != 0 { a } else { b }.index()],
            Op::Offset(pointer, bytes) => {
                return Datum { bits: bits(pointer) + bits(bytes), ..self.values[pointer.index()] };
            }
            Op::InSpace(space, pointer) => memory::is_in(space, bits(pointer) as u64).into(),
            Op::Math(function, ref operands) => {
                math::apply(function, type_of(operands[0]), &Vec::from_iter(operands.iter().copied().map(bits)))
            }
            ref effect => unreachable!("{effect:?} is not pure"),
        })
    }
}
