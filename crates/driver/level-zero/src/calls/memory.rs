//! Allocations.

use engine::{MemoryKind, Request};
use protocol::{Finding, HostStack, Kind};
use runtime::{Release, Runtime};

use super::{Context, Device};
use crate::abi::*;

const LEAST_ALIGNMENT: u64 = 64;
const EXPORT_DESC: u32 = 0x18;
const IMPORT_FD: u32 = 0x19;

/// The SYCL runtime offers these on every Level Zero device, without asking the driver.
fn refuse_external(desc: Header) -> Result {
    if desc.is_followed_by(EXPORT_DESC) || desc.is_followed_by(IMPORT_FD) {
        let finding = Finding::error(Kind::Unsupported, "gpugrind cannot export or import memory");
        return Err(Code::ErrorUnsupportedFeature.with(finding));
    }
    Ok(())
}

fn lifts_limit(desc: Header) -> bool {
    const MAX_SIZE: u32 = 1;
    let relaxed = desc.extension::<RelaxedAllocationLimitsExpDesc>().and_then(|extension| extension.get(0));
    relaxed.is_some_and(|relaxed| relaxed.flags & MAX_SIZE != 0)
}

fn allocate(
    kind: MemoryKind,
    context: Handle<Context>,
    device: Option<Handle<Device>>,
    descs: &[Header],
    (size, align): (usize, usize),
    pointer: Out<Address>,
) -> Result {
    descs.iter().copied().try_for_each(refuse_external)?;
    pointer.write(0)?;
    let align = align as u64;
    let request = Request {
        kind,
        size: size as u64,
        align: if align == 0 || align.is_power_of_two() { align.max(LEAST_ALIGNMENT) } else { align },
        context: Context::id(context)?,
        device: device.map(Handle::index).transpose()?,
        read_only: false,
        stack: HostStack::capture(),
    };
    let allocate = if descs.iter().copied().any(lifts_limit) { Runtime::allocate_relaxed } else { Runtime::allocate };
    pointer.write(allocate(ffi::runtime(), request)?.address)
}

pub fn alloc_shared(
    context: Handle<Context>,
    device_desc: In<DeviceMemAllocDesc>,
    host_desc: In<HostMemAllocDesc>,
    size: usize,
    align: usize,
    device: Handle<Device>,
    pointer: Out<Address>,
) -> Result {
    let descs = [device_desc.header()?, host_desc.header()?];
    allocate(MemoryKind::Shared, context, device.optional(), &descs, (size, align), pointer)
}

pub fn alloc_device(
    context: Handle<Context>,
    desc: In<DeviceMemAllocDesc>,
    size: usize,
    align: usize,
    device: Handle<Device>,
    pointer: Out<Address>,
) -> Result {
    allocate(MemoryKind::Device, context, Some(device), &[desc.header()?], (size, align), pointer)
}

pub fn alloc_host(
    context: Handle<Context>,
    desc: In<HostMemAllocDesc>,
    size: usize,
    align: usize,
    pointer: Out<Address>,
) -> Result {
    allocate(MemoryKind::Host, context, None, &[desc.header()?], (size, align), pointer)
}

pub fn free(context: Handle<Context>, address: Address) -> Result {
    release(context, address, Release::AtOnce)
}

/// A deferred free is done as a blocking one.
pub fn free_with_policy(context: Handle<Context>, desc: In<MemoryFreeExtDesc>, address: Address) -> Result {
    release(context, address, if desc.read()?.freePolicy == 0 { Release::AtOnce } else { Release::Blocking })
}

fn release(context: Handle<Context>, address: Address, release: Release) -> Result {
    require!(address != 0, Code::ErrorInvalidNullPointer, "a pointer that is required is null");
    Ok(ffi::runtime().free(Context::id(context)?, address, release)?)
}

pub fn properties(
    context: Handle<Context>,
    address: Address,
    properties: Out<MemoryAllocationProperties>,
    device: Out<Handle<Device>>,
) -> Result {
    let Some(allocation) = ffi::runtime().allocation_at(Context::id(context)?, address) else {
        device.write_if_wanted(Handle::NULL);
        return properties.answer(MemoryAllocationProperties::default());
    };
    let r#type = match allocation.request.kind {
        MemoryKind::Host => 1,
        MemoryKind::Device | MemoryKind::Variable => 2,
        MemoryKind::Shared => 3,
    };
    device.write_if_wanted(allocation.request.device.map_or(Handle::NULL, Handle::of));
    properties.answer(MemoryAllocationProperties { r#type, id: allocation.id, pageSize: 4096, ..Default::default() })
}

/// Runtimes ask this about any pointer, to learn whether it is USM.
pub fn address_range(context: Handle<Context>, address: Address, base: Out<Address>, size: Out<usize>) -> Result {
    let allocation = ffi::runtime().allocation_at(Context::id(context)?, address).ok_or(Code::ErrorUnknown)?;
    base.write_if_wanted(allocation.address);
    size.write_if_wanted(allocation.size() as usize);
    Ok(())
}
