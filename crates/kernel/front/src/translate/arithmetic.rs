//! Arithmetic, comparisons and conversions.

use spirv::{Decoration, FPRoundingMode, Instruction, Op};

use super::function::{Operand, Writer};
use crate::Result;
use crate::form::{Conversion, Intrinsic};

/// The LLVM instruction that takes the same two operands.
fn binary(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        IAdd => "add",
        ISub => "sub",
        IMul => "mul",
        UDiv => "udiv",
        SDiv => "sdiv",
        UMod => "urem",
        SRem => "srem",
        FAdd => "fadd",
        FSub => "fsub",
        FMul => "fmul",
        FDiv => "fdiv",
        FRem => "frem",
        BitwiseAnd | LogicalAnd => "and",
        BitwiseOr | LogicalOr => "or",
        BitwiseXor => "xor",
        IEqual | LogicalEqual | PtrEqual => "icmp eq",
        INotEqual | LogicalNotEqual | PtrNotEqual => "icmp ne",
        ULessThan => "icmp ult",
        ULessThanEqual => "icmp ule",
        UGreaterThan => "icmp ugt",
        UGreaterThanEqual => "icmp uge",
        SLessThan => "icmp slt",
        SLessThanEqual => "icmp sle",
        SGreaterThan => "icmp sgt",
        SGreaterThanEqual => "icmp sge",
        FOrdEqual => "fcmp oeq",
        FOrdNotEqual | LessOrGreater => "fcmp one",
        FOrdLessThan => "fcmp olt",
        FOrdLessThanEqual => "fcmp ole",
        FOrdGreaterThan => "fcmp ogt",
        FOrdGreaterThanEqual => "fcmp oge",
        FUnordEqual => "fcmp ueq",
        FUnordNotEqual => "fcmp une",
        FUnordLessThan => "fcmp ult",
        FUnordLessThanEqual => "fcmp ule",
        FUnordGreaterThan => "fcmp ugt",
        FUnordGreaterThanEqual => "fcmp uge",
        Ordered => "fcmp ord",
        Unordered => "fcmp uno",
        _ => return None,
    })
}

/// Whether the operand and the result are signed, if this is a conversion between numbers.
fn signs(op: Op) -> Option<(bool, bool)> {
    use Op::*;
    match op {
        UConvert | FConvert | ConvertFToU | ConvertUToF => Some((false, false)),
        SConvert | ConvertFToS | ConvertSToF => Some((true, true)),
        SatConvertSToU => Some((true, false)),
        SatConvertUToS => Some((false, true)),
        _ => None,
    }
}

impl Writer<'_, '_> {
    /// Tells whether the instruction is of this subject.
    pub fn arithmetic(&mut self, op: Op, instruction: Instruction) -> Result<bool> {
        use Op::*;
        if let Some(signs) = signs(op) {
            return self.conversion(op, instruction, signs).map(|()| true);
        }
        let mut operand = |index: usize| self.operand_at(instruction, 2 + index);
        let line = match op {
            SNegate => operand(0).map(|a| format!("sub {} zeroinitializer, {}", a.ty, a.text))?,
            FNegate => format!("fneg {}", operand(0)?),
            Not | LogicalNot => operand(0).map(|a| format!("xor {a}, {}", a.ty.splat(-1)))?,
            Select => format!("select {}, {}, {}", operand(0)?, operand(1)?, operand(2)?),
            ShiftLeftLogical => self.shift("shl", instruction)?,
            ShiftRightLogical => self.shift("lshr", instruction)?,
            ShiftRightArithmetic => self.shift("ashr", instruction)?,
            ConvertPtrToU => format!("ptrtoint {} to {}", operand(0)?, self.ty(instruction.word(0)?)?),
            ConvertUToPtr => format!("inttoptr {} to {}", operand(0)?, self.ty(instruction.word(0)?)?),
            Bitcast => {
                let (a, ty) = (operand(0)?, self.ty(instruction.word(0)?)?);
                match (a.ty.is_pointer(), ty.is_pointer()) {
                    (true, false) => {
                        format!("bitcast i64 {} to {ty}", self.temporary(format_args!("ptrtoint {a} to i64")))
                    }
                    (false, true) => {
                        format!("inttoptr i64 {} to ptr", self.temporary(format_args!("bitcast {a} to i64")))
                    }
                    _ => format!("bitcast {a} to {ty}"),
                }
            }
            _ => match binary(op) {
                Some(name) => format!("{name} {}, {}", operand(0)?, operand(1)?.text),
                None => return Ok(false),
            },
        };
        self.define(instruction, format_args!("{line}")).map(|()| true)
    }

    /// The count is reduced, as on hardware. LLVM would make poison of a large one.
    fn shift(&mut self, name: &str, instruction: Instruction) -> Result<String> {
        let (value, count) = (self.operand_at(instruction, 2)?, self.operand_at(instruction, 3)?);
        let (ty, bits) = (&value.ty, i64::from(value.ty.bits()));
        let count = match count.ty.bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => self.temporary(format_args!("zext {count} to {ty}")),
            std::cmp::Ordering::Equal => count.text,
            std::cmp::Ordering::Greater => self.temporary(format_args!("trunc {count} to {ty}")),
        };
        let (reduce, by) = if bits.count_ones() == 1 { ("and", bits - 1) } else { ("urem", bits) };
        Ok(format!("{name} {value}, {}", self.temporary(format_args!("{reduce} {ty} {count}, {}", ty.splat(by)))))
    }

    fn conversion(&mut self, op: Op, instruction: Instruction, (from_signed, to_signed): (bool, bool)) -> Result<()> {
        let (ty, id, a) = (self.ty(instruction.word(0)?)?, instruction.word(1)?, self.operand_at(instruction, 2)?);
        let rounding = self.module.decoration(id, Decoration::FPRoundingMode).and_then(FPRoundingMode::from_u32);
        let saturate =
            from_signed != to_signed || self.module.decoration(id, Decoration::SaturatedConversion).is_some();
        let narrows = ty.bits() < a.ty.bits();
        let name = match op {
            // LLVM makes poison of a float that is out of an integer's range.
            _ if saturate || rounding.is_some() || matches!(op, Op::ConvertFToS | Op::ConvertFToU) => {
                let conversion = Conversion { from_signed, to_signed, saturate, rounding };
                return self.intrinsic(instruction, Intrinsic::Convert(conversion), &[a.to_string()], true);
            }
            Op::ConvertSToF => "sitofp",
            Op::ConvertUToF => "uitofp",
            _ if ty.bits() == a.ty.bits() => return self.define_as(instruction, &Operand { ty, text: a.text }),
            Op::FConvert if narrows => "fptrunc",
            Op::FConvert => "fpext",
            _ if narrows => "trunc",
            Op::SConvert => "sext",
            _ => "zext",
        };
        self.define(instruction, format_args!("{name} {a} to {ty}"))
    }
}
