//! The built-in functions of images.

use ir::image::Word;

use super::built_ins::{Body, Typed, type_of};
use crate::images;

/// What the names of OpenCL C add to the numbers of channel orders and of data types.
const FIRST_ORDER: u32 = 0x10b0;
const FIRST_DATA_TYPE: u32 = 0x10d0;

impl Body<'_, '_> {
    fn word(&mut self, word: Word) -> Typed {
        let address = self.emit("ptr", format_args!("getelementptr i64, ptr %a0, i64 {}", word as usize));
        let value = self.emit("i64", format_args!("load i64, {address}"));
        self.cast("trunc", &value, if self.result == "i64" { "i64" } else { "i32" })
    }

    pub(super) fn image(&mut self) -> Option<Typed> {
        let (name, result, arguments) = (self.function.name, self.result, self.arguments.clone());
        let word = match name {
            // Before version 17, clang makes a sampler a pointer.
            "__translate_sampler_initializer" => {
                return Some(self.cast(if result == "ptr" { "inttoptr" } else { "zext" }, arguments.first()?, result));
            }
            "get_image_width" => Word::Width,
            "get_image_height" => Word::Height,
            "get_image_depth" => Word::Depth,
            "get_image_array_size" if self.function.first.contains("image1d") => Word::Height,
            "get_image_array_size" => Word::Depth,
            "get_image_channel_order" | "get_image_channel_data_type" => {
                let (word, first) = if name.ends_with("order") {
                    (Word::Order, FIRST_ORDER)
                } else {
                    (Word::DataType, FIRST_DATA_TYPE)
                };
                let number = self.word(word);
                return Some(self.emit("i32", format_args!("add {number}, {first}")));
            }
            "get_image_dim" => {
                let sizes = [Word::Width, Word::Height, Word::Depth].into_iter().take(if result.starts_with("<2") {
                    2
                } else {
                    3
                });
                return Some(sizes.enumerate().fold(format!("{result} zeroinitializer"), |all, (axis, word)| {
                    let size = self.word(word);
                    self.emit(result, format_args!("insertelement {all}, {size}, i32 {axis}"))
                }));
            }
            _ if name.starts_with("read_image") || name.starts_with("write_image") => {
                images::supply(self.library.text, self.library.meanings);
                let sampler = arguments.get(1).filter(|second| ["ptr", "i64"].contains(&type_of(second)));
                let sampler = sampler.map(|sampler| self.cast("ptrtoint", sampler, "i64"));
                let mut emit = |ty: &str, instruction: String| self.emit(ty, instruction);
                return match &arguments[..] {
                    [image, at, colour] if result == "void" => Some(images::write(&mut emit, image, at, colour)),
                    [image, _, at] if let Some(sampler) = &sampler => {
                        Some(images::read(&mut emit, image, Some(sampler), at, result))
                    }
                    [image, at] => Some(images::read(&mut emit, image, None, at, result)),
                    _ => None,
                };
            }
            _ => return None,
        };
        Some(self.word(word))
    }
}
