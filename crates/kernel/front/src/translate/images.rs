//! The instructions of images and samplers.

use ir::Type;
use ir::image::{SAMPLER_WORD, Word, sampler};
use llvm::Opcode;
use spirv::{ImageOperands, Instruction, Op};

use super::writer::Writer;
use crate::error::Result;
use crate::{image_blocks, images};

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
        if matches!(op, ConvertHandleToImageINTEL | ConvertHandleToSamplerINTEL | ConvertHandleToSampledImageINTEL) {
            return self.bindless_image(op, instruction).map(|()| true);
        }
        if op == SubgroupImageBlockReadINTEL {
            let (image, at, ty) =
                (self.value_at(instruction, 2)?, self.value_at(instruction, 3)?, self.ty(instruction.word(0)?)?);
            let block = image_blocks::read((self.b, &mut self.translator.symbols), image, at, ty.llvm);
            return self.define(instruction, block).map(|()| true);
        }
        if op == SubgroupImageBlockWriteINTEL {
            let [image, at, block] = [0, 1, 2].map(|index| self.value_at(instruction, index));
            image_blocks::write((self.b, &mut self.translator.symbols), image?, at?, block?);
            return Ok(true);
        }
        let is_query = matches!(op, ImageQuerySize | ImageQuerySizeLod | ImageQueryFormat | ImageQueryOrder);
        if !is_query && !matches!(op, SampledImage | Image | ImageSampleExplicitLod | ImageRead | ImageWrite) {
            return Ok(false);
        }
        let b = self.b;
        let mut operand = |index| self.value_at(instruction, index);
        if op == ImageWrite {
            let (image, at, colour) = (operand(0)?, operand(1)?, operand(2)?);
            let is_unsigned = instruction.get(3).is_some_and(|mask| mask & ImageOperands::ZERO_EXTEND.bits() != 0);
            let colour = if is_unsigned && !colour.ty().is_float() { b.resize(colour, Type::I32) } else { colour };
            images::check_type((b, &mut self.translator.symbols), image, (colour.ty(), None), true);
            images::write((b, &mut self.translator.symbols), image, at, colour);
            return Ok(true);
        }
        let (first, second) = (operand(2)?, operand(if is_query || op == Image { 2 } else { 3 })?);
        let ty = self.ty(instruction.word(0)?)?;
        if matches!(op, ImageRead | ImageSampleExplicitLod) {
            let image = if op == ImageRead { first } else { b.member(first, 0) };
            images::check_type((b, &mut self.translator.symbols), image, (ty.llvm, None), false);
        }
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

    /// A handle is the address of a description, so a stale or a wrong one is found as any bad pointer is.
    fn bindless_image(&mut self, op: Op, instruction: Instruction) -> Result<()> {
        let (b, ty) = (self.b, self.ty(instruction.word(0)?)?);
        let image = b.cast(Opcode::LLVMIntToPtr, self.value_at(instruction, 2)?, b.pointer());
        let sampler = || images::word(b, image, SAMPLER_WORD, b.number(Type::I64));
        let value = match op {
            Op::ConvertHandleToImageINTEL => image,
            Op::ConvertHandleToSamplerINTEL => sampler(),
            _ => b.with_member(b.with_member(ty.zero(), &[0], image), &[1], sampler()),
        };
        self.define(instruction, value)
    }
}
