//! The built-in functions of images.

use ir::Type;
use ir::image::Word;
use llvm::{Opcode, Value};

use super::body::Body;
use crate::images;

/// What the names of OpenCL C add to the numbers of channel orders and of data types.
const FIRST_ORDER: u32 = 0x10b0;
const FIRST_DATA_TYPE: u32 = 0x10d0;

impl<'m> Body<'_, 'm> {
    /// A word of the first argument's description, as wide as the result's elements.
    fn word(&self, word: Word) -> Option<Value<'m>> {
        let whole = images::word(self.b, self.argument(0)?, word as usize, self.b.number(Type::I64));
        Some(self.b.resize(whole, self.result.scalar()?))
    }

    pub(super) fn image(&mut self) -> Option<Value<'m>> {
        let (b, name, result) = (self.b, self.function.name, self.result);
        match name {
            // Before version 17, clang makes a sampler a pointer.
            "__translate_sampler_initializer" => Some(b.cast(
                if result.is_pointer() { Opcode::LLVMIntToPtr } else { Opcode::LLVMZExt },
                self.argument(0)?,
                result,
            )),
            "get_image_width" => self.word(Word::Width),
            "get_image_height" => self.word(Word::Height),
            "get_image_depth" => self.word(Word::Depth),
            "get_image_array_size" if self.function.first.contains("image1d") => self.word(Word::Height),
            "get_image_array_size" => self.word(Word::Depth),
            "get_image_channel_order" => Some(b.add(self.word(Word::Order)?, FIRST_ORDER)),
            "get_image_channel_data_type" => Some(b.add(self.word(Word::DataType)?, FIRST_DATA_TYPE)),
            "get_image_dim" => {
                let mut sizes = (0..result.lanes()?).zip([Word::Width, Word::Height, Word::Depth]);
                sizes.try_fold(result.zero(), |all, (axis, word)| Some(b.with_lane(all, axis, self.word(word)?)))
            }
            _ if name.starts_with("read_image") || name.starts_with("write_image") => self.read_or_write(),
            _ => None,
        }
    }

    fn read_or_write(&mut self) -> Option<Value<'m>> {
        let (b, result, writes) = (self.b, self.result, self.result.is_void());
        let (colour, is_signed) =
            (if writes { self.argument(2)?.ty() } else { result }, !self.function.name.ends_with("ui"));
        images::check_type((b, self.symbols), *self.arguments.first()?, (colour, Some(is_signed)), writes);
        match *self.arguments {
            [image, at, colour] if result.is_void() => {
                images::write((b, self.symbols), image, at, colour);
                Some(self.nothing())
            }
            [image, sampler, at] if sampler.ty().is_pointer() || sampler.ty() == b.number(Type::I64) => {
                let sampler = b.cast(Opcode::LLVMPtrToInt, sampler, b.number(Type::I64));
                Some(images::read((b, self.symbols), image, Some(sampler), at, result))
            }
            [image, at] => Some(images::read((b, self.symbols), image, None, at, result)),
            _ => None,
        }
    }
}
