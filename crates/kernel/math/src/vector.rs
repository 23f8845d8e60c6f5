//! Routines for one lane and for x86's vector registers, which give the same bits.
//!
//! Each runs one of the series on all its lanes, and then mends those whose operands were not ordinary.

// The vector types have a settled C calling convention on x86-64.
#![allow(improper_ctypes_definitions)]

use std::arch::x86_64::{__m128, __m128d, __m256, __m256d, __m512, __m512d};
use std::mem::transmute;

use ir::Math;
use sys::x86::{Vectors, with_fused_vectors};

use crate::precisions::{double, single};

/// One of one operand ignores `y`.
trait Function {
    const IS_BINARY: bool;
    fn of_floats(x: f32, y: f32) -> (f32, bool);
    fn of_doubles(x: f64, y: f64) -> (f64, bool);
    fn anywhere(x: f64, y: f64) -> f64;
}

trait Lane: Copy + Into<f64> {
    fn compute<F: Function>(x: Self, y: Self) -> (Self, bool);
    fn of(x: f64) -> Self;
}

impl Lane for f32 {
    #[inline(always)]
    fn compute<F: Function>(x: f32, y: f32) -> (f32, bool) {
        F::of_floats(x, y)
    }

    fn of(x: f64) -> f32 {
        x as f32
    }
}

impl Lane for f64 {
    #[inline(always)]
    fn compute<F: Function>(x: f64, y: f64) -> (f64, bool) {
        F::of_doubles(x, y)
    }

    fn of(x: f64) -> f64 {
        x
    }
}

#[inline(always)]
fn each<F: Function, T: Lane, const N: usize>(x: [T; N], y: [T; N]) -> [T; N] {
    let mut results = x;
    let mut is_ordinary = true;
    for lane in 0..N {
        let (result, is_right) = T::compute::<F>(x[lane], y[lane]);
        results[lane] = result;
        is_ordinary &= is_right;
    }
    if !is_ordinary {
        for lane in 0..N {
            results[lane] = one::<F, T>(x[lane], y[lane]);
        }
    }
    results
}

extern "C" fn one<F: Function, T: Lane>(x: T, y: T) -> T {
    let fused = with_fused_vectors(
        #[inline(always)]
        || T::compute::<F>(x, y),
    );
    let (result, is_ordinary) = fused.unwrap_or_else(|| T::compute::<F>(x, y));
    if is_ordinary { result } else { T::of(F::anywhere(x.into(), y.into())) }
}

fn address<F: Function>(single: bool, lanes: u32) -> Option<usize> {
    extern "C" fn one_unary<F: Function, T: Lane>(x: T) -> T {
        one::<F, T>(x, x)
    }
    macro_rules! vector {
        ($features:literal, $vector:ty, $lanes:ty) => {{
            #[target_feature(enable = $features)]
            extern "C" fn binary<F: Function>(x: $vector, y: $vector) -> $vector {
                // SAFETY: a vector is an array of its lanes.
                let lanes = |vector| unsafe { transmute::<$vector, $lanes>(vector) };
                // SAFETY: the same.
                unsafe { transmute::<$lanes, $vector>(each::<F, _, _>(lanes(x), lanes(y))) }
            }
            #[target_feature(enable = $features)]
            extern "C" fn unary<F: Function>(x: $vector) -> $vector {
                binary::<F>(x, x)
            }
            [unary::<F> as *const (), binary::<F> as *const ()]
        }};
    }
    let is_fused = with_fused_vectors(|| ()).is_some();
    let routines = match (single, lanes) {
        (true, 1) => [one_unary::<F, f32> as *const (), one::<F, f32> as *const ()],
        (false, 1) => [one_unary::<F, f64> as *const (), one::<F, f64> as *const ()],
        _ if !is_fused => return None,
        (true, 4) => vector!("avx2,fma", __m128, [f32; 4]),
        (false, 2) => vector!("avx2,fma", __m128d, [f64; 2]),
        (true, 8) => vector!("avx2,fma", __m256, [f32; 8]),
        (false, 4) => vector!("avx2,fma", __m256d, [f64; 4]),
        _ if Vectors::of_host() < Vectors::Avx512 => return None,
        (true, 16) => vector!("avx512f", __m512, [f32; 16]),
        (false, 8) => vector!("avx512f", __m512d, [f64; 8]),
        _ => return None,
    };
    Some(routines[usize::from(F::IS_BINARY)] as usize)
}

macro_rules! functions {
    ($($function:ident: $name:ident(x $(, $y:ident)?);)*) => {
        $(
            struct $function;

            impl Function for $function {
                const IS_BINARY: bool = !stringify!($($y)?).is_empty();

                #[inline(always)]
                fn of_floats(x: f32, _second: f32) -> (f32, bool) {
                    $(let $y = _second;)?
                    single::series::$name(x $(, $y)?)
                }

                #[inline(always)]
                fn of_doubles(x: f64, _second: f64) -> (f64, bool) {
                    $(let $y = _second;)?
                    double::series::$name(x $(, $y)?)
                }

                fn anywhere(x: f64, _second: f64) -> f64 {
                    $(let $y = _second;)?
                    libm::$name(x $(, $y)?)
                }
            }
        )*

        /// There is none for a function without a series, nor for a vector that this processor lacks.
        pub fn routine(function: Math, single: bool, lanes: u32) -> Option<usize> {
            match function {
                $(Math::$function => address::<$function>(single, lanes),)*
                _ => None,
            }
        }
    };
}

functions! {
    Acos: acos(x); Acosh: acosh(x); Asin: asin(x); Asinh: asinh(x); Atan: atan(x); Atan2: atan2(x, y); Atanh: atanh(x);
    Cbrt: cbrt(x); Cos: cos(x); Cosh: cosh(x); Erf: erf(x); Erfc: erfc(x); Exp: exp(x); Exp10: exp10(x); Exp2: exp2(x);
    Expm1: expm1(x); Hypot: hypot(x, y); Log: log(x); Log10: log10(x); Log1p: log1p(x); Log2: log2(x); Pow: pow(x, y);
    Sin: sin(x); Sinh: sinh(x); Tan: tan(x); Tanh: tanh(x);
}

/// For the functions that are made of it.
pub fn pow(x: f64, y: f64) -> f64 {
    one::<Pow, f64>(x, y)
}
