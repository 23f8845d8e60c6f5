//! Images: how one is described to a kernel, and what the services about it compute.

use serde::{Deserialize, Serialize};

/// The words of 64 bits that describe an image in the argument block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

pub const WORDS: usize = Word::ALL.len();

impl Word {
    pub const ALL: [Word; 11] = {
        use Word::*;
        [Data, Width, Height, Depth, TexelBytes, RowPitch, SlicePitch, Dimensions, Order, DataType, Channels]
    };
    pub const LAYOUT: [Word; 7] = {
        use Word::*;
        [Width, Height, Depth, TexelBytes, RowPitch, SlicePitch, Dimensions]
    };
}

/// A colour is four times 32 bits, of floats or of integers as the data type has it. A texel is twice 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    pub const NORMALIZED: u64 = 1;
    pub const ADDRESSING: u64 = 0xe;
    pub const CLAMP_TO_EDGE: u64 = 2;
    pub const CLAMP: u64 = 4;
    pub const REPEAT: u64 = 6;
    pub const MIRRORED_REPEAT: u64 = 8;
    pub const LINEAR: u64 = 0x20;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    pub order: u32,
    pub data_type: u32,
    /// Which of red, green, blue and alpha each stored channel is.
    pub channels: &'static [usize],
    pub encoding: Encoding,
    pub channel_bytes: usize,
}

impl Format {
    pub const INTENSITY: u32 = 8;
    pub const LUMINANCE: u32 = 9;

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
            5 => &[0, 1, 2, 3],
            6 if channel_bytes == 1 => &[2, 1, 0, 3],
            7 if channel_bytes == 1 => &[3, 0, 1, 2],
            Format::INTENSITY | Format::LUMINANCE if !matches!(encoding, Encoding::Signed | Encoding::Unsigned) => &[0],
            _ => return None,
        };
        Some(Format { order, data_type, channels, encoding, channel_bytes })
    }

    pub fn all() -> impl Iterator<Item = Format> {
        (0..=Format::LUMINANCE).flat_map(|order| (0..15).filter_map(move |data_type| Format::new(order, data_type)))
    }

    pub fn texel_bytes(&self) -> u64 {
        (self.channels.len() * self.channel_bytes) as u64
    }
}
