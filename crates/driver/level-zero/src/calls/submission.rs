//! The way of commands into the runtime, from a command queue or an immediate list.

use std::sync::Arc;

use parking_lot::RwLock;
use runtime::{Command, Lifetime, Order, Patience};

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
    pub lifetime: Arc<Lifetime>,
}
object!(Queue, "command queue");

/// A command with its events.
#[derive(Clone)]
pub struct Entry {
    pub command: Arc<Command>,
    pub after: Vec<runtime::Event>,
    pub signal: Option<runtime::Event>,
}

/// The commands of a closed list, what orders them, and the list's life.
pub type Recorded = (Arc<Vec<Entry>>, Order, Arc<Lifetime>);

/// What tells the program that the lists which it executes have run.
pub enum Completion<'a> {
    Event(Option<runtime::Event>),
    Fence(&'a runtime::Event, &'a Lifetime),
}

pub fn check_group(ordinal: u32) -> Result {
    require!(
        ordinal == 0,
        Code::ErrorInvalidArgument,
        "there is no command queue group {ordinal}: the device has only group 0"
    );
    Ok(())
}

impl Queue {
    /// `noun` is what findings call it.
    pub fn new(
        context: Handle<Context>,
        device: Handle<Device>,
        desc: CommandQueueDesc,
        noun: &'static str,
    ) -> Result<Queue> {
        check_group(desc.ordinal)?;
        let order = if desc.flags & IN_ORDER != 0 { Order::InOrder } else { Order::OutOfOrder };
        let queue = runtime::Queue::new(Context::id(context)?, device.index()?, order);
        let lifetime = Lifetime::new(noun, None);
        Ok(Queue { target: RwLock::new(queue.into()), order, is_synchronous: desc.mode == SYNCHRONOUS, lifetime })
    }

    pub fn target(&self) -> Arc<runtime::Queue> {
        self.target.read().clone()
    }

    /// It has to be idle.
    pub fn redirect(&self, target: Arc<runtime::Queue>) {
        *self.target.write() = target;
    }

    /// The command needs the queue and those other objects, unless it is a barrier without events. Programs end lists
    /// with such a one, and wait for the event before it.
    pub fn submit(&self, entry: &Entry, objects: &[Option<&Lifetime>]) -> Result {
        let target = self.target();
        let submit = |command, after, signal| ffi::runtime().submit(&target, command, after, signal);
        // The adapter gives no event to its own steps, such as moving a buffer, and relies on the list's order.
        let done = (self.order != target.order && entry.signal.is_none()).then(runtime::Event::default);
        let submitted = submit(&entry.command, &entry.after, entry.signal.as_ref().or(done.as_ref()))?;
        if !entry.command.only_orders() || entry.signal.is_some() || !entry.after.is_empty() {
            self.lifetime.used_by(submitted);
            objects.iter().flatten().for_each(|object| object.used_by(submitted));
        }
        if done.is_some() {
            ffi::runtime().submit(&target, &Arc::new(Command::gate()), done.as_slice(), None)?;
        }
        Ok(())
    }

    /// Submits closed lists, one after the other, and then a barrier that signals `done`.
    pub fn submit_lists(&self, lists: Vec<Recorded>, after: Vec<runtime::Event>, done: Completion) -> Result {
        let barrier = Entry { command: Arc::new(Command::barrier()), after: Vec::new(), signal: None };
        self.submit(&Entry { after, ..barrier.clone() }, &[])?;
        let fence = if let Completion::Fence(_, lifetime) = done { Some(lifetime) } else { None };
        let mut outcome = Ok(());
        for (entries, order, list) in lists {
            for (index, entry) in entries.iter().enumerate() {
                if let Err(failure) = self.submit(entry, &[Some(&list), fence]) {
                    // Its event is still signalled, so that one fault does not also become a deadlock.
                    self.submit(&Entry { command: barrier.command.clone(), ..entry.clone() }, &[])?;
                    outcome = outcome.and(Err(failure));
                }
                if order == Order::InOrder || index + 1 == entries.len() {
                    self.submit(&barrier, &[])?;
                }
            }
        }
        match done {
            Completion::Event(signal) => self.submit(&Entry { signal, ..barrier }, &[])?,
            // A program may learn from an event that the lists have run, and is then done with the fence too.
            Completion::Fence(event, _) => {
                _ = ffi::runtime().submit(&self.target(), &barrier.command, &[], Some(event))?
            }
        }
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
