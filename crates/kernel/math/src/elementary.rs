//! The commonest functions of 32-bit floats, without branches or tables, so that vector code can hold them inline.
//!
//! Each takes whole multiples of a constant off its operand, sums a Taylor series of the rest, and puts the multiples
//! back. The constant is split into several floats, and fused multiply-adds keep the first difference exact. They are
//! written over [`Words`], so that inline code and the routine for one lane give the same bits.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_2, LN_2, LOG2_E};

use ir::Binary::{AShr, Add, And, FAdd, FDiv, FMul, FSub, Shl, Sub, Xor};
use ir::Compare::{Eq, FEq, FLt};
use ir::{Binary, Compare, Math};

/// Adding this rounds a float to an integer, which then stands in the low bits.
const ROUNDER: f32 = (3 << 22) as f32;
/// What `FRAC_PI_2` lacks of π/2.
const REST_OF_HALF_PI: f64 = 6.123233995736766e-17;
/// Three floats hold enough of π/2 for angles up to this.
const LARGEST_ANGLE: f64 = 65536.0;
const SIGN: u32 = 1 << 31;

/// Arithmetic on 32 bits, which each operation takes as a float or as an integer.
pub trait Words: Copy {
    /// The bits of one lane or of several.
    type Word: Copy;
    /// A boolean for each lane.
    type Truth: Copy;

    /// The same bits in each lane.
    fn constant(self, bits: u32) -> Self::Word;
    /// As in `ir`.
    fn binary(self, kind: Binary, a: Self::Word, b: Self::Word) -> Self::Word;
    /// As in `ir`.
    fn compare(self, kind: Compare, a: Self::Word, b: Self::Word) -> Self::Truth;
    /// As in `ir`.
    fn select(self, truth: Self::Truth, then: Self::Word, otherwise: Self::Word) -> Self::Word;
    /// Rounds once.
    fn fma(self, a: Self::Word, b: Self::Word, c: Self::Word) -> Self::Word;
    /// Of a signed integer.
    fn to_float(self, a: Self::Word) -> Self::Word;
}

/// Whether [`compute`] knows a function.
pub fn has(function: Math) -> bool {
    matches!(function, Math::Exp | Math::Exp2 | Math::Log | Math::Sin | Math::Cos)
}

/// The result, and for some functions the lanes in which it is wrong. [`crate::routine`] is right in all.
#[inline(always)]
pub fn compute<W: Words>(words: W, function: Math, x: W::Word) -> (W::Word, Option<W::Truth>) {
    let series = Series(words);
    match function {
        Math::Exp => (series.exp(x), None),
        Math::Exp2 => (series.exp2(x), None),
        Math::Log => (series.log(x), None),
        _ => {
            let is_large = words.compare(FLt, series.float(LARGEST_ANGLE), series.with(And, x, !SIGN));
            (series.sine(x, function == Math::Cos), Some(is_large))
        }
    }
}

fn inverse_factorial(n: u32) -> f64 {
    (1..=n).map(f64::from).product::<f64>().recip()
}

/// The nearest float, and what is left.
fn split(exact: f64) -> (f64, f64) {
    let high = f64::from(exact as f32);
    (high, exact - high)
}

#[derive(Clone, Copy)]
struct Series<W>(W);

impl<W: Words> Series<W> {
    #[inline(always)]
    fn float(self, value: f64) -> W::Word {
        self.0.constant((value as f32).to_bits())
    }

    #[inline(always)]
    fn with(self, kind: Binary, a: W::Word, bits: u32) -> W::Word {
        self.0.binary(kind, a, self.0.constant(bits))
    }

    /// The coefficients are from the lowest power on.
    #[inline(always)]
    fn polynomial<const N: usize>(self, x: W::Word, coefficients: [f64; N]) -> W::Word {
        let mut sum = self.float(coefficients[N - 1]);
        for coefficient in coefficients[..N - 1].iter().rev() {
            sum = self.0.fma(sum, x, self.float(*coefficient));
        }
        sum
    }

    /// The integer that is nearest to a product, as a float and as an integer.
    #[inline(always)]
    fn nearest(self, x: W::Word, factor: f64) -> (W::Word, W::Word) {
        let sum = self.0.fma(x, self.float(factor), self.float(ROUNDER.into()));
        (self.with(FSub, sum, ROUNDER.to_bits()), self.with(Sub, sum, ROUNDER.to_bits()))
    }

    /// Adds `count` times the sum of `parts`.
    #[inline(always)]
    fn add_multiple(self, mut x: W::Word, count: W::Word, parts: &[f64]) -> W::Word {
        for part in parts {
            x = self.0.fma(count, self.float(*part), x);
        }
        x
    }

    /// Keeps a NaN.
    #[inline(always)]
    fn clamp(self, x: W::Word, size: f64) -> W::Word {
        let (w, high, low) = (self.0, self.float(size), self.float(-size));
        let x = w.select(w.compare(FLt, high, x), high, x);
        w.select(w.compare(FLt, x, low), low, x)
    }

    /// e to the `rest` times 2 to the `power`. That is two factors, so that the result can be subnormal or infinite.
    #[inline(always)]
    fn scaled_exp(self, rest: W::Word, power: W::Word) -> W::Word {
        let (w, half) = (self.0, self.with(AShr, power, 1));
        let two_to = |power| self.with(Shl, self.with(Add, power, 127), 23);
        let unscaled = self.polynomial(rest, [0, 1, 2, 3, 4, 5, 6, 7].map(inverse_factorial));
        w.binary(FMul, w.binary(FMul, unscaled, two_to(half)), two_to(w.binary(Sub, power, half)))
    }

    #[inline(always)]
    fn exp(self, x: W::Word) -> W::Word {
        let x = self.clamp(x, 110.0);
        let ((count, power), (high, low)) = (self.nearest(x, LOG2_E), split(-LN_2));
        self.scaled_exp(self.add_multiple(x, count, &[high, low]), power)
    }

    #[inline(always)]
    fn exp2(self, x: W::Word) -> W::Word {
        let (w, x) = (self.0, self.clamp(x, 160.0));
        let (count, power) = self.nearest(x, 1.0);
        self.scaled_exp(w.binary(FMul, w.binary(FSub, x, count), self.float(LN_2)), power)
    }

    /// With `s = f / (2 + f)`, the logarithm of `1 + f` is `2s + 2s³/3 + …`, and `2s` is `f - sf`.
    #[inline(always)]
    fn log(self, x: W::Word) -> W::Word {
        let (w, zero, lowest) = (self.0, self.0.constant(0), (FRAC_1_SQRT_2 as f32).to_bits());
        let is_tiny = w.compare(FLt, x, self.float(f32::MIN_POSITIVE.into()));
        let normal = w.binary(FMul, x, w.select(is_tiny, self.float(16_777_216.0), self.float(1.0)));
        let above = self.with(Sub, normal, lowest);
        let power = w.binary(Sub, self.with(AShr, above, 23), w.select(is_tiny, w.constant(24), zero));
        let f = w.binary(FSub, self.with(Add, self.with(And, above, (1 << 23) - 1), lowest), self.float(1.0));
        let s = w.binary(FDiv, f, w.binary(FAdd, f, self.float(2.0)));
        let square = w.binary(FMul, s, s);
        let series = self.polynomial(square, [3.0, 5.0, 7.0, 9.0].map(|power| 2.0 / power));
        let of_fraction = w.fma(s, w.fma(series, square, self.with(Xor, f, SIGN)), f);
        let (high, low) = split(LN_2);
        let usual = self.add_multiple(of_fraction, w.to_float(power), &[low, high]);
        let positive = w.select(w.compare(FLt, x, self.float(f64::INFINITY)), usual, x);
        let other = w.select(w.compare(FEq, x, zero), self.float(f64::NEG_INFINITY), self.float(f64::NAN));
        w.select(w.compare(FLt, zero, x), positive, other)
    }

    /// The sine, or with `shifted` the cosine.
    #[inline(always)]
    fn sine(self, x: W::Word, shifted: bool) -> W::Word {
        let (w, size) = (self.0, self.with(And, x, !SIGN));
        let ((count, quadrant), (high, rest)) = (self.nearest(size, FRAC_2_PI), split(-FRAC_PI_2));
        let (middle, low) = split(rest - REST_OF_HALF_PI);
        let angle = self.add_multiple(size, count, &[high, middle, low]);
        let square = w.binary(FMul, angle, angle);
        let term = |power: u32| inverse_factorial(power) * if power & 2 == 0 { 1.0 } else { -1.0 };
        let odd = w.fma(self.polynomial(square, [3, 5, 7, 9].map(term)), w.binary(FMul, square, angle), angle);
        let even = self.polynomial(square, [0, 2, 4, 6, 8, 10].map(term));
        let quadrant = self.with(Add, quadrant, shifted.into());
        let value = w.select(w.compare(Eq, self.with(And, quadrant, 1), w.constant(0)), odd, even);
        let turned = self.with(Shl, quadrant, 30);
        w.binary(Xor, value, self.with(And, if shifted { turned } else { w.binary(Xor, turned, x) }, SIGN))
    }
}

#[derive(Clone, Copy)]
struct OneLane;

impl Words for OneLane {
    type Word = u32;
    type Truth = bool;

    fn constant(self, bits: u32) -> u32 {
        bits
    }

    #[inline(always)]
    fn binary(self, kind: Binary, a: u32, b: u32) -> u32 {
        let (x, y) = (f32::from_bits(a), f32::from_bits(b));
        match kind {
            Add => a.wrapping_add(b),
            Sub => a.wrapping_sub(b),
            And => a & b,
            Xor => a ^ b,
            Shl => a << b,
            AShr => (a.cast_signed() >> b).cast_unsigned(),
            FAdd => (x + y).to_bits(),
            FSub => (x - y).to_bits(),
            FMul => (x * y).to_bits(),
            FDiv => (x / y).to_bits(),
            _ => unreachable!("no series has {kind:?}"),
        }
    }

    #[inline(always)]
    fn compare(self, kind: Compare, a: u32, b: u32) -> bool {
        match kind {
            Eq => a == b,
            FEq => f32::from_bits(a) == f32::from_bits(b),
            FLt => f32::from_bits(a) < f32::from_bits(b),
            _ => unreachable!("no series has {kind:?}"),
        }
    }

    fn select(self, truth: bool, then: u32, otherwise: u32) -> u32 {
        if truth { then } else { otherwise }
    }

    #[inline(always)]
    fn fma(self, a: u32, b: u32, c: u32) -> u32 {
        f32::from_bits(a).mul_add(f32::from_bits(b), f32::from_bits(c)).to_bits()
    }

    fn to_float(self, a: u32) -> u32 {
        (a.cast_signed() as f32).to_bits()
    }
}

/// There is none for other functions, or if the processor would have to emulate fused multiply-adds.
pub(crate) fn routine(function: Math) -> Option<usize> {
    macro_rules! address {
        ($function:ident, $otherwise:expr) => {{
            #[target_feature(enable = "fma")]
            extern "C" fn one(x: f32) -> f32 {
                match compute(OneLane, Math::$function, x.to_bits()) {
                    (_, Some(true)) => $otherwise(x.into()) as f32,
                    (result, _) => f32::from_bits(result),
                }
            }
            one as *const () as usize
        }};
    }
    let address = match function {
        Math::Exp => address!(Exp, libm::exp),
        Math::Exp2 => address!(Exp2, libm::exp2),
        Math::Log => address!(Log, libm::log),
        Math::Sin => address!(Sin, libm::sin),
        Math::Cos => address!(Cos, libm::cos),
        _ => return None,
    };
    is_x86_feature_detected!("fma").then_some(address)
}
