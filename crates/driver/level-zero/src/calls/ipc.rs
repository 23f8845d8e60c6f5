//! IPC handles, of memory and of event pools.

use runtime::Ticket;

use super::{Context, Device, EventPool, event};
use crate::abi::*;

pub fn of_memory(context: Handle<Context>, address: Address, handle: Out<IpcHandle>) -> Result {
    handle.check()?;
    handle.write(IpcHandle(ffi::runtime().export(Context::id(context)?, address)?.to_words()))
}

/// The flags are only hints for caches.
pub fn open_memory(
    context: Handle<Context>,
    device: Handle<Device>,
    handle: IpcHandle,
    _flags: u32,
    pointer: Out<Address>,
) -> Result {
    pointer.check()?;
    pointer.write(ffi::runtime().import(Context::id(context)?, device.index()?, Ticket::from_words(handle.0))?)
}

pub fn close_memory(context: Handle<Context>, address: Address) -> Result {
    require!(address != 0, Code::ErrorInvalidNullPointer, "a pointer that is required is null");
    Ok(ffi::runtime().close_import(Context::id(context)?, address)?)
}

/// All handles of one allocation or pool share a descriptor, which is closed with that.
pub fn put(context: Handle<Context>, _handle: IpcHandle) -> Result {
    Context::id(context).map(drop)
}

pub fn of_descriptor(context: Handle<Context>, descriptor: u64, handle: Out<IpcHandle>) -> Result {
    Context::id(context)?;
    handle.write(IpcHandle(Ticket::of_descriptor(descriptor as u32).to_words()))
}

pub fn descriptor(context: Handle<Context>, handle: IpcHandle, descriptor: Out<u64>) -> Result {
    Context::id(context)?;
    descriptor.write(Ticket::from_words(handle.0).descriptor().into())
}

pub fn of_pool(pool: Handle<EventPool>, handle: Out<IpcHandle>) -> Result {
    let pool = pool.get()?;
    let unshared = || Code::ErrorInvalidArgument.because("the pool was created without ZE_EVENT_POOL_FLAG_IPC");
    handle.write(IpcHandle(ffi::runtime().export_events(pool.shared.as_ref().ok_or_else(unshared)?)?.to_words()))
}

pub fn open_pool(context: Handle<Context>, handle: IpcHandle, pool: Out<Handle<EventPool>>) -> Result {
    Context::id(context).and(pool.check())?;
    pool.write(Handle::new(EventPool::opened(context, ffi::runtime().import_events(Ticket::from_words(handle.0))?)))
}

pub fn close_pool(pool: Handle<EventPool>) -> Result {
    require!(pool.get()?.is_opened, Code::ErrorInvalidArgument, "the pool was not opened from an IPC handle");
    event::destroy_pool(pool)
}
