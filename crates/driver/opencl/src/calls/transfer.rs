//! Reading, writing, copying, filling and migrating buffers.

use engine::RangeSet;
use protocol::{Finding, HostStack, Kind, Role};
use runtime::{Command, Extent, Region};

use super::prelude::*;
use super::storage::{Mapping, UNMAP_FIRST};
use super::submission::Submission;
use super::{Events, Memory, Queue};

/// The rows of one end of a transfer.
pub struct End {
    /// The host's memory has none.
    pub memory: Option<Ref<Memory>>,
    pub region: Region,
}

/// Where a rectangle begins, and its pitches, of which 0 means no gap.
struct Placement(In<usize>, usize, usize);

impl Placement {
    /// With the offset for the address.
    fn region(self, extent: Extent) -> Result<Region> {
        let Placement(origin, row_pitch, slice_pitch) = self;
        let [x, y, z] = triple(origin, "origin")?;
        let row_pitch = if row_pitch == 0 { extent.width } else { row_pitch as u64 };
        let slice = row_pitch.saturating_mul(extent.rows);
        let slice_pitch = if slice_pitch == 0 { slice } else { slice_pitch as u64 };
        require!(
            row_pitch >= extent.width,
            CL_INVALID_VALUE,
            "a row pitch of {row_pitch} is less than a row of {} bytes",
            extent.width
        );
        require!(
            slice_pitch >= slice,
            CL_INVALID_VALUE,
            "a slice pitch of {slice_pitch} is less than a slice of {slice} bytes"
        );
        let address = x.saturating_add(y.saturating_mul(row_pitch)).saturating_add(z.saturating_mul(slice_pitch));
        Ok(Region { address, row_pitch, slice_pitch })
    }
}

impl End {
    pub fn host(pointer: Address, region: Region) -> Result<End> {
        if pointer == 0 {
            return Err(CL_INVALID_VALUE.with(Finding::error(Kind::NullPointer, "the host pointer is null")));
        }
        Ok(End { memory: None, region: Region { address: pointer.saturating_add(region.address), ..region } })
    }

    /// The region's address is an offset in the buffer.
    pub fn buffer(submission: &Submission, buffer: Handle<Memory>, region: Region, extent: Extent) -> Result<End> {
        let memory = submission.memory(buffer)?;
        require!(memory.image.is_none(), CL_INVALID_MEM_OBJECT, "the memory object is an image, and not a buffer");
        let (span, size, noun) = (region.span(extent), memory.size(), memory.noun());
        if span.end > size {
            let (bytes, offset) = (span.end - span.start, span.start);
            let message =
                format!("{bytes} bytes from offset {offset} end {} past the end of the {noun}", span.end - size);
            let label = format!("a {noun} of {size} bytes, created here");
            let finding =
                Finding::error(Kind::OutOfBounds, message).at(Role::Allocation, memory.created.clone(), label);
            return Err(CL_INVALID_VALUE.with(finding.extent(offset as i64, bytes, size)));
        }
        Ok(End { region: Region { address: memory.address() + region.address, ..region }, memory: Some(memory) })
    }

    pub fn bytes(&self, extent: Extent) -> RangeSet {
        self.region.rows(extent).collect::<Vec<_>>().into()
    }
}

/// Some rows of a memory object, as offsets in its storage.
pub fn offsets(memory: &Memory, region: Region, extent: Extent) -> RangeSet {
    let address = region.address - memory.storage.allocation.address;
    Region { address, ..region }.rows(extent).collect::<Vec<_>>().into()
}

/// Reports a transfer that touches bytes which belong to the host for now.
pub fn check_transfer(end: &End, extent: Extent, writes: bool) {
    let Some(memory) = &end.memory else { return };
    let mappings = memory.storage.mappings.lock();
    let meets = |mapping: &&Mapping| mapping.bytes.first_common(&offsets(memory, end.region, extent)).is_some();
    if let Some(mapping) = mappings.iter().filter(|mapping| writes || mapping.writes).find(meets) {
        let verb = if writes { "writes" } else { "reads" };
        let message = format!("a transfer {verb} a {} that is mapped for {}", memory.noun(), mapping.purpose());
        let finding = Finding::error(Kind::ApiMisuse, message).at(Role::Access, HostStack::capture(), "in this call");
        ffi::setup().sink.emit(finding.at(Role::Origin, mapping.stack.clone(), "mapped here").help(UNMAP_FIRST));
    }
}

pub fn between(submission: Submission, to: End, from: End, extent: Extent) -> Result {
    match (&to.memory, &from.memory) {
        (Some(target), None) => target.check_host_access(false, true)?,
        (None, Some(source)) => source.check_host_access(true, false)?,
        _ => {
            let overlap = to.bytes(extent).first_common(&from.bytes(extent));
            require!(overlap.is_none(), CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
        }
    }
    check_transfer(&to, extent, true);
    check_transfer(&from, extent, false);
    submission.submit(Command::copy_region(to.region, from.region, extent))
}

fn linear(offset: usize) -> Region {
    Region::linear(offset as u64)
}

fn rectangle(region: In<usize>) -> Result<Extent> {
    let [width, rows, slices] = triple(region, "region")?;
    require!(![width, rows, slices].contains(&0), CL_INVALID_VALUE, "the region {:?} is empty", [width, rows, slices]);
    Ok(Extent { width, rows, slices })
}

pub fn read(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: u32,
    offset: usize,
    size: usize,
    to: Address,
    events: Events,
) -> Result {
    let (submission, extent) = (Submission::new(queue, CL_COMMAND_READ_BUFFER, events)?, Extent::linear(size as u64));
    let from = End::buffer(&submission, buffer, linear(offset), extent)?;
    between(submission.blocking(blocking), End::host(to, linear(0))?, from, extent)
}

pub fn write(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: u32,
    offset: usize,
    size: usize,
    from: Address,
    events: Events,
) -> Result {
    let (submission, extent) = (Submission::new(queue, CL_COMMAND_WRITE_BUFFER, events)?, Extent::linear(size as u64));
    let to = End::buffer(&submission, buffer, linear(offset), extent)?;
    between(submission.blocking(blocking), to, End::host(from, linear(0))?, extent)
}

pub fn copy(
    queue: Handle<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_offset: usize,
    to_offset: usize,
    size: usize,
    events: Events,
) -> Result {
    let (submission, extent) = (Submission::new(queue, CL_COMMAND_COPY_BUFFER, events)?, Extent::linear(size as u64));
    let from = End::buffer(&submission, from, linear(from_offset), extent)?;
    let to = End::buffer(&submission, to, linear(to_offset), extent)?;
    between(submission, to, from, extent)
}

pub fn read_rectangle(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: u32,
    origin: In<usize>,
    host_origin: In<usize>,
    region: In<usize>,
    row: usize,
    slice: usize,
    host_row: usize,
    host_slice: usize,
    to: Address,
    events: Events,
) -> Result {
    let (submission, extent) = (Submission::new(queue, CL_COMMAND_READ_BUFFER_RECT, events)?, rectangle(region)?);
    let from = End::buffer(&submission, buffer, Placement(origin, row, slice).region(extent)?, extent)?;
    let to = End::host(to, Placement(host_origin, host_row, host_slice).region(extent)?)?;
    between(submission.blocking(blocking), to, from, extent)
}

pub fn write_rectangle(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: u32,
    origin: In<usize>,
    host_origin: In<usize>,
    region: In<usize>,
    row: usize,
    slice: usize,
    host_row: usize,
    host_slice: usize,
    from: Address,
    events: Events,
) -> Result {
    let (submission, extent) = (Submission::new(queue, CL_COMMAND_WRITE_BUFFER_RECT, events)?, rectangle(region)?);
    let to = End::buffer(&submission, buffer, Placement(origin, row, slice).region(extent)?, extent)?;
    let from = End::host(from, Placement(host_origin, host_row, host_slice).region(extent)?)?;
    between(submission.blocking(blocking), to, from, extent)
}

pub fn copy_rectangle(
    queue: Handle<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_origin: In<usize>,
    to_origin: In<usize>,
    region: In<usize>,
    from_row: usize,
    from_slice: usize,
    to_row: usize,
    to_slice: usize,
    events: Events,
) -> Result {
    let (submission, extent) = (Submission::new(queue, CL_COMMAND_COPY_BUFFER_RECT, events)?, rectangle(region)?);
    let from = End::buffer(&submission, from, Placement(from_origin, from_row, from_slice).region(extent)?, extent)?;
    let to = End::buffer(&submission, to, Placement(to_origin, to_row, to_slice).region(extent)?, extent)?;
    between(submission, to, from, extent)
}

/// The pattern of a fill of `size` bytes from `start`.
pub fn pattern(pattern: In<u8>, length: usize, start: u64, size: usize) -> Result<Vec<u8>> {
    require!(
        length.is_power_of_two() && length <= 128,
        CL_INVALID_VALUE,
        "a pattern has {length} bytes, and must have a power of two up to 128"
    );
    let fits = start.is_multiple_of(length as u64) && size.is_multiple_of(length);
    require!(
        fits,
        CL_INVALID_VALUE,
        "the start and the size of a fill must be multiples of the pattern's {length} bytes"
    );
    pattern.required("pattern")?.bytes(length)
}

pub fn fill(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    bytes: In<u8>,
    length: usize,
    offset: usize,
    size: usize,
    events: Events,
) -> Result {
    let (submission, extent) = (Submission::new(queue, CL_COMMAND_FILL_BUFFER, events)?, Extent::linear(size as u64));
    let to = End::buffer(&submission, buffer, linear(offset), extent)?;
    let pattern = pattern(bytes, length, offset as u64, size)?;
    check_transfer(&to, extent, true);
    submission.submit(Command::fill(to.region.address, pattern, extent.width))
}

pub fn check_migration_flags(flags: u64) -> Result {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    require!(flags & !known == 0, CL_INVALID_VALUE, "{flags:#x} are not flags of a migration");
    Ok(())
}

pub fn migrate(queue: Handle<Queue>, count: u32, objects: In<Handle<Memory>>, flags: u64, events: Events) -> Result {
    let submission = Submission::new(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, events)?;
    require!(count > 0, CL_INVALID_VALUE, "`num_mem_objects` is 0");
    objects
        .list(count as usize, "mem_objects")?
        .into_iter()
        .try_for_each(|object| submission.memory(object).map(drop))?;
    check_migration_flags(flags)?;
    submission.submit_nothing()
}
