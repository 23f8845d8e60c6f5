//! The functions of Intel's extensions, and those of its compiler that its libraries call by their inner names.

use llvm::Value;
use spirv::{MemorySemantics, Op, ProductFlags as Flags, Scope};

use super::body::Body;
use crate::form::Intrinsic;
use crate::image_blocks;

pub const OF_THE_COMPILER: &str = "__builtin_IB_";

/// The flags for a factor A of this type. Those for B are one bit higher.
fn factor(name: &str) -> Option<u32> {
    let format = match name {
        "i8" | "s8" | "u8" => Flags::MATRIX_A_PACKED_INT8_INTEL,
        "i4" | "s4" | "u4" => Flags::MATRIX_A_PACKED_INT4_INTEL,
        "f16" => Flags::MATRIX_A_PACKED_FLOAT16_INTEL,
        "bf16" => Flags::MATRIX_A_PACKED_B_FLOAT16_INTEL,
        "tf32" => Flags::MATRIX_ATF32INTEL,
        _ => return None,
    };
    let sign = if name.starts_with(['i', 's']) { Flags::MATRIX_A_SIGNED_COMPONENTS_INTEL } else { Flags::NONE };
    Some((format | sign).bits())
}

impl<'m> Body<'_, 'm> {
    pub(super) fn intel(&mut self) -> Option<Value<'m>> {
        if let Some(name) = self.function.name.strip_prefix(OF_THE_COMPILER) {
            return self.of_intel_compiler(name);
        }
        let op = match self.function.name.strip_prefix("intel_")? {
            "sub_group_shuffle" => Op::SubgroupShuffleINTEL,
            "sub_group_shuffle_xor" => Op::SubgroupShuffleXorINTEL,
            "sub_group_shuffle_up" => Op::SubgroupShuffleUpINTEL,
            "sub_group_shuffle_down" => Op::SubgroupShuffleDownINTEL,
            name if name.starts_with("convert_bfloat16") => Op::ConvertFToBF16INTEL,
            name if name.starts_with("convert_as_bfloat16") => Op::ConvertBF16ToFINTEL,
            name if name.starts_with("convert_tfloat32") => Op::RoundFToTF32INTEL,
            name if name.contains("block_prefetch") => return Some(self.nothing()),
            name if name.starts_with("sub_group_block_") => return self.block(),
            name if let Some(shape) = name.strip_prefix("sub_group_2d_block_") => return self.block_2d(shape),
            name => return self.product(name.strip_prefix("sub_group_")?),
        };
        Some(self.forward(Intrinsic::Core(op)))
    }

    fn block(&mut self) -> Option<Value<'m>> {
        Some(match (self.arguments, self.result.is_void()) {
            ([_], false) => self.forward(Intrinsic::Core(Op::SubgroupBlockReadINTEL)),
            ([_, _], true) => self.forward(Intrinsic::Core(Op::SubgroupBlockWriteINTEL)),
            (&[image, at], false) => image_blocks::read((self.b, self.symbols), image, at, self.result),
            (&[image, at, block], true) => {
                image_blocks::write((self.b, self.symbols), image, at, block);
                self.nothing()
            }
            _ => return None,
        })
    }

    /// `name` is as `read_transform_16b_32r16x2c`: bits, rows, columns and blocks.
    fn block_2d(&mut self, name: &str) -> Option<Value<'m>> {
        let (action, shape) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let numbers = shape.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<u32>().ok());
        let [bits, rows, columns, count] = Vec::from_iter(numbers).try_into().ok()?;
        let op = match action {
            "read_" => Op::Subgroup2DBlockLoadINTEL,
            "read_transform_" => Op::Subgroup2DBlockLoadTransformINTEL,
            "read_transpose_" => Op::Subgroup2DBlockLoadTransposeINTEL,
            "write_" => Op::Subgroup2DBlockStoreINTEL,
            _ => return None,
        };
        let mut arguments: [Value; 6] = self.arguments.try_into().ok()?;
        arguments.rotate_right(usize::from(op == Op::Subgroup2DBlockStoreINTEL));
        Some(self.core(op, &[&[bits / 8, columns, rows, count].map(|size| self.b.i32(size))[..], &arguments].concat()))
    }

    /// `name` is as `u8_i8_matrix_mad_k32`.
    fn product(&mut self, name: &str) -> Option<Value<'m>> {
        let (types, depth) = name.split_once("_matrix_mad_k")?;
        let (intrinsic, of_a, of_b) = match Vec::from_iter(types.split('_'))[..] {
            [a, b] => (Intrinsic::Core(Op::SubgroupMatrixMultiplyAccumulateINTEL), a, b),
            [a, b, "split"] => (Intrinsic::SplitProduct, a, b),
            _ => return None,
        };
        let (depth, flags) = (self.b.i32(depth.parse::<u32>().ok()?), self.b.i32(factor(of_a)? | factor(of_b)? << 1));
        Some(self.call(intrinsic, self.result, &[&[depth], self.arguments, &[flags]].concat()))
    }

    fn of_intel_compiler(&mut self, name: &str) -> Option<Value<'m>> {
        let b = self.b;
        Some(match (&Vec::from_iter(name.split('_'))[..], self.arguments) {
            (["bftof", _], _) => self.forward(Intrinsic::Core(Op::ConvertBF16ToFINTEL)),
            (["ftobf", _], _) => self.forward(Intrinsic::Core(Op::ConvertFToBF16INTEL)),
            (["simd", "block", "read" | "write", _, "global" | "local", ..], _) => self.block()?,
            (["lsc", "prefetch", ..], _) => self.nothing(),
            (["atomic", operation, "global" | "local", "f32"], &[pointer, value]) => {
                let op = match *operation {
                    "add" => Op::AtomicFAddEXT,
                    "min" => Op::AtomicFMinEXT,
                    "max" => Op::AtomicFMaxEXT,
                    _ => return None,
                };
                self.core(op, &[pointer, self.constant(Scope::Device), b.i32(MemorySemantics::empty().bits()), value])
            }
            (["sub", "group", "idpas", of_a @ ("s8" | "u8"), of_b @ ("s8" | "u8"), "8", _], &[sums, left, right]) => {
                let flags = b.i32(factor(of_a)? | factor(of_b)? << 1);
                self.core(Op::SubgroupMatrixMultiplyAccumulateINTEL, &[b.i32(32), left, right, sums, flags])
            }
            _ => return None,
        })
    }
}
