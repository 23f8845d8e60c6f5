//! Sorts instructions by subject, and translates control flow and composites.

use std::rc::Rc;

use llvm::{Opcode, Value};
use spirv::{Id, Instruction, Op, StorageClass};

use super::opcodes::{MatrixOpcode, PREDICATED_LOAD, PREDICATED_STORE, has_result};
use super::types::{Kind, Type};
use super::writer::{Operand, Writer};
use crate::error::{Result, unsupported};
use crate::esimd;
use crate::form::Intrinsic;
use crate::subscripts::component;
use crate::symbols::Effects;

impl<'p> Writer<'_, 'p> {
    pub fn instruction(&mut self, instruction: Instruction) -> Result<()> {
        use Op::*;
        if let Some(opcode) = MatrixOpcode::of(instruction) {
            return self.matrix(opcode, instruction);
        }
        if let PREDICATED_LOAD | PREDICATED_STORE = instruction.opcode {
            return self.predicated(instruction);
        }
        let Some(op) = instruction.op() else { return unsupported(format!("the {instruction}")) };
        if has_result(op) && self.survey.aliases.contains_key(&instruction.word(1)?) {
            return Ok(());
        }
        match op {
            Nop | Line | LoopMerge | SelectionMerge | LoopControlINTEL | AssumeTrueKHR | LifetimeStop => Ok(()),
            SubgroupBlockPrefetchINTEL | Subgroup2DBlockPrefetchINTEL | UntypedPrefetchKHR => Ok(()),
            CompositeConstructContinuedINTEL => Ok(()),
            Label | Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable => {
                self.control(op, instruction)
            }
            ConvertPtrToU if self.is_surface_index(instruction)? => {
                let pointer = self.value_at(instruction, 2)?;
                self.intrinsic(
                    instruction,
                    (Intrinsic::Esimd(esimd::Operation::SurfaceIndex), Effects::None),
                    &[pointer],
                )
            }
            Phi => self.phi(instruction),
            Undef => {
                let zero = self.ty(instruction.word(0)?)?.zero();
                self.define(instruction, zero)
            }
            ConstantFunctionPointerINTEL => {
                let address = self.b.i64(self.translator.integer(self.function.with(instruction.word(1)?))?);
                self.define(instruction, self.b.cast(Opcode::LLVMIntToPtr, address, self.b.pointer()))
            }
            CompositeConstruct | CompositeExtract | CompositeInsert => self.composite(op, instruction),
            VectorShuffle | VectorExtractDynamic | VectorInsertDynamic => self.vector(op, instruction),
            FunctionCall | FunctionPointerCallINTEL => self.call(op, instruction),
            _ if self.narrow_floats(op, instruction)? => Ok(()),
            ExtInst | ExtInstWithForwardRefsKHR => self.extended(instruction),
            _ if self.memory(op, instruction)? || self.arithmetic(op, instruction)? => Ok(()),
            _ if self.image(op, instruction)? => Ok(()),
            _ => self.core_intrinsic(op, instruction),
        }
    }

    /// Whether a pointer's conversion to an integer may be how ESIMD names a buffer or an image.
    fn is_surface_index(&mut self, conversion: Instruction) -> Result<bool> {
        if !self.is_esimd || self.translator.surfaces.is_empty() {
            return Ok(false);
        }
        let is_local =
            matches!(self.type_of(conversion.word(2)?)?.kind, Kind::Pointer { class: StorageClass::Workgroup, .. });
        Ok(!is_local && matches!(self.ty(conversion.word(0)?)?.kind, Kind::Int(32)))
    }

    /// The values and the targets of a switch.
    pub fn cases(&mut self, switch: Instruction) -> Result<Vec<(u64, Id)>> {
        let bits = self.type_of(switch.word(0)?)?.bits();
        if bits > 64 {
            return unsupported(format!("a switch on an integer of {bits} bits"));
        }
        let case = |case: &[u32]| match *case {
            [low, target] => Ok((u64::from(low) & (u64::MAX >> (64 - bits.min(64))), target)),
            [low, high, target] => Ok((u64::from(low) | u64::from(high) << 32, target)),
            _ => Err(switch.error("has a malformed case").into()),
        };
        switch.rest(2).chunks(1 + bits.div_ceil(32) as usize).map(case).collect()
    }

    fn control(&mut self, op: Op, instruction: Instruction) -> Result<()> {
        let b = self.b;
        match op {
            Op::Label => {
                self.block = instruction.word(0)?;
                b.begin(self.block_of(self.block));
            }
            Op::Branch => b.jump(self.block_of(instruction.word(0)?)),
            Op::BranchConditional => {
                let condition = self.value_at(instruction, 0)?;
                b.branch(condition, self.block_of(instruction.word(1)?), self.block_of(instruction.word(2)?));
            }
            Op::Switch => {
                let Operand { ty, value: selector } = self.operand_at(instruction, 0)?;
                let (cases, width) = (self.cases(instruction)?, ir::Type::Int(ty.bits() as u16));
                let case = |(value, target): (u64, Id)| (b.resize(b.i64(value), width), self.block_of(target));
                let cases: Vec<_> = cases.into_iter().map(case).collect();
                b.switch(selector, self.block_of(instruction.word(1)?), &cases);
            }
            Op::Return => b.ret(None),
            Op::ReturnValue => b.ret(Some(self.value_at(instruction, 0)?)),
            _ if b.function().return_type().is_void() => b.unreachable(),
            _ => {
                self.intrinsic_call((Intrinsic::NoReturnValue, Effects::Any), b.module().void_type(), &[]);
                b.ret(Some(b.function().return_type().zero()));
            }
        }
        Ok(())
    }

    /// LLVM wants an entry for each edge, and SPIR-V one for each block.
    fn phi(&mut self, instruction: Instruction) -> Result<()> {
        let ty = self.ty(instruction.word(0)?)?;
        let phi = self.b.phi(ty.llvm);
        let mut seen = rustc_hash::FxHashSet::default();
        for &[value, from] in instruction.rest(2).as_chunks().0.iter().filter(|[_, from]| seen.insert(*from)) {
            let value = self.unset_value(instruction.word(1)?, value, &ty)?.map_or_else(|| self.value(value), Ok)?;
            for _ in 0..self.survey.edges.get(&(from, self.block)).copied().unwrap_or(0) {
                self.b.add_incoming(phi, self.block_of(from), value);
            }
        }
        self.define(instruction, phi)
    }

    fn extract(&self, from: &Operand<'p>, index: u32) -> Result<Operand<'p>> {
        let (_, ty) = from.ty.part(index.into())?;
        let value =
            if from.ty.is_aggregate() { self.b.member(from.value, index) } else { self.b.lane(from.value, index) };
        Ok(Operand { ty, value })
    }

    fn insert(&self, into: &Operand<'p>, part: Value<'p>, index: u32) -> Result<Value<'p>> {
        into.ty.part(index.into())?;
        Ok(match into.ty.kind {
            Kind::Vector(..) => self.b.with_lane(into.value, index, part),
            _ => self.b.with_member(into.value, &[index], part),
        })
    }

    /// A vector may be made of shorter vectors.
    fn elements(&self, of: &Operand<'p>) -> Result<Vec<Operand<'p>>> {
        match of.ty.kind {
            Kind::Vector(_, count) => (0..count as u32).map(|index| self.extract(of, index)).collect(),
            _ => Ok(vec![of.clone()]),
        }
    }

    /// What a matrix is filled with. DPC++ gives a bfloat16 by the address of its class.
    pub fn matrix_element(&self, matrix: &Type<'p>, given: &Operand<'p>) -> Result<Operand<'p>> {
        let (_, ty) = matrix.part(0)?;
        if !given.ty.is_pointer() {
            return Ok(given.clone());
        }
        Ok(Operand { value: self.b.load(ty.llvm, given.value).aligned(ty.layout.align as u32), ty })
    }

    pub fn construct(&self, ty: &Rc<Type<'p>>, parts: &[Operand<'p>]) -> Result<Value<'p>> {
        let mut whole = Operand { ty: ty.clone(), value: ty.zero() };
        let mut index = 0;
        let splat;
        let parts = match (ty.matrix, parts) {
            (Some(_), [element]) => {
                splat = vec![self.matrix_element(ty, element)?; ty.leaves as usize];
                &splat
            }
            _ => parts,
        };
        for part in parts {
            for part in if ty.is_aggregate() { vec![part.clone()] } else { self.elements(part)? } {
                whole.value = self.insert(&whole, part.value, index)?;
                index += 1;
            }
        }
        Ok(whole.value)
    }

    fn composite(&mut self, op: Op, instruction: Instruction) -> Result<()> {
        let result = match op {
            Op::CompositeConstruct => {
                let (ty, parts) =
                    (self.ty(instruction.word(0)?)?, self.operands(&self.module.members(instruction, 2))?);
                self.construct(&ty, &parts)?
            }
            Op::CompositeExtract => {
                let whole = self.operand_at(instruction, 2)?;
                instruction.rest(3).iter().try_fold(whole, |outer, &index| self.extract(&outer, index))?.value
            }
            _ => {
                let mut path = Vec::new();
                let mut outer = self.operand_at(instruction, 3)?;
                for &index in instruction.rest(4) {
                    let inner = self.extract(&outer, index)?;
                    path.push((std::mem::replace(&mut outer, inner), index));
                }
                let part = self.value_at(instruction, 2)?;
                path.iter().rev().try_fold(part, |part, (outer, index)| self.insert(outer, part, *index))?
            }
        };
        self.define(instruction, result)
    }

    fn vector(&mut self, op: Op, instruction: Instruction) -> Result<()> {
        let (b, ty) = (self.b, self.ty(instruction.word(0)?)?);
        let (first, second) = (self.operand_at(instruction, 2)?, self.operand_at(instruction, 3)?);
        // A matrix has no length that the source knows.
        let checked = |index| if first.ty.matrix.is_none() { component(b, first.value, index) } else { index };
        // An index beyond the vector gives poison, which must not spread.
        let result = match op {
            Op::VectorExtractDynamic => b.freeze(b.lane(first.value, checked(second.value))),
            Op::VectorInsertDynamic => {
                b.freeze(b.with_lane(first.value, checked(self.value_at(instruction, 4)?), second.value))
            }
            _ => {
                let (all, (_, element)) = ([self.elements(&first)?, self.elements(&second)?].concat(), ty.part(0)?);
                let any = Operand { value: element.zero(), ty: element };
                let picked: Vec<_> =
                    instruction.rest(4).iter().map(|&at| all.get(at as usize).unwrap_or(&any).clone()).collect();
                self.construct(&ty, &picked)?
            }
        };
        self.define(instruction, result)
    }
}
