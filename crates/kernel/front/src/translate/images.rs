//! The instructions of images and samplers.

use ir::image::{Word, sampler};
use spirv::{Instruction, Op};

use super::function::Writer;
use crate::{Result, images};

/// The bits of an `OpConstantSampler`.
pub fn constant_sampler(definition: Instruction) -> Result<u64> {
    let (addressing, is_normalized, filter) = (definition.word(2)?, definition.word(3)?, definition.word(4)?);
    let addressing = (u64::from(addressing) << 1) & sampler::ADDRESSING;
    Ok(addressing | (u64::from(is_normalized != 0) * sampler::NORMALIZED) | (u64::from(filter != 0) * sampler::LINEAR))
}

impl Writer<'_, '_> {
    fn typed(&mut self, ty: &str, instruction: String) -> String {
        if ty == "void" {
            self.emit(format_args!("{instruction}"));
            return String::new();
        }
        format!("{ty} {}", self.temporary(format_args!("{instruction}")))
    }

    fn described(&mut self, image: &str, word: usize, ty: &str) -> String {
        let address = self.typed("ptr", format!("getelementptr i64, {image}, i64 {word}"));
        self.typed(ty, format!("load {ty}, {address}"))
    }

    /// Returns whether the instruction is one of these.
    pub fn image(&mut self, op: Op, instruction: Instruction) -> Result<bool> {
        use Op::*;
        let is_query = matches!(op, ImageQuerySize | ImageQuerySizeLod | ImageQueryFormat | ImageQueryOrder);
        if !is_query && !matches!(op, SampledImage | Image | ImageSampleExplicitLod | ImageRead | ImageWrite) {
            return Ok(false);
        }
        images::supply(&mut self.translator.header, &mut self.translator.meanings);
        let mut operand = |index| self.operand_at(instruction, index).map(|operand| operand.to_string());
        if op == ImageWrite {
            let (image, at, colour) = (operand(0)?, operand(1)?, operand(2)?);
            images::write(&mut |ty, text| self.typed(ty, text), &image, &at, &colour);
            return Ok(true);
        }
        let (first, second) = (operand(2)?, if is_query || op == Image { "".into() } else { operand(3)? });
        let ty = self.ty(instruction.word(0)?)?;
        let (result, element) = (ty.to_string(), ty.scalar().to_string());
        let value = match op {
            SampledImage => {
                let half = self.typed(&result, format!("insertvalue {result} zeroinitializer, {first}, 0"));
                self.typed(&result, format!("insertvalue {half}, {second}, 1"))
            }
            Image => self.typed(&result, format!("extractvalue {first}, 0")),
            ImageRead => images::read(&mut |ty, text| self.typed(ty, text), &first, None, &second, &result),
            ImageSampleExplicitLod => {
                let [image, sampler] =
                    [("ptr", 0), ("i64", 1)].map(|(ty, part)| self.typed(ty, format!("extractvalue {first}, {part}")));
                images::read(&mut |ty, text| self.typed(ty, text), &image, Some(&sampler), &second, &result)
            }
            ImageQueryFormat => self.described(&first, Word::DataType as usize, &result),
            ImageQueryOrder => self.described(&first, Word::Order as usize, &result),
            _ if ty.leaves == 1 => self.described(&first, Word::Width as usize, &result),
            _ => (0..ty.leaves.min(3) as usize).fold(format!("{result} zeroinitializer"), |sizes, axis| {
                let size = self.described(&first, Word::Width as usize + axis, &element);
                self.typed(&result, format!("insertelement {sizes}, {size}, i32 {axis}"))
            }),
        };
        self.define(instruction, format_args!("select i1 true, {value}, {value}")).map(|()| true)
    }
}
