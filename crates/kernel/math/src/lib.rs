//! The routines behind a kernel's math functions, within OpenCL's error limits.
//!
//! But for a few [`elementary`] ones they are the C library's: `libm` for scalars, and glibc's `libmvec`, where it is
//! installed, for vectors. [`routine`] finds one. Compiled code calls it directly, so results may differ between hosts
//! in their last bits.

mod composite;
pub mod elementary;
mod libm;
mod scalar;
pub mod texel;
#[cfg(target_arch = "x86_64")]
mod vector;

use ir::{Math, Type};

/// The address of a C function for `F32` or `F64`.
///
/// With one lane there always is one, whose integer operands and results are `i32`. With more, it takes and gives
/// vectors of 128, 256 or 512 bits in registers, and there is one only if it is fast and this processor can run it.
pub fn routine(function: Math, ty: Type, lanes: u32) -> Option<usize> {
    if let (Type::F32, Some(own)) = (ty, elementary::routine(function)) {
        return (lanes == 1).then_some(own);
    }
    match (ty, lanes) {
        (Type::F32 | Type::F64, 1) => Some(scalar::routine(function, ty == Type::F32)),
        #[cfg(target_arch = "x86_64")]
        (Type::F32 | Type::F64, _) => vector::routine(function, ty == Type::F32, lanes),
        _ => None,
    }
}
