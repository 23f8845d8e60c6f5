//! The operations on numbers. Results may have more bits than their type; the caller cuts them.

use super::math;
use crate::scalar::{Bits, from_float, signed, to_float, truncated};
use crate::{Binary, Cast, Combine, Compare, Op, Type, Unary};

fn sign_bit(ty: Type) -> Bits {
    1 << (ty.bits() - 1)
}

fn saturated(ty: Type, value: i128) -> Bits {
    value.clamp(signed(ty, sign_bit(ty)), signed(ty, sign_bit(ty) - 1)).cast_unsigned()
}

/// An operation on numbers, or a choice between two values. `ty` is the type of the first operand.
pub fn evaluate(op: &Op, ty: Type, result: Type, operands @ [a, b, c]: [Bits; 3]) -> Bits {
    match *op {
        Op::Unary(kind, _) => unary(kind, ty, a),
        Op::Binary(kind, ..) => binary(kind, ty, a, b),
        Op::Compare(kind, ..) => compare(kind, ty, a, b).into(),
        Op::Cast(kind, _) => cast(kind, ty, result, a),
        Op::Select(..) if a != 0 => b,
        Op::Select(..) => c,
        Op::Math(function, _) => math::apply(function, ty, &operands),
        _ => unreachable!("{op:?} is no arithmetic"),
    }
}

pub fn unary(kind: Unary, ty: Type, a: Bits) -> Bits {
    let unused = Bits::BITS - ty.bits();
    match kind {
        Unary::FNeg => a ^ sign_bit(ty),
        Unary::Abs => signed(ty, a).unsigned_abs(),
        Unary::PopCount => a.count_ones().into(),
        Unary::LeadingZeros => (a.leading_zeros() - unused).into(),
        Unary::TrailingZeros => a.trailing_zeros().min(ty.bits()).into(),
        Unary::ByteSwap => a.swap_bytes() >> unused,
        Unary::BitReverse => a.reverse_bits() >> unused,
    }
}

pub fn binary(kind: Binary, ty: Type, a: Bits, b: Bits) -> Bits {
    let (signed_a, signed_b, count) = (signed(ty, a), signed(ty, b), b % Bits::from(ty.bits()));
    // A double has more than twice the digits of a float, so rounding twice does no harm here.
    let (x, y) = (to_float(ty, a), to_float(ty, b));
    match kind {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem if b == 0 => a,
        Binary::SDiv => signed_a.wrapping_div(signed_b).cast_unsigned(),
        Binary::UDiv => a / b,
        Binary::SRem => signed_a.wrapping_rem(signed_b).cast_unsigned(),
        Binary::URem => a % b,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << count,
        Binary::LShr => a >> count,
        Binary::AShr => (signed_a >> count).cast_unsigned(),
        Binary::SMin => signed_a.min(signed_b).cast_unsigned(),
        Binary::SMax => signed_a.max(signed_b).cast_unsigned(),
        Binary::UMin => a.min(b),
        Binary::UMax => a.max(b),
        Binary::SAddSat => saturated(ty, signed_a.saturating_add(signed_b)),
        Binary::UAddSat => a.saturating_add(b).min(truncated(ty, Bits::MAX)),
        Binary::SSubSat => saturated(ty, signed_a.saturating_sub(signed_b)),
        Binary::USubSat => a.saturating_sub(b),
        Binary::FAdd => from_float(ty, x + y),
        Binary::FSub => from_float(ty, x - y),
        Binary::FMul => from_float(ty, x * y),
        Binary::FDiv => from_float(ty, x / y),
    }
}

pub fn compare(kind: Compare, ty: Type, a: Bits, b: Bits) -> bool {
    let (x, y) = (to_float(ty, a), to_float(ty, b));
    match kind {
        Compare::Eq => a == b,
        Compare::Ne => a != b,
        Compare::SLt => signed(ty, a) < signed(ty, b),
        Compare::SLe => signed(ty, a) <= signed(ty, b),
        Compare::ULt => a < b,
        Compare::ULe => a <= b,
        Compare::FEq => x == y,
        Compare::FNe => x != y,
        Compare::FLt => x < y,
        Compare::FLe => x <= y,
        Compare::FUnordered => x.is_nan() || y.is_nan(),
    }
}

pub fn cast(kind: Cast, from: Type, to: Type, a: Bits) -> Bits {
    match kind {
        Cast::Truncate | Cast::ZeroExtend | Cast::Bits | Cast::PtrToInt | Cast::IntToPtr => a,
        Cast::SignExtend => signed(from, a).cast_unsigned(),
        Cast::FloatResize => from_float(to, to_float(from, a)),
        Cast::FloatToSigned => saturated(to, to_float(from, a) as i128),
        Cast::FloatToUnsigned => (to_float(from, a) as Bits).min(truncated(to, Bits::MAX)),
        // By way of a double, these would round twice.
        Cast::SignedToFloat if to == Type::F32 => (signed(from, a) as f32).to_bits().into(),
        Cast::UnsignedToFloat if to == Type::F32 => (a as f32).to_bits().into(),
        Cast::SignedToFloat => from_float(to, signed(from, a) as f64),
        Cast::UnsignedToFloat => from_float(to, a as f64),
    }
}

/// One step of a reduction, a scan or an atomic update.
pub fn combine(operation: Combine, ty: Type, a: Bits, b: Bits) -> Bits {
    let kind = match (operation, ty.is_float()) {
        (Combine::Min, true) => return from_float(ty, libm::fminimum_num(to_float(ty, a), to_float(ty, b))),
        (Combine::Max, true) => return from_float(ty, libm::fmaximum_num(to_float(ty, a), to_float(ty, b))),
        (Combine::Add, true) => Binary::FAdd,
        (Combine::Mul, true) => Binary::FMul,
        _ => operation.on_integers(),
    };
    truncated(ty, binary(kind, ty, a, b))
}
