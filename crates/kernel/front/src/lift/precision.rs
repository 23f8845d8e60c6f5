//! The elements that a matrix unit takes, several of which fill a word.

use ir::{Binary, Builder, Cast, Type, Value};

use super::convert::{from_bfloat16, tensor_float};
use super::scalars::Scalars;

#[derive(Clone, Copy)]
pub enum Precision {
    Integer { bits: u16, signed: bool },
    Bfloat16,
    Half,
    TensorFloat,
}

impl Precision {
    /// The type in which products of such elements are added.
    pub fn of_sums(self) -> Type {
        if matches!(self, Precision::Integer { .. }) { Type::I32 } else { Type::F32 }
    }

    pub fn in_a_word(self) -> usize {
        match self {
            Precision::Integer { bits, .. } => 32 / usize::from(bits),
            Precision::Bfloat16 | Precision::Half => 2,
            Precision::TensorFloat => 1,
        }
    }

    /// The element in the low bits of a word, as a 32-bit integer or float.
    pub fn widen(self, b: &mut Builder, word: Value) -> Value {
        match self {
            Precision::Integer { bits, signed } => {
                let top = b.binary_with(Binary::Shl, word, (32 - bits).into());
                b.binary_with(if signed { Binary::AShr } else { Binary::LShr }, top, (32 - bits).into())
            }
            Precision::Bfloat16 => {
                let bits = b.resize(word, Type::I16);
                from_bfloat16(b, bits)
            }
            Precision::Half => {
                let half = b.repack(&[word], &[Type::F16])[0];
                b.cast(Cast::FloatResize, half, Type::F32)
            }
            Precision::TensorFloat => tensor_float(b, word),
        }
    }
}
