//! The operands and the result of an intrinsic.

use ir::Type;

use super::scalars::Leaves;
use crate::error::{Result, untranslatable};

/// A call of an intrinsic.
pub struct Call<'c> {
    pub operands: &'c [Leaves],
    /// The value of each operand that is a constant integer.
    pub constants: &'c [Option<i64>],
    /// Of the result's leaves.
    pub types: &'c [Type],
}

impl Call<'_> {
    pub fn constant(&self, index: usize) -> Option<i64> {
        self.constants.get(index).copied().flatten()
    }

    /// The type of the result's first leaf.
    pub fn ty(&self) -> Result<Type> {
        self.types.first().map_or_else(|| untranslatable("a built-in function lacks its result"), |&ty| Ok(ty))
    }
}
