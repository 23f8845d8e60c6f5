//! Arithmetic, comparisons and conversions.

use llvm::{IntPredicate, Opcode, RealPredicate, Value};
use quirks::dpcpp::device_code::stands_for_intrinsic;
use spirv::{Decoration, FPRoundingMode, Instruction, Op};

use super::writer::Writer;
use crate::error::Result;
use crate::form::{Conversion, Intrinsic, NO_SIGNED_WRAP, Rounded};
use crate::partial;
use crate::symbols::Effects;

/// The LLVM instruction that takes the same two operands.
pub fn binary(op: Op) -> Option<Opcode> {
    use Op::*;
    use Opcode::*;
    Some(match op {
        IAdd => LLVMAdd,
        ISub => LLVMSub,
        IMul => LLVMMul,
        UDiv => LLVMUDiv,
        SDiv => LLVMSDiv,
        UMod => LLVMURem,
        SRem => LLVMSRem,
        FAdd => LLVMFAdd,
        FSub => LLVMFSub,
        FMul => LLVMFMul,
        FDiv => LLVMFDiv,
        FRem => LLVMFRem,
        BitwiseAnd | LogicalAnd => LLVMAnd,
        BitwiseOr | LogicalOr => LLVMOr,
        BitwiseXor => LLVMXor,
        _ => return None,
    })
}

fn int_predicate(op: Op) -> Option<IntPredicate> {
    use IntPredicate::*;
    use Op::*;
    Some(match op {
        IEqual | LogicalEqual | PtrEqual => LLVMIntEQ,
        INotEqual | LogicalNotEqual | PtrNotEqual => LLVMIntNE,
        ULessThan => LLVMIntULT,
        ULessThanEqual => LLVMIntULE,
        UGreaterThan => LLVMIntUGT,
        UGreaterThanEqual => LLVMIntUGE,
        SLessThan => LLVMIntSLT,
        SLessThanEqual => LLVMIntSLE,
        SGreaterThan => LLVMIntSGT,
        SGreaterThanEqual => LLVMIntSGE,
        _ => return None,
    })
}

pub fn real_predicate(op: Op) -> Option<RealPredicate> {
    use Op::*;
    use RealPredicate::*;
    Some(match op {
        FOrdEqual => LLVMRealOEQ,
        FOrdNotEqual | LessOrGreater => LLVMRealONE,
        FOrdLessThan => LLVMRealOLT,
        FOrdLessThanEqual => LLVMRealOLE,
        FOrdGreaterThan => LLVMRealOGT,
        FOrdGreaterThanEqual => LLVMRealOGE,
        FUnordEqual => LLVMRealUEQ,
        FUnordNotEqual => LLVMRealUNE,
        FUnordLessThan => LLVMRealULT,
        FUnordLessThanEqual => LLVMRealULE,
        FUnordGreaterThan => LLVMRealUGT,
        FUnordGreaterThanEqual => LLVMRealUGE,
        Ordered => LLVMRealORD,
        Unordered => LLVMRealUNO,
        _ => return None,
    })
}

/// Whether the operand and the result are signed, if this is a conversion between numbers.
pub fn signs(op: Op) -> Option<(bool, bool)> {
    use Op::*;
    match op {
        UConvert | FConvert | ConvertFToU | ConvertUToF => Some((false, false)),
        SConvert | ConvertFToS | ConvertSToF => Some((true, true)),
        SatConvertSToU => Some((true, false)),
        SatConvertUToS => Some((false, true)),
        _ => None,
    }
}

fn rounded(op: Op) -> Option<Rounded> {
    Some(match op {
        Op::FAdd => Rounded::Add,
        Op::FSub => Rounded::Sub,
        Op::FMul => Rounded::Mul,
        Op::FDiv => Rounded::Div,
        Op::FmaKHR => Rounded::Fma,
        _ => return None,
    })
}

impl<'p> Writer<'_, 'p> {
    /// How an instruction's result is to be rounded, if it or the kernel says so.
    pub fn rounding(&self, instruction: Instruction) -> Option<FPRoundingMode> {
        if let Some(own) = self.module.decoration(instruction.get(1)?, Decoration::FPRoundingMode) {
            return FPRoundingMode::from_u32(own);
        }
        let mut ty = self.module.find(instruction.get(0)?)?;
        if ty.op() == Some(Op::TypeVector) {
            ty = self.module.find(ty.get(1)?)?;
        }
        let (Some(Op::TypeFloat), [_, bits]) = (ty.op(), ty.operands) else { return None };
        self.translator.roundings.get(bits).copied()
    }

    /// The intrinsic for an operation that is not to round to the nearest.
    pub fn directed(&self, operation: Rounded, instruction: Instruction) -> Option<Intrinsic> {
        let mode = self.rounding(instruction).filter(|&mode| mode != FPRoundingMode::RTE)?;
        Some(Intrinsic::Rounded(operation, mode))
    }

    /// Tells whether the instruction is of this subject.
    pub fn arithmetic(&mut self, op: Op, instruction: Instruction) -> Result<bool> {
        use Op::*;
        use Opcode::*;
        if let Some(signs) = signs(op) {
            return self.conversion(op, instruction, signs).map(|()| true);
        }
        if let Some(rounded) = rounded(op).and_then(|operation| self.directed(operation, instruction)) {
            let operands = self.arguments(instruction.rest(2))?;
            return self.intrinsic(instruction, (rounded, Effects::None), &operands).map(|()| true);
        }
        let (b, word) = (self.b, self.b.number(ir::Type::I64));
        let mut operand = |index: usize| self.value_at(instruction, 2 + index);
        let result = match op {
            SNegate => b.sub(self.type_of(instruction.word(2)?)?.zero(), self.value_at(instruction, 2)?),
            FNegate => b.fneg(operand(0)?),
            Not | LogicalNot => b.not(operand(0)?),
            Select => b.select(operand(0)?, operand(1)?, operand(2)?),
            ShiftLeftLogical => self.shift(LLVMShl, instruction)?,
            ShiftRightLogical => self.shift(LLVMLShr, instruction)?,
            ShiftRightArithmetic => self.shift(LLVMAShr, instruction)?,
            ConvertPtrToU => b.cast(LLVMPtrToInt, operand(0)?, self.ty(instruction.word(0)?)?.llvm),
            ConvertUToPtr => b.cast(LLVMIntToPtr, operand(0)?, self.ty(instruction.word(0)?)?.llvm),
            Bitcast => {
                let (a, ty) = (operand(0)?, self.ty(instruction.word(0)?)?.llvm);
                match (a.ty().is_pointer(), ty.is_pointer()) {
                    (true, false) => b.bitcast(b.cast(LLVMPtrToInt, a, word), ty),
                    (false, true) => b.cast(LLVMIntToPtr, b.bitcast(a, word), ty),
                    _ => b.bitcast(a, ty),
                }
            }
            UDiv | SDiv | UMod | SRem if let Some(opcode) = binary(op) => {
                // The builder would fold a division of constants, by zero too.
                let (dividend, divisor) = (operand(0)?, operand(1)?);
                b.binary(opcode, if dividend.is_constant() { b.freeze(dividend) } else { dividend }, divisor)
            }
            _ if let Some(opcode) = binary(op) => b.binary(opcode, operand(0)?, operand(1)?),
            _ if let Some(test) = int_predicate(op) => b.icmp(test, operand(0)?, operand(1)?),
            _ if let Some(test) = real_predicate(op) => b.fcmp(test, operand(0)?, operand(1)?),
            _ => return Ok(false),
        };
        if matches!(op, IAdd | ISub | IMul | SNegate | ShiftLeftLogical)
            && self.module.decoration(instruction.word(1)?, Decoration::NoSignedWrap).is_some()
        {
            result.mark(NO_SIGNED_WRAP);
        }
        self.define(instruction, result).map(|()| true)
    }

    fn shift(&mut self, opcode: Opcode, instruction: Instruction) -> Result<Value<'p>> {
        let (value, count) = (self.operand_at(instruction, 2)?, self.value_at(instruction, 3)?);
        let count = self.b.resize(count, ir::Type::Int(value.ty.bits() as u16));
        if !partial::is_harmless(opcode, count) && stands_for_intrinsic(&self.symbol(self.function.id)) {
            return Ok(self.b.binary(opcode, value.value, self.b.urem(count, value.ty.bits())));
        }
        Ok(partial::build(self.b, opcode, value.value, count))
    }

    fn conversion(&mut self, op: Op, instruction: Instruction, (from_signed, to_signed): (bool, bool)) -> Result<()> {
        use Opcode::*;
        let (ty, id, a) = (self.ty(instruction.word(0)?)?, instruction.word(1)?, self.value_at(instruction, 2)?);
        let rounding = self.rounding(instruction);
        let saturate =
            from_signed != to_signed || self.module.decoration(id, Decoration::SaturatedConversion).is_some();
        let narrows = ty.bits() < a.ty().bits();
        let opcode = match op {
            // LLVM makes poison of a float that is out of an integer's range.
            _ if saturate || rounding.is_some() || matches!(op, Op::ConvertFToS | Op::ConvertFToU) => {
                let conversion = Conversion { from_signed, to_signed, saturate, rounding };
                return self.intrinsic(instruction, (Intrinsic::Convert(conversion), Effects::None), &[a]);
            }
            Op::ConvertSToF => LLVMSIToFP,
            Op::ConvertUToF => LLVMUIToFP,
            Op::FConvert if narrows => LLVMFPTrunc,
            Op::FConvert => LLVMFPExt,
            _ if narrows => LLVMTrunc,
            Op::SConvert => LLVMSExt,
            _ => LLVMZExt,
        };
        self.define(instruction, self.b.cast(opcode, a, ty.llvm))
    }
}
