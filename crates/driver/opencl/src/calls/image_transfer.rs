//! Reading, writing, copying, filling and mapping images.

use protocol::{Finding, Kind, Role};
use runtime::{Command, Extent, Region};

use super::image_shape::Image;
use super::prelude::*;
use super::submission::Submission;
use super::transfer::{End, between, check_transfer};
use super::{Events, Memory, Queue, mapping};

/// A box of an image's texels.
struct Part {
    image: Image,
    origin: [u64; 3],
    end: End,
    extent: Extent,
}

impl Part {
    fn new(submission: &Submission, memory: Handle<Memory>, origin: In<usize>, size: In<usize>) -> Result<Part> {
        let memory = submission.memory(memory)?;
        let (image, origin, size) = (memory.as_image()?, triple(origin, "origin")?, triple(size, "region")?);
        if let Err(message) = image.check_box(origin, size) {
            let finding = Finding::error(Kind::OutOfBounds, message);
            return Err(CL_INVALID_VALUE.with(finding.at(Role::Allocation, memory.created.clone(), "created here")));
        }
        let end = End { region: image.region(memory.address(), origin), memory: Some(memory) };
        Ok(Part { image, origin, end, extent: image.extent(size) })
    }

    fn in_host(&self, pointer: Address, row: usize, slice: usize) -> Result<End> {
        let [row_pitch, slice_pitch] = self.image.host_pitches(self.extent, row, slice, CL_INVALID_VALUE)?;
        End::host(pointer, Region { address: 0, row_pitch, slice_pitch })
    }

    fn in_buffer(&self, submission: &Submission, buffer: Handle<Memory>, offset: usize) -> Result<End> {
        let Extent { width, rows, .. } = self.extent;
        End::buffer(
            submission,
            buffer,
            Region { address: offset as u64, row_pitch: width, slice_pitch: width * rows },
            self.extent,
        )
    }
}

pub fn read(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: u32,
    origin: In<usize>,
    size: In<usize>,
    row: usize,
    slice: usize,
    to: Address,
    events: Events,
) -> Result {
    let submission = Submission::new(queue, CL_COMMAND_READ_IMAGE, events)?.blocking(blocking);
    let from = Part::new(&submission, image, origin, size)?;
    between(submission, from.in_host(to, row, slice)?, from.end, from.extent)
}

pub fn write(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: u32,
    origin: In<usize>,
    size: In<usize>,
    row: usize,
    slice: usize,
    from: Address,
    events: Events,
) -> Result {
    let submission = Submission::new(queue, CL_COMMAND_WRITE_IMAGE, events)?.blocking(blocking);
    let to = Part::new(&submission, image, origin, size)?;
    let from = to.in_host(from, row, slice)?;
    between(submission, to.end, from, to.extent)
}

pub fn copy(
    queue: Handle<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_origin: In<usize>,
    to_origin: In<usize>,
    size: In<usize>,
    events: Events,
) -> Result {
    let submission = Submission::new(queue, CL_COMMAND_COPY_IMAGE, events)?;
    let (from, to) = (Part::new(&submission, from, from_origin, size)?, Part::new(&submission, to, to_origin, size)?);
    let format = |part: &Part| (part.image.format.order, part.image.format.data_type);
    require!(format(&from) == format(&to), CL_IMAGE_FORMAT_MISMATCH, "the two images have different formats");
    between(submission, to.end, from.end, to.extent)
}

pub fn copy_to_buffer(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    buffer: Handle<Memory>,
    origin: In<usize>,
    size: In<usize>,
    offset: usize,
    events: Events,
) -> Result {
    let submission = Submission::new(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, events)?;
    let from = Part::new(&submission, image, origin, size)?;
    let to = from.in_buffer(&submission, buffer, offset)?;
    between(submission, to, from.end, from.extent)
}

pub fn copy_from_buffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: In<usize>,
    size: In<usize>,
    events: Events,
) -> Result {
    let submission = Submission::new(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, events)?;
    let to = Part::new(&submission, image, origin, size)?;
    let from = to.in_buffer(&submission, buffer, offset)?;
    between(submission, to.end, from, to.extent)
}

pub fn fill(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    colour: In<u8>,
    origin: In<usize>,
    size: In<usize>,
    events: Events,
) -> Result {
    let submission = Submission::new(queue, CL_COMMAND_FILL_IMAGE, events)?;
    let Part { image, end, extent, .. } = Part::new(&submission, image, origin, size)?;
    let texel = math::texel::encode(image.format, colour.cast().required("fill_color")?.read()?).to_le_bytes();
    check_transfer(&end, extent, true);
    submission.submit(Command::fill_region(end.region, texel[..image.format.texel_bytes() as usize].to_vec(), extent))
}

pub fn map(
    queue: Handle<Queue>,
    memory: Handle<Memory>,
    blocking: u32,
    flags: u64,
    origin: In<usize>,
    size: In<usize>,
    row: Out<usize>,
    slice: Out<usize>,
    events: Events,
) -> Result<Address> {
    let submission = Submission::new(queue, CL_COMMAND_MAP_IMAGE, events)?.blocking(blocking);
    let Part { image, origin, end, extent } = Part::new(&submission, memory, origin, size)?;
    let [row_pitch, slice_pitch] = image.reported(image.pitches);
    require!(!row.is_null() && (slice_pitch == 0 || !slice.is_null()), CL_INVALID_VALUE, "a place for a pitch is null");
    row.write_if_wanted(row_pitch as usize);
    slice.write_if_wanted(slice_pitch as usize);
    let in_host = image.region_with_pitches(0, image.pitches, origin);
    Ok(mapping::map(submission, &memory.get()?, flags, end.region, in_host, extent)?.address)
}
