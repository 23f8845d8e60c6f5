//! Arithmetic in which each lane stands alone.

use ir::{Binary, Builder, Cast, Compare, Math, Type, Unary, Value};
use spirv::FPRoundingMode;

use super::operands::malformed;
use crate::error::Result;
use crate::esimd::Lanewise;
use crate::form::Conversion;
use crate::lift::call::Call;
use crate::lift::scalars::{Leaves, Scalars, doubled};
use crate::lift::{convert, integers};

/// The bits of a float's fraction that a half or a tensor float lacks.
const DROPPED_BITS: i64 = 13;

fn narrowed(b: &mut Builder, exact: Value, from_signed: bool, ty: Type, to_signed: bool, saturate: bool) -> Value {
    convert::convert(b, Conversion { from_signed, to_signed, saturate, rounding: None }, exact, ty)
}

/// All ones if no bit is set.
fn zeros_before_first_bit(b: &mut Builder, kind: Unary, x: Value) -> Value {
    let (none, ones, count) = (b.compare_with(Compare::Eq, x, 0), b.constant(b.type_of(x), -1), b.unary(kind, x));
    b.select(none, ones, count)
}

fn truth_table(b: &mut Builder, table: i64, inputs: [Value; 3]) -> Value {
    let inverted = inputs.map(|input| b.not(input));
    (0..8).filter(|row| table >> row & 1 == 1).fold(b.constant(b.type_of(inputs[0]), 0), |sum, row| {
        let [x, y, z] = [0, 1, 2].map(|bit| if row >> bit & 1 == 1 { inputs[bit] } else { inverted[bit] });
        let both = b.and(x, y);
        let term = b.and(both, z);
        b.or(sum, term)
    })
}

pub fn apply(b: &mut Builder, operation: Lanewise, call: &Call) -> Result<Leaves> {
    let (operands, ty) = (call.operands, call.ty()?);
    let low_five = |b: &mut Builder, x| b.binary_with(Binary::And, x, 31);
    match operation {
        Lanewise::Math(function) if function.arity() == 1 => b.each(operands, |b, [x]| b.math(function, &[x])),
        Lanewise::Math(function) => b.each(operands, |b, [x, y]| b.math(function, &[x, y])),
        Lanewise::Binary(kind) => b.each(operands, |b, [x, y]| {
            let result = b.binary(kind, x, y);
            if ty.is_float() { result } else { b.fit(result, ty, matches!(kind, Binary::SMin | Binary::SMax)) }
        }),
        Lanewise::Abs => b.each(operands, |b, [x]| b.unary(Unary::Abs, x)),
        Lanewise::Inverse => b.each(operands, |b, [x]| {
            let one = b.float(x, 1.0);
            b.binary(Binary::FDiv, one, x)
        }),
        Lanewise::Fraction => b.each(operands, |b, [x]| {
            let whole = b.math(Math::Floor, &[x]);
            b.sub(x, whole)
        }),
        Lanewise::ClampToUnit => b.each(operands, |b, [x]| {
            let x = convert::convert(b, Conversion { from_signed: true, ..Default::default() }, x, ty);
            let (zero, one) = (b.float(x, 0.0), b.float(x, 1.0));
            let positive = b.math(Math::Fmax, &[x, zero]);
            b.math(Math::Fmin, &[positive, one])
        }),
        Lanewise::Saturate { to_signed, from_signed } => {
            b.each(operands, |b, [x]| narrowed(b, x, from_signed, ty, to_signed, true))
        }
        Lanewise::ShiftLeft { to_signed, from_signed, saturate } => b.each(operands, |b, [x, by]| {
            let register = Type::Int(b.type_of(x).bits().max(ty.bits()).max(32) as u16);
            let (x, by) = (b.fit(x, doubled(register), from_signed), b.resize(by, doubled(register)));
            let by = b.binary_with(Binary::And, by, i64::from(register.bits()) - 1);
            let exact = b.binary(Binary::Shl, x, by);
            narrowed(b, exact, from_signed, ty, to_signed, saturate)
        }),
        Lanewise::DotOfBytes { to_signed, from_signed, saturate } => b.each(operands, |b, [sum, x, y]| {
            let [x, y] = [x, y].map(|word| b.repack(&[word], &[Type::I8; 4]));
            let exact = x.into_iter().zip(y).fold(b.fit(sum, Type::I64, to_signed), |sum, (x, y)| {
                let (x, y) = (b.fit(x, Type::I64, from_signed), b.fit(y, Type::I64, from_signed));
                let product = b.mul(x, y);
                b.add(sum, product)
            });
            narrowed(b, exact, true, ty, to_signed, saturate)
        }),
        Lanewise::Rotate { left } => b.each(operands, |b, [x, by]| {
            let rotated = integers::funnel(b, x, x, by, left);
            b.resize(rotated, ty)
        }),
        Lanewise::MultiplyHigh { signed } => b.each(operands, |b, [x, y]| integers::mul_hi(b, x, y, signed)),
        Lanewise::Unary(kind) => b.each(operands, |b, [x]| {
            let result = b.unary(kind, x);
            b.resize(result, ty)
        }),
        Lanewise::FirstBitLow => b.each(operands, |b, [x]| zeros_before_first_bit(b, Unary::TrailingZeros, x)),
        Lanewise::FirstBitHigh { signed } => b.each(operands, |b, [x]| {
            let sign = if signed { b.binary_with(Binary::AShr, x, 31) } else { b.constant(ty, 0) };
            let differing = b.binary(Binary::Xor, x, sign);
            zeros_before_first_bit(b, Unary::LeadingZeros, differing)
        }),
        Lanewise::InsertField => b.each(operands, |b, [width, offset, field, base]| {
            let (width, offset) = (low_five(b, width), low_five(b, offset));
            integers::insert_field(b, base, field, offset, width)
        }),
        Lanewise::ExtractField { signed } => b.each(operands, |b, [width, offset, base]| {
            let (width, offset) = (low_five(b, width), low_five(b, offset));
            integers::extract_field(b, base, offset, width, signed)
        }),
        Lanewise::TruthTable => {
            let Some(table) = call.constant(3) else { return malformed() };
            b.each(operands, |b, inputs| truth_table(b, table, inputs))
        }
        Lanewise::Bfloat16 if ty == Type::F32 => b.each(operands, |b, [x]| convert::from_bfloat16(b, x)),
        Lanewise::Bfloat16 => b.each(operands, |b, [x]| {
            let bits = convert::to_bfloat16(b, x);
            b.reinterpret(bits, ty)
        }),
        Lanewise::TensorFloat => b.each(operands, |b, [x]| {
            let bits = convert::round_fraction(b, x, DROPPED_BITS);
            b.reinterpret(bits, ty)
        }),
        Lanewise::StochasticRound => b.each(operands, |b, [x, random]| {
            let (bits, random) = (b.bits_of(x), b.bits_of(random));
            let random = b.resize(random, Type::I32);
            let random = b.binary_with(Binary::And, random, (1 << DROPPED_BITS) - 1);
            let nudged = b.add(bits, random);
            let (nudged, size) = (b.cast(Cast::Bits, nudged, Type::F32), b.abs(x));
            let finite = b.compare_float(Compare::FLt, size, f32::MAX.into());
            let nudged = b.select(finite, nudged, x);
            convert::convert(b, Conversion { rounding: Some(FPRoundingMode::RTZ), ..Default::default() }, nudged, ty)
        }),
    }
}
