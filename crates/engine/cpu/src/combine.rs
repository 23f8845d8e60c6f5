//! The operations of atomics, reductions and scans, on the bits of a value.

use half::f16;
use ir::{Combine, Type};

/// Bits above the type's width are left as they fall.
#[inline(always)]
pub fn combine(operation: Combine, ty: Type, a: u64, b: u64) -> u64 {
    macro_rules! float {
        ($float:ty) => {{
            let (a, b) = (<$float>::from_bits(a as _), <$float>::from_bits(b as _));
            let result = match operation {
                Combine::Mul => a * b,
                Combine::Min => a.min(b),
                Combine::Max => a.max(b),
                _ => a + b,
            };
            result.to_bits().into()
        }};
    }
    let unused = 64 - ty.bits();
    let (signed, unsigned) = (|value: &u64| (value << unused) as i64, |value: &u64| value << unused);
    match (ty, operation) {
        (Type::F16, _) => float!(f16),
        (Type::F32, _) => float!(f32),
        (Type::F64, _) => float!(f64),
        (_, Combine::Add) => a.wrapping_add(b),
        (_, Combine::Mul) => a.wrapping_mul(b),
        (_, Combine::Min) => std::cmp::min_by_key(a, b, signed),
        (_, Combine::Max) => std::cmp::max_by_key(a, b, signed),
        (_, Combine::UMin) => std::cmp::min_by_key(a, b, unsigned),
        (_, Combine::UMax) => std::cmp::max_by_key(a, b, unsigned),
        (_, Combine::And) => a & b,
        (_, Combine::Or) => a | b,
        (_, Combine::Xor) => a ^ b,
    }
}
