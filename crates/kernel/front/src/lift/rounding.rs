//! Arithmetic that rounds up, down or towards zero.
//!
//! The nearest result is moved by one step if it lies on the wrong side of the exact one. For every operation that side
//! is the sign of some `x * y + z - r`. The terms are scaled to about 1, so that nothing overflows or underflows, and
//! summed without error as an expansion (Shewchuk, 1997), whose largest part has the sign of the whole.

use ir::{Binary, Builder, Cast, Compare, Math, Op, Type, Unary, Value};
use spirv::FPRoundingMode;

use super::convert::directed;
use super::floats::is_finite;
use super::scalars::{Leaves, Scalars};
use crate::error::Result;
use crate::form::Rounded;

/// Below any other term.
const EXPONENT_OF_ZERO: i64 = -100_000;

pub fn apply(b: &mut Builder, operation: Rounded, mode: FPRoundingMode, operands: &[Leaves]) -> Result<Leaves> {
    match operation {
        Rounded::Fma => b.each(operands, |b, all| fused(b, mode, all)),
        Rounded::Add | Rounded::Sub => b.each(operands, |b, [x, y]| {
            let sign = b.float(x, if operation == Rounded::Add { 1.0 } else { -1.0 });
            fused(b, mode, [y, sign, x])
        }),
        Rounded::Mul => b.each(operands, |b, [x, y]| {
            let (nearest, zero) = (b.mul(x, y), b.float(x, 0.0));
            let missing = shortfall(b, [x, y, zero], nearest);
            settle(b, mode, nearest, missing, &[x, y])
        }),
        Rounded::Div => b.each(operands, |b, [x, y]| {
            let (nearest, zero) = (b.binary(Binary::FDiv, x, y), b.float(x, 0.0));
            let (negative, opposite, size) = (b.sign_bit(y), b.unary(Unary::FNeg, x), b.abs(y));
            let (dividend, taken) = (b.select(negative, opposite, x), b.unary(Unary::FNeg, nearest));
            let missing = shortfall(b, [taken, size, dividend], zero);
            // The infinity of a division by zero is exact.
            let (is_zero, nan) = (b.compare_float(Compare::FEq, y, 0.0), b.float(x, f64::NAN));
            let divisor = b.select(is_zero, nan, y);
            settle(b, mode, nearest, missing, &[x, divisor])
        }),
        Rounded::Sqrt => b.each(operands, |b, [x]| {
            let (nearest, zero) = (b.math(Math::Sqrt, &[x]), b.float(x, 0.0));
            let taken = b.unary(Unary::FNeg, nearest);
            let missing = shortfall(b, [taken, nearest, x], zero);
            settle(b, mode, nearest, missing, &[x])
        }),
    }
}

fn fused(b: &mut Builder, mode: FPRoundingMode, all @ [x, y, z]: [Value; 3]) -> Value {
    let nearest = if mode == FPRoundingMode::RTN {
        // Rounding down, terms that cancel give a negative zero.
        let [x, z] = [x, z].map(|term| b.unary(Unary::FNeg, term));
        let opposite = b.math(Math::Fma, &[x, y, z]);
        b.unary(Unary::FNeg, opposite)
    } else {
        b.math(Math::Fma, &all)
    };
    let missing = shortfall(b, all, nearest);
    settle(b, mode, nearest, missing, &all)
}

/// `missing` has the sign of the exact result less the nearest, if all is finite.
fn settle(b: &mut Builder, mode: FPRoundingMode, nearest: Value, missing: Value, operands: &[Value]) -> Value {
    let finite = operands.iter().fold(b.constant(Type::BOOL, 1), |all, &operand| {
        let own = is_finite(b, operand);
        b.and(all, own)
    });
    let (overflows, opposite) = (b.is_infinite(nearest), b.unary(Unary::FNeg, nearest));
    let (opposite, zero) = (b.cast(Cast::FloatResize, opposite, b.type_of(missing)), b.float(missing, 0.0));
    let missing = b.select(overflows, opposite, missing);
    let missing = b.select(finite, missing, zero);
    let (above, below) = (b.compare(Compare::FLt, missing, zero), b.compare(Compare::FLt, zero, missing));
    directed(b, mode, nearest, above, below)
}

/// A float with the sign of `x * y + z - result`, where `result` is zero or close to the rest.
fn shortfall(b: &mut Builder, terms: [Value; 3], result: Value) -> Value {
    // A half's digits fit a float, and a device need not have doubles.
    let (ty, digits) = if b.type_of(result) == Type::F64 { (Type::F64, 53) } else { (Type::F32, 24) };
    let [(x, of_x), (y, of_y), (z, of_z)] = terms.map(|term| {
        let wide = b.cast(Cast::FloatResize, term, ty);
        let exponent = b.value(Op::Math(Math::FrexpExponent, [wide][..].into()), Type::I32);
        let (is_zero, lowest) = (b.compare_float(Compare::FEq, wide, 0.0), b.constant(Type::I32, EXPONENT_OF_ZERO));
        (b.math(Math::FrexpFraction, &[wide]), b.select(is_zero, lowest, exponent))
    });
    let of_product = b.add(of_x, of_y);
    let top = b.binary(Binary::SMax, of_product, of_z);
    // Of a term that lies beyond all digits of the other, only the sign matters.
    let [x, z] = [(x, of_product), (z, of_z)].map(|(fraction, exponent)| {
        let below = b.sub(exponent, top);
        let below = b.binary_with(Binary::SMax, below, -2 * digits - 8);
        b.math(Math::Ldexp, &[fraction, below])
    });
    let (zero, result) = (b.constant(Type::I32, 0), b.cast(Cast::FloatResize, result, ty));
    let (down, opposite) = (b.sub(zero, top), b.unary(Unary::FNeg, result));
    let (taken, high) = (b.math(Math::Ldexp, &[opposite, down]), b.mul(x, y));
    let less_high = b.unary(Unary::FNeg, high);
    let mut parts = vec![b.math(Math::Fma, &[x, y, less_high]), high];
    for mut carried in [z, taken] {
        for part in &mut parts {
            (carried, *part) = two_sum(b, carried, *part);
        }
        parts.push(carried);
    }
    parts[1..].iter().fold(parts[0], |smaller, &part| {
        let is_zero = b.compare_float(Compare::FEq, part, 0.0);
        b.select(is_zero, smaller, part)
    })
}

/// The nearest sum, and what it lacks.
fn two_sum(b: &mut Builder, x: Value, y: Value) -> (Value, Value) {
    let sum = b.add(x, y);
    let of_y = b.sub(sum, x);
    let of_x = b.sub(sum, of_y);
    let (lost_x, lost_y) = (b.sub(x, of_x), b.sub(y, of_y));
    (sum, b.add(lost_x, lost_y))
}
