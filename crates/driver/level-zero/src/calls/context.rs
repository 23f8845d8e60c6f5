//! Contexts.

use engine::ContextId;

use super::{Device, Driver};
use crate::abi::*;
use crate::failure::Result;
use crate::handle::{Handle, object};

pub struct Context;
object!(Context, "context");

impl Handle<Context> {
    pub fn id(self) -> Result<ContextId> {
        self.get().map(|_| ContextId(self.bits()))
    }
}

pub fn create(driver: Handle<Driver>, desc: In<ContextDesc>, context: Out<Handle<Context>>) -> Result {
    driver.check().and(desc.check()).and(context.check())?;
    let handle = Handle::new(Context);
    runtime::get().add_context(handle.id()?);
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
    runtime::get().remove_context(context.id()?);
    context.destroy()
}

pub fn status(context: Handle<Context>) -> Result {
    context.id().map(drop)
}

/// Memory is always coherent.
pub fn system_barrier(context: Handle<Context>, device: Handle<Device>) -> Result {
    context.id().and(device.index()).map(drop)
}

/// Memory is always resident.
pub fn set_residency(context: Handle<Context>, device: Handle<Device>, _address: Address, _size: usize) -> Result {
    context.id().and(device.index()).map(drop)
}
