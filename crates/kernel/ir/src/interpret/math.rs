//! The floating-point functions, in doubles, from a library that neither engine uses.

use std::f64::consts::PI;

use crate::scalar::{Bits, from_float, signed, to_float};
use crate::{Math, Type};

/// `ty` is that of the first operand.
pub fn apply(function: Math, ty: Type, operands: &[Bits]) -> Bits {
    let bits = |number: usize| operands.get(number).copied().unwrap_or(0);
    let [x, y, z] = [0, 1, 2].map(|number| to_float(ty, bits(number)));
    let n = signed(Type::I32, bits(1)) as i32;
    let integer = |value: i32| value.cast_unsigned().into();
    let value = match function {
        Math::FrexpExponent => return integer(libm::frexp(x).1),
        Math::Ilogb => return integer(if x.is_nan() { i32::MAX } else { libm::ilogb(x) }),
        Math::LgammaSign => return integer(libm::lgamma_r(x).1),
        Math::RemquoQuotient => return integer(libm::remquo(x, y).1 % 128),
        Math::Nextafter => return next_after(ty, bits(0), x, y),
        Math::Fma | Math::Mad if ty == Type::F32 => libm::fmaf(x as f32, y as f32, z as f32).into(),
        Math::Fma | Math::Mad => libm::fma(x, y, z),
        Math::Acos => libm::acos(x),
        Math::Acosh => libm::acosh(x),
        Math::Acospi => libm::acos(x) / PI,
        Math::Asin => libm::asin(x),
        Math::Asinh => libm::asinh(x),
        Math::Asinpi => libm::asin(x) / PI,
        Math::Atan => libm::atan(x),
        Math::Atan2 => libm::atan2(x, y),
        Math::Atan2pi => libm::atan2(x, y) / PI,
        Math::Atanh => libm::atanh(x),
        Math::Atanpi => libm::atan(x) / PI,
        Math::Cbrt => libm::cbrt(x),
        Math::Ceil => libm::ceil(x),
        Math::Copysign => libm::copysign(x, y),
        Math::Cos => libm::cos(x),
        Math::Cosh => libm::cosh(x),
        Math::Cospi => sin_pi(0.5 - (x % 2.0).abs()) + 0.0,
        Math::Erf => libm::erf(x),
        Math::Erfc => libm::erfc(x),
        Math::Exp => libm::exp(x),
        Math::Exp10 => libm::exp10(x),
        Math::Exp2 => libm::exp2(x),
        Math::Expm1 => libm::expm1(x),
        Math::Fabs => libm::fabs(x),
        Math::Floor => libm::floor(x),
        Math::Fmax => libm::fmaximum_num(x, y),
        Math::Fmin => libm::fminimum_num(x, y),
        Math::Fmod => libm::fmod(x, y),
        Math::FrexpFraction => libm::frexp(x).0,
        Math::Hypot => libm::hypot(x, y),
        Math::Ldexp => libm::ldexp(x, n),
        Math::Lgamma => libm::lgamma(x),
        Math::Log => libm::log(x),
        Math::Log10 => libm::log10(x),
        Math::Log1p => libm::log1p(x),
        Math::Log2 => libm::log2(x),
        Math::Logb if x.is_finite() && x != 0.0 => libm::ilogb(x).into(),
        Math::Logb => libm::log2(x.abs()),
        Math::Pow => libm::pow(x, y),
        Math::Pown => libm::pow(x, n.into()),
        // What is no number as exp(y log x) is none here, unlike for `pow`.
        Math::Powr if (y * libm::log(x)).is_nan() => f64::NAN,
        Math::Powr => libm::pow(x.abs(), y),
        Math::Remainder => libm::remainder(x, y),
        Math::Rint => libm::roundeven(x),
        Math::Rootn if n == 0 || x < 0.0 && n % 2 == 0 => f64::NAN,
        Math::Rootn => root(x.abs(), n.into()).copysign(if n % 2 == 0 { 1.0 } else { x }),
        Math::Round => libm::round(x),
        Math::Rsqrt => libm::sqrt(x).recip(),
        Math::Sin => libm::sin(x),
        Math::Sinh => libm::sinh(x),
        Math::Sinpi => sin_pi(x),
        Math::Sqrt => libm::sqrt(x),
        Math::Tan => libm::tan(x),
        Math::Tanh => libm::tanh(x),
        Math::Tanpi => sin_pi(x) / (sin_pi(0.5 - (x % 2.0).abs()) + 0.0),
        Math::Tgamma => libm::tgamma(x),
        Math::Trunc => libm::trunc(x),
    };
    from_float(ty, value)
}

/// What the exponent loses in rounding would grow with the logarithm of `x`, so it is put back.
fn root(x: f64, n: f64) -> f64 {
    let (rough, lost) = (libm::pow(x, n.recip()), libm::fma(-n, n.recip(), 1.0) / n);
    if rough.is_normal() { libm::fma(rough, lost * libm::log(x), rough) } else { rough }
}

/// Whole turns are taken off before the product with pi rounds.
fn sin_pi(x: f64) -> f64 {
    let whole = libm::roundeven(x);
    let sine = libm::sin(PI * (x - whole)) * if whole % 2.0 == 0.0 { 1.0 } else { -1.0 };
    if sine == 0.0 { sine.copysign(x) } else { sine }
}

fn next_after(ty: Type, bits: Bits, x: f64, y: f64) -> Bits {
    if x.is_nan() || y.is_nan() || x == y {
        from_float(ty, if x.is_nan() { x } else { y })
    } else if x == 0.0 {
        from_float(ty, 0f64.copysign(y)) + 1
    } else if (x < y) == (x > 0.0) {
        bits + 1
    } else {
        bits - 1
    }
}
