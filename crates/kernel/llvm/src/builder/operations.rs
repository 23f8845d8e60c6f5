//! The operations of `ir`, on scalars or vectors. None may trap or give poison, whatever an idle lane holds.

use ir::{Binary, Cast, Combine, Compare, Math, Op, Space, Unary, address};
use llvm_sys::LLVMAtomicRMWBinOp::{self, *};

use super::Builder;
use crate::IntPredicate::*;
use crate::Opcode::*;
use crate::RealPredicate::*;
use crate::{Type, Value};

/// Whether an operation can trap, given its right operand if that is constant.
pub fn may_trap(kind: Binary, right: Option<i64>) -> bool {
    matches!(kind, Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem)
        && right.is_none_or(|divisor| matches!(divisor, 0 | -1))
}

/// Whether [`Builder::math`] can do a function.
pub fn has_instruction(function: Math) -> bool {
    math_intrinsic(function).is_some()
}

/// Whether [`Builder::atomic_update`] can do an operation, which every processor then has.
pub fn has_atomic_update(operation: Combine, ty: ir::Type) -> bool {
    atomic_operation(operation, ty.is_float()).is_some()
}

fn math_intrinsic(function: Math) -> Option<&'static str> {
    Some(match function {
        Math::Ceil => "ceil",
        Math::Copysign => "copysign",
        Math::Fabs => "fabs",
        Math::Floor => "floor",
        Math::Fma => "fma",
        Math::Fmax => "maximumnum",
        Math::Fmin => "minimumnum",
        Math::Mad => "fmuladd",
        Math::Rint => "roundeven",
        Math::Round => "round",
        Math::Sqrt => "sqrt",
        Math::Trunc => "trunc",
        _ => return None,
    })
}

fn atomic_operation(operation: Combine, is_float: bool) -> Option<LLVMAtomicRMWBinOp> {
    Some(match (operation, is_float) {
        (Combine::Add, true) => LLVMAtomicRMWBinOpFAdd,
        (Combine::Add, false) => LLVMAtomicRMWBinOpAdd,
        (Combine::Min, false) => LLVMAtomicRMWBinOpMin,
        (Combine::Max, false) => LLVMAtomicRMWBinOpMax,
        (Combine::UMin, _) => LLVMAtomicRMWBinOpUMin,
        (Combine::UMax, _) => LLVMAtomicRMWBinOpUMax,
        (Combine::And, _) => LLVMAtomicRMWBinOpAnd,
        (Combine::Or, _) => LLVMAtomicRMWBinOpOr,
        (Combine::Xor, _) => LLVMAtomicRMWBinOpXor,
        _ => return None,
    })
}

impl<'m> Builder<'m> {
    /// Any pure operation with operands but [`Op::Math`]. `right` is the second operand, if that is constant.
    pub fn compute(self, op: &Op, result: Type<'m>, operands: &[Value<'m>], right: Option<i64>) -> Value<'m> {
        let a = operands[0];
        match *op {
            Op::Unary(kind, _) => match kind {
                Unary::FNeg => self.fneg(a),
                Unary::Abs => self.lanewise("abs", &[a, self.bool(false)]),
                Unary::LeadingZeros => self.lanewise("ctlz", &[a, self.bool(false)]),
                Unary::TrailingZeros => self.lanewise("cttz", &[a, self.bool(false)]),
                Unary::PopCount => self.lanewise("ctpop", operands),
                Unary::ByteSwap => self.lanewise("bswap", operands),
                Unary::BitReverse => self.lanewise("bitreverse", operands),
            },
            Op::Binary(kind, ..) => self.total_binary(kind, a, operands[1], right),
            Op::Offset(..) => self.add(a, operands[1]),
            Op::Compare(kind, ..) => self.compare(kind, a, operands[1]),
            Op::Cast(kind, _) => self.convert(kind, a, result),
            Op::Select(..) => self.select(a, operands[1], operands[2]),
            Op::InSpace(space, _) => {
                // Struct arguments count as private.
                let (test, first, count) = match space {
                    Space::Local => (LLVMIntULT, address::LOCAL, 1),
                    Space::Private => (LLVMIntULT, address::PRIVATE, 2),
                    Space::Global | Space::Constant => (LLVMIntUGE, address::LOCAL, 3),
                };
                self.icmp(test, self.sub(self.lshr(a, address::SPACE_BITS), first), count)
            }
            _ => unreachable!("{op:?} is no arithmetic"),
        }
    }

    fn total_binary(self, kind: Binary, a: Value<'m>, b: Value<'m>, right: Option<i64>) -> Value<'m> {
        if may_trap(kind, right) {
            let signed = matches!(kind, Binary::SDiv | Binary::SRem);
            return self.divide(kind, a, b, |divisor| match a.ty().lanes() {
                Some(_) if a.ty().bits() <= 32 => self.divide_as_doubles(signed, a, divisor),
                _ => self.divide_as_integers(signed, a, divisor),
            });
        }
        let (plain, intrinsic) = (|opcode| self.binary(opcode, a, b), |name| self.lanewise(name, &[a, b]));
        let shift = |opcode| self.binary(opcode, a, self.urem(b, b.ty().bits()));
        match kind {
            Binary::Add => plain(LLVMAdd),
            Binary::Sub => plain(LLVMSub),
            Binary::Mul => plain(LLVMMul),
            Binary::SDiv => plain(LLVMSDiv),
            Binary::UDiv => plain(LLVMUDiv),
            Binary::SRem => plain(LLVMSRem),
            Binary::URem => plain(LLVMURem),
            Binary::And => plain(LLVMAnd),
            Binary::Or => plain(LLVMOr),
            Binary::Xor => plain(LLVMXor),
            Binary::FAdd => plain(LLVMFAdd),
            Binary::FSub => plain(LLVMFSub),
            Binary::FMul => plain(LLVMFMul),
            Binary::FDiv => plain(LLVMFDiv),
            Binary::Shl => shift(LLVMShl),
            Binary::LShr => shift(LLVMLShr),
            Binary::AShr => shift(LLVMAShr),
            Binary::SMin => intrinsic("smin"),
            Binary::SMax => intrinsic("smax"),
            Binary::UMin => intrinsic("umin"),
            Binary::UMax => intrinsic("umax"),
            Binary::SAddSat => intrinsic("sadd.sat"),
            Binary::UAddSat => intrinsic("uadd.sat"),
            Binary::SSubSat => intrinsic("ssub.sat"),
            Binary::USubSat => intrinsic("usub.sat"),
        }
    }

    fn compare(self, kind: Compare, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        match kind {
            Compare::Eq => self.eq(a, b),
            Compare::Ne => self.ne(a, b),
            Compare::SLt => self.icmp(LLVMIntSLT, a, b),
            Compare::SLe => self.icmp(LLVMIntSLE, a, b),
            Compare::ULt => self.ult(a, b),
            Compare::ULe => self.icmp(LLVMIntULE, a, b),
            Compare::FEq => self.fcmp(LLVMRealOEQ, a, b),
            Compare::FNe => self.fcmp(LLVMRealUNE, a, b),
            Compare::FLt => self.fcmp(LLVMRealOLT, a, b),
            Compare::FLe => self.fcmp(LLVMRealOLE, a, b),
            Compare::FUnordered => self.fcmp(LLVMRealUNO, a, b),
        }
    }

    /// A cast of `ir`, whose pointers are integers here.
    pub fn convert(self, kind: Cast, a: Value<'m>, to: Type<'m>) -> Value<'m> {
        let opcode = match kind {
            Cast::FloatToSigned => return self.saturate(true, a, to),
            Cast::FloatToUnsigned => return self.saturate(false, a, to),
            Cast::Truncate => LLVMTrunc,
            Cast::ZeroExtend => LLVMZExt,
            Cast::SignExtend => LLVMSExt,
            Cast::FloatResize if to.bits() > a.ty().bits() => LLVMFPExt,
            Cast::FloatResize => LLVMFPTrunc,
            Cast::SignedToFloat => LLVMSIToFP,
            // NVIDIA's assembler drops this conversion if the result's bits are widened next.
            Cast::UnsignedToFloat if a.ty().bits() == 1 => return self.select(a, to.float(1.0), to.float(0.0)),
            Cast::UnsignedToFloat => LLVMUIToFP,
            Cast::Bits | Cast::PtrToInt | Cast::IntToPtr => LLVMBitCast,
        };
        self.cast(opcode, a, to)
    }

    /// Makes floats of halves, and leaves every other value as it is.
    pub fn widen_half(self, a: Value<'m>) -> Value<'m> {
        if a.ty().scalar() == Some(ir::Type::F16) { self.resize(a, ir::Type::F32) } else { a }
    }

    /// LLVM's own saturating conversions work one lane at a time.
    fn saturate(self, signed: bool, a: Value<'m>, to: Type<'m>) -> Value<'m> {
        let (a, bits) = (self.widen_half(a), to.bits().min(64));
        let (opcode, lowest, highest) =
            if signed { (LLVMFPToSI, i64::MIN >> (64 - bits), i64::MAX >> (64 - bits)) } else { (LLVMFPToUI, 0, -1) };
        let beyond = 2f64.powi((bits - u32::from(signed)) as i32);
        let limits = [(LLVMRealOGE, beyond, highest), (LLVMRealOLE, lowest as f64, lowest), (LLVMRealUNO, 0.0, 0)];
        // LLVM's NVPTX target inverts a conversion to one bit.
        let plain = if bits == 1 {
            self.cast(LLVMTrunc, self.cast(opcode, a, to.with(ir::Type::I32)), to)
        } else {
            self.cast(opcode, a, to)
        };
        limits.into_iter().fold(self.freeze(plain), |result, (test, bound, saturated)| {
            self.select(self.fcmp(test, a, a.ty().float(bound)), to.constant(saturated), result)
        })
    }

    /// A division or a remainder. Dividing by zero gives the dividend, so `quotient` gets a divisor that is not zero.
    pub fn divide(
        self,
        kind: Binary,
        a: Value<'m>,
        b: Value<'m>,
        quotient: impl FnOnce(Value<'m>) -> Value<'m>,
    ) -> Value<'m> {
        let quotient = quotient(self.select(self.eq(b, 0), b.ty().constant(1), b));
        if matches!(kind, Binary::SDiv | Binary::UDiv) { quotient } else { self.sub(a, self.mul(quotient, b)) }
    }

    /// The quotient of integers of up to 32 bits, for which doubles are exact. `b` is not zero.
    pub fn divide_as_doubles(self, signed: bool, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        let (there, back) = if signed { (LLVMSIToFP, LLVMFPToSI) } else { (LLVMUIToFP, LLVMFPToUI) };
        let [wide_a, wide_b] = [a, b].map(|operand| self.cast(there, operand, a.ty().with(ir::Type::F64)));
        let whole = self.freeze(self.cast(back, self.binary(LLVMFDiv, wide_a, wide_b), a.ty()));
        if signed { self.negated_for_minus_one(a, b, whole) } else { whole }
    }

    /// The quotient of integers of any width. `b` is not zero.
    pub fn divide_as_integers(self, signed: bool, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        if !signed {
            return self.udiv(a, b);
        }
        let safe = self.select(self.eq(b, -1), b.ty().constant(1), b);
        self.negated_for_minus_one(a, b, self.binary(LLVMSDiv, a, safe))
    }

    /// The lowest integer divided by -1 wraps around.
    fn negated_for_minus_one(self, a: Value<'m>, b: Value<'m>, quotient: Value<'m>) -> Value<'m> {
        self.select(self.eq(b, -1), self.sub(a.ty().zero(), a), quotient)
    }

    /// One step of a reduction, a scan or an atomic update.
    pub fn combine(self, operation: Combine, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        let (plain, intrinsic) = (|opcode| self.binary(opcode, a, b), |name| self.lanewise(name, &[a, b]));
        match (operation, a.ty().is_float()) {
            (Combine::Add, true) => plain(LLVMFAdd),
            (Combine::Add, false) => plain(LLVMAdd),
            (Combine::Mul, true) => plain(LLVMFMul),
            (Combine::Mul, false) => plain(LLVMMul),
            (Combine::Min, true) => intrinsic("minimumnum"),
            (Combine::Min, false) => intrinsic("smin"),
            (Combine::Max, true) => intrinsic("maximumnum"),
            (Combine::Max, false) => intrinsic("smax"),
            (Combine::UMin, _) => intrinsic("umin"),
            (Combine::UMax, _) => intrinsic("umax"),
            (Combine::And, _) => plain(LLVMAnd),
            (Combine::Or, _) => plain(LLVMOr),
            (Combine::Xor, _) => plain(LLVMXor),
        }
    }

    /// Gives the old value, or nothing unless [`has_atomic_update`] holds. It is sequentially consistent.
    pub fn atomic_update(self, operation: Combine, address: Value<'m>, value: Value<'m>) -> Option<Value<'m>> {
        Some(self.atomic_rmw(atomic_operation(operation, value.ty().is_float())?, address, value))
    }

    /// A function that processors have an instruction for, and nothing for another.
    pub fn math(self, function: Math, operands: &[Value<'m>]) -> Option<Value<'m>> {
        Some(self.lanewise(math_intrinsic(function)?, operands))
    }
}
