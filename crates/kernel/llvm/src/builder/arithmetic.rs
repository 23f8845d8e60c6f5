//! LLVM's own arithmetic, comparisons and conversions, with their undefined cases.

use llvm_sys::core::*;

use super::{Builder, Operand, build};
use crate::Opcode::{self, *};
use crate::ffi::UNNAMED;
use crate::{IntPredicate, RealPredicate, Type, Value};

macro_rules! binary_instructions {
    ($($name:ident $opcode:ident $meaning:literal,)*) => {$(
        #[doc = $meaning]
        pub fn $name(self, a: Value<'m>, b: impl Operand<'m>) -> Value<'m> {
            self.binary($opcode, a, b)
        }
    )*};
}

impl<'m> Builder<'m> {
    /// Any instruction with two operands of its result's type.
    pub fn binary(self, opcode: Opcode, a: Value<'m>, b: impl Operand<'m>) -> Value<'m> {
        let (ty, b) = (a.ty(), b.of_type(a.ty()));
        let suits = match opcode {
            LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem => ty.is_float(),
            LLVMAdd | LLVMSub | LLVMMul | LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem => ty.is_int(),
            LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr | LLVMXor => ty.is_int(),
            _ => false,
        };
        build!(self, suits && b.ty() == ty, ty, &[a, b], LLVMBuildBinOp(opcode, a.raw, b.raw, UNNAMED))
    }

    binary_instructions! {
        add LLVMAdd "The sum, which wraps around.",
        sub LLVMSub "The difference, which wraps around.",
        mul LLVMMul "The low half of the product.",
        udiv LLVMUDiv "The unsigned quotient. The divisor must not be zero.",
        urem LLVMURem "The unsigned remainder. The divisor must not be zero.",
        and LLVMAnd "The bits that both have.",
        or LLVMOr "The bits that either has.",
        xor LLVMXor "The bits in which they differ.",
        shl LLVMShl "Shifts to the left, by less than the width.",
        lshr LLVMLShr "Shifts zeros in from the left, by less than the width.",
    }

    /// Flips every bit.
    pub fn not(self, a: Value<'m>) -> Value<'m> {
        self.xor(a, -1)
    }

    /// Flips the sign of a float.
    pub fn fneg(self, a: Value<'m>) -> Value<'m> {
        build!(self, a.ty().is_float(), a.ty(), &[a], LLVMBuildFNeg(a.raw, UNNAMED))
    }

    /// Whether two conditions hold. One that is known to hold costs no instruction.
    pub fn both(self, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        match (a.truth(), b.truth()) {
            (Some(true), _) => b,
            (_, Some(true)) => a,
            _ => self.and(a, b),
        }
    }

    /// Compares integers or pointers, lane by lane.
    pub fn icmp(self, test: IntPredicate, a: Value<'m>, b: impl Operand<'m>) -> Value<'m> {
        let (ty, b) = (a.ty(), b.of_type(a.ty()));
        let suits = ty.scalar().is_some() && !ty.is_float() && b.ty() == ty;
        build!(self, suits, ty.with(ir::Type::BOOL), &[a, b], LLVMBuildICmp(test, a.raw, b.raw, UNNAMED))
    }

    /// Compares floats, lane by lane.
    pub fn fcmp(self, test: RealPredicate, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        let suits = a.ty().is_float() && b.ty() == a.ty();
        build!(self, suits, a.ty().with(ir::Type::BOOL), &[a, b], LLVMBuildFCmp(test, a.raw, b.raw, UNNAMED))
    }

    /// Whether integers or pointers are equal.
    pub fn eq(self, a: Value<'m>, b: impl Operand<'m>) -> Value<'m> {
        self.icmp(IntPredicate::LLVMIntEQ, a, b)
    }

    /// Whether integers or pointers differ.
    pub fn ne(self, a: Value<'m>, b: impl Operand<'m>) -> Value<'m> {
        self.icmp(IntPredicate::LLVMIntNE, a, b)
    }

    /// Whether `a` is below `b`, both without a sign.
    pub fn ult(self, a: Value<'m>, b: impl Operand<'m>) -> Value<'m> {
        self.icmp(IntPredicate::LLVMIntULT, a, b)
    }

    /// One condition chooses for all lanes, and a vector of them for each.
    pub fn select(self, condition: Value<'m>, then: Value<'m>, otherwise: impl Operand<'m>) -> Value<'m> {
        let (ty, flag, otherwise) = (then.ty(), condition.ty(), otherwise.of_type(then.ty()));
        let is_flag = flag.scalar() == Some(ir::Type::BOOL) && (flag.lanes().is_none() || flag.lanes() == ty.lanes());
        let (suits, operands) = (is_flag && otherwise.ty() == ty, [condition, then, otherwise]);
        build!(self, suits, ty, &operands, LLVMBuildSelect(condition.raw, then.raw, otherwise.raw, UNNAMED))
    }

    /// Turns what is undefined into some fixed value.
    pub fn freeze(self, a: Value<'m>) -> Value<'m> {
        build!(self, true, a.ty(), &[a], LLVMBuildFreeze(a.raw, UNNAMED))
    }

    /// Any conversion. A value that has the type already stays as it is.
    pub fn cast(self, opcode: Opcode, a: Value<'m>, to: Type<'m>) -> Value<'m> {
        let from = a.ty();
        if from == to {
            return a;
        }
        let (ints, floats) = (from.is_int() && to.is_int(), from.is_float() && to.is_float());
        let (from_pointer, to_pointer) = (from.element().is_pointer(), to.element().is_pointer());
        let width = |ty: Type| ty.bits() * ty.lanes().unwrap_or(1);
        let suits = match opcode {
            LLVMBitCast => !from_pointer && !to_pointer && width(from) == width(to) && width(to) > 0,
            _ if from.lanes() != to.lanes() => false,
            LLVMTrunc => ints && from.bits() > to.bits(),
            LLVMZExt | LLVMSExt => ints && from.bits() < to.bits(),
            LLVMFPTrunc => floats && from.bits() > to.bits(),
            LLVMFPExt => floats && from.bits() < to.bits(),
            LLVMFPToUI | LLVMFPToSI => from.is_float() && to.is_int(),
            LLVMUIToFP | LLVMSIToFP => from.is_int() && to.is_float(),
            LLVMPtrToInt => from_pointer && to.is_int(),
            LLVMIntToPtr => from.is_int() && to_pointer,
            LLVMAddrSpaceCast => from_pointer && to_pointer,
            _ => false,
        };
        build!(self, suits && self.owns(to), to, &[a], LLVMBuildCast(opcode, a.raw, to.raw, UNNAMED))
    }

    /// The same bits as another type.
    pub fn bitcast(self, a: Value<'m>, to: Type<'m>) -> Value<'m> {
        self.cast(LLVMBitCast, a, to)
    }

    /// Gives each lane another width. An integer is truncated or extended with zeros, and a float keeps its value.
    pub fn resize(self, a: Value<'m>, to: ir::Type) -> Value<'m> {
        let (narrow, widen) = if to.is_float() { (LLVMFPTrunc, LLVMFPExt) } else { (LLVMTrunc, LLVMZExt) };
        self.cast(if a.ty().bits() > to.bits() { narrow } else { widen }, a, a.ty().with(to))
    }

    /// As [`Builder::resize`], for an integer with a sign.
    pub fn resize_signed(self, a: Value<'m>, to: ir::Type) -> Value<'m> {
        self.cast(if a.ty().bits() > to.bits() { LLVMTrunc } else { LLVMSExt }, a, a.ty().with(to))
    }
}
