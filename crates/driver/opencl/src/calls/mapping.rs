//! Mapping memory objects.
//!
//! The program gets a copy, in its own memory if the object has that, and otherwise in host memory that is freed by
//! the unmapping. So the host's checks see a use that comes too early or too late.

use engine::MemoryKind;
use protocol::HostStack;
use runtime::{Command, Extent, Purpose, Region};

use super::prelude::*;
use super::storage::Mapping;
use super::submission::Submission;
use super::transfer::{End, offsets};
use super::{Events, Memory, Queue, memory};

/// Whether the flags of a mapping ask for the contents, and whether they allow writing.
pub fn read_flags(flags: u64) -> Result<(bool, bool)> {
    let discards = flags == CL_MAP_WRITE_INVALIDATE_REGION;
    require!(
        discards || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0,
        CL_INVALID_VALUE,
        "{flags:#x} are not valid flags for a mapping"
    );
    Ok((!discards, flags != CL_MAP_READ))
}

/// `in_host` is where the same bytes lie in the program's own memory, from the object's host pointer on.
pub fn map(
    submission: Submission,
    memory: &Ref<Memory>,
    flags: u64,
    device: Region,
    in_host: Region,
    extent: Extent,
) -> Result<Region> {
    let (reads, writes) = read_flags(flags)?;
    memory.check_host_access(flags & CL_MAP_READ != 0, writes && flags != 0)?;
    let span = device.span(extent);
    let is_own = memory.host_pointer != 0;
    let copy = (!is_own)
        .then(|| memory::allocate(&memory.context, MemoryKind::Host, span.end - span.start, false))
        .transpose()?;
    let host = match &copy {
        Some(copy) => Region { address: copy.address, ..device },
        None => Region { address: memory.host_pointer + in_host.address, ..in_host },
    };
    let (bytes, stack) = (offsets(memory, device, extent), HostStack::capture());
    let mapping = Mapping { of: memory.handle.bits(), bytes, writes, stack, host, device, extent, copy };
    let copies = reads && !memory.storage.is_borrowed;
    let purpose = match flags {
        CL_MAP_READ => Purpose::Read,
        CL_MAP_WRITE => Purpose::Write,
        _ => Purpose::Update,
    };
    let copy = || Command::copy_region(host, device, extent).meant_for(purpose);
    match submission.submit(if copies { copy() } else { Command::nothing() }) {
        Ok(()) => memory.storage.mappings.lock().push(mapping),
        Err(failure) => {
            mapping.end();
            return Err(failure);
        }
    }
    Ok(host)
}

pub fn map_buffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: u32,
    flags: u64,
    offset: usize,
    size: usize,
    events: Events,
) -> Result<Address> {
    let submission = Submission::new(queue, CL_COMMAND_MAP_BUFFER, events)?.blocking(blocking);
    let (offset, extent) = (Region::linear(offset as u64), Extent::linear(size as u64));
    let device = End::buffer(&submission, buffer, offset, extent)?.region;
    require!(size > 0, CL_INVALID_VALUE, "the size is 0");
    Ok(map(submission, &buffer.get()?, flags, device, offset, extent)?.address)
}

pub fn unmap(queue: Handle<Queue>, handle: Handle<Memory>, pointer: Address, events: Events) -> Result {
    let submission = Submission::new(queue, CL_COMMAND_UNMAP_MEM_OBJECT, events)?;
    let memory = submission.memory(handle)?;
    let mut mappings = memory.storage.mappings.lock();
    let found = mappings.iter().rposition(|mapping| mapping.of == handle.bits() && mapping.host.address == pointer);
    let unknown =
        || CL_INVALID_VALUE.because(format!("the pointer is not that of a current mapping of the {}", memory.noun()));
    let mapping = mappings.remove(found.ok_or_else(unknown)?);
    drop(mappings);
    let Mapping { device, host, extent, .. } = mapping;
    let copies = mapping.writes && !memory.storage.is_borrowed;
    let result =
        submission.submit(if copies { Command::copy_region(device, host, extent) } else { Command::nothing() });
    mapping.end();
    result
}
