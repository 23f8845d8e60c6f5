//! Virtual and physical memory.

use std::sync::Arc;

use super::{Context, Device};
use crate::abi::*;

/// Whether memory can be read and written, by the number of the attribute.
const ACCESSES: [(bool, bool); 3] = [(false, false), (true, true), (true, false)];

pub struct PhysicalMemory(Arc<runtime::Physical>);
object!(PhysicalMemory, "physical memory object");

fn access(number: u32) -> Result<(bool, bool)> {
    let unknown = || Code::ErrorInvalidEnumeration.because(format!("{number} is no access attribute"));
    ACCESSES.get(number as usize).copied().ok_or_else(unknown)
}

pub fn create_physical(
    context: Handle<Context>,
    device: Handle<Device>,
    desc: In<PhysicalMemDesc>,
    handle: Out<Handle<PhysicalMemory>>,
) -> Result {
    handle.check()?;
    let physical = ffi::runtime().create_physical(Context::id(context)?, device.index()?, desc.read()?.size as u64)?;
    handle.write(Handle::new(PhysicalMemory(physical)))
}

pub fn destroy_physical(context: Handle<Context>, handle: Handle<PhysicalMemory>) -> Result {
    Context::id(context).and_then(|_| handle.release())
}

/// The start is only a wish, which a driver may ignore.
pub fn reserve(context: Handle<Context>, _start: Address, size: usize, pointer: Out<Address>) -> Result {
    pointer.check()?;
    pointer.write(ffi::runtime().reserve(Context::id(context)?, size as u64)?)
}

pub fn free(context: Handle<Context>, address: Address, size: usize) -> Result {
    Ok(ffi::runtime().free_reservation(Context::id(context)?, address, size as u64)?)
}

pub fn page_size(context: Handle<Context>, device: Handle<Device>, _size: usize, page: Out<usize>) -> Result {
    Context::id(context).and(device.index())?;
    page.write(runtime::VIRTUAL_PAGE as usize)
}

pub fn map(
    context: Handle<Context>,
    address: Address,
    size: usize,
    physical: Handle<PhysicalMemory>,
    offset: usize,
    attribute: u32,
) -> Result {
    let source = (physical.get()?.0.clone(), offset as u64);
    Ok(ffi::runtime().map(Context::id(context)?, (address, size as u64), source, access(attribute)?)?)
}

pub fn unmap(context: Handle<Context>, address: Address, size: usize) -> Result {
    Ok(ffi::runtime().unmap(Context::id(context)?, address, size as u64)?)
}

pub fn set_access(context: Handle<Context>, address: Address, size: usize, attribute: u32) -> Result {
    Ok(ffi::runtime().set_mapping_access(Context::id(context)?, address, size as u64, access(attribute)?)?)
}

pub fn get_access(
    context: Handle<Context>,
    address: Address,
    size: usize,
    attribute: Out<u32>,
    length: Out<usize>,
) -> Result {
    let (access, bytes) = ffi::runtime().mapping_access(Context::id(context)?, address, size as u64)?;
    attribute.write(ACCESSES.iter().position(|known| *known == access).unwrap_or(0) as u32)?;
    length.write_if_wanted(bytes as usize);
    Ok(())
}
