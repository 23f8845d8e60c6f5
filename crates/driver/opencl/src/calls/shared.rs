//! Memory that is known by its address: shared virtual memory, and Intel's unified shared memory.

use engine::{MemoryKind, Request};
use protocol::HostStack;
use runtime::{Command, Release};

use super::memory::ALIGNMENT;
use super::prelude::*;
use super::submission::Submission;
use super::transfer::check_migration_flags;
use super::{Context, Device, Events, Queue, mapping, transfer};
use crate::callbacks::{self, Trigger};

/// A function of the program that frees shared virtual memory in a queue's place.
pub type FreePointers = Option<extern "C" fn(u64, u32, Address, Address)>;

fn allocate(
    kind: MemoryKind,
    context: Handle<Context>,
    device: Option<Handle<Device>>,
    size: usize,
    align: u32,
    read_only: bool,
) -> Result<Address> {
    let (context, align) = (context.get()?, u64::from(align));
    let request = Request {
        kind,
        size: size as u64,
        align: if align == 0 || align.is_power_of_two() { align.max(ALIGNMENT) } else { align },
        context: context.id,
        device: device.map(|device| context.device(device)).transpose()?,
        read_only,
        stack: HostStack::capture(),
    };
    Ok(ffi::runtime().allocate(request)?.address)
}

pub fn alloc_host(context: Handle<Context>, _properties: In<u64>, size: usize, align: u32) -> Result<Address> {
    allocate(MemoryKind::Host, context, None, size, align, false)
}

pub fn alloc_device(
    context: Handle<Context>,
    device: Handle<Device>,
    _properties: In<u64>,
    size: usize,
    align: u32,
) -> Result<Address> {
    allocate(MemoryKind::Device, context, Some(device), size, align, false)
}

pub fn alloc_shared(
    context: Handle<Context>,
    device: Handle<Device>,
    _properties: In<u64>,
    size: usize,
    align: u32,
) -> Result<Address> {
    allocate(MemoryKind::Shared, context, device.optional(), size, align, false)
}

pub fn svm_alloc(context: Handle<Context>, flags: u64, size: usize, align: u32) -> Result<Address> {
    let access = flags & !(CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
    let is_valid = [0, CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY].contains(&access)
        && flags != access | CL_MEM_SVM_ATOMICS;
    require!(is_valid, CL_INVALID_VALUE, "{flags:#x} are not valid flags for shared virtual memory");
    if flags != access {
        context.get()?.require(CL_INVALID_VALUE, "fine-grained shared virtual memory", |it| it.concurrent_access)?;
    }
    allocate(MemoryKind::Shared, context, None, size, align, access == CL_MEM_READ_ONLY)
}

fn release(context: Handle<Context>, address: Address, release: Release) -> Result {
    let context = context.get()?.id;
    if address != 0 {
        ffi::runtime().free(context, address, release)?;
    }
    Ok(())
}

pub fn free(context: Handle<Context>, address: Address) -> Result {
    release(context, address, Release::AtOnce)
}

pub use free as svm_free;

pub fn blocking_free(context: Handle<Context>, address: Address) -> Result {
    release(context, address, Release::Blocking)
}

pub fn enqueue_svm_free(
    queue: Handle<Queue>,
    count: u32,
    pointers: In<Address>,
    function: FreePointers,
    user_data: Address,
    events: Events,
) -> Result {
    let submission = Submission::new(queue, CL_COMMAND_SVM_FREE, events)?;
    require!((count == 0) == pointers.is_null(), CL_INVALID_VALUE, "`num_svm_pointers` and `svm_pointers` disagree");
    let (pointers, context) = (pointers.list(count as usize, "svm_pointers")?, submission.queue.context.id);
    let end = submission.submit_for_event(Command::nothing())?;
    callbacks::add(Trigger::Ended(end), move || match function {
        Some(function) => function(queue.bits(), count, pointers.as_ptr().expose_provenance() as Address, user_data),
        None => pointers
            .into_iter()
            .filter(|pointer| *pointer != 0)
            .for_each(|pointer| _ = ffi::runtime().free(context, pointer, Release::AtOnce)),
    });
    Ok(())
}

pub fn info(context: Handle<Context>, address: Address, name: u32) -> Result<Info> {
    let allocation = ffi::runtime().allocation_at(context.get()?.id, address);
    let request = allocation.as_ref().map(|allocation| &allocation.request);
    Ok(match name {
        CL_MEM_ALLOC_TYPE_INTEL => match request.map(|request| request.kind) {
            None => CL_MEM_TYPE_UNKNOWN_INTEL.into(),
            Some(MemoryKind::Host) => CL_MEM_TYPE_HOST_INTEL.into(),
            Some(MemoryKind::Shared) => CL_MEM_TYPE_SHARED_INTEL.into(),
            Some(MemoryKind::Device | MemoryKind::Variable) => CL_MEM_TYPE_DEVICE_INTEL.into(),
        },
        CL_MEM_ALLOC_BASE_PTR_INTEL => allocation.map_or(0, |allocation| allocation.address).into(),
        CL_MEM_ALLOC_SIZE_INTEL => request.map_or(0, |request| request.size).into(),
        CL_MEM_ALLOC_DEVICE_INTEL => {
            request.and_then(|request| request.device).map(Handle::<Device>::of).unwrap_or_default().into()
        }
        CL_MEM_ALLOC_FLAGS_INTEL => 0u64.into(),
        _ => return Info::unknown(),
    })
}

pub fn copy(queue: Handle<Queue>, blocking: u32, to: Address, from: Address, size: usize, events: Events) -> Result {
    Submission::new(queue, CL_COMMAND_MEMCPY_INTEL, events)?.blocking(blocking).submit(Command::copy(
        to,
        from,
        size as u64,
    ))
}

pub fn svm_copy(
    queue: Handle<Queue>,
    blocking: u32,
    to: Address,
    from: Address,
    size: usize,
    events: Events,
) -> Result {
    let submission = Submission::new(queue, CL_COMMAND_SVM_MEMCPY, events)?.blocking(blocking);
    require!(
        to == 0 || to.abs_diff(from) >= size as u64,
        CL_MEM_COPY_OVERLAP,
        "the source and the destination overlap"
    );
    submission.submit(Command::copy(to, from, size as u64))
}

fn fill_with(submission: Submission, to: Address, pattern: In<u8>, length: usize, size: usize) -> Result {
    submission.submit(Command::fill(to, transfer::pattern(pattern, length, to, size)?, size as u64))
}

pub fn fill(queue: Handle<Queue>, to: Address, pattern: In<u8>, length: usize, size: usize, events: Events) -> Result {
    fill_with(Submission::new(queue, CL_COMMAND_MEMFILL_INTEL, events)?, to, pattern, length, size)
}

pub fn svm_fill(
    queue: Handle<Queue>,
    to: Address,
    pattern: In<u8>,
    length: usize,
    size: usize,
    events: Events,
) -> Result {
    fill_with(Submission::new(queue, CL_COMMAND_SVM_MEMFILL, events)?, to, pattern, length, size)
}

pub fn set(queue: Handle<Queue>, to: Address, value: i32, size: usize, events: Events) -> Result {
    Submission::new(queue, CL_COMMAND_MEMFILL_INTEL, events)?.submit(Command::fill(to, vec![value as u8], size as u64))
}

/// A command about memory that is coherent and resident anyway.
fn hint(submission: Submission, address: Address) -> Result {
    require!(address != 0, CL_INVALID_VALUE, "the pointer is null");
    submission.submit_nothing()
}

pub fn svm_map(
    queue: Handle<Queue>,
    blocking: u32,
    flags: u64,
    address: Address,
    size: usize,
    events: Events,
) -> Result {
    let submission = Submission::new(queue, CL_COMMAND_SVM_MAP, events)?.blocking(blocking);
    mapping::read_flags(flags)?;
    require!(size > 0, CL_INVALID_VALUE, "the size is 0");
    hint(submission, address)
}

pub fn svm_unmap(queue: Handle<Queue>, address: Address, events: Events) -> Result {
    hint(Submission::new(queue, CL_COMMAND_SVM_UNMAP, events)?, address)
}

pub fn svm_migrate(
    queue: Handle<Queue>,
    count: u32,
    pointers: In<Address>,
    _sizes: In<usize>,
    flags: u64,
    events: Events,
) -> Result {
    let submission = Submission::new(queue, CL_COMMAND_SVM_MIGRATE_MEM, events)?;
    check_migration_flags(flags)?;
    hint(submission, pointers.list(count as usize, "svm_pointers")?.into_iter().min().unwrap_or(0))
}

pub fn migrate(queue: Handle<Queue>, address: Address, _size: usize, flags: u64, events: Events) -> Result {
    check_migration_flags(flags)?;
    hint(Submission::new(queue, CL_COMMAND_MIGRATEMEM_INTEL, events)?, address)
}

pub fn advise(queue: Handle<Queue>, address: Address, _size: usize, _advice: u32, events: Events) -> Result {
    hint(Submission::new(queue, CL_COMMAND_MEMADVISE_INTEL, events)?, address)
}
