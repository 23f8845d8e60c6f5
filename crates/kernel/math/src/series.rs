//! Functions for their ordinary operands, without branches or tables, so that a loop over lanes becomes vector code.
//!
//! Each gives its result, and whether the operands were ordinary. The result for others means nothing. The method is
//! that of [`crate::elementary`]: a constant's multiples come off the operand, and a Taylor series does the rest.
//! This file is compiled once for floats and once for doubles.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_2_SQRT_PI, FRAC_PI_2, SQRT_2};
use std::f64::consts::{LN_2, LN_10, LOG2_E, LOG10_2, LOG10_E};

use super::{Bits, LARGEST_ANGLE, LARGEST_EXPONENT, MODERATE, Real, SCALED_ERFC};

const IS_DOUBLE: bool = Bits::BITS == 64;
const SIGN: u32 = Bits::BITS - 1;
const FRACTION: u32 = Real::MANTISSA_DIGITS - 1;
const BIAS: Bits = Real::MAX_EXP as Bits - 1;
/// Adding this rounds a number to an integer, which then stands in the low bits.
const ROUNDER: Real = (3_u64 << (FRACTION - 1)) as Real;

/// A value as the nearest number and what that lacks.
type Pair = (Real, Real);

const fn pair(high: f64, low: f64) -> Pair {
    (high as Real, (high - high as Real as f64 + low) as Real)
}

const LN_OF_2: Pair = pair(LN_2, 2.3190468138462996e-17);
const LN_OF_10: Pair = pair(LN_10, -2.1707562233822494e-16);
const LOG2_OF_E: Pair = pair(LOG2_E, 2.0355273740931033e-17);
const LOG10_OF_E: Pair = pair(LOG10_E, 1.098319650216765e-17);
const LOG10_OF_2: Pair = pair(LOG10_2, -2.8037281277851704e-18);
const TWO_THIRDS: Pair = pair(2.0 / 3.0, 3.700743415417188e-17);
const HALF_PI: [Real; 3] = {
    let (rest, last) = (6.123233995736766e-17, -1.4973849048591698e-33);
    let (first, second) = pair(FRAC_PI_2, rest);
    [first, second, (FRAC_PI_2 - first as f64 - second as f64 + rest + last) as Real]
};

/// The coefficients for which `n` counts from zero.
macro_rules! coefficients {
    ($count:literal, |$n:ident| $term:expr) => {
        const {
            let (mut all, mut $n) = ([0.0; $count], 0);
            while $n < $count {
                all[$n] = $term as Real;
                $n += 1;
            }
            all
        }
    };
}

const fn factorial(n: usize) -> f64 {
    if n == 0 { 1.0 } else { n as f64 * factorial(n - 1) }
}

const fn alternating(n: usize) -> f64 {
    if n.is_multiple_of(2) { 1.0 } else { -1.0 }
}

/// The coefficients are from the lowest power on, and a float takes only `few`. Even and odd powers are summed side by
/// side, which halves the wait.
#[inline(always)]
fn polynomial<const N: usize>(x: Real, all: [Real; N], few: usize) -> Real {
    let (count, square) = (if IS_DOUBLE { N } else { few }, x * x);
    let (mut higher, mut lower) = (all[count - 1], all[count - 2]);
    let mut left = count - 2;
    while left > 0 {
        left -= 1;
        (higher, lower) = (lower, higher.mul_add(square, all[left]));
    }
    higher.mul_add(x, lower)
}

#[inline(always)]
fn is_within(x: Real, range: std::ops::Range<Real>) -> bool {
    (x >= range.start) & (x < range.end)
}

/// The integer that is nearest to a product, as a number and in the low bits of a word.
#[inline(always)]
fn nearest(x: Real, factor: Real) -> (Real, Bits) {
    let sum = x.mul_add(factor, ROUNDER);
    (sum - ROUNDER, sum.to_bits())
}

#[inline(always)]
fn product(x: Real, (high, low): Pair) -> Pair {
    (x * high, x.mul_add(low, x.mul_add(high, -(x * high))))
}

/// e to the power of a pair, as `scale * (1 + first + rest)`.
struct Exponential {
    scale: Real,
    first: Real,
    rest: Real,
}

impl Exponential {
    #[inline(always)]
    fn of((high, low): Pair) -> Exponential {
        let (count, bits) = nearest(high, LOG2_OF_E.0);
        let first = count.mul_add(-LN_OF_2.0, high);
        let rest = first * first * polynomial(first, coefficients!(12, |n| 1.0 / factorial(n + 2)), 6);
        let rest = count.mul_add(-LN_OF_2.1, low).mul_add(1.0 + first + rest, rest);
        Exponential { scale: Real::from_bits(bits.wrapping_add(BIAS) << FRACTION), first, rest }
    }

    /// It is rounded all but once, so that a power which is a whole number comes out as one.
    #[inline(always)]
    fn value(self) -> Real {
        let sum = 1.0 + self.first;
        (sum + (1.0 - sum + self.first + self.rest)) * self.scale
    }

    #[inline(always)]
    fn less_one(self) -> Real {
        self.scale.mul_add(self.rest, self.scale.mul_add(self.first, self.scale - 1.0))
    }
}

#[inline(always)]
fn exponential(power: Pair) -> (Real, bool) {
    (Exponential::of(power).value(), power.0.abs() < LARGEST_EXPONENT)
}

#[inline(always)]
pub fn exp(x: Real) -> (Real, bool) {
    exponential((x, 0.0))
}

#[inline(always)]
pub fn exp2(x: Real) -> (Real, bool) {
    exponential(product(x, LN_OF_2))
}

#[inline(always)]
pub fn exp10(x: Real) -> (Real, bool) {
    exponential(product(x, LN_OF_10))
}

#[inline(always)]
pub fn expm1(x: Real) -> (Real, bool) {
    (Exponential::of((x, 0.0)).less_one().copysign(x), x.abs() < LARGEST_EXPONENT)
}

#[inline(always)]
pub fn sinh(x: Real) -> (Real, bool) {
    let (e, is_ordinary) = expm1(x.abs());
    ((0.5 * (e + e / (e + 1.0))).copysign(x), is_ordinary)
}

#[inline(always)]
pub fn cosh(x: Real) -> (Real, bool) {
    let (e, is_ordinary) = exp(x.abs());
    (e.mul_add(0.5, 0.5 / e), is_ordinary)
}

#[inline(always)]
pub fn tanh(x: Real) -> (Real, bool) {
    let (e, is_ordinary) = expm1(if x.abs() > 20.0 { 40.0 } else { 2.0 * x.abs() });
    ((e / (e + 2.0)).copysign(x), is_ordinary)
}

/// A positive number as `2^count * (1 + f)`, with `1 + f` between √½ and √2. Gives `count` and `f`.
#[inline(always)]
fn split_exponent(x: Real) -> (Real, Real) {
    let biased = x.to_bits().wrapping_add((BIAS << FRACTION) - (FRAC_1_SQRT_2 as Real).to_bits()) >> FRACTION;
    let fraction = Real::from_bits(x.to_bits().wrapping_sub(biased.wrapping_sub(BIAS) << FRACTION));
    (Real::from_bits(ROUNDER.to_bits() | biased) - (ROUNDER + BIAS as Real), fraction - 1.0)
}

/// The logarithm of `x + low` to the base that has these logarithms of 2 and of e. ln(1 + f) is 2 atanh(s).
#[inline(always)]
fn logarithm((x, low): Pair, of_2: Pair, of_e: Pair) -> (Real, bool) {
    let (count, f) = split_exponent(x);
    let s = f / (2.0 + f);
    let series = polynomial(s * s, coefficients!(10, |n| 2.0 / (2 * n + 3) as f64), 4);
    let rest = s.mul_add((s * s).mul_add(series, -f), low);
    let small = rest.mul_add(of_e.0, f.mul_add(of_e.1, count * of_2.1));
    (count.mul_add(of_2.0, f.mul_add(of_e.0, small)), is_within(x, Real::MIN_POSITIVE..Real::MAX))
}

#[inline(always)]
pub fn log(x: Real) -> (Real, bool) {
    logarithm((x, 0.0), LN_OF_2, (1.0, 0.0))
}

#[inline(always)]
pub fn log2(x: Real) -> (Real, bool) {
    logarithm((x, 0.0), (1.0, 0.0), LOG2_OF_E)
}

#[inline(always)]
pub fn log10(x: Real) -> (Real, bool) {
    logarithm((x, 0.0), LOG10_OF_2, LOG10_OF_E)
}

#[inline(always)]
pub fn log1p(x: Real) -> (Real, bool) {
    let sum = 1.0 + x;
    let (result, is_ordinary) = logarithm((sum, (x - (sum - 1.0)) / sum), LN_OF_2, (1.0, 0.0));
    (result.copysign(x), is_ordinary)
}

#[inline(always)]
pub fn asinh(x: Real) -> (Real, bool) {
    let (result, is_ordinary) = log1p(x.abs() + x * x / (1.0 + x.mul_add(x, 1.0).sqrt()));
    (result.copysign(x), is_ordinary)
}

#[inline(always)]
pub fn acosh(x: Real) -> (Real, bool) {
    let result = log1p(x - 1.0 + x.mul_add(x, -1.0).sqrt()).0;
    (if x < 1.0 { Real::NAN } else { result }, x < MODERATE.end)
}

#[inline(always)]
pub fn atanh(x: Real) -> (Real, bool) {
    ((0.5 * log1p(2.0 * x.abs() / (1.0 - x.abs())).0).copysign(x), x.abs() < 1.0)
}

/// A power multiplies the error of a logarithm by hundreds, so its first three terms are summed exactly.
#[inline(always)]
fn long_logarithm(x: Real) -> Pair {
    let (count, f) = split_exponent(x);
    let (divisor, inverse) = (2.0 + f, 1.0 / (2.0 + f));
    let s = f * inverse;
    let s_low = s.mul_add(divisor - 2.0 - f, s.mul_add(-divisor, f)) * inverse;
    let square = product(s, (s, 0.0));
    let cube = product(s, square);
    let cubic = product(cube.0, TWO_THIRDS);
    let series = polynomial(square.0, coefficients!(11, |n| 2.0 / (2 * n + 5) as f64), 5);
    let slope = 2.0 * square.0.mul_add(1.0 + square.0, 1.0);
    let small = (cube.0 * square.0).mul_add(series, s_low.mul_add(slope, cube.1.mul_add(TWO_THIRDS.0, cubic.1)));
    let add = |(high, low): Pair, smaller: Real| (high + smaller, low + (high - (high + smaller) + smaller));
    let (high, low) = add(add(product(count, LN_OF_2), 2.0 * s), cubic.0);
    add((high, 0.0), low + small)
}

#[inline(always)]
pub fn pow(x: Real, y: Real) -> (Real, bool) {
    let is_normal = is_within(x.abs(), Real::MIN_POSITIVE..Real::MAX);
    let (size, is_in_range) = exponential(product(y, long_logarithm(x.abs())));
    let (whole, bits) = nearest(y, 1.0);
    let has_sign = (x > 0.0) | ((whole == y) & (y.abs() < ROUNDER / 4.0));
    (Real::from_bits(size.to_bits() | (x.to_bits() & bits << SIGN)), is_normal & is_in_range & has_sign)
}

#[inline(always)]
pub fn cbrt(x: Real) -> (Real, bool) {
    let root = exp(log(x.abs()).0 * (1.0 / 3.0)).0.copysign(x);
    // One step of Newton's method doubles the digits.
    let square = product(root, (root, 0.0));
    let error = square.1.mul_add(root, square.0.mul_add(root, -x));
    (root - error / (3.0 * square.0), is_within(x.abs(), MODERATE))
}

#[inline(always)]
pub fn hypot(x: Real, y: Real) -> (Real, bool) {
    let result = x.mul_add(x, y * y).sqrt();
    (result, is_within(result, MODERATE))
}

/// The sine and the cosine of what whole quarter turns leave of an angle, and their number.
#[inline(always)]
fn quadrant(x: Real) -> (Real, Real, Bits) {
    let (count, quarters) = nearest(x, FRAC_2_PI as Real);
    let r = count.mul_add(-HALF_PI[2], count.mul_add(-HALF_PI[1], count.mul_add(-HALF_PI[0], x)));
    let odd = polynomial(r * r, coefficients!(8, |n| -alternating(n) / factorial(2 * n + 3)), 4);
    let even = polynomial(r * r, coefficients!(8, |n| -alternating(n) / factorial(2 * n + 2)), 5);
    (if x == 0.0 { x } else { (r * r * r).mul_add(odd, r) }, (r * r).mul_add(even, 1.0), quarters)
}

#[inline(always)]
fn sine(x: Real, more_quarters: Bits) -> (Real, bool) {
    let (sine, cosine, quarters) = quadrant(x);
    let quarters = quarters.wrapping_add(more_quarters);
    let size = if quarters & 1 == 0 { sine } else { cosine };
    (Real::from_bits(size.to_bits() ^ quarters >> 1 << SIGN), x.abs() < LARGEST_ANGLE)
}

#[inline(always)]
pub fn sin(x: Real) -> (Real, bool) {
    sine(x, 0)
}

#[inline(always)]
pub fn cos(x: Real) -> (Real, bool) {
    sine(x, 1)
}

#[inline(always)]
pub fn tan(x: Real) -> (Real, bool) {
    let (sine, cosine, quarters) = quadrant(x);
    let (above, below) = if quarters & 1 == 0 { (sine, cosine) } else { (-cosine, sine) };
    (above / below, x.abs() < LARGEST_ANGLE)
}

#[inline(always)]
pub fn atan2(y: Real, x: Real) -> (Real, bool) {
    let is_steep = y.abs() > x.abs();
    let (small, large) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    // Beyond a sixteenth of a turn, the angle is measured from the diagonal.
    let is_diagonal = small > large * (SQRT_2 - 1.0) as Real;
    let (above, below) = if is_diagonal { (small - large, small + large) } else { (small, large) };
    let t = above / below;
    let series = polynomial(t * t, coefficients!(20, |n| -alternating(n) / (2 * n + 3) as f64), 8);
    let (start, start_low) = if is_diagonal { (HALF_PI[0] / 2.0, HALF_PI[1] / 2.0) } else { (0.0, 0.0) };
    let angle = start + t + (t * t * t).mul_add(series, start_low);
    let angle = if is_steep { HALF_PI[0] - angle } else { angle };
    (
        (if x < 0.0 { 2.0 * HALF_PI[0] - angle } else { angle }).copysign(y),
        is_within(large, MODERATE) & (small <= large),
    )
}

#[inline(always)]
pub fn atan(x: Real) -> (Real, bool) {
    atan2(x, 1.0)
}

#[inline(always)]
pub fn asin(x: Real) -> (Real, bool) {
    atan2(x, x.mul_add(-x, 1.0).sqrt())
}

#[inline(always)]
pub fn acos(x: Real) -> (Real, bool) {
    atan2(x.mul_add(-x, 1.0).sqrt(), x)
}

#[inline(always)]
pub fn erfc(x: Real) -> (Real, bool) {
    let (sum, divisor) = (x.abs() + 4.0, x.abs().mul_add(2.0, 1.0));
    let inverse = 1.0 / (sum * divisor);
    let t = (x.abs() - 4.0) * divisor * inverse;
    let scaled = polynomial(t, SCALED_ERFC, SCALED_ERFC.len());
    let (bell, is_ordinary) = exponential(product(x, (-x, 0.0)));
    let tail = bell * (scaled * sum * inverse);
    (if x < 0.0 { 2.0 - tail } else { tail }, is_ordinary)
}

#[inline(always)]
pub fn erf(x: Real) -> (Real, bool) {
    let terms = coefficients!(12, |n| FRAC_2_SQRT_PI * alternating(n) / (factorial(n) * (2 * n + 1) as f64));
    let (tail, is_ordinary) = erfc(if x.abs() > 6.0 { 6.0 } else { x.abs() });
    (if x.abs() < 0.5 { x * polynomial(x * x, terms, 6) } else { (1.0 - tail).copysign(x) }, is_ordinary)
}
