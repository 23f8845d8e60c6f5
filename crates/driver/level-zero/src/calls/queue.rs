//! Command queues and their fences.

use std::sync::Arc;

use runtime::Lifetime;

use super::submission::Completion;
use super::{Context, Device, List, Queue, wait_with};
use crate::abi::*;

pub struct Fence {
    event: runtime::Event,
    queue: Handle<Queue>,
    lifetime: Arc<Lifetime>,
}
object!(Fence, "fence");

pub fn create(
    context: Handle<Context>,
    device: Handle<Device>,
    desc: In<CommandQueueDesc>,
    queue: Out<Handle<Queue>>,
) -> Result {
    queue.write(Handle::new(Queue::new(context, device, desc.read()?, "a command queue")?))
}

pub fn destroy(queue: Handle<Queue>) -> Result {
    ffi::runtime().destroy(&queue.get()?.lifetime);
    queue.release()
}

pub fn execute(queue: Handle<Queue>, count: u32, lists: In<Handle<List>>, fence: Handle<Fence>) -> Result {
    let target = queue.get()?;
    require!(count > 0, Code::ErrorInvalidSize, "no command list is given");
    let fence = fence.optional().map(Handle::get).transpose()?;
    let is_own = fence.as_ref().is_none_or(|fence| fence.queue.bits() == queue.bits());
    require!(is_own, Code::ErrorInvalidSynchronizationObject, "the fence belongs to another queue");
    let done = fence.as_ref().map_or(Completion::Event(None), |fence| Completion::Fence(&fence.event, &fence.lifetime));
    target.submit_lists(List::all_closed(lists, count, &target)?, Vec::new(), done)
}

pub fn synchronize(queue: Handle<Queue>, timeout: u64) -> Result {
    queue.get()?.wait(timeout)
}

/// There is one group, of one queue.
pub fn position(queue: Handle<Queue>, position: Out<u32>) -> Result {
    queue.get()?;
    position.write(0)
}

pub fn create_fence(queue: Handle<Queue>, desc: In<FenceDesc>, fence: Out<Handle<Fence>>) -> Result {
    const SIGNALLED: u32 = 1;
    queue.get()?;
    let event = runtime::Event::default();
    if desc.read()?.flags & SIGNALLED != 0 {
        ffi::runtime().signal(&event);
    }
    fence.write(Handle::new(Fence { event, queue, lifetime: Lifetime::new("a fence", None) }))
}

pub fn destroy_fence(fence: Handle<Fence>) -> Result {
    ffi::runtime().destroy(&fence.get()?.lifetime);
    fence.release()
}

pub fn wait_for_fence(fence: Handle<Fence>, timeout: u64) -> Result {
    let fence = fence.get()?;
    wait_with(timeout, |patience| ffi::runtime().wait(&fence.event, patience))
}

pub fn query_fence(fence: Handle<Fence>) -> Result {
    wait_for_fence(fence, 0)
}

pub fn reset_fence(fence: Handle<Fence>) -> Result {
    let fence = fence.get()?;
    ffi::runtime().expect_idle(&fence.lifetime, "reset");
    ffi::runtime().reset(&fence.event);
    Ok(())
}
