//! Every routine, at every width, against glibc's 113-bit functions and OpenCL's special cases.

#![cfg(target_arch = "x86_64")]
#![allow(improper_ctypes_definitions)]

use std::arch::x86_64::*;
use std::ffi::CString;
use std::mem::{transmute, transmute_copy};

use gpugrind_math::routine;
use ir::Math::{self, *};
use ir::Type::{self, F32, F64};

/// C's `_Float128`, which travels as a vector does.
type Quad = __m128;

fn c_function(name: &str) -> usize {
    let name = CString::new(name).unwrap();
    // SAFETY: looks a name up in the C library.
    let address = unsafe { libc::dlsym(libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_NOW), name.as_ptr()) };
    assert!(!address.is_null(), "{name:?}");
    address as usize
}

/// A function of up to three operands.
fn quad_function<R: 'static>(name: &str) -> extern "C" fn(Quad, Quad, Quad) -> R {
    // SAFETY: operands that the function lacks stay in their registers.
    unsafe { transmute_copy(&c_function(&format!("{name}f128"))) }
}

fn quad(x: f64) -> Quad {
    let (size, shift) = if x.is_subnormal() { (x.abs() * 2f64.powi(64), 64) } else { (x.abs(), 0) };
    let magnitude = match u128::from(size.to_bits()) << 60 {
        0 => 0,
        bits if !x.is_finite() => bits | 0x7FFF << 112,
        bits => bits + ((16383 - 1023 - shift) << 112),
    };
    // SAFETY: any 128 bits are a vector.
    unsafe { transmute(magnitude | u128::from(x.is_sign_negative()) << 127) }
}

fn reference(function: Math) -> Box<dyn Fn(Quad, Quad) -> Quad> {
    let [fma, pow, fmod] = ["fma", "pow", "fmod"].map(quad_function::<Quad>);
    let zero = quad(-0.0);
    let (pi, inverse) = (quad_function::<Quad>("acos")(quad(-1.0), zero, zero), move |x| pow(x, quad(-1.0), zero));
    let name = format!("{function:?}").to_lowercase();
    let base = quad_function::<Quad>(match function {
        Pown | Powr | Rootn => "pow",
        Rsqrt => "sqrt",
        _ => name.trim_end_matches("pi"),
    });
    Box::new(move |x, y| match function {
        Sinpi | Cospi | Tanpi => base(fma(fmod(x, quad(2.0), zero), pi, zero), y, zero),
        Acospi | Asinpi | Atanpi | Atan2pi => fma(base(x, y, zero), inverse(pi), zero),
        Rootn => base(x, inverse(y), zero),
        Rsqrt => inverse(base(x, y, zero)),
        _ => base(x, y, zero),
    })
}

/// Calls a routine on 16 pairs of operands.
fn call<T: Copy + Default>(address: usize, lanes: usize, x: [T; 16], y: [T; 16], integer: [i32; 16]) -> [T; 16] {
    macro_rules! caller {
        ($name:ident, $feature:literal, $vector:ty) => {
            #[target_feature(enable = $feature)]
            fn $name<T>(address: usize, x: &[T], y: &[T], out: &mut [T]) {
                // SAFETY: each slice is one vector, and the routine takes one or two.
                unsafe {
                    let function: extern "C" fn($vector, $vector) -> $vector = transmute(address);
                    let read = |from: &[T]| from.as_ptr().cast::<$vector>().read_unaligned();
                    out.as_mut_ptr().cast::<$vector>().write_unaligned(function(read(x), read(y)));
                }
            }
        };
    }
    caller!(sse, "sse2", __m128);
    caller!(avx, "avx2", __m256);
    caller!(avx512, "avx512f", __m512);
    let mut results = [T::default(); 16];
    for (at, out) in (0..16).step_by(lanes).zip(results.chunks_mut(lanes)) {
        // SAFETY: there is a routine only if the processor runs it. Integers and floats have separate registers.
        unsafe {
            match lanes * size_of::<T>() {
                16 => sse(address, &x[at..], &y[at..], out),
                32 => avx(address, &x[at..], &y[at..], out),
                64 => avx512(address, &x[at..], &y[at..], out),
                _ => {
                    out[0] = transmute_copy::<usize, extern "C" fn(T, T, i32) -> T>(&address)(x[at], y[at], integer[at])
                }
            }
        }
    }
    results
}

fn results(address: usize, ty: Type, lanes: usize, x: [f64; 16], y: [f64; 16]) -> [f64; 16] {
    let integers = y.map(|y| y as i32);
    match ty {
        F32 => call(address, lanes, x.map(|x| x as f32), y.map(|y| y as f32), integers).map(f64::from),
        _ => call(address, lanes, x, y, integers),
    }
}

struct Random(u64);

impl Random {
    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 ^ self.0 >> 31).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    }

    fn float(&mut self, ty: Type) -> f64 {
        const SPECIAL: [f64; 9] = [0.0, -0.0, 1.0, -1.0, 2.0, -3.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        let (kind, bits) = (self.bits() >> 60, self.bits());
        let unit = bits as i64 as f64 / 2f64.powi(63);
        let x = match kind {
            0 => SPECIAL[(bits >> 32) as usize % SPECIAL.len()],
            1..4 if ty == F32 => f32::from_bits((bits >> 32) as u32).into(),
            1..4 => f64::from_bits(bits),
            4..8 => unit,
            8..12 => unit * 4.0,
            12..15 => unit * 110.0,
            _ => unit * 760.0,
        };
        // A signalling NaN would become a quiet one on its way to the reference.
        if x.is_nan() {
            f64::NAN
        } else if ty == F32 {
            (x as f32).into()
        } else {
            x
        }
    }
}

#[rustfmt::skip]
const LIMITS: [(Math, f64); 40] = [
    (Acos, 4.0), (Acosh, 4.0), (Acospi, 5.0), (Asin, 4.0), (Asinh, 4.0), (Asinpi, 5.0), (Atan, 5.0), (Atan2, 6.0),
    (Atan2pi, 6.0), (Atanh, 5.0), (Atanpi, 5.0), (Cbrt, 2.0), (Cos, 4.0), (Cosh, 4.0), (Cospi, 4.0), (Erf, 16.0),
    (Erfc, 16.0), (Exp, 3.0), (Exp10, 3.0), (Exp2, 3.0), (Expm1, 3.0), (Fmod, 0.0), (Hypot, 4.0), (Log, 3.0),
    (Log10, 3.0), (Log1p, 2.0), (Log2, 3.0), (Pow, 16.0), (Pown, 16.0), (Powr, 16.0), (Remainder, 0.0), (Rootn, 16.0),
    (Rsqrt, 2.0), (Sin, 4.0), (Sinh, 4.0), (Sinpi, 4.0), (Tan, 5.0), (Tanh, 5.0), (Tanpi, 6.0), (Tgamma, 16.0),
];

/// Leaves out the cases in which the reference differs by definition.
fn operands(function: Math, x: f64, y: f64) -> (f64, f64) {
    match function {
        Sinpi | Cospi | Tanpi if (x * 2.0).fract() == 0.0 || x.abs() > 1e300 => (0.375, y),
        Pown => (x, (y as i32 % 300).into()),
        Rootn => (x.abs(), ((y as i32 % 300) | 1).into()),
        Powr if !x.is_normal() || !y.is_normal() => (0.375, 2.5),
        Powr => (x.abs(), y),
        _ => (x, y),
    }
}

#[test]
fn errors_stay_within_opencl_limits() {
    let rounds = std::env::var("MATH_ROUNDS").map_or(250, |rounds| rounds.parse().unwrap());
    let (difference, zero) = (quad_function::<f64>("f64sub"), quad(0.0));
    let mut failures = std::collections::BTreeMap::new();
    for ((function, limit), ty) in LIMITS.into_iter().flat_map(|entry| [(entry, F32), (entry, F64)]) {
        let (exact, mut random) = (reference(function), Random(function as u64));
        let (digits, least) = if ty == F32 { (23, 2f64.powi(-149)) } else { (52, f64::from_bits(1)) };
        let routines: Vec<_> =
            [1, 2, 4, 8, 16].into_iter().filter_map(|lanes| Some((lanes, routine(function, ty, lanes)?))).collect();
        assert_eq!(routines[0].0, 1);
        for _ in 0..rounds {
            let pairs = [(); 16].map(|()| operands(function, random.float(ty), random.float(ty)));
            let wanted = pairs.map(|(x, y)| exact(quad(x), quad(y)));
            let mut of_one_lane = None;
            for &(lanes, address) in &routines {
                let all = results(address, ty, lanes as usize, pairs.map(|pair| pair.0), pairs.map(|pair| pair.1));
                let bits = all.map(|result| (!result.is_nan()).then_some(result.to_bits()));
                assert_eq!(*of_one_lane.get_or_insert(bits), bits, "{function:?} {ty} x{lanes} of {pairs:?}");
                for ((got, wanted), pair) in all.into_iter().zip(wanted).zip(pairs) {
                    let near = difference(wanted, zero, zero);
                    let rounded = if ty == F32 { (near as f32).into() } else { near };
                    let ulp = (f64::from_bits(near.abs().to_bits() >> 52 << 52) / 2f64.powi(digits)).max(least);
                    let error = difference(wanted, quad(got), zero).abs() / ulp;
                    let same = got.to_bits() == rounded.to_bits() || (got.is_nan() && rounded.is_nan());
                    if !(same || (error <= limit && got != rounded)) {
                        failures.insert(
                            format!("{function:?} {ty} x{lanes}"),
                            format!("{pair:?}: {got:e}, not {near:e} ({error:.2} ULP)"),
                        );
                    }
                }
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn special_cases_follow_opencl() {
    const INF: f64 = f64::INFINITY;
    const NAN: f64 = f64::NAN;
    #[rustfmt::skip]
    let cases = [
        (Sinpi, 3.0, 0.0, 0.0), (Sinpi, -3.0, 0.0, -0.0), (Sinpi, -0.0, 0.0, -0.0), (Sinpi, 1.5, 0.0, -1.0),
        (Cospi, 1.5, 0.0, 0.0), (Cospi, -0.5, 0.0, 0.0), (Cospi, 1e30, 0.0, 1.0), (Cospi, INF, 0.0, NAN),
        (Tanpi, 1.0, 0.0, -0.0), (Tanpi, -1.0, 0.0, 0.0), (Tanpi, 2.0, 0.0, 0.0), (Tanpi, 0.5, 0.0, INF),
        (Tanpi, 1.5, 0.0, -INF), (Tanpi, -0.5, 0.0, -INF),
        (Powr, -1.0, 2.0, NAN), (Powr, 0.0, 0.0, NAN), (Powr, INF, 0.0, NAN), (Powr, 1.0, INF, NAN),
        (Powr, NAN, 0.0, NAN), (Powr, -0.0, -3.0, INF),
        (Rootn, -8.0, 3.0, -2.0), (Rootn, -4.0, 2.0, NAN), (Rootn, 4.0, 0.0, NAN), (Rootn, -0.0, 2.0, 0.0),
        (Rootn, -0.0, -3.0, -INF), (Ldexp, 3.0, 4.0, 48.0), (FrexpFraction, -12.0, 0.0, -0.75), (Logb, 0.3, 0.0, -2.0),
        (Lgamma, 2.0, 0.0, 0.0), (Round, -2.5, 0.0, -3.0), (Rint, 2.5, 0.0, 2.0), (Fmax, NAN, 1.0, 1.0),
    ];
    for ((function, x, y, wanted), ty) in cases.into_iter().flat_map(|case| [(case, F32), (case, F64)]) {
        let got = results(routine(function, ty, 1).unwrap(), ty, 1, [x; 16], [y; 16])[0];
        assert_eq!(format!("{got:?}"), format!("{wanted:?}"), "{function:?}({x}, {y}) as {ty}");
    }
}

#[test]
fn whole_results_are_exact() {
    let at = |function, ty, x, y| results(routine(function, ty, 1).unwrap(), ty, 1, [x; 16], [y; 16])[0];
    for (ty, digits) in [(F32, 24), (F64, 53)] {
        for (base, power) in (-40..=40_i64).flat_map(|base| (0..54).map(move |power| (base, power))) {
            let Some(whole) = base.checked_pow(power).filter(|whole| whole.abs() < 1 << digits) else { continue };
            let (whole, power) = (whole as f64, f64::from(power));
            assert_eq!(at(Pow, ty, base as f64, power), whole, "{base} to the {power} as {ty}");
            match base {
                2 => assert_eq!((at(Exp2, ty, power, 0.0), at(Log2, ty, whole, 0.0)), (whole, power)),
                10 => assert_eq!((at(Exp10, ty, power, 0.0), at(Log10, ty, whole, 0.0)), (whole, power)),
                _ => assert!(power != 3.0 || at(Cbrt, ty, whole, 0.0) == base as f64, "{base}"),
            }
        }
    }
}

#[test]
fn integer_results() {
    let cases = [
        (RemquoQuotient, 1000.0, 3.0, 333 % 128),
        (RemquoQuotient, -5.0, 2.0, -2),
        (FrexpExponent, 12.0, 0.0, 4),
        (Ilogb, f64::NAN, 0.0, i32::MAX),
        (Ilogb, 0.0, 0.0, i32::MIN),
        (LgammaSign, -0.5, 0.0, -1),
    ];
    for (function, x, y, wanted) in cases {
        // SAFETY: the routines take one float or two, and give an integer.
        let (narrow, wide) = unsafe {
            let narrow: extern "C" fn(f32, f32) -> i32 = transmute(routine(function, F32, 1).unwrap());
            (narrow, transmute::<usize, extern "C" fn(f64, f64) -> i32>(routine(function, F64, 1).unwrap()))
        };
        assert_eq!((narrow(x as f32, y as f32), wide(x, y)), (wanted, wanted), "{function:?}");
    }
}

#[test]
fn the_common_functions_have_vector_routines_where_multiply_adds_are_fused() {
    let is_fused = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    for function in [Sin, Cos, Exp, Log, Pow, Tanh, Erf] {
        let is_inline = gpugrind_math::elementary::has(function);
        let has_both = (is_inline || routine(function, F32, 4).is_some()) && routine(function, F64, 2).is_some();
        assert_eq!(has_both, is_fused, "{function:?}");
    }
    assert_eq!(routine(Sin, F32, 3), None);
}
