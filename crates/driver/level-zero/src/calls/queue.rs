//! Command queues and their fences.

use std::sync::Arc;

use runtime::{Command, Order, Patience};

use super::list::Entry;
use super::{Context, Device, List, wait_with};
use crate::abi::*;
use crate::failure::{Result, require};
use crate::handle::{Handle, object};

const IN_ORDER: u32 = 1 << 1;
const SYNCHRONOUS: u32 = 1;

/// Also what an immediate list submits to.
pub struct Queue {
    pub queue: runtime::Queue,
    is_synchronous: bool,
}
object!(Queue, "command queue");

pub struct Fence {
    event: runtime::Event,
    queue: Handle<Queue>,
}
object!(Fence, "fence");

pub fn check_group(ordinal: u32) -> Result {
    let message = || format!("there is no command queue group {ordinal}: the device has only group 0");
    require(ordinal == 0, Code::ErrorInvalidArgument, message)
}

impl Queue {
    pub fn new(context: Handle<Context>, device: Handle<Device>, desc: CommandQueueDesc) -> Result<Queue> {
        check_group(desc.ordinal)?;
        let order = if desc.flags & IN_ORDER != 0 { Order::InOrder } else { Order::OutOfOrder };
        let queue = runtime::Queue::new(context.id()?, device.index()?, order);
        Ok(Queue { queue, is_synchronous: desc.mode == SYNCHRONOUS })
    }

    pub fn submit(&self, entry: &Entry) -> Result {
        Ok(runtime::get().submit(&self.queue, &entry.command, &entry.after, entry.signal.as_ref())?)
    }

    /// Submits closed lists, one after the other, and then a barrier that signals `done`.
    pub fn submit_lists(
        &self,
        lists: Vec<Handle<List>>,
        after: Vec<runtime::Event>,
        done: Option<runtime::Event>,
    ) -> Result {
        let lists = lists.into_iter().map(|list| list.get()?.closed_for(&self.queue)).collect::<Result<Vec<_>>>()?;
        let barrier = Entry { command: Arc::new(Command::barrier()), after: Vec::new(), signal: None };
        self.submit(&Entry { after, ..barrier.clone() })?;
        let mut outcome = Ok(());
        for (entries, order) in lists {
            for (index, entry) in entries.iter().enumerate() {
                if let Err(failure) = self.submit(entry) {
                    // Its event is still signalled, so that one fault does not also become a deadlock.
                    self.submit(&Entry { command: barrier.command.clone(), ..entry.clone() })?;
                    outcome = outcome.and(Err(failure));
                }
                if order == Order::InOrder || index + 1 == entries.len() {
                    self.submit(&barrier)?;
                }
            }
        }
        self.submit(&Entry { signal: done, ..barrier })?;
        self.settle().and(outcome)
    }

    /// Ends a call that has submitted something.
    pub fn settle(&self) -> Result {
        if self.is_synchronous {
            runtime::get().finish(&self.queue, Patience::Endless)?;
        }
        Ok(())
    }

    pub fn wait(&self, timeout: u64) -> Result {
        wait_with(timeout, |patience| runtime::get().finish(&self.queue, patience))
    }
}

pub fn create(
    context: Handle<Context>,
    device: Handle<Device>,
    desc: In<CommandQueueDesc>,
    queue: Out<Handle<Queue>>,
) -> Result {
    queue.write(Handle::new(Queue::new(context, device, desc.read()?)?))
}

pub fn destroy(queue: Handle<Queue>) -> Result {
    queue.destroy()
}

pub fn execute(queue: Handle<Queue>, count: u32, lists: In<Handle<List>>, fence: Handle<Fence>) -> Result {
    let target = queue.get()?;
    require(count > 0, Code::ErrorInvalidSize, || "no command list is given".into())?;
    let fence = fence.optional().map(Handle::get).transpose()?;
    let is_own = fence.as_ref().is_none_or(|fence| fence.queue.bits() == queue.bits());
    require(is_own, Code::ErrorInvalidSynchronizationObject, || "the fence belongs to another queue".into())?;
    target.submit_lists(lists.to_vec(count as usize)?, Vec::new(), fence.map(|fence| fence.event.clone()))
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
        runtime::get().signal(&event);
    }
    fence.write(Handle::new(Fence { event, queue }))
}

pub fn destroy_fence(fence: Handle<Fence>) -> Result {
    fence.destroy()
}

pub fn wait_for_fence(fence: Handle<Fence>, timeout: u64) -> Result {
    let fence = fence.get()?;
    wait_with(timeout, |patience| runtime::get().wait(&fence.event, patience))
}

pub fn query_fence(fence: Handle<Fence>) -> Result {
    wait_for_fence(fence, 0)
}

pub fn reset_fence(fence: Handle<Fence>) -> Result {
    runtime::get().reset(&fence.get()?.event);
    Ok(())
}
