//! The functions that OpenCL has beyond C's, or defines more strictly.

use std::f64::consts::PI;

use crate::vector::pow;

/// Splits `|x|` exactly into a number of halves, modulo 4, and a rest of at most a quarter, which is multiplied by π.
fn quadrant(x: f64) -> (u8, f64) {
    let turn = x.abs() % 2.0;
    let halves = (turn * 2.0).round_ties_even();
    (halves as u8 % 4, (turn - halves / 2.0) * PI)
}

/// A zero is positive.
fn sine(quadrant: u8, angle: f64) -> f64 {
    let size = if quadrant.is_multiple_of(2) { libm::sin(angle) } else { libm::cos(angle) };
    if quadrant % 4 < 2 { size + 0.0 } else { 0.0 - size }
}

pub fn sinpi(x: f64) -> f64 {
    let (quadrant, angle) = quadrant(x);
    sine(quadrant, angle) * x.signum()
}

pub fn cospi(x: f64) -> f64 {
    let (quadrant, angle) = quadrant(x);
    sine(quadrant + 1, angle)
}

pub fn tanpi(x: f64) -> f64 {
    match quadrant(x) {
        // The quotient has the right sign for zeros and poles.
        (_, 0.0) => sinpi(x) / cospi(x),
        (0 | 2, angle) => libm::tan(angle) * x.signum(),
        (_, angle) => -x.signum() / libm::tan(angle),
    }
}

pub fn powr(x: f64, y: f64) -> f64 {
    let indefinite = (y == 0.0 && (x == 0.0 || x.is_infinite())) || (x == 1.0 && y.is_infinite());
    if x < 0.0 || x.is_nan() || y.is_nan() || indefinite { f64::NAN } else { pow(x.abs(), y) }
}

pub fn rootn(x: f64, n: i32) -> f64 {
    let (even, n) = (n % 2 == 0, f64::from(n));
    if n == 0.0 || (even && x < 0.0) {
        return f64::NAN;
    }
    let exponent = n.recip();
    let mut root = pow(x.abs(), exponent);
    if root.is_normal() {
        // Makes up for the rounding of the exponent.
        root = root.mul_add(exponent.mul_add(-n, 1.0) / n * libm::log(x.abs()), root);
    }
    if even { root } else { root.copysign(x) }
}

/// The lowest seven bits of the quotient, where C promises three.
pub fn remquo_quotient(x: f64, y: f64) -> i32 {
    let (divisor, rest) = (y.abs(), x.abs() % (y.abs() * 128.0));
    let quotient = (rest / divisor - libm::remainder(rest, divisor) / divisor).round() as i32 % 128;
    if x.is_sign_negative() == y.is_sign_negative() { quotient } else { -quotient }
}

pub fn ilogb(x: f64) -> i32 {
    if x.is_nan() { i32::MAX } else { libm::ilogb(x) }
}

pub fn logb(x: f64) -> f64 {
    match x {
        0.0 => f64::NEG_INFINITY,
        _ if x.is_finite() => libm::ilogb(x).into(),
        _ => x.abs(),
    }
}
