//! The routines behind a kernel's math functions, within OpenCL's error limits.
//!
//! [`routine`] finds one, and compiled code calls it directly. None takes a rounded result from the host's C library,
//! so a kernel gives the same bits on every host with fused multiply-adds, and in every lane of a vector of any width.
//!
//! The commonest functions of floats are [`elementary`], so that code can hold them inline. Most others have a series,
//! and what is left comes from the crate `libm`.

mod composite;
pub mod elementary;
mod precisions;
mod scalar;
pub mod texel;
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
    let single = matches!(ty, Type::F32 | Type::F64).then_some(ty == Type::F32)?;
    vector::routine(function, single, lanes).or_else(|| scalar::routine(function, single).filter(|_| lanes == 1))
}
