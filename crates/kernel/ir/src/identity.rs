//! The values that reductions and scans start from.

use crate::{Combine, Type};

/// As bits.
pub fn identity(operation: Combine, ty: Type) -> u64 {
    let (one, infinity) = match ty {
        Type::F16 => (0x3c00, 0x7c00),
        Type::F32 => (1f32.to_bits().into(), f32::INFINITY.to_bits().into()),
        _ => (1f64.to_bits(), f64::INFINITY.to_bits()),
    };
    let sign = 1 << (ty.bits() - 1);
    match (operation, ty.is_float()) {
        (Combine::Add | Combine::Or | Combine::Xor | Combine::UMax, _) => 0,
        (Combine::UMin | Combine::And, _) => u64::MAX,
        (Combine::Mul, true) => one,
        (Combine::Mul, false) => 1,
        (Combine::Min, true) => infinity,
        (Combine::Min, false) => sign - 1,
        (Combine::Max, true) => sign | infinity,
        (Combine::Max, false) => sign,
    }
}
