//! Routines for one lane. Floats go through double, which leaves them all but correctly rounded.

use std::f64::consts::PI;

use ir::Math;

use crate::{composite, libm};

pub fn routine(function: Math, single: bool) -> usize {
    /// The address of a function over doubles, or of its twin over floats.
    macro_rules! either {
        (|$($float:ident),+| -> i32 $body:block) => {
            either!(@ [$($float),+] [] i32, i32, $body)
        };
        (|$($float:ident),+ $(; $int:ident)?| $body:expr) => {
            either!(@ [$($float),+] [$($int)?] f32, f64, $body)
        };
        (@ [$($float:ident),+] [$($int:ident)?] $narrow:ty, $wide:ty, $body:expr) => {{
            extern "C" fn wide($($float: f64),+ $(, $int: i32)?) -> $wide {
                $body
            }
            extern "C" fn narrow($($float: f32),+ $(, $int: i32)?) -> $narrow {
                wide($($float.into()),+ $(, $int)?) as $narrow
            }
            if single { narrow as *const () as usize } else { wide as *const () as usize }
        }};
    }
    extern "C" fn fused(x: f32, y: f32, z: f32) -> f32 {
        x.mul_add(y, z)
    }

    match function {
        Math::Acos => either!(|x| x.acos()),
        Math::Acosh => either!(|x| libm::acosh(x)),
        Math::Acospi => either!(|x| x.acos() / PI),
        Math::Asin => either!(|x| x.asin()),
        Math::Asinh => either!(|x| libm::asinh(x)),
        Math::Asinpi => either!(|x| x.asin() / PI),
        Math::Atan => either!(|x| x.atan()),
        Math::Atan2 => either!(|y, x| y.atan2(x)),
        Math::Atan2pi => either!(|y, x| y.atan2(x) / PI),
        Math::Atanh => either!(|x| libm::atanh(x)),
        Math::Atanpi => either!(|x| x.atan() / PI),
        Math::Cbrt => either!(|x| composite::cbrt(x)),
        Math::Ceil => either!(|x| x.ceil()),
        Math::Copysign => either!(|x, y| x.copysign(y)),
        Math::Cos => either!(|x| x.cos()),
        Math::Cosh => either!(|x| x.cosh()),
        Math::Cospi => either!(|x| composite::cospi(x)),
        Math::Erf => either!(|x| libm::erf(x)),
        Math::Erfc => either!(|x| libm::erfc(x)),
        Math::Exp => either!(|x| x.exp()),
        Math::Exp10 => either!(|x| libm::exp10(x)),
        Math::Exp2 => either!(|x| x.exp2()),
        Math::Expm1 => either!(|x| x.exp_m1()),
        Math::Fabs => either!(|x| x.abs()),
        Math::Floor => either!(|x| x.floor()),
        Math::Fma | Math::Mad if single => fused as *const () as usize,
        Math::Fma | Math::Mad => either!(|x, y, z| x.mul_add(y, z)),
        Math::Fmax => either!(|x, y| x.max(y)),
        Math::Fmin => either!(|x, y| x.min(y)),
        Math::Fmod => either!(|x, y| x % y),
        Math::FrexpExponent => either!(|x| -> i32 { composite::second_result(libm::frexp, x) }),
        Math::FrexpFraction => either!(|x| libm::frexp(x, &mut 0)),
        Math::Hypot => either!(|x, y| x.hypot(y)),
        Math::Ilogb => either!(|x| -> i32 { composite::ilogb(x) }),
        Math::Ldexp => either!(|x; n| libm::ldexp(x, n)),
        Math::Lgamma => either!(|x| libm::lgamma_r(x, &mut 0)),
        Math::LgammaSign => either!(|x| -> i32 { composite::second_result(libm::lgamma_r, x) }),
        Math::Log => either!(|x| x.ln()),
        Math::Log10 => either!(|x| x.log10()),
        Math::Log1p => either!(|x| x.ln_1p()),
        Math::Log2 => either!(|x| x.log2()),
        Math::Logb => either!(|x| libm::logb(x)),
        Math::Nextafter if single => libm::nextafterf as *const () as usize,
        Math::Nextafter => libm::nextafter as *const () as usize,
        Math::Pow => either!(|x, y| x.powf(y)),
        Math::Pown => either!(|x; n| x.powf(n.into())),
        Math::Powr => either!(|x, y| composite::powr(x, y)),
        Math::Remainder => either!(|x, y| libm::remainder(x, y)),
        Math::RemquoQuotient => either!(|x, y| -> i32 { composite::remquo_quotient(x, y) }),
        Math::Rint => either!(|x| x.round_ties_even()),
        Math::Rootn => either!(|x; n| composite::rootn(x, n)),
        Math::Round => either!(|x| x.round()),
        Math::Rsqrt => either!(|x| x.sqrt().recip()),
        Math::Sin => either!(|x| x.sin()),
        Math::Sinh => either!(|x| x.sinh()),
        Math::Sinpi => either!(|x| composite::sinpi(x)),
        Math::Sqrt => either!(|x| x.sqrt()),
        Math::Tan => either!(|x| x.tan()),
        Math::Tanh => either!(|x| x.tanh()),
        Math::Tanpi => either!(|x| composite::tanpi(x)),
        Math::Tgamma => either!(|x| libm::tgamma(x)),
        Math::Trunc => either!(|x| x.trunc()),
    }
}
