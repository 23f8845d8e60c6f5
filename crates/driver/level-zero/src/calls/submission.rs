//! The way of commands into the runtime, from a command queue or an immediate list.

use std::sync::Arc;

use parking_lot::RwLock;
use runtime::{Command, Order, Patience};

use super::{Context, Device, wait_with};
use crate::abi::*;

const IN_ORDER: u32 = 1 << 1;
const SYNCHRONOUS: u32 = 1;

/// Also what an immediate list submits to.
pub struct Queue {
    /// Several lists may share one.
    target: RwLock<Arc<runtime::Queue>>,
    /// As it was asked for. An in-order list may still serve an out-of-order queue of the SYCL runtime.
    pub order: Order,
    is_synchronous: bool,
}
object!(Queue, "command queue");

/// A command with its events.
#[derive(Clone)]
pub struct Entry {
    pub command: Arc<Command>,
    pub after: Vec<runtime::Event>,
    pub signal: Option<runtime::Event>,
}

/// The commands of a closed list, and what orders them.
pub type Recorded = (Arc<Vec<Entry>>, Order);

pub fn check_group(ordinal: u32) -> Result {
    require!(
        ordinal == 0,
        Code::ErrorInvalidArgument,
        "there is no command queue group {ordinal}: the device has only group 0"
    );
    Ok(())
}

impl Queue {
    pub fn new(context: Handle<Context>, device: Handle<Device>, desc: CommandQueueDesc) -> Result<Queue> {
        check_group(desc.ordinal)?;
        let order = if desc.flags & IN_ORDER != 0 { Order::InOrder } else { Order::OutOfOrder };
        let queue = runtime::Queue::new(Context::id(context)?, device.index()?, order);
        Ok(Queue { target: RwLock::new(queue.into()), order, is_synchronous: desc.mode == SYNCHRONOUS })
    }

    pub fn target(&self) -> Arc<runtime::Queue> {
        self.target.read().clone()
    }

    /// It has to be idle.
    pub fn redirect(&self, target: Arc<runtime::Queue>) {
        *self.target.write() = target;
    }

    pub fn submit(&self, entry: &Entry) -> Result {
        let target = self.target();
        let submit = |command, after, signal| ffi::runtime().submit(&target, command, after, signal);
        if self.order == target.order || entry.signal.is_some() {
            return Ok(submit(&entry.command, &entry.after, entry.signal.as_ref())?);
        }
        // The adapter gives no event to its own steps, such as moving a buffer, and relies on the list's order for them.
        let (done, gate) = ([runtime::Event::default()], Arc::new(Command::gate()));
        submit(&entry.command, &entry.after, Some(&done[0]))?;
        Ok(submit(&gate, &done, None)?)
    }

    /// Submits closed lists, one after the other, and then a barrier that signals `done`.
    pub fn submit_lists(
        &self,
        lists: Vec<Recorded>,
        after: Vec<runtime::Event>,
        done: Option<runtime::Event>,
    ) -> Result {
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
            ffi::runtime().finish(&self.target(), Patience::Endless)?;
        }
        Ok(())
    }

    pub fn wait(&self, timeout: u64) -> Result {
        wait_with(timeout, |patience| ffi::runtime().finish(&self.target(), patience))
    }
}
