//! Images and samplers.
//!
//! An image has memory of its own, is a view of another's, or lies in the program's USM. A bindless one also has its
//! description in device memory, whose address is what kernels get.

use std::sync::Arc;

use engine::{Allocation, Argument, MemoryKind, Request};
use ir::image::{Encoding, Format, sampler};
use parking_lot::Mutex;
use protocol::{Finding, HostStack, Kind};
use runtime::image::{self, LARGEST_2D, LARGEST_3D, LARGEST_IN_BUFFER, MOST_ARGUMENTS, MOST_LAYERS};
use runtime::{Extent, Region, Release};

use super::{Context, Device, device};
use crate::abi::*;

/// The rows of an image in USM start at multiples of this, as with Intel's driver.
const PITCH_ALIGNMENT: u64 = 64;
const LARGEST_PITCH: usize = 256 << 10;

/// The number of channels and the bytes of each, by layout.
const LAYOUTS: [(usize, usize); 9] = [(1, 1), (1, 2), (1, 4), (2, 1), (4, 1), (2, 2), (4, 2), (2, 4), (4, 4)];
const TYPES: [Encoding; 5] =
    [Encoding::Unsigned, Encoding::Signed, Encoding::UnsignedNormalized, Encoding::SignedNormalized, Encoding::Float];
const ADDRESS_MODES: [u64; 5] = [0, sampler::REPEAT, sampler::CLAMP_TO_EDGE, sampler::CLAMP, sampler::MIRRORED_REPEAT];

pub struct Image {
    layout: image::Image,
    allocation: Arc<Allocation>,
    owns_allocation: bool,
    rows: Region,
    /// The bits of the one that was given with it, if any.
    sampler: u64,
    bindless: Mutex<Option<Arc<Allocation>>>,
}
object!(Image, "image");

/// Its bits, as a kernel gets them.
pub struct Sampler(pub u64);
object!(Sampler, "sampler");

impl Image {
    pub fn argument(&self) -> Argument {
        self.layout.argument_at(self.rows)
    }

    /// Without a region, the whole image.
    pub fn part(&self, region: In<ImageRegion>) -> Result<(Region, Extent)> {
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
        let Region { address, row_pitch, slice_pitch } = self.rows;
        Ok((self.layout.region_with_pitches(address, [row_pitch, slice_pitch], origin), self.layout.extent(size)))
    }

    /// One in memory that it does not own.
    fn within(allocation: Arc<Allocation>, rows: Region, layout: image::Image, desc: ImageDesc) -> Result<Image> {
        let span = rows.span(layout.extent(layout.size));
        if allocation.offset_of(span.start, span.end - span.start).is_none() {
            let (size, pitch, bytes) = (layout.size, rows.row_pitch, span.end - span.start);
            let message = format!(
                "an image of {size:?} texels with a pitch of {pitch} needs {bytes} bytes, and its memory ends earlier"
            );
            return Err(Code::ErrorInvalidArgument.with(allocation.explain(Finding::error(Kind::OutOfBounds, message))));
        }
        let sampler = desc.header.extension().map_or(Ok(0), |sampler| sampler_bits(sampler.read()?))?;
        Ok(Image { layout, allocation, owns_allocation: false, rows, sampler, bindless: Mutex::default() })
    }
}

pub fn limits(device: Handle<Device>, properties: Out<DeviceImageProperties>) -> Result {
    if !device::profile(device)?.images {
        return properties.answer(DeviceImageProperties::default());
    }
    let (header, side) = (properties.header()?, LARGEST_2D as usize);
    if let Some(extension) = header.extension() {
        extension.answer(DevicePitchedAllocExpProperties {
            header,
            maxImageLinearWidth: side,
            maxImageLinearHeight: side,
        })?;
    }
    if let Some(extension) = header.extension() {
        extension.answer(LinearPitchExpInfo {
            header,
            pitchAlign: PITCH_ALIGNMENT as usize,
            maxSupportedPitch: LARGEST_PITCH,
        })?;
    }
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

fn layout(device: Handle<Device>, desc: ImageDesc) -> Result<image::Image> {
    device::require(device.index()?, "images", |limits| limits.images)?;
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
    require!(!size.contains(&0), Code::ErrorInvalidSize, "an image of {size:?} texels is empty");
    Ok(image::Image { format, dimensions, size })
}

pub fn create(
    context: Handle<Context>,
    device: Handle<Device>,
    desc: In<ImageDesc>,
    handle: Out<Handle<Image>>,
) -> Result {
    let (context, desc) = (Context::id(context)?, handle.check().and(desc.read())?);
    let layout = layout(device, desc)?;
    if let Some(pitched) = desc.header.extension::<ImagePitchedExpDesc>() {
        let address = pitched.read()?.ptr;
        let unknown = || Code::ErrorInvalidArgument.because("the image's memory is no allocation of this context");
        let allocation = ffi::runtime().allocation_at(context, address).ok_or_else(unknown)?;
        let given = desc.header.extension::<CustomPitchExpDesc>().and_then(|it| it.get(0)).unwrap_or_default();
        let Extent { width, rows, .. } = layout.extent(layout.size);
        let row_pitch = if given.rowPitch == 0 { pitch_for(width) } else { given.rowPitch as u64 };
        let slice_pitch = if given.slicePitch == 0 { row_pitch.saturating_mul(rows) } else { given.slicePitch as u64 };
        let rows = Region { address, row_pitch, slice_pitch };
        return handle.write(Handle::new(Image::within(allocation, rows, layout, desc)?));
    }
    let allocation = ffi::runtime().allocate(Request {
        kind: MemoryKind::Device,
        size: layout.bytes(),
        align: 64,
        context,
        device: Some(device.index()?),
        read_only: false,
        stack: HostStack::capture(),
    })?;
    let rows = layout.region(allocation.address, [0; 3]);
    handle.write(Handle::new(Image { owns_allocation: true, ..Image::within(allocation, rows, layout, desc)? }))
}

pub fn create_view(
    context: Handle<Context>,
    device: Handle<Device>,
    desc: In<ImageDesc>,
    image: Handle<Image>,
    handle: Out<Handle<Image>>,
) -> Result {
    let (image, desc) = (image.get()?, Context::id(context).and(handle.check()).and(desc.read())?);
    handle.write(Handle::new(Image::within(image.allocation.clone(), image.rows, layout(device, desc)?, desc)?))
}

fn pitch_for(row_bytes: u64) -> u64 {
    row_bytes.checked_next_multiple_of(PITCH_ALIGNMENT).unwrap_or(u64::MAX)
}

pub fn pitch(
    context: Handle<Context>,
    device: Handle<Device>,
    width: usize,
    _height: usize,
    texel_bytes: u32,
    pitch: Out<usize>,
) -> Result {
    device::require(Context::id(context).and(device.index())?, "images", |limits| limits.images)?;
    pitch.write(pitch_for((width as u64).saturating_mul(texel_bytes.into())) as usize)
}

pub fn bindless_handle(image: Handle<Image>, handle: Out<u64>) -> Result {
    let image = image.get()?;
    let description = match &mut *image.bindless.lock() {
        Some(description) => description.clone(),
        none => none
            .insert(ffi::runtime().describe_image(&image.layout, (&image.allocation, image.rows), image.sampler)?)
            .clone(),
    };
    // Kernels reach both through the handle, and the residency of images is not followed.
    [&description, &image.allocation].into_iter().for_each(|allocation| allocation.set_resident(0, true));
    handle.write(description.address)
}

pub fn destroy(handle: Handle<Image>) -> Result {
    let image = handle.get()?;
    handle.release()?;
    let description = image.bindless.lock().take();
    for allocation in description.iter().chain(image.owns_allocation.then_some(&image.allocation)) {
        ffi::runtime().free(allocation.request.context, allocation.address, Release::AtOnce)?;
    }
    Ok(())
}

fn sampler_bits(desc: SamplerDesc) -> Result<u64> {
    let is_valid = (desc.addressMode as usize) < ADDRESS_MODES.len() && desc.filterMode <= 1;
    require!(is_valid, Code::ErrorInvalidEnumeration, "the address mode or the filter mode is invalid");
    let modes =
        (u64::from(desc.filterMode) * sampler::LINEAR) | (u64::from(desc.isNormalized != 0) * sampler::NORMALIZED);
    Ok(ADDRESS_MODES[desc.addressMode as usize] | modes)
}

pub fn create_sampler(
    context: Handle<Context>,
    device: Handle<Device>,
    desc: In<SamplerDesc>,
    handle: Out<Handle<Sampler>>,
) -> Result {
    device::require(Context::id(context).and(device.index())?, "images", |limits| limits.images)?;
    handle.write(Handle::new(Sampler(sampler_bits(desc.read()?)?)))
}

pub fn destroy_sampler(sampler: Handle<Sampler>) -> Result {
    sampler.release()
}
