//! The C library's functions that Rust's standard library lacks, or computes less exactly.

// SAFETY: these are the prototypes of <math.h>, and each function takes any value.
#[link(name = "m")]
unsafe extern "C" {
    pub safe fn acosh(x: f64) -> f64;
    pub safe fn asinh(x: f64) -> f64;
    pub safe fn atanh(x: f64) -> f64;
    pub safe fn erf(x: f64) -> f64;
    pub safe fn erfc(x: f64) -> f64;
    pub safe fn exp10(x: f64) -> f64;
    pub safe fn frexp(x: f64, exponent: &mut i32) -> f64;
    pub safe fn ilogb(x: f64) -> i32;
    pub safe fn ldexp(x: f64, exponent: i32) -> f64;
    pub safe fn lgamma_r(x: f64, sign: &mut i32) -> f64;
    pub safe fn logb(x: f64) -> f64;
    pub safe fn nextafter(x: f64, y: f64) -> f64;
    pub safe fn nextafterf(x: f32, y: f32) -> f32;
    pub safe fn remainder(x: f64, y: f64) -> f64;
    pub safe fn tgamma(x: f64) -> f64;
}
