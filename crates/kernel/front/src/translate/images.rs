//! The instructions of images and samplers.

use ir::image::{Word, sampler};
use spirv::{Instruction, Op};

use super::writer::Writer;
use crate::error::Result;
use crate::images;

/// The bits of an `OpConstantSampler`.
pub fn constant_sampler(definition: Instruction) -> Result<u64> {
    let (addressing, is_normalized, filter) = (definition.word(2)?, definition.word(3)?, definition.word(4)?);
    let addressing = (u64::from(addressing) << 1) & sampler::ADDRESSING;
    Ok(addressing | (u64::from(is_normalized != 0) * sampler::NORMALIZED) | (u64::from(filter != 0) * sampler::LINEAR))
}

impl Writer<'_, '_> {
    /// Returns whether the instruction is one of these.
    pub fn image(&mut self, op: Op, instruction: Instruction) -> Result<bool> {
        use Op::*;
        let is_query = matches!(op, ImageQuerySize | ImageQuerySizeLod | ImageQueryFormat | ImageQueryOrder);
        if !is_query && !matches!(op, SampledImage | Image | ImageSampleExplicitLod | ImageRead | ImageWrite) {
            return Ok(false);
        }
        let b = self.b;
        let mut operand = |index| self.value_at(instruction, index);
        if op == ImageWrite {
            let (image, at, colour) = (operand(0)?, operand(1)?, operand(2)?);
            images::write((b, &mut self.translator.symbols), image, at, colour);
            return Ok(true);
        }
        let (first, second) = (operand(2)?, operand(if is_query || op == Image { 2 } else { 3 })?);
        let ty = self.ty(instruction.word(0)?)?;
        let (place, word) = ((b, &mut self.translator.symbols), |word| images::word(b, first, word, ty.llvm.element()));
        let value = match op {
            SampledImage => b.with_member(b.with_member(ty.zero(), &[0], first), &[1], second),
            Image => b.member(first, 0),
            ImageRead => images::read(place, first, None, second, ty.llvm),
            ImageSampleExplicitLod => {
                images::read(place, b.member(first, 0), Some(b.member(first, 1)), second, ty.llvm)
            }
            ImageQueryFormat => word(Word::DataType as usize),
            ImageQueryOrder => word(Word::Order as usize),
            _ if ty.leaves == 1 => word(Word::Width as usize),
            _ => (0..ty.leaves.min(3) as usize)
                .fold(ty.zero(), |sizes, axis| b.with_lane(sizes, axis, word(Word::Width as usize + axis))),
        };
        self.define(instruction, value).map(|()| true)
    }
}
