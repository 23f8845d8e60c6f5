//! Follows one work-item of a launch that has ended, to learn what its variables held at one of its accesses.
//!
//! The kernel is one whose variables stay in memory. The work-item runs alone and changes nothing but those. It reads
//! global memory as the launch has left it, and knows nothing of local memory, atomics or group algorithms. At a branch
//! that it cannot decide, it takes the two arms in turn.
//!
//! So the way that it takes may be wrong. What makes the result true is where it stops: the address there has been
//! computed from the variables as they stand, and is the one that the launch has seen.

use rustc_hash::FxHashMap;

use super::ids::Ids;
use super::{arithmetic, math};
use crate::scalar::{Bits, truncated};
use crate::{BlockId, Callee, Geometry, GlobalId, Instruction, Kernel, LocationId, Op, Probe, Symbol, Terminator};
use crate::{Value, VariableId, address};

const MOST_STEPS: u32 = 1 << 21;
const MOST_CALLS: usize = 64;
const LONGEST_COPY: u64 = 1 << 16;
/// Local variables are numbered from here on, apart from the arrays that arguments point to.
const FIRST_LOCAL: u64 = address::SLOTS / 2;

/// What the launch has to say.
pub trait Past {
    /// Its argument block.
    fn arguments(&self) -> &[u8];
    /// The address of one of the kernel's globals.
    fn global(&self, id: GlobalId) -> Option<u64>;
    /// Bytes of global memory.
    fn read(&self, address: u64, length: u64) -> Option<Vec<u8>>;
}

/// An access that the work-item is about to make.
pub struct Moment<'a> {
    /// As the kernel has computed it.
    pub address: u64,
    /// Its length.
    pub bytes: u64,
    /// Whether it writes.
    pub writes: bool,
    /// Where it is in the source.
    pub location: Option<LocationId>,
    /// The probes that have held since the last access, each with its first operand.
    pub hits: &'a [(&'a Probe, Option<Bits>)],
    /// The work-item.
    pub state: &'a Retracer<'a>,
}

/// A work-item on its way.
pub struct Retracer<'a> {
    kernel: &'a Kernel,
    past: &'a dyn Past,
    ids: Ids,
    /// The variables of the calls in progress, each with those of its bytes that are known.
    private: Vec<(VariableId, FxHashMap<u64, u8>)>,
    hits: Vec<(&'a Probe, Option<Bits>)>,
    /// By function and block: the arm that was last taken by a guess.
    guesses: FxHashMap<(usize, BlockId), bool>,
    steps: u32,
}

/// Why a work-item goes no further, with what was sought if it has been found.
struct Stop<T>(Option<T>);

/// Shows `find` each access of a work-item whose address is known, until that has a result.
pub fn retrace<T>(
    kernel: &Kernel,
    (geometry, group, local_id): (Geometry, u64, [u64; 3]),
    past: &dyn Past,
    find: &mut dyn FnMut(&Moment) -> Option<T>,
) -> Option<T> {
    let ids = Ids::of_group(geometry, group).find(|ids| ids.local() == local_id)?;
    let is_wide = kernel.functions.iter().flat_map(|function| &function.types).any(|ty| ty.bits() > Bits::BITS);
    let (private, hits, guesses) = Default::default();
    let mut retracer =
        Retracer { kernel, past, ids, private, hits, guesses, steps: if is_wide { 0 } else { MOST_STEPS } };
    retracer.call((0, 0), &[], find).err()?.0
}

impl<'a> Retracer<'a> {
    /// Of the innermost call that has this private variable.
    pub fn address_of(&self, variable: VariableId) -> Option<u64> {
        Some(address::of(address::PRIVATE, self.private.iter().rposition(|(id, _)| *id == variable)? as u64))
    }

    /// The variable that an address is in or near.
    pub fn variable_at(&self, at: u64) -> Option<VariableId> {
        match address::split(at) {
            (address::PRIVATE, number) => Some(self.private.get(number as usize)?.0),
            (address::LOCAL, number) => Some(VariableId(number.checked_sub(FIRST_LOCAL)? as u32)),
            _ => None,
        }
    }

    /// A number of at most 16 bytes, if all of them are known.
    pub fn number_at(&self, at: u64, length: u64) -> Option<Bits> {
        self.bytes_at(at, length).into_iter().rev().try_fold(0, |all: Bits, byte| Some(all << 8 | Bits::from(byte?)))
    }

    fn bytes_at(&self, at: u64, length: u64) -> Vec<Option<u8>> {
        let (space, number) = address::split(at);
        let offsets = (0..length).map(|step| at.wrapping_sub(address::of(space, number)).wrapping_add(step));
        match space {
            address::PRIVATE => offsets.map(|at| self.private.get(number as usize)?.1.get(&at).copied()).collect(),
            address::ARGUMENTS => offsets.map(|at| self.past.arguments().get(at as usize).copied()).collect(),
            _ => self
                .past
                .read(at, length)
                .map_or(vec![None; length as usize], |all| all.into_iter().map(Some).collect()),
        }
    }

    fn write(&mut self, at: u64, bytes: impl IntoIterator<Item = Option<u8>>) {
        let (address::PRIVATE, number) = address::split(at) else { return };
        let Some((_, known)) = self.private.get_mut(number as usize) else { return };
        for (step, byte) in (0..).zip(bytes) {
            let offset = at.wrapping_sub(address::of(address::PRIVATE, number)).wrapping_add(step);
            match byte {
                Some(byte) => known.insert(offset, byte),
                None => known.remove(&offset),
            };
        }
    }

    fn call<T>(
        &mut self,
        (number, depth): (usize, usize),
        arguments: &[Option<Bits>],
        find: &mut dyn FnMut(&Moment) -> Option<T>,
    ) -> Result<Vec<Option<Bits>>, Stop<T>> {
        let (function, outer) = (&self.kernel.functions[number], self.private.len());
        let (mut values, mut block) = (vec![None; function.types.len()], BlockId(0));
        function.parameters.iter().zip(arguments).for_each(|(value, bits)| values[value.index()] = *bits);
        self.private.extend(function.frame.iter().map(|id| (*id, FxHashMap::default())));
        loop {
            let cost = function[block].instructions.len() as u32 + 1;
            self.steps = self.steps.checked_sub(cost).filter(|_| depth < MOST_CALLS).ok_or(Stop(None))?;
            for instruction in &function[block].instructions {
                let results = self.perform((number, depth), instruction, &values, find)?;
                let results = results.into_iter().chain(std::iter::repeat(None));
                for (value, bits) in instruction.results.iter().zip(results) {
                    values[value.index()] = bits.map(|bits| truncated(function.type_of(*value), bits));
                }
            }
            let next = match function[block].terminator {
                Terminator::Jump(target) => target,
                Terminator::Branch { condition, then, otherwise } => {
                    let guess = || *self.guesses.entry((number, block)).and_modify(|arm| *arm = !*arm).or_insert(true);
                    if values[condition.index()].map_or_else(guess, |bits| bits != 0) { then } else { otherwise }
                }
                ref leaving => {
                    self.private.truncate(outer);
                    return Ok(leaving.operands().iter().map(|value| values[value.index()]).collect());
                }
            };
            let input = |phi: &crate::Phi| values[phi.incoming.iter().find(|(from, _)| *from == block)?.1.index()];
            let inputs = Vec::from_iter(function[next].phis.iter().map(input));
            function[next].phis.iter().zip(inputs).for_each(|(phi, bits)| values[phi.result.index()] = bits);
            block = next;
        }
    }

    fn perform<T>(
        &mut self,
        (number, depth): (usize, usize),
        instruction: &'a Instruction,
        values: &[Option<Bits>],
        find: &mut dyn FnMut(&Moment) -> Option<T>,
    ) -> Result<Vec<Option<Bits>>, Stop<T>> {
        let (function, bits) = (&self.kernel.functions[number], |value: Value| values[value.index()]);
        let size = |value: &Value| u64::from(function.type_of(*value).bytes());
        let mut show = |this: &mut Self, pointer: Value, bytes: u64, writes: bool| {
            let (hits, location) = (std::mem::take(&mut this.hits), instruction.location);
            let Some(address) = bits(pointer).map(|bits| bits as u64) else { return Ok(None) };
            let found = find(&Moment { address, bytes, writes, location, hits: &hits, state: this });
            found.map_or(Ok(Some(address)), |found| Err(Stop(Some(found))))
        };
        let length = |value: Value| bits(value).map_or(0, |bytes| (bytes as u64).min(LONGEST_COPY));
        match instruction.op {
            Op::Load { address, .. } => {
                let at = show(self, address, instruction.results.iter().map(size).sum(), false)?;
                let element = |(index, it): (u64, &Value)| self.number_at(at?.wrapping_add(index * size(it)), size(it));
                return Ok((0..).zip(&instruction.results).map(element).collect());
            }
            Op::Store { address, values: ref stored, .. } => {
                let of = |it: &Value| Vec::from_iter((0..size(it)).map(|byte| Some((bits(*it)? >> (8 * byte)) as u8)));
                let at = show(self, address, stored.iter().map(size).sum(), true)?;
                at.into_iter().for_each(|at| self.write(at, stored.iter().flat_map(of)));
            }
            Op::Copy { to, from, bytes, .. } => {
                let (from, to) = (show(self, from, length(bytes), false)?, show(self, to, length(bytes), true)?);
                let moved = from.map_or(vec![None; length(bytes) as usize], |from| self.bytes_at(from, length(bytes)));
                to.into_iter().for_each(|to| self.write(to, moved.iter().copied()));
            }
            Op::Fill { to, byte, bytes, .. } => {
                let to = show(self, to, length(bytes), true)?;
                to.into_iter().for_each(|to| self.write(to, (0..length(bytes)).map(|_| Some(bits(byte)? as u8))));
            }
            Op::Atomic(ref atomic) => _ = show(self, atomic.address, 1, true)?,
            Op::Declare(variable) => {
                self.private.iter_mut().rfind(|(id, _)| *id == variable).into_iter().for_each(|it| it.1.clear())
            }
            Op::Probe(ref probe, ref operands) if bits(operands[0]) == Some(1) => {
                self.hits.push((probe, operands.get(1).and_then(|operand| bits(*operand))));
            }
            Op::Call(Callee::Direct(callee), ref arguments) => {
                return self.call(
                    (callee.index(), depth + 1),
                    &Vec::from_iter(arguments.iter().map(|it| bits(*it))),
                    find,
                );
            }
            ref op if op.is_pure() => return Ok(vec![self.compute(function, instruction, values)]),
            _ => {}
        }
        Ok(Vec::new())
    }

    fn compute(&self, function: &crate::Function, instruction: &Instruction, values: &[Option<Bits>]) -> Option<Bits> {
        let (operands, bits) = (instruction.op.operands(), |value: Value| values[value.index()]);
        let known = || operands.iter().map(|operand| bits(*operand)).collect::<Option<Vec<Bits>>>();
        Some(match instruction.op {
            Op::Constant(constant) => i128::from(constant).cast_unsigned(),
            Op::Symbol(Symbol::Arguments) => address::of(address::ARGUMENTS, 0).into(),
            Op::Symbol(Symbol::Global(id)) => self.past.global(id)?.into(),
            Op::Symbol(Symbol::Variable(id)) => {
                self.address_of(id).unwrap_or(address::of(address::LOCAL, FIRST_LOCAL + u64::from(id.0))).into()
            }
            Op::Builtin(builtin) => self.ids.builtin(builtin).into(),
            Op::Select(condition, a, b) => bits(if bits(condition)? != 0 { a } else { b })?,
            Op::Offset(pointer, bytes) => bits(pointer)? + bits(bytes)?,
            Op::Math(routine, _) => math::apply(routine, function.type_of(operands[0]), &known()?),
            Op::Unary(..) | Op::Binary(..) | Op::Compare(..) | Op::Cast(..) => {
                let (all, result) = (known()?, function.type_of(instruction.results[0]));
                let padded = [0, 1, 2].map(|number| all.get(number).copied().unwrap_or(0));
                arithmetic::evaluate(&instruction.op, function.type_of(operands[0]), result, padded)
            }
            _ => return None,
        })
    }
}
