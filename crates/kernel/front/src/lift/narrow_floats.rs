//! bfloat16 and the floats of 8 bits, which a kernel holds as integers and computes with as floats of 32 bits.

use ir::{Binary, Builder, Cast, Compare, Math, Type, Value};
use spirv::{FPEncoding, FPRoundingMode};

use super::convert::{directed, from_bfloat16, round_fraction, to_bfloat16_checked};
use super::scalars::Scalars;
use crate::form::Conversion;

/// All but the sign. It is a NaN in both formats of 8 bits.
const MAGNITUDE: i64 = 0x7f;

pub fn decode(b: &mut Builder, encoding: FPEncoding, x: Value) -> Value {
    if encoding == FPEncoding::BFloat16KHR {
        return from_bfloat16(b, x);
    }
    let zero = b.constant(Type::I8, 0);
    let high = b.repack(&[zero, x], &[Type::I16])[0];
    let as_half = |b: &mut Builder, bits| {
        let half = b.reinterpret(bits, Type::F16);
        b.cast(Cast::FloatResize, half, Type::F32)
    };
    if encoding == FPEncoding::Float8E5M2EXT {
        return as_half(b, high);
    }
    // With a zero before its exponent it is a half, 256 times too small.
    let spread = b.binary_with(Binary::AShr, high, 1);
    let bits = b.binary_with(Binary::And, spread, !0x4000);
    let (small, magnitude) = (as_half(b, bits), b.binary_with(Binary::And, x, MAGNITUDE));
    let (factor, nan) = (b.float(small, 256.0), b.float(small, f64::NAN));
    let (is_nan, number) = (b.compare_with(Compare::Eq, magnitude, MAGNITUDE), b.mul(small, factor));
    b.select(is_nan, nan, number)
}

pub fn encode(
    b: &mut Builder,
    encoding: FPEncoding,
    Conversion { saturate, rounding, .. }: Conversion,
    x: Value,
) -> Value {
    // The bits of the fraction, the bias, and the largest number. What follows that is a NaN or the infinity.
    let (fraction, bias, largest) = match encoding {
        FPEncoding::BFloat16KHR => {
            let nearest = to_bfloat16_checked(b, x);
            return redirected(b, encoding, rounding, x, nearest);
        }
        FPEncoding::Float8E4M3EXT => (3, 7, 0x7e),
        FPEncoding::Float8E5M2EXT => (2, 15, 0x7b),
    };
    let size = b.abs(x);
    let rounded = round_fraction(b, size, 23 - fraction);
    let high = b.binary_with(Binary::LShr, rounded, 23 - fraction);
    let normal = b.binary_with(Binary::Sub, high, (127 - bias) << fraction);
    let per_step = b.float(x, 2f64.powi((bias - 1 + fraction) as i32));
    let steps = b.mul(size, per_step);
    let steps = b.math(Math::Rint, &[steps]);
    let (subnormal, is_small) = (
        b.cast(Cast::FloatToUnsigned, steps, Type::I32),
        b.compare_float(Compare::FLt, size, 2f64.powi(1 - bias as i32)),
    );
    let code = b.select(is_small, subnormal, normal);
    let code = b.binary_with(Binary::UMin, code, largest + 1);
    let (is_nan, nan, negative) = (b.is_nan(x), b.constant(Type::I32, MAGNITUDE), b.sign_bit(x));
    let code = b.select(is_nan, nan, code);
    let with_sign = |b: &mut Builder, code| {
        let (magnitude, negative) = (b.resize(code, Type::I8), b.resize(negative, Type::I8));
        let sign = b.binary_with(Binary::Shl, negative, 7);
        b.or(sign, magnitude)
    };
    let nearest = with_sign(b, code);
    let result = redirected(b, encoding, rounding, x, nearest);
    if !saturate {
        return result;
    }
    let magnitude = b.binary_with(Binary::And, result, MAGNITUDE);
    let finite = b.binary_with(Binary::UMin, magnitude, largest);
    let finite = with_sign(b, finite);
    b.select(is_nan, result, finite)
}

fn redirected(b: &mut Builder, encoding: FPEncoding, mode: Option<FPRoundingMode>, x: Value, nearest: Value) -> Value {
    let Some(mode) = mode.filter(|&mode| mode != FPRoundingMode::RTE) else { return nearest };
    let back = decode(b, encoding, nearest);
    let (above, below) = (b.compare(Compare::FLt, x, back), b.compare(Compare::FLt, back, x));
    directed(b, mode, nearest, above, below)
}
