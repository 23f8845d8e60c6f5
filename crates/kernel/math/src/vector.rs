//! Routines for x86's vector registers.

// The vector types have a settled C calling convention on x86-64.
#![allow(improper_ctypes_definitions)]

use std::arch::x86_64::*;
use std::ffi::c_void;
use std::sync::{LazyLock, OnceLock};

use ir::Math;
use libloading::Library;
use sys::x86::Vectors;

/// libmvec's name for a function, after a `v` for each operand. `cbrt` and `log1p` are beyond OpenCL's limit there.
fn name(function: Math) -> Option<&'static str> {
    Some(match function {
        Math::Acos => "v_acos",
        Math::Acosh => "v_acosh",
        Math::Asin => "v_asin",
        Math::Asinh => "v_asinh",
        Math::Atan => "v_atan",
        Math::Atan2 => "vv_atan2",
        Math::Atanh => "v_atanh",
        Math::Cos => "v_cos",
        Math::Cosh => "v_cosh",
        Math::Erf => "v_erf",
        Math::Erfc => "v_erfc",
        Math::Exp => "v_exp",
        Math::Exp10 => "v_exp10",
        Math::Exp2 => "v_exp2",
        Math::Expm1 => "v_expm1",
        Math::Hypot => "vv_hypot",
        Math::Log => "v_log",
        Math::Log10 => "v_log10",
        Math::Log2 => "v_log2",
        Math::Pow => "vv_pow",
        Math::Sin => "v_sin",
        Math::Sinh => "v_sinh",
        Math::Tan => "v_tan",
        Math::Tanh => "v_tanh",
        _ => return None,
    })
}

fn find(name: &str, single: bool, bits: u32) -> Option<usize> {
    // SAFETY: the library is part of glibc, and may be loaded at any time. In a static it stays loaded.
    static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| unsafe { Library::new("libmvec.so.1") }.ok());
    let instruction_set = match bits {
        128 => 'b',
        256 if Vectors::of_host() >= Vectors::Avx2 => 'd',
        512 if Vectors::of_host() >= Vectors::Avx512 => 'e',
        _ => return None,
    };
    let (lanes, suffix) = if single { (bits / 32, "f") } else { (bits / 64, "") };
    let symbol = format!("_ZGV{instruction_set}N{lanes}{name}{suffix}");
    // SAFETY: any symbol can be taken as an address.
    let address = unsafe { LIBRARY.as_ref()?.get::<*const c_void>(symbol.as_str()) }.ok()?;
    Some(*address as usize)
}

/// A routine over floats that calls one over doubles on each half of its vector.
macro_rules! through_double {
    ($name:expr, $bits:literal, $feature:literal, $floats:ty, $doubles:ty, |$x:ident, $call:ident| $body:expr) => {{
        static INNER: OnceLock<usize> = OnceLock::new();
        #[target_feature(enable = $feature)]
        extern "C" fn outer($x: $floats) -> $floats {
            let Some(&inner) = INNER.get() else { return $x };
            // SAFETY: `find` gave a routine for one vector of doubles of this width.
            let $call = unsafe { std::mem::transmute::<usize, extern "C" fn($doubles) -> $doubles>(inner) };
            $body
        }
        find($name, false, $bits).map(|inner| {
            INNER.get_or_init(|| inner);
            outer as *const () as usize
        })
    }};
}

/// The same, for each width.
macro_rules! widened {
    ($name:expr, $bits:expr) => {
        match $bits {
            128 => through_double!($name, 128, "sse2", __m128, __m128d, |x, call| {
                let half = |floats| _mm_cvtpd_ps(call(_mm_cvtps_pd(floats)));
                _mm_movelh_ps(half(x), half(_mm_movehl_ps(x, x)))
            }),
            256 => through_double!($name, 256, "avx2", __m256, __m256d, |x, call| {
                let half = |floats| _mm256_cvtpd_ps(call(_mm256_cvtps_pd(floats)));
                _mm256_set_m128(half(_mm256_extractf128_ps::<1>(x)), half(_mm256_castps256_ps128(x)))
            }),
            512 => through_double!($name, 512, "avx512f", __m512, __m512d, |x, call| {
                let half = |floats| _mm256_castps_pd(_mm512_cvtpd_ps(call(_mm512_cvtps_pd(floats))));
                let high = _mm256_castpd_ps(_mm512_extractf64x4_pd::<1>(_mm512_castps_pd(x)));
                let low = _mm512_castpd256_pd512(half(_mm512_castps512_ps256(x)));
                _mm512_castpd_ps(_mm512_insertf64x4::<1>(low, half(high)))
            }),
            _ => None,
        }
    };
}

pub fn routine(function: Math, single: bool, lanes: u32) -> Option<usize> {
    let bits = lanes.checked_mul(if single { 32 } else { 64 })?;
    // libmvec's own routines for these are beyond OpenCL's limits.
    match function {
        Math::Exp10 if single => widened!("v_exp10", bits),
        Math::Log if single => widened!("v_log", bits),
        Math::Log1p if single => widened!("v_log1p", bits),
        Math::Cbrt if single => widened!("v_cbrt", bits),
        _ => find(name(function)?, single, bits),
    }
}
