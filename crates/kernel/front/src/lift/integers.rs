//! Integer functions.

use ir::{Binary, Builder, Compare, Type, Unary, Value};
use smallvec::smallvec;
use spirv::{Op, OpenClOp};

use super::call::Call;
use super::convert;
use super::scalars::{Leaves, Scalars, doubled, leaves_at, scalar_at};
use crate::error::Result;

fn shift_right(signed: bool) -> Binary {
    if signed { Binary::AShr } else { Binary::LShr }
}

fn min_max(signed: bool) -> (Binary, Binary) {
    if signed { (Binary::SMin, Binary::SMax) } else { (Binary::UMin, Binary::UMax) }
}

/// The exact result, in twice the width.
pub fn widened(b: &mut Builder, kind: Binary, x: Value, y: Value, signed: bool) -> Value {
    let [x, y] = [x, y].map(|operand| b.fit(operand, doubled(b.type_of(operand)), signed));
    b.binary(kind, x, y)
}

pub fn mul_hi(b: &mut Builder, x: Value, y: Value, signed: bool) -> Value {
    let (ty, product) = (b.type_of(x), widened(b, Binary::Mul, x, y, signed));
    let high = b.binary_with(Binary::LShr, product, ty.bits().into());
    b.resize(high, ty)
}

/// Shifts `high` and `low` as one number, and gives the half that the bits move towards.
pub fn funnel(b: &mut Builder, high: Value, low: Value, by: Value, left: bool) -> Value {
    let width = i64::from(b.type_of(high).bits());
    let (near, far, towards, away) =
        if left { (high, low, Binary::Shl, Binary::LShr) } else { (low, high, Binary::LShr, Binary::Shl) };
    let (by, last) = (b.binary_with(Binary::URem, by, width), b.constant(b.type_of(by), width - 1));
    // In two steps, as the count must stay below the width.
    let (rest, far) = (b.sub(last, by), b.binary_with(away, far, 1));
    let (near, far) = (b.binary(towards, near, by), b.binary(away, far, rest));
    b.or(near, far)
}

/// The bits of `set` where the mask has ones, and those of `clear` elsewhere.
pub fn bit_select(b: &mut Builder, clear: Value, set: Value, mask: Value) -> Value {
    let inverse = b.not(mask);
    let (clear, set) = (b.and(clear, inverse), b.and(set, mask));
    b.or(clear, set)
}

/// Ones in the lowest `count` bits, which may be all.
fn low_mask(b: &mut Builder, count: Value) -> Value {
    let ones = b.constant(b.type_of(count), -1);
    let (partial, above) =
        (b.compare_with(Compare::ULt, count, b.type_of(count).bits().into()), b.binary(Binary::Shl, ones, count));
    let below = b.not(above);
    b.select(partial, below, ones)
}

pub fn insert_field(b: &mut Builder, base: Value, field: Value, offset: Value, count: Value) -> Value {
    let [offset, count] = [offset, count].map(|number| b.resize(number, b.type_of(base)));
    let mask = low_mask(b, count);
    let [field, mask] = [field, mask].map(|bits| b.binary(Binary::Shl, bits, offset));
    bit_select(b, base, field, mask)
}

pub fn extract_field(b: &mut Builder, base: Value, offset: Value, count: Value, signed: bool) -> Value {
    let [offset, count] = [offset, count].map(|number| b.resize(number, b.type_of(base)));
    let (mask, shifted) = (low_mask(b, count), b.binary(Binary::LShr, base, offset));
    let field = b.and(shifted, mask);
    if !signed {
        return field;
    }
    let magnitude = b.binary_with(Binary::LShr, mask, 1);
    let sign = b.binary(Binary::Xor, mask, magnitude);
    let flipped = b.binary(Binary::Xor, field, sign);
    b.sub(flipped, sign)
}

pub fn dot_product(b: &mut Builder, op: Op, accumulates: bool, call: &Call) -> Result<Leaves> {
    let (ty, signs) = (call.ty()?, [!matches!(op, Op::UDot | Op::UDotAccSat), matches!(op, Op::SDot | Op::SDotAccSat)]);
    let mut factors = Vec::new();
    for (index, signed) in signs.into_iter().enumerate() {
        let given = leaves_at(call.operands, index)?;
        let elements = if given.len() == 1 { b.repack(given, &[Type::I8; 4]) } else { given.clone() };
        factors.push(elements.into_iter().map(|element| b.fit(element, ty, signed)).collect());
    }
    let sum = super::floats::dot(b, &factors)?;
    let kind = if signs[0] { Binary::SAddSat } else { Binary::UAddSat };
    Ok(smallvec![if accumulates { b.binary(kind, sum, scalar_at(call.operands, 2)?) } else { sum }])
}

/// None if the function is not one of integers.
pub fn opencl(b: &mut Builder, op: OpenClOp, operands: &[Leaves]) -> Option<Result<Leaves>> {
    use OpenClOp::*;
    let signed =
        matches!(op, s_abs_diff | s_hadd | s_rhadd | s_clamp | s_mad_hi | s_mad_sat | s_mul_hi | s_min | s_max);
    let (min, max) = min_max(signed);
    let unary = |b: &mut Builder, kind| b.each(operands, |b, [x]| b.unary(kind, x));
    let binary = |b: &mut Builder, kind| b.each(operands, |b, [x, y]| b.binary(kind, x, y));
    Some(match op {
        u_abs => b.each(operands, |_, [x]| x),
        s_abs => unary(b, Unary::Abs),
        clz => unary(b, Unary::LeadingZeros),
        ctz => unary(b, Unary::TrailingZeros),
        popcount => unary(b, Unary::PopCount),
        s_add_sat => binary(b, Binary::SAddSat),
        u_add_sat => binary(b, Binary::UAddSat),
        s_sub_sat => binary(b, Binary::SSubSat),
        u_sub_sat => binary(b, Binary::USubSat),
        s_min | u_min => binary(b, min),
        s_max | u_max => binary(b, max),
        s_mul24 | u_mul24 => binary(b, Binary::Mul),
        s_mad24 | u_mad24 | s_mad_hi | u_mad_hi => b.each(operands, |b, [x, y, z]| {
            let product = if matches!(op, s_mad24 | u_mad24) { b.mul(x, y) } else { mul_hi(b, x, y, signed) };
            b.add(product, z)
        }),
        s_mul_hi | u_mul_hi => b.each(operands, |b, [x, y]| mul_hi(b, x, y, signed)),
        s_mad_sat | u_mad_sat => b.each(operands, |b, [x, y, z]| {
            let product = widened(b, Binary::Mul, x, y, signed);
            let z = b.fit(z, b.type_of(product), signed);
            let sum = b.add(product, z);
            convert::saturated(b, sum, signed, b.type_of(x), signed)
        }),
        s_abs_diff | u_abs_diff => b.each(operands, |b, [x, y]| {
            let (larger, smaller) = (b.binary(max, x, y), b.binary(min, x, y));
            b.sub(larger, smaller)
        }),
        s_hadd | u_hadd | s_rhadd | u_rhadd => b.each(operands, |b, [x, y]| {
            let differing = b.binary(Binary::Xor, x, y);
            let half = b.binary_with(shift_right(signed), differing, 1);
            let (common, kind) =
                if matches!(op, s_hadd | u_hadd) { (b.and(x, y), Binary::Add) } else { (b.or(x, y), Binary::Sub) };
            b.binary(kind, common, half)
        }),
        s_clamp | u_clamp => b.each(operands, |b, [x, low, high]| {
            let raised = b.binary(max, x, low);
            b.binary(min, raised, high)
        }),
        rotate => b.each(operands, |b, [x, by]| funnel(b, x, x, by, true)),
        s_upsample | u_upsample => {
            b.each(operands, |b, [high, low]| b.repack(&[low, high], &[doubled(b.type_of(low))])[0])
        }
        _ => return None,
    })
}
