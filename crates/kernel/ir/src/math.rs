//! Floating-point functions that cannot be written exactly with the other operations.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

/// Named and defined as in OpenCL C. Floats of one call have one type, and integers have 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
#[expect(missing_docs, reason = "named as in OpenCL C")]
pub enum Math {
    Acos,
    Acosh,
    Acospi,
    Asin,
    Asinh,
    Asinpi,
    Atan,
    Atan2,
    Atan2pi,
    Atanh,
    Atanpi,
    Cbrt,
    Ceil,
    Copysign,
    Cos,
    Cosh,
    Cospi,
    Erf,
    Erfc,
    Exp,
    Exp10,
    Exp2,
    Expm1,
    Fabs,
    Floor,
    Fma,
    Fmax,
    Fmin,
    Fmod,
    /// The exponent that `frexp` stores.
    FrexpExponent,
    FrexpFraction,
    Hypot,
    Ilogb,
    Ldexp,
    Lgamma,
    /// The sign that `lgamma_r` stores.
    LgammaSign,
    Log,
    Log10,
    Log1p,
    Log2,
    Logb,
    /// A multiplication and an addition, fused or not.
    Mad,
    Nextafter,
    Pow,
    Pown,
    Powr,
    Remainder,
    /// The quotient that `remquo` stores.
    RemquoQuotient,
    Rint,
    Rootn,
    Round,
    Rsqrt,
    Sin,
    Sinh,
    Sinpi,
    Sqrt,
    Tan,
    Tanh,
    Tanpi,
    Tgamma,
    Trunc,
}

impl Math {
    /// How many operands it takes.
    pub fn arity(self) -> usize {
        use Math::*;
        match self {
            Fma | Mad => 3,
            Atan2 | Atan2pi | Copysign | Fmax | Fmin | Fmod | Hypot | Ldexp | Nextafter | Pow | Pown | Powr => 2,
            Remainder | RemquoQuotient | Rootn => 2,
            _ => 1,
        }
    }

    /// Whether its second operand is an integer.
    pub fn takes_integer(self) -> bool {
        matches!(self, Math::Ldexp | Math::Pown | Math::Rootn)
    }

    /// Whether its result is an integer.
    pub fn gives_integer(self) -> bool {
        matches!(self, Math::FrexpExponent | Math::Ilogb | Math::LgammaSign | Math::RemquoQuotient)
    }
}
