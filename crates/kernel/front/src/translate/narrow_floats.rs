//! Instructions that compute with bfloat16 or with floats of 8 bits. They do so in 32 bits, and round once more.

use llvm::Value;
use spirv::{Decoration, FPEncoding, GroupOperation, Id, Instruction, InstructionSet, Op, OpenClOp, ProductFlags};

use super::arithmetic::{binary, real_predicate, signs};
use super::writer::Writer;
use crate::error::{Result, unsupported};
use crate::form::{Conversion, Intrinsic};
use crate::subject::{Subject, subject};
use crate::symbols::Effects;

impl<'p> Writer<'_, 'p> {
    fn encoding_of(&mut self, value: Id) -> Option<FPEncoding> {
        self.type_of(value).ok()?.encoding
    }

    /// Where the numbers start among the operands, if the instruction looks at what they mean.
    fn first_number(&self, op: Op, instruction: Instruction) -> Option<usize> {
        let is_opencl =
            || self.module.instruction_set(instruction.get(2).unwrap_or(0)) == Some(&InstructionSet::OpenCl);
        let only_moves = |op| {
            matches!(
                op,
                OpenClOp::vloadn
                    | OpenClOp::vstoren
                    | OpenClOp::shuffle
                    | OpenClOp::shuffle2
                    | OpenClOp::select
                    | OpenClOp::bitselect
            )
        };
        match subject(op) {
            Some(Subject::Arithmetic) if !matches!(op, Op::ConvertFToBF16INTEL | Op::ConvertBF16ToFINTEL) => Some(2),
            Some(Subject::Combining(_)) => Some(4),
            _ if matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT) => Some(5),
            _ if op == Op::ExtInst => {
                (is_opencl() && !only_moves(OpenClOp::from_u32(instruction.get(3)?)?)).then_some(4)
            }
            _ => (op == Op::FNegate || binary(op).is_some() || real_predicate(op).is_some() || signs(op).is_some())
                .then_some(2),
        }
    }

    /// Tells whether the instruction is of this subject.
    pub fn narrow_floats(&mut self, op: Op, instruction: Instruction) -> Result<bool> {
        let Some(first) = self.first_number(op, instruction) else { return Ok(false) };
        let (b, ty, ids) = (self.b, self.ty(instruction.word(0)?)?, instruction.rest(first));
        if ty.encoding.is_none() && ids.first().is_none_or(|&id| self.encoding_of(id).is_none()) {
            return Ok(false);
        }
        let mut operands = Vec::new();
        for &id in ids {
            let (value, decoding) = (self.value(id)?, self.encoding_of(id).map(Intrinsic::Decode));
            let wide =
                |decoding| self.intrinsic_call((decoding, Effects::None), value.ty().with(ir::Type::F32), &[value]);
            operands.push(decoding.map_or(value, wide));
        }
        let (rounding, id) = (self.rounding(instruction), instruction.word(1)?);
        let has = |decoration| self.module.decoration(id, decoration).is_some();
        let saturate =
            has(Decoration::SaturatedToLargestFloat8NormalConversionEXT) || has(Decoration::SaturatedConversion);
        let wide = if ty.encoding.is_some() { ty.llvm.with(ir::Type::F32) } else { ty.llvm };
        let mut call =
            |intrinsic, effects, operands: &[Value<'p>]| self.intrinsic_call((intrinsic, effects), wide, operands);
        let result = match (&operands[..], subject(op)) {
            ([_], _) if let Some((from_signed, to_signed)) = signs(op) => call(
                Intrinsic::Convert(Conversion { from_signed, to_signed, saturate, rounding }),
                Effects::None,
                &operands,
            ),
            _ if rounding.is_some() => {
                return unsupported(format!("{instruction} on narrow floats with a rounding mode"));
            }
            (&[x], _) if op == Op::FNegate => b.fneg(x),
            (&[x, y], _) if let Some(opcode) = binary(op) => b.binary(opcode, x, y),
            (&[x, y], _) if let Some(test) = real_predicate(op) => b.fcmp(test, x, y),
            (_, Some(Subject::Arithmetic)) => call(Intrinsic::Core(op), Effects::None, &operands),
            (_, Some(Subject::Combining(_)))
                if let Some(operation) = GroupOperation::from_u32(instruction.word(3)?) =>
            {
                operands.insert(0, self.value_at(instruction, 2)?);
                self.intrinsic_call((Intrinsic::Group(op, operation), Effects::Any), wide, &operands)
            }
            _ if op == Op::ExtInst
                && Effects::through(&operands) == Effects::None
                && let Some(function) =
                    OpenClOp::from_u32(instruction.word(3)?).filter(|it| *it != OpenClOp::nextafter) =>
            {
                call(Intrinsic::OpenCl(function), Effects::None, &operands)
            }
            _ => return unsupported(format!("{instruction} on bfloat16 or floats of 8 bits")),
        };
        match ty.encoding {
            Some(encoding) => {
                let encode = Intrinsic::Encode(encoding, Conversion { saturate, rounding, ..Default::default() });
                self.intrinsic(instruction, (encode, Effects::None), &[result])?;
            }
            None => self.define(instruction, result)?,
        }
        Ok(true)
    }

    /// Those of a sub-group's matrix product, with what the types of its factors say.
    pub fn product_flags(&mut self, instruction: Instruction) -> Result<Value<'p>> {
        let mut flags = instruction.get(6).unwrap_or(0);
        for factor in 0..2 {
            match self.encoding_of(instruction.word(3 + factor)?) {
                Some(FPEncoding::BFloat16KHR) => {
                    flags |= ProductFlags::MATRIX_A_PACKED_B_FLOAT16_INTEL.bits() << factor
                }
                Some(_) => return unsupported("a matrix product of floats of 8 bits"),
                None => {}
            }
        }
        Ok(self.b.i32(flags))
    }
}
