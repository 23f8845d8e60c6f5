//! Reading the operands of ESIMD intrinsics.

use crate::error::{Result, unsupported};
use crate::lift::call::Call;

/// What reports call a vector that is in memory.
pub const VECTOR: &str = "simd";

impl Call<'_> {
    /// An operand that has to be a small constant.
    pub(super) fn immediate(&self, index: usize) -> Result<usize> {
        match self.constant(index) {
            Some(value @ 0..=0xffff) => Ok(value as usize),
            _ => unsupported(format!("an ESIMD intrinsic whose operand {index} is not a small constant")),
        }
    }
}

pub fn malformed<T>() -> Result<T> {
    unsupported("an ESIMD intrinsic with operands of these shapes")
}
