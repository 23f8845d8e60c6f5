//! Conversions that saturate or round in a chosen way.

use ir::{Binary, Builder, Cast, Compare, Math, Type, Value};
use spirv::FPRoundingMode::{self, RTE, RTN, RTP, RTZ};

use super::scalars::Scalars;
use crate::form::Conversion;

fn to_integer(signed: bool) -> Cast {
    if signed { Cast::FloatToSigned } else { Cast::FloatToUnsigned }
}

/// A float that gives the right integer when its fraction is dropped.
fn whole(b: &mut Builder, rounding: Option<FPRoundingMode>, x: Value) -> Value {
    match rounding {
        None | Some(RTZ) => x,
        Some(RTE) => b.math(Math::Rint, &[x]),
        Some(RTP) => b.math(Math::Ceil, &[x]),
        Some(RTN) => b.math(Math::Floor, &[x]),
    }
}

/// One of the source's own, in which a float has to fit its integer unless it saturates.
pub fn convert_checked(b: &mut Builder, conversion: Conversion, x: Value, to: Type) -> Value {
    if conversion.saturate || to.is_float() || !b.type_of(x).is_float() {
        return convert(b, conversion, x, to);
    }
    let whole = whole(b, conversion.rounding, x);
    checks::rules::conversions::to_integer(b, conversion.to_signed, whole, to)
}

pub fn convert(b: &mut Builder, conversion: Conversion, x: Value, to: Type) -> Value {
    let Conversion { from_signed, to_signed, saturate, rounding } = conversion;
    let from = b.type_of(x);
    match (from.is_float(), to.is_float()) {
        (false, false) if saturate => saturated(b, x, from_signed, to, to_signed),
        (false, false) => b.fit(x, to, from_signed),
        (true, false) => {
            let whole = whole(b, rounding, x);
            b.cast(to_integer(to_signed), whole, to)
        }
        (true, true) => {
            let nearest = b.cast(Cast::FloatResize, x, to);
            let Some(mode) = rounding.filter(|&mode| mode != RTE && to.bits() < from.bits()) else { return nearest };
            let back = b.cast(Cast::FloatResize, nearest, from);
            let (above, below) = (b.compare(Compare::FLt, x, back), b.compare(Compare::FLt, back, x));
            directed(b, mode, nearest, above, below)
        }
        (false, true) => {
            let nearest = b.cast(if from_signed { Cast::SignedToFloat } else { Cast::UnsignedToFloat }, x, to);
            let Some(mode) = rounding.filter(|&mode| mode != RTE) else { return nearest };
            let (back, less) =
                (b.cast(to_integer(from_signed), nearest, from), if from_signed { Compare::SLt } else { Compare::ULt });
            let (above, below) = (b.compare(less, x, back), b.compare(less, back, x));
            // The way back saturates, which hides a result beyond the integer's range.
            let end = b.float(nearest, 2f64.powi(from.bits() as i32 - i32::from(from_signed)));
            let (too_high, too_low) =
                (b.compare(Compare::FLe, end, nearest), b.compare_float(Compare::FEq, nearest, f64::NEG_INFINITY));
            let (above, below) = (b.or(above, too_high), b.or(below, too_low));
            directed(b, mode, nearest, above, below)
        }
    }
}

/// Moves the nearest float by one step if it is on the wrong side of the exact value.
pub fn directed(b: &mut Builder, mode: FPRoundingMode, nearest: Value, above: Value, below: Value) -> Value {
    let (negative, bits) = (b.sign_bit(nearest), b.bits_of(nearest));
    let (larger, smaller) = (b.binary_with(Binary::Add, bits, 1), b.binary_with(Binary::Sub, bits, 1));
    let (wrong, moved) = match mode {
        RTP => (below, b.select(negative, smaller, larger)),
        RTN => (above, b.select(negative, larger, smaller)),
        _ => (b.select(negative, below, above), smaller),
    };
    let bits = b.select(wrong, moved, bits);
    b.reinterpret(bits, b.type_of(nearest))
}

pub fn saturated(b: &mut Builder, mut x: Value, from_signed: bool, to: Type, to_signed: bool) -> Value {
    let from = b.type_of(x);
    let (lowest, highest) = b.limits(to, to_signed);
    if from_signed && (!to_signed || to.bits() < from.bits()) {
        let lowest = b.fit(lowest, from, true);
        x = b.binary(Binary::SMax, x, lowest);
    }
    if to.bits() - u32::from(to_signed) < from.bits() - u32::from(from_signed) {
        let highest = b.resize(highest, from);
        x = b.binary(if from_signed { Binary::SMin } else { Binary::UMin }, x, highest);
    }
    b.fit(x, to, from_signed)
}

/// The bits of a 32-bit float, with the lowest of its fraction rounded away to even. A NaN stays one.
pub fn round_fraction(b: &mut Builder, x: Value, dropped: i64) -> Value {
    const QUIET: i64 = 1 << 22;
    let bits = b.bits_of(x);
    let kept = b.binary_with(Binary::LShr, bits, dropped);
    let odd = b.binary_with(Binary::And, kept, 1);
    let bias = b.binary_with(Binary::Add, odd, (1 << (dropped - 1)) - 1);
    let (nan, quiet, rounded) = (b.is_nan(x), b.binary_with(Binary::Or, bits, QUIET), b.add(bits, bias));
    let bits = b.select(nan, quiet, rounded);
    b.binary_with(Binary::And, bits, -1 << dropped)
}

pub fn to_bfloat16(b: &mut Builder, x: Value) -> Value {
    let bits = round_fraction(b, x, 16);
    let high = b.binary_with(Binary::LShr, bits, 16);
    b.resize(high, Type::I16)
}

/// The same for one of the source's own conversions, which may overflow.
pub fn to_bfloat16_checked(b: &mut Builder, x: Value) -> Value {
    let rounded = to_bfloat16(b, x);
    checks::rules::floats::check_bfloat16(b, x, rounded);
    rounded
}

pub fn from_bfloat16(b: &mut Builder, x: Value) -> Value {
    let zero = b.constant(Type::I16, 0);
    b.repack(&[zero, x], &[Type::F32])[0]
}

/// Between a matrix product's sum and the type in which it is passed. Among floats, a 16-bit integer is a bfloat16.
pub fn convert_sum(b: &mut Builder, sum: Value, to: Type) -> Value {
    match (b.type_of(sum), to) {
        (Type::I16, Type::F32) => from_bfloat16(b, sum),
        (Type::F32, Type::I16) => to_bfloat16(b, sum),
        _ => b.cast(Cast::FloatResize, sum, to),
    }
}

/// The bits of a float that a matrix unit looks at.
pub fn tensor_float(b: &mut Builder, x: Value) -> Value {
    let bits = b.bits_of(x);
    let kept = b.binary_with(Binary::And, bits, -1 << 13);
    b.reinterpret(kept, Type::F32)
}
