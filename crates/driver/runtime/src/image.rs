//! Images, which lie row by row in device memory.

use std::sync::Arc;

use engine::{Allocation, Argument, MemoryKind, Place, Request};
use ir::image::{Format, SAMPLER_WORD, Word};
use protocol::HostStack;

use crate::{Error, Extent, Region, Runtime};

/// The most texels along an axis of an image of one or two dimensions.
pub const LARGEST_2D: u64 = 16384;
/// The same for three dimensions.
pub const LARGEST_3D: u64 = 2048;
/// The most texels of an image that lies in a buffer.
pub const LARGEST_IN_BUFFER: u64 = 1 << 27;
/// Of an array of images.
pub const MOST_LAYERS: u64 = 2048;
/// Images, and samplers, among one kernel's arguments.
pub const MOST_ARGUMENTS: u32 = 128;

/// The layout of an image, without its memory. It has no gaps between rows.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    /// Of each texel.
    pub format: Format,
    /// Not counting the layers.
    pub dimensions: u32,
    /// The layers of an array are the axis after the image's own. Unused axes have a size of 1.
    pub size: [u64; 3],
}

impl Image {
    /// The rows of a box of that many texels.
    pub fn extent(&self, [width, rows, slices]: [u64; 3]) -> Extent {
        Extent { width: width.saturating_mul(self.format.texel_bytes()), rows, slices }
    }

    /// What its allocation needs.
    pub fn bytes(&self) -> u64 {
        self.extent(self.size).bytes()
    }

    /// The rows from a texel on, if the image lies at `address`.
    pub fn region(&self, address: u64, origin: [u64; 3]) -> Region {
        let Extent { width, rows, .. } = self.extent(self.size);
        self.region_with_pitches(address, [width, width * rows], origin)
    }

    /// The same for a copy of the texels that has other pitches, as in the host's memory.
    pub fn region_with_pitches(&self, address: u64, [row_pitch, slice_pitch]: [u64; 2], [x, y, z]: [u64; 3]) -> Region {
        Region {
            address: address + x * self.format.texel_bytes() + y * row_pitch + z * slice_pitch,
            row_pitch,
            slice_pitch,
        }
    }

    /// What is wrong with a box of texels, if it is not within the image.
    pub fn check_box(&self, origin: [u64; 3], size: [u64; 3]) -> Result<(), String> {
        let fits = (0..3).all(|axis| size[axis] > 0 && origin[axis].saturating_add(size[axis]) <= self.size[axis]);
        if fits {
            Ok(())
        } else {
            Err(format!("a region of {size:?} texels from {origin:?} does not fit in an image of {:?}", self.size))
        }
    }

    /// What a kernel gets for the image at `address`.
    pub fn argument(&self, address: u64) -> Argument {
        self.argument_at(self.region(address, [0; 3]))
    }

    /// The same for one whose rows lie elsewhere.
    pub fn argument_at(&self, region: Region) -> Argument {
        Argument::Value(self.description(region))
    }

    fn description(&self, region: Region) -> Vec<u8> {
        let format = self.format;
        let value = |word| match word {
            Word::Data => region.address,
            Word::Width => self.size[0],
            Word::Height => self.size[1],
            Word::Depth => self.size[2],
            Word::TexelBytes => format.texel_bytes(),
            Word::RowPitch => region.row_pitch,
            Word::SlicePitch => region.slice_pitch,
            Word::Dimensions => self.dimensions.into(),
            Word::Order => format.order.into(),
            Word::DataType => format.data_type.into(),
            Word::Channels => format.channels.iter().map(|channel| 1 << channel).sum(),
        };
        Word::ALL.map(value).map(u64::to_ne_bytes).concat()
    }
}

impl Runtime {
    /// Puts the description of an image that lies in `texels` where kernels can read it. Its address is the handle of a
    /// bindless image, and freeing it ends that.
    pub fn describe_image(
        &self,
        image: &Image,
        (texels, region): (&Allocation, Region),
        sampler: u64,
    ) -> Result<Arc<Allocation>, Error> {
        let mut bytes = image.description(region);
        bytes.splice(8 * SAMPLER_WORD.., sampler.to_ne_bytes());
        // A fill's pattern has such a length.
        bytes.resize(bytes.len().next_power_of_two(), 0);
        let size = bytes.len() as u64;
        let (kind, stack) = (MemoryKind::Device, HostStack::capture());
        let handle =
            self.allocate_for_object(Request { kind, size, align: size, read_only: true, stack, ..texels.request })?;
        handle.purpose.get_or_init(|| "the handle of an image");
        self.engine.fill(Place::Allocation(&handle, 0), &bytes, size);
        Ok(handle)
    }
}
