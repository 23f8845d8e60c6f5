//! Creating images.

use ir::image::Format;
use runtime::Command;
use runtime::image::{self, LARGEST_2D, LARGEST_3D, LARGEST_IN_BUFFER, MOST_LAYERS};

use super::image_shape::Image;
use super::prelude::*;
use super::queue::run_at_once;
use super::{Context, Memory, memory};

fn spelled(format: Format) -> ImageFormat {
    ImageFormat { order: CL_R + format.order, data_type: CL_SNORM_INT8 + format.data_type }
}

pub fn formats(
    context: Handle<Context>,
    flags: u64,
    kind: u32,
    room: u32,
    list: Out<ImageFormat>,
    count: Out<u32>,
) -> Result {
    let has_images = ffi::runtime().profile(context.get()?.devices[0].index()?).images;
    memory::check_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    require!(
        (CL_MEM_OBJECT_IMAGE2D..=CL_MEM_OBJECT_IMAGE1D_BUFFER).contains(&kind),
        CL_INVALID_VALUE,
        "{kind:#x} is not a type of image"
    );
    list.write_list(room, count, &Format::all().filter(|_| has_images).map(spelled).collect::<Vec<_>>())
}

fn describe(format: In<ImageFormat>, desc: ImageDesc) -> Result<Image> {
    let ImageFormat { order, data_type } = format.get(0).unwrap_or_default();
    let is_format = (CL_R..=CL_ABGR).contains(&order) && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&data_type);
    require!(is_format, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the image format is null or invalid");
    let format = Format::new(order - CL_R, data_type - CL_SNORM_INT8);
    let format = format.ok_or_else(|| {
        CL_IMAGE_FORMAT_NOT_SUPPORTED.lacking(&format!("the image format {order:#x}, {data_type:#x}"))
    })?;
    let [width, height, depth, layers] = [desc.width, desc.height, desc.depth, desc.array_size].map(|size| size as u64);
    let (dimensions, size, most) = match desc.kind {
        CL_MEM_OBJECT_IMAGE1D => (1, [width, 1, 1], [LARGEST_2D, 1, 1]),
        CL_MEM_OBJECT_IMAGE1D_BUFFER => (1, [width, 1, 1], [LARGEST_IN_BUFFER, 1, 1]),
        CL_MEM_OBJECT_IMAGE1D_ARRAY => (1, [width, layers, 1], [LARGEST_2D, MOST_LAYERS, 1]),
        CL_MEM_OBJECT_IMAGE2D => (2, [width, height, 1], [LARGEST_2D, LARGEST_2D, 1]),
        CL_MEM_OBJECT_IMAGE2D_ARRAY => (2, [width, height, layers], [LARGEST_2D, LARGEST_2D, MOST_LAYERS]),
        CL_MEM_OBJECT_IMAGE3D => (3, [width, height, depth], [LARGEST_3D; 3]),
        other => return Err(CL_INVALID_IMAGE_DESCRIPTOR.because(format!("{other:#x} is not a type of image"))),
    };
    require!(
        (0..3).all(|axis| (1..=most[axis]).contains(&size[axis])),
        CL_INVALID_IMAGE_SIZE,
        "the size is {size:?}, and must be from 1 to {most:?}"
    );
    require!(
        desc.mip_levels == 0 && desc.samples == 0,
        CL_INVALID_IMAGE_DESCRIPTOR,
        "`num_mip_levels` and `num_samples` must be 0"
    );
    let image = Image { layout: image::Image { format, dimensions, size }, kind: desc.kind, pitches: [0; 2] };
    let pitches =
        image.host_pitches(image.extent(size), desc.row_pitch, desc.slice_pitch, CL_INVALID_IMAGE_DESCRIPTOR)?;
    Ok(Image { pitches, ..image })
}

fn new(
    context: Handle<Context>,
    properties: In<u64>,
    flags: u64,
    format: In<ImageFormat>,
    desc: ImageDesc,
    host_pointer: Address,
) -> Result<Handle<Memory>> {
    let (context, properties) = (context.get()?, memory::check_properties(properties)?);
    context.require(CL_INVALID_OPERATION, "images", |limits| limits.images)?;
    memory::check_flags(flags)?;
    let mut image = describe(format, desc)?;
    memory::check_host_pointer(flags, host_pointer)?;
    let has_pitch = desc.row_pitch != 0 || desc.slice_pitch != 0;
    require!(host_pointer != 0 || !has_pitch, CL_INVALID_IMAGE_DESCRIPTOR, "there is a pitch, but no host pointer");
    if image.kind == CL_MEM_OBJECT_IMAGE2D && desc.memory != 0 {
        return super::absent("images of two dimensions that lie in a buffer");
    }
    let is_in_buffer = image.kind == CL_MEM_OBJECT_IMAGE1D_BUFFER;
    require!(
        is_in_buffer == (desc.memory != 0),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "images of the type CL_MEM_OBJECT_IMAGE1D_BUFFER, and no others, lie in a buffer"
    );
    let mut memory = if is_in_buffer {
        let buffer = Handle::<Memory>::from_bits(desc.memory).get_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
        require!(
            image.bytes() <= buffer.size(),
            CL_INVALID_IMAGE_SIZE,
            "the image has {} bytes, and its buffer {}",
            image.bytes(),
            buffer.size()
        );
        Memory::part_of(buffer, flags, 0..image.bytes())?
    } else {
        let mut memory = Memory::new(context, flags, image.bytes(), 0)?;
        let own = image.region(memory.address(), [0; 3]);
        if host_pointer != 0 {
            let from = image.region_with_pitches(host_pointer, image.pitches, [0; 3]);
            run_at_once(&memory.context, Command::copy_region(own, from, image.extent(image.size)))?;
        }
        match flags & CL_MEM_USE_HOST_PTR {
            0 => image.pitches = [own.row_pitch, own.slice_pitch],
            _ => memory.host_pointer = host_pointer,
        }
        memory
    };
    (memory.image, memory.properties) = (Some(image), properties);
    Ok(Handle::new(memory))
}

pub fn create(
    context: Handle<Context>,
    flags: u64,
    format: In<ImageFormat>,
    desc: In<ImageDesc>,
    host_pointer: Address,
) -> Result<Handle<Memory>> {
    create_with_properties(context, In::NULL, flags, format, desc, host_pointer)
}

pub fn create_with_properties(
    context: Handle<Context>,
    properties: In<u64>,
    flags: u64,
    format: In<ImageFormat>,
    desc: In<ImageDesc>,
    host_pointer: Address,
) -> Result<Handle<Memory>> {
    new(context, properties, flags, format, desc.get(0).unwrap_or_default(), host_pointer)
}

pub fn create_2d(
    context: Handle<Context>,
    flags: u64,
    format: In<ImageFormat>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host_pointer: Address,
) -> Result<Handle<Memory>> {
    new(
        context,
        In::NULL,
        flags,
        format,
        ImageDesc { kind: CL_MEM_OBJECT_IMAGE2D, width, height, row_pitch, ..Default::default() },
        host_pointer,
    )
}

pub fn create_3d(
    context: Handle<Context>,
    flags: u64,
    format: In<ImageFormat>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host_pointer: Address,
) -> Result<Handle<Memory>> {
    let desc =
        ImageDesc { kind: CL_MEM_OBJECT_IMAGE3D, width, height, depth, row_pitch, slice_pitch, ..Default::default() };
    new(context, In::NULL, flags, format, desc, host_pointer)
}

pub fn info(memory: Handle<Memory>, name: u32) -> Result<Info> {
    let memory = memory.get()?;
    let image = memory.as_image()?;
    let along = |axis: u32| if axis < image.dimensions { image.size[axis as usize] } else { 0 };
    let is_array = [CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D_ARRAY].contains(&image.kind);
    Ok(match name {
        CL_IMAGE_FORMAT => Info::list([spelled(image.format).order, spelled(image.format).data_type]),
        CL_IMAGE_ELEMENT_SIZE => image.format.texel_bytes().into(),
        CL_IMAGE_ROW_PITCH => image.reported(image.pitches)[0].into(),
        CL_IMAGE_SLICE_PITCH => image.reported(image.pitches)[1].into(),
        CL_IMAGE_WIDTH..=CL_IMAGE_DEPTH => along(name - CL_IMAGE_WIDTH).into(),
        CL_IMAGE_ARRAY_SIZE => if is_array { image.size[image.dimensions as usize] } else { 0 }.into(),
        CL_IMAGE_BUFFER => memory.parent.as_ref().map(|buffer| buffer.handle).unwrap_or_default().into(),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => 0u32.into(),
        _ => return Info::unknown(),
    })
}
