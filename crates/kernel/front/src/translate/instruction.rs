//! Sorts instructions by subject, and translates control flow and composites.

use std::fmt::Write;
use std::rc::Rc;

use spirv::{Id, Instruction, Op, StorageClass};

use super::function::{Operand, Writer};
use super::types::{Kind, Type};
use crate::form::Intrinsic;
use crate::lift::EsimdOperation;
use crate::{Result, unsupported};

/// Right for the instructions that are translated.
pub fn has_result(op: Op) -> bool {
    use Op::*;
    !matches!(
        op,
        Nop | Line
            | NoLine
            | Label
            | Branch
            | BranchConditional
            | Switch
            | Return
            | ReturnValue
            | Unreachable
            | LoopMerge
            | SelectionMerge
            | LoopControlINTEL
            | AssumeTrueKHR
            | LifetimeStart
            | LifetimeStop
            | Store
            | MaskedScatterINTEL
            | ImageWrite
            | CopyMemory
            | CopyMemorySized
            | AtomicStore
            | AtomicFlagClear
            | ControlBarrier
            | MemoryBarrier
            | ControlBarrierArriveINTEL
            | ControlBarrierWaitINTEL
            | GroupWaitEvents
            | SubgroupBlockWriteINTEL
            | SubgroupBlockPrefetchINTEL
            | UntypedPrefetchKHR
            | CompositeConstructContinuedINTEL
    )
}

impl Writer<'_, '_> {
    pub fn instruction(&mut self, instruction: Instruction) -> Result<()> {
        use Op::*;
        if let Some(opcode) = super::matrices::Opcode::of(instruction) {
            return self.matrix(opcode, instruction);
        }
        let Some(op) = instruction.op() else { return unsupported(format!("the {instruction}")) };
        if has_result(op) && self.survey.aliases.contains_key(&instruction.word(1)?) {
            return Ok(());
        }
        match op {
            Nop | Line | LoopMerge | SelectionMerge | LoopControlINTEL | AssumeTrueKHR | LifetimeStop => Ok(()),
            SubgroupBlockPrefetchINTEL | UntypedPrefetchKHR | CompositeConstructContinuedINTEL => Ok(()),
            Label | Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable => {
                self.control(op, instruction)
            }
            ConvertPtrToU if self.is_surface_index(instruction)? => {
                let pointer = self.operand_at(instruction, 2)?.to_string();
                self.intrinsic(instruction, Intrinsic::Esimd(EsimdOperation::SurfaceIndex), &[pointer], true)
            }
            Phi => self.phi(instruction),
            Undef | ConstantFunctionPointerINTEL => {
                let (ty, id) = (self.ty(instruction.word(0)?)?, instruction.word(1)?);
                if op == Undef {
                    return self.define_as(instruction, &Operand { ty, text: "zeroinitializer".into() });
                }
                let address = self.translator.integer(self.function.with(id))?;
                self.define(instruction, format_args!("inttoptr i64 {address} to ptr"))
            }
            CompositeConstruct | CompositeExtract | CompositeInsert => self.composite(op, instruction),
            VectorShuffle | VectorExtractDynamic | VectorInsertDynamic => self.vector(op, instruction),
            FunctionCall | FunctionPointerCallINTEL => self.call(op, instruction),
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
        let case = |case: &[u32]| match *case {
            [low, target] => Ok((u64::from(low) & (u64::MAX >> (64 - bits.min(64))), target)),
            [low, high, target] => Ok((u64::from(low) | u64::from(high) << 32, target)),
            _ => Err(switch.error("has a malformed case").into()),
        };
        switch.rest(2).chunks(1 + bits.div_ceil(32) as usize).map(case).collect()
    }

    fn control(&mut self, op: Op, instruction: Instruction) -> Result<()> {
        let line = match op {
            Op::Label => {
                let label = instruction.word(0)?;
                if std::mem::replace(&mut self.block, label) == 0 {
                    self.emit(format_args!("br label %b{label}"));
                }
                let _ = writeln!(self.code, "b{label}:");
                return Ok(());
            }
            Op::Branch => format!("br label %b{}", instruction.word(0)?),
            Op::BranchConditional => {
                let condition = self.operand_at(instruction, 0)?;
                format!("br {condition}, label %b{}, label %b{}", instruction.word(1)?, instruction.word(2)?)
            }
            Op::Switch => {
                let selector = self.operand_at(instruction, 0)?;
                let case = |(value, target): &(u64, Id)| format!("{} {value}, label %b{target} ", selector.ty);
                let cases: String = self.cases(instruction)?.iter().map(case).collect();
                format!("switch {selector}, label %b{} [{cases}]", instruction.word(1)?)
            }
            Op::Return => "ret void".into(),
            Op::ReturnValue => format!("ret {}", self.operand_at(instruction, 0)?),
            _ => "unreachable".into(),
        };
        self.emit(format_args!("{line}"));
        Ok(())
    }

    /// LLVM wants an entry for each edge, and SPIR-V one for each block.
    fn phi(&mut self, instruction: Instruction) -> Result<()> {
        let ty = self.ty(instruction.word(0)?)?;
        let mut entries = Vec::new();
        let mut seen = rustc_hash::FxHashSet::default();
        for &[value, from] in instruction.rest(2).as_chunks().0.iter().filter(|[_, from]| seen.insert(*from)) {
            let edges = self.survey.edges.get(&(from, self.block)).copied().unwrap_or(0);
            entries.extend(std::iter::repeat_n(format!("[{}, %b{from}]", self.operand(value)?.text), edges));
        }
        self.define(instruction, format_args!("phi {ty} {}", entries.join(", ")))
    }

    fn extract(&mut self, from: &Operand, index: u32) -> Result<Operand> {
        let (_, ty) = from.ty.part(index.into())?;
        let text = match from.ty.kind {
            Kind::Vector(..) => self.temporary(format_args!("extractelement {from}, i32 {index}")),
            _ => self.temporary(format_args!("extractvalue {from}, {index}")),
        };
        Ok(Operand { ty, text })
    }

    fn insert(&mut self, into: &Operand, part: &Operand, index: u32) -> Result<Operand> {
        into.ty.part(index.into())?;
        let text = match into.ty.kind {
            Kind::Vector(..) => self.temporary(format_args!("insertelement {into}, {part}, i32 {index}")),
            _ => self.temporary(format_args!("insertvalue {into}, {part}, {index}")),
        };
        Ok(Operand { ty: into.ty.clone(), text })
    }

    /// A vector may be made of shorter vectors.
    fn elements(&mut self, of: &Operand) -> Result<Vec<Operand>> {
        match of.ty.kind {
            Kind::Vector(_, count) => (0..count as u32).map(|index| self.extract(of, index)).collect(),
            _ => Ok(vec![of.clone()]),
        }
    }

    pub fn construct(&mut self, ty: &Rc<Type>, parts: &[Operand]) -> Result<Operand> {
        let mut whole = Operand { ty: ty.clone(), text: "zeroinitializer".into() };
        let mut index = 0;
        let splat;
        let parts = match (ty.matrix, parts) {
            (Some(_), [element]) => {
                splat = vec![element.clone(); ty.leaves as usize];
                &splat
            }
            _ => parts,
        };
        for part in parts {
            for part in if ty.is_aggregate() { vec![part.clone()] } else { self.elements(part)? } {
                whole = self.insert(&whole, &part, index)?;
                index += 1;
            }
        }
        Ok(whole)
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
                instruction.rest(3).iter().try_fold(whole, |outer, &index| self.extract(&outer, index))?
            }
            _ => {
                let mut path = Vec::new();
                let mut outer = self.operand_at(instruction, 3)?;
                for &index in instruction.rest(4) {
                    let inner = self.extract(&outer, index)?;
                    path.push((std::mem::replace(&mut outer, inner), index));
                }
                let part = self.operand_at(instruction, 2)?;
                path.iter().rev().try_fold(part, |part, (outer, index)| self.insert(outer, &part, *index))?
            }
        };
        self.define_as(instruction, &result)
    }

    fn vector(&mut self, op: Op, instruction: Instruction) -> Result<()> {
        let (ty, a, b) =
            (self.ty(instruction.word(0)?)?, self.operand_at(instruction, 2)?, self.operand_at(instruction, 3)?);
        // An index beyond the vector gives poison, which must not spread.
        let result = match op {
            Op::VectorExtractDynamic => self.temporary(format_args!("extractelement {a}, {b}")),
            Op::VectorInsertDynamic => {
                let index = self.operand_at(instruction, 4)?;
                self.temporary(format_args!("insertelement {a}, {b}, {index}"))
            }
            _ => {
                let all = [self.elements(&a)?, self.elements(&b)?].concat();
                let any = Operand { ty: ty.part(0)?.1, text: "zeroinitializer".into() };
                let picked: Vec<_> =
                    instruction.rest(4).iter().map(|&at| all.get(at as usize).unwrap_or(&any).clone()).collect();
                let whole = self.construct(&ty, &picked)?;
                return self.define_as(instruction, &whole);
            }
        };
        self.define(instruction, format_args!("freeze {ty} {result}"))
    }
}
