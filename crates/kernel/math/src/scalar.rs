//! Routines for one lane, of the functions without a series. Floats go through double, which leaves them all but
//! correctly rounded.

use std::f64::consts::PI;

use ir::Math;

use crate::{composite, vector};

pub fn routine(function: Math, single: bool) -> Option<usize> {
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
    extern "C" fn next_float(x: f32, y: f32) -> f32 {
        libm::nextafterf(x, y)
    }

    Some(match function {
        Math::Acospi => either!(|x| libm::acos(x) / PI),
        Math::Asinpi => either!(|x| libm::asin(x) / PI),
        Math::Atan2pi => either!(|y, x| libm::atan2(y, x) / PI),
        Math::Atanpi => either!(|x| libm::atan(x) / PI),
        Math::Ceil => either!(|x| x.ceil()),
        Math::Copysign => either!(|x, y| x.copysign(y)),
        Math::Cospi => either!(|x| composite::cospi(x)),
        Math::Fabs => either!(|x| x.abs()),
        Math::Floor => either!(|x| x.floor()),
        Math::Fma | Math::Mad if single => fused as *const () as usize,
        Math::Fma | Math::Mad => either!(|x, y, z| x.mul_add(y, z)),
        Math::Fmax => either!(|x, y| x.max(y)),
        Math::Fmin => either!(|x, y| x.min(y)),
        Math::Fmod => either!(|x, y| x % y),
        Math::FrexpExponent => either!(|x| -> i32 { libm::frexp(x).1 }),
        Math::FrexpFraction => either!(|x| libm::frexp(x).0),
        Math::Ilogb => either!(|x| -> i32 { composite::ilogb(x) }),
        Math::Ldexp => either!(|x; n| libm::ldexp(x, n)),
        Math::Lgamma => either!(|x| libm::lgamma(x)),
        Math::LgammaSign => either!(|x| -> i32 { libm::lgamma_r(x).1 }),
        Math::Logb => either!(|x| composite::logb(x)),
        Math::Nextafter if single => next_float as *const () as usize,
        Math::Nextafter => either!(|x, y| libm::nextafter(x, y)),
        Math::Pown => either!(|x; n| vector::pow(x, n.into())),
        Math::Powr => either!(|x, y| composite::powr(x, y)),
        Math::Remainder => either!(|x, y| libm::remainder(x, y)),
        Math::RemquoQuotient => either!(|x, y| -> i32 { composite::remquo_quotient(x, y) }),
        Math::Rint => either!(|x| x.round_ties_even()),
        Math::Rootn => either!(|x; n| composite::rootn(x, n)),
        Math::Round => either!(|x| x.round()),
        Math::Rsqrt => either!(|x| x.sqrt().recip()),
        Math::Sinpi => either!(|x| composite::sinpi(x)),
        Math::Sqrt => either!(|x| x.sqrt()),
        Math::Tanpi => either!(|x| composite::tanpi(x)),
        Math::Tgamma => either!(|x| libm::tgamma(x)),
        Math::Trunc => either!(|x| x.trunc()),
        _ => return None,
    })
}
