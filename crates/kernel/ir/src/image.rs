//! Images: how one is described to a kernel, and what the services about it compute.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

/// The words of 64 bits that describe an image in the argument block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Word {
    Data,
    /// The layers of an array are the axis after the image's own. Unused axes have a size of 1.
    Width,
    Height,
    Depth,
    /// The bytes of one step along each axis.
    TexelBytes,
    RowPitch,
    SlicePitch,
    /// Not counting the layers.
    Dimensions,
    /// As SPIR-V numbers channel orders and data types.
    Order,
    DataType,
    /// A bit for each of red, green, blue and alpha that is stored.
    Channels,
}

/// The length of a description.
pub const WORDS: usize = Word::ALL.len();
/// The description of a bindless image lies in device memory, and has the bits of its sampler here.
pub const SAMPLER_WORD: usize = WORDS;

impl Word {
    /// In the order of a description.
    pub const ALL: [Word; 11] = {
        use Word::*;
        [Data, Width, Height, Depth, TexelBytes, RowPitch, SlicePitch, Dimensions, Order, DataType, Channels]
    };
    /// Those that say where a texel is.
    pub const LAYOUT: [Word; 7] = {
        use Word::*;
        [Width, Height, Depth, TexelBytes, RowPitch, SlicePitch, Dimensions]
    };
}

/// A colour is four times 32 bits, of floats or of integers as the data type has it. A texel is twice 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Step {
    /// Takes [`Word::LAYOUT`], a sampler, whether the coordinates are floats, four of those, and the number of one
    /// of the texels that are mixed. Gives its offset or -1 for the border, its weight, and how many are mixed.
    Locate,
    /// Takes the order, the data type, a texel and whether it is the border instead. Gives a colour.
    Decode,
    /// Takes the order, the data type and a colour. Gives a texel.
    Encode,
}

/// The bits of a sampler, as OpenCL C spells them.
pub mod sampler {
    /// Coordinates run from 0 to 1.
    pub const NORMALIZED: u64 = 1;
    /// The mask of the next four, which say what lies beyond the edge.
    pub const ADDRESSING: u64 = 0xe;
    /// The nearest texel.
    pub const CLAMP_TO_EDGE: u64 = 2;
    /// The border's colour.
    pub const CLAMP: u64 = 4;
    /// The image again.
    pub const REPEAT: u64 = 6;
    /// The image again, mirrored.
    pub const MIRRORED_REPEAT: u64 = 8;
    /// Neighbouring texels are mixed.
    pub const LINEAR: u64 = 0x20;
}

/// How a channel's bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "named as OpenCL's channel data types")]
pub enum Encoding {
    SignedNormalized,
    UnsignedNormalized,
    Signed,
    Unsigned,
    Float,
}

/// A format that images can have.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// As SPIR-V numbers channel orders.
    pub order: u32,
    /// As SPIR-V numbers channel data types.
    pub data_type: u32,
    /// Which of red, green, blue and alpha each stored channel is.
    pub channels: &'static [usize],
    /// That of every channel.
    pub encoding: Encoding,
    /// The size of every channel.
    pub channel_bytes: usize,
}

impl Format {
    /// The order of a colour's own channels.
    pub const RGBA: u32 = 5;
    /// The data type of 16-bit floats.
    pub const HALF: u32 = 13;
    /// The order whose one channel is all four of a colour.
    pub const INTENSITY: u32 = 8;
    /// The order whose one channel is red, green and blue.
    pub const LUMINANCE: u32 = 9;

    /// There is none if gpugrind has no such format.
    pub fn new(order: u32, data_type: u32) -> Option<Format> {
        let (encoding, channel_bytes) = match data_type {
            0 | 1 => (Encoding::SignedNormalized, 1 << data_type),
            2 | 3 => (Encoding::UnsignedNormalized, 1 << (data_type - 2)),
            7..=9 => (Encoding::Signed, 1 << (data_type - 7)),
            10..=12 => (Encoding::Unsigned, 1 << (data_type - 10)),
            13 | 14 => (Encoding::Float, 2 << (data_type - 13)),
            _ => return None,
        };
        let channels: &[usize] = match order {
            0 => &[0],
            1 => &[3],
            2 => &[0, 1],
            3 => &[0, 3],
            Format::RGBA => &[0, 1, 2, 3],
            6 if channel_bytes == 1 => &[2, 1, 0, 3],
            7 if channel_bytes == 1 => &[3, 0, 1, 2],
            Format::INTENSITY | Format::LUMINANCE if !matches!(encoding, Encoding::Signed | Encoding::Unsigned) => &[0],
            _ => return None,
        };
        Some(Format { order, data_type, channels, encoding, channel_bytes })
    }

    /// Which stored channel red, green, blue or alpha is read from, if any.
    pub fn position_of(&self, colour: usize) -> Option<usize> {
        match self.order {
            Format::INTENSITY => Some(0),
            Format::LUMINANCE => (colour < 3).then_some(0),
            _ => self.channels.iter().position(|channel| *channel == colour),
        }
    }

    /// Every format that there is.
    pub fn all() -> impl Iterator<Item = Format> {
        (0..=Format::LUMINANCE).flat_map(|order| (0..15).filter_map(move |data_type| Format::new(order, data_type)))
    }

    /// The size of all its channels.
    pub fn texel_bytes(&self) -> u64 {
        (self.channels.len() * self.channel_bytes) as u64
    }
}
