//! Command queues.

use runtime::{Command, Order, Patience};

use super::prelude::*;
use super::{Context, Device};

pub const PROPERTIES: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub struct Queue {
    pub context: Ref<Context>,
    pub inner: runtime::Queue,
    pub properties: u64,
    property_list: Vec<u64>,
}
object!(Queue, "command queue", CL_INVALID_COMMAND_QUEUE);

/// Runs a command that belongs to none of the program's queues, and waits for it.
pub fn run_at_once(context: &Ref<Context>, command: Command) -> Result {
    let queue = runtime::Queue::new(context.id, context.devices[0].index()?, Order::InOrder);
    ffi::runtime().submit(&queue, &Arc::new(command), &[], None)?;
    Ok(ffi::runtime().finish(&queue, Patience::Endless).map(drop)?)
}

fn new(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: u64,
    property_list: Vec<u64>,
) -> Result<Handle<Queue>> {
    let context = context.get()?;
    let device = context.device(device)?;
    let known = PROPERTIES | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    require!(properties & !known == 0, CL_INVALID_VALUE, "{properties:#x} are not properties of a queue");
    if properties & !PROPERTIES != 0 {
        return Err(CL_INVALID_QUEUE_PROPERTIES.lacking("queues on the device"));
    }
    let order =
        if properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0 { Order::InOrder } else { Order::OutOfOrder };
    Ok(Handle::new(Queue { inner: runtime::Queue::new(context.id, device, order), context, properties, property_list }))
}

pub fn create(context: Handle<Context>, device: Handle<Device>, properties: u64) -> Result<Handle<Queue>> {
    new(context, device, properties, Vec::new())
}

pub fn create_with_properties(
    context: Handle<Context>,
    device: Handle<Device>,
    list: In<u64>,
) -> Result<Handle<Queue>> {
    let mut properties = 0;
    for [name, value] in list.properties() {
        match u32::try_from(name) {
            Ok(CL_QUEUE_PROPERTIES) => properties = value,
            // Hints, of which a device may make nothing.
            Ok(CL_QUEUE_PRIORITY_KHR | CL_QUEUE_THROTTLE_KHR) if [1, 2, 4].contains(&value) => {}
            Ok(CL_QUEUE_SIZE) => properties |= CL_QUEUE_ON_DEVICE,
            _ => return Err(CL_INVALID_VALUE.because(format!("{name:#x} is not a property of queues"))),
        }
    }
    new(context, device, properties, list.whole_list())
}

pub fn info(handle: Handle<Queue>, name: u32) -> Result<Info> {
    let queue = handle.get()?;
    Ok(match name {
        CL_QUEUE_CONTEXT => queue.context.handle.into(),
        CL_QUEUE_DEVICE => Handle::<Device>::of(queue.inner.device).into(),
        CL_QUEUE_REFERENCE_COUNT => handle.count().into(),
        CL_QUEUE_PROPERTIES => queue.properties.into(),
        CL_QUEUE_PROPERTIES_ARRAY => Info::list(queue.property_list.clone()),
        CL_QUEUE_DEVICE_DEFAULT => 0u64.into(),
        CL_QUEUE_SIZE => return Err(CL_INVALID_COMMAND_QUEUE.into()),
        _ => return Info::unknown(),
    })
}

/// Commands run when somebody needs them, flushed or not.
pub fn flush(queue: Handle<Queue>) -> Result {
    queue.get().map(drop)
}

pub fn finish(queue: Handle<Queue>) -> Result {
    Ok(ffi::runtime().finish(&queue.get()?.inner, Patience::Endless).map(drop)?)
}
