//! Images and samplers.

use std::sync::Arc;

use engine::{Allocation, Argument, MemoryKind, Request};
use ir::image::{Encoding, Format, sampler};
use protocol::{Finding, HostStack, Kind};
use runtime::image::{self, LARGEST_2D, LARGEST_3D, LARGEST_IN_BUFFER, MOST_ARGUMENTS, MOST_LAYERS};
use runtime::{Command, Extent, Region, Release};

use super::list::Events;
use super::{Context, Device, Event, List};
use crate::abi::*;

type Signal = Handle<Event>;
type Waits = In<Handle<Event>>;

/// The number of channels and the bytes of each, by layout.
const LAYOUTS: [(usize, usize); 9] = [(1, 1), (1, 2), (1, 4), (2, 1), (4, 1), (2, 2), (4, 2), (2, 4), (4, 4)];
const TYPES: [Encoding; 5] =
    [Encoding::Unsigned, Encoding::Signed, Encoding::UnsignedNormalized, Encoding::SignedNormalized, Encoding::Float];
const ADDRESS_MODES: [u64; 5] = [0, sampler::REPEAT, sampler::CLAMP_TO_EDGE, sampler::CLAMP, sampler::MIRRORED_REPEAT];

pub struct Image {
    layout: image::Image,
    allocation: Arc<Allocation>,
}
object!(Image, "image");

/// Its bits, as a kernel gets them.
pub struct Sampler(pub u64);
object!(Sampler, "sampler");

impl Image {
    pub fn argument(&self) -> Argument {
        self.layout.argument(self.allocation.address)
    }

    /// Without a region, the whole image.
    fn part(&self, region: In<ImageRegion>) -> Result<(Region, Extent)> {
        let given = |at: ImageRegion| {
            (
                [at.originX, at.originY, at.originZ].map(u64::from),
                [at.width, at.height.max(1), at.depth.max(1)].map(u64::from),
            )
        };
        let (origin, size) = region.get(0).map_or(([0; 3], self.layout.size), given);
        let outside = |message| {
            Code::ErrorInvalidArgument.with(self.allocation.explain(Finding::error(Kind::OutOfBounds, message)))
        };
        self.layout.check_box(origin, size).map_err(outside)?;
        Ok((self.layout.region(self.allocation.address, origin), self.layout.extent(size)))
    }
}

pub fn limits(device: Handle<Device>, properties: Out<DeviceImageProperties>) -> Result {
    device.index()?;
    properties.answer(DeviceImageProperties {
        maxImageDims1D: LARGEST_2D as u32,
        maxImageDims2D: LARGEST_2D as u32,
        maxImageDims3D: LARGEST_3D as u32,
        maxImageBufferSize: LARGEST_IN_BUFFER,
        maxImageArraySlices: MOST_LAYERS as u32,
        maxSamplers: MOST_ARGUMENTS,
        maxReadImageArgs: MOST_ARGUMENTS,
        maxWriteImageArgs: MOST_ARGUMENTS,
        ..Default::default()
    })
}

fn format(given: ImageFormat) -> Option<Format> {
    let ((count, bytes), encoding) = (*LAYOUTS.get(given.layout as usize)?, *TYPES.get(given.r#type as usize)?);
    let channels = [given.x, given.y, given.z, given.w].map(|swizzle| swizzle as usize);
    Format::all().find(|format| {
        (format.channels, format.channel_bytes, format.encoding) == (&channels[..count], bytes, encoding)
    })
}

/// No filter at all is the answer for a format that `create` lacks.
pub fn properties(device: Handle<Device>, desc: In<ImageDesc>, properties: Out<ImageProperties>) -> Result {
    const POINT: u32 = 1;
    const LINEAR: u32 = 1 << 1;
    let filters = match format(device.index().and(desc.read())?.format).map(|format| format.encoding) {
        None => 0,
        Some(Encoding::Unsigned | Encoding::Signed) => POINT,
        Some(_) => POINT | LINEAR,
    };
    properties.answer(ImageProperties { samplerFilterFlags: filters, ..Default::default() })
}

/// Images are always resident.
pub fn set_residency(context: Handle<Context>, device: Handle<Device>, image: Handle<Image>) -> Result {
    Context::id(context).and(device.index()).and(image.get()).map(drop)
}

pub fn create(
    context: Handle<Context>,
    device: Handle<Device>,
    desc: In<ImageDesc>,
    handle: Out<Handle<Image>>,
) -> Result {
    let desc = handle.check().and(desc.read())?;
    let lacking = || {
        Code::ErrorUnsupportedFeature
            .with(Finding::error(Kind::Unsupported, "gpugrind lacks this format of images, or mipmaps"))
    };
    let format = format(desc.format).filter(|_| desc.miplevels <= 1).ok_or_else(lacking)?;
    let [width, height, depth, layers] = [desc.width, desc.height.into(), desc.depth.into(), desc.arraylevels.into()];
    let (dimensions, size) = match desc.r#type {
        0 | 5 => (1, [width, 1, 1]),
        1 => (1, [width, layers, 1]),
        2 => (2, [width, height, 1]),
        3 => (2, [width, height, layers]),
        4 => (3, [width, height, depth]),
        other => return Err(Code::ErrorInvalidEnumeration.because(format!("{other} is not a type of image"))),
    };
    let layout = image::Image { format, dimensions, size };
    let allocation = ffi::runtime().allocate(Request {
        kind: MemoryKind::Device,
        size: layout.bytes(),
        align: 64,
        context: Context::id(context)?,
        device: Some(device.index()?),
        read_only: false,
        stack: HostStack::capture(),
    })?;
    handle.write(Handle::new(Image { layout, allocation }))
}

pub fn destroy(image: Handle<Image>) -> Result {
    let allocation = image.get()?.allocation.clone();
    image.release()?;
    Ok(ffi::runtime().free(allocation.request.context, allocation.address, Release::AtOnce)?)
}

pub fn create_sampler(
    context: Handle<Context>,
    device: Handle<Device>,
    desc: In<SamplerDesc>,
    handle: Out<Handle<Sampler>>,
) -> Result {
    let desc = Context::id(context).and(device.index()).and(desc.read())?;
    let is_valid = (desc.addressMode as usize) < ADDRESS_MODES.len() && desc.filterMode <= 1;
    require!(is_valid, Code::ErrorInvalidEnumeration, "the address mode or the filter mode is invalid");
    let modes =
        (u64::from(desc.filterMode) * sampler::LINEAR) | (u64::from(desc.isNormalized != 0) * sampler::NORMALIZED);
    handle.write(Handle::new(Sampler(ADDRESS_MODES[desc.addressMode as usize] | modes)))
}

pub fn destroy_sampler(sampler: Handle<Sampler>) -> Result {
    sampler.release()
}

pub fn copy(
    list: Handle<List>,
    to: Handle<Image>,
    from: Handle<Image>,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    copy_region(list, to, from, In::default(), In::default(), signal, count, waits)
}

pub fn copy_region(
    list: Handle<List>,
    to: Handle<Image>,
    from: Handle<Image>,
    to_region: In<ImageRegion>,
    from_region: In<ImageRegion>,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    let ((to, extent), (from, source)) = (to.get()?.part(to_region)?, from.get()?.part(from_region)?);
    let sides = |extent: Extent| [extent.width, extent.rows, extent.slices];
    require!(sides(extent) == sides(source), Code::ErrorInvalidArgument, "the two regions differ in size");
    list.get()?.append(Command::copy_region(to, from, extent), Events(signal, count, waits))
}

/// A pitch of 0 means no gap.
fn in_memory(address: Address, extent: Extent, row: u32, slice: u32) -> Region {
    let row_pitch = if row == 0 { extent.width } else { row.into() };
    Region { address, row_pitch, slice_pitch: if slice == 0 { row_pitch * extent.rows } else { slice.into() } }
}

pub fn read(
    list: Handle<List>,
    to: Address,
    image: Handle<Image>,
    region: In<ImageRegion>,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    read_pitched(list, to, image, region, 0, 0, signal, count, waits)
}

pub fn read_pitched(
    list: Handle<List>,
    to: Address,
    image: Handle<Image>,
    region: In<ImageRegion>,
    row: u32,
    slice: u32,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    let (from, extent) = image.get()?.part(region)?;
    list.get()?
        .append(Command::copy_region(in_memory(to, extent, row, slice), from, extent), Events(signal, count, waits))
}

pub fn write(
    list: Handle<List>,
    image: Handle<Image>,
    from: Address,
    region: In<ImageRegion>,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    write_pitched(list, image, from, region, 0, 0, signal, count, waits)
}

pub fn write_pitched(
    list: Handle<List>,
    image: Handle<Image>,
    from: Address,
    region: In<ImageRegion>,
    row: u32,
    slice: u32,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    let (to, extent) = image.get()?.part(region)?;
    list.get()?
        .append(Command::copy_region(to, in_memory(from, extent, row, slice), extent), Events(signal, count, waits))
}
