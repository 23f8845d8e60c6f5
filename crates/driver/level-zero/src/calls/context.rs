//! Contexts.

use engine::ContextId;

use super::{Device, Driver};
use crate::abi::*;

pub struct Context;
object!(Context, "context");

impl Context {
    pub fn id(context: Handle<Context>) -> Result<ContextId> {
        context.get().map(|_| ContextId(context.bits()))
    }
}

pub fn create(driver: Handle<Driver>, desc: In<ContextDesc>, context: Out<Handle<Context>>) -> Result {
    driver.index().and(desc.check()).and(context.check())?;
    let handle = Handle::new(Context);
    ffi::runtime().add_context(Context::id(handle)?);
    context.write(handle)
}

pub fn create_for_devices(
    driver: Handle<Driver>,
    desc: In<ContextDesc>,
    count: u32,
    devices: In<Handle<Device>>,
    context: Out<Handle<Context>>,
) -> Result {
    devices.to_vec(count as usize)?.into_iter().try_for_each(|device| device.index().map(drop))?;
    create(driver, desc, context)
}

pub fn destroy(context: Handle<Context>) -> Result {
    ffi::runtime().remove_context(Context::id(context)?);
    context.release()
}

pub fn status(context: Handle<Context>) -> Result {
    Context::id(context).map(drop)
}

/// Memory is always coherent.
pub fn system_barrier(context: Handle<Context>, device: Handle<Device>) -> Result {
    Context::id(context).and(device.index()).map(drop)
}

/// It holds for the whole allocation, as with Intel's driver.
fn set_resident(context: Handle<Context>, device: Handle<Device>, address: Address, is_resident: bool) -> Result {
    let (context, device) = (Context::id(context)?, device.index()?);
    ffi::runtime().allocation_at(context, address).inspect(|allocation| allocation.set_resident(device, is_resident));
    Ok(())
}

pub fn make_resident(context: Handle<Context>, device: Handle<Device>, address: Address, _size: usize) -> Result {
    set_resident(context, device, address, true)
}

pub fn evict(context: Handle<Context>, device: Handle<Device>, address: Address, _size: usize) -> Result {
    set_resident(context, device, address, false)
}
