//! Command lists: a regular one records commands for a queue, and an immediate one is a queue.

use std::sync::Arc;

use engine::ContextId;
use parking_lot::{Mutex, MutexGuard};
use runtime::{Command, Lifetime, Order};

use super::kernel::Launch;
use super::recording::Recording;
use super::submission::{Completion, Entry, Recorded, check_group};
use super::{Context, Device, Event, Queue};
use crate::abi::*;

const IN_ORDER: u32 = 1 << 3;
const NOUN: &str = "a command list";

pub struct List {
    pub context: ContextId,
    pub device: u32,
    mode: Mode,
    is_mutable: bool,
    lifetime: Arc<Lifetime>,
}
object!(List, "command list");

enum Mode {
    Immediate(Queue),
    Regular(Order, Mutex<Recording>),
}

/// The last three parameters of most commands: the event to signal, and how many and which to wait for.
#[derive(Clone, Copy)]
pub struct Events(pub Handle<Event>, pub u32, pub In<Handle<Event>>);

impl Events {
    pub fn signal(self) -> Result<Option<runtime::Event>> {
        self.0.optional().map(Event::of).transpose()
    }

    pub fn after(self) -> Result<Vec<runtime::Event>> {
        require!(
            self.1 == 0 || !self.2.is_null(),
            Code::ErrorInvalidSize,
            "{} events are to be waited for, but their array is null",
            self.1
        );
        self.2.to_vec(self.1 as usize)?.into_iter().map(Event::of).collect()
    }
}

fn wrong_type(message: &str) -> Failure {
    Code::ErrorInvalidCommandListType.because(message)
}

impl List {
    pub fn place(&self) -> (ContextId, u32) {
        (self.context, self.device)
    }

    pub fn append(&self, command: Command, events: Events) -> Result {
        self.append_with(command, events, None)
    }

    pub fn launch(&self, launch: Launch, events: Events) -> Result {
        let kept = self.is_mutable.then(|| launch.clone());
        self.append_with(launch.command(self.place())?, events, kept)
    }

    /// Its commands, if they may be changed.
    pub fn mutable(&self) -> Result<MutexGuard<'_, Recording>> {
        match &self.mode {
            Mode::Regular(_, recording) if self.is_mutable => Ok(recording.lock()),
            _ => Err(Code::ErrorInvalidArgument.because("the command list was not created as a mutable one")),
        }
    }

    fn append_with(&self, command: Command, events: Events, launch: Option<Launch>) -> Result {
        let order = match &self.mode {
            Mode::Immediate(queue) => queue.order,
            Mode::Regular(order, _) => *order,
        };
        require!(
            order == Order::InOrder || !events.0.optional().map_or(Ok(false), Event::is_counted)?,
            Code::ErrorInvalidArgument,
            "only an in-order command list can signal a counter-based event"
        );
        let entry = Entry { command: Arc::new(command), after: events.after()?, signal: events.signal()? };
        match &self.mode {
            Mode::Immediate(queue) => queue.submit(&entry, &[]).and_then(|()| queue.settle()),
            Mode::Regular(_, recording) => recording.lock().push(entry, launch),
        }
    }

    /// The commands of some lists, if `queue` may execute them all.
    pub fn all_closed(lists: In<Handle<List>>, count: u32, queue: &Queue) -> Result<Vec<Recorded>> {
        lists.to_vec(count as usize)?.into_iter().map(|list| list.get()?.closed_for(&queue.target())).collect()
    }

    fn closed_for(&self, queue: &runtime::Queue) -> Result<Recorded> {
        let Mode::Regular(order, recording) = &self.mode else {
            return Err(wrong_type("an immediate command list runs its commands itself, and cannot be executed"));
        };
        let entries = recording.lock().entries()?;
        require!(
            (self.context, self.device) == (queue.context, queue.device),
            Code::ErrorInvalidArgument,
            "the command list was made for another context or device than the queue"
        );
        Ok((entries, *order, self.lifetime.clone()))
    }

    fn queue(&self) -> Result<&Queue> {
        match &self.mode {
            Mode::Immediate(queue) => Ok(queue),
            Mode::Regular(..) => Err(wrong_type("the command list is not an immediate one")),
        }
    }
}

/// Makes in-order lists act as the one queue of the SYCL runtime that they serve from now on.
pub fn assign(lists: &[u64], is_out_of_order: bool) {
    let order = if is_out_of_order { Order::OutOfOrder } else { Order::InOrder };
    let mut shared = None;
    for list in lists.iter().filter_map(|list| Handle::<List>::from_bits(*list).find()) {
        if let Mode::Immediate(queue @ Queue { order: Order::InOrder, .. }) = &list.mode {
            let new = || Arc::new(runtime::Queue::new(list.context, list.device, order));
            queue.redirect(shared.get_or_insert_with(new).clone());
        }
    }
}

/// Waits for an immediate list or a queue, if the handle is one. A wait that fails has been reported.
pub fn finish(handle: u64) {
    if let Some(list) = Handle::<List>::from_bits(handle).find() {
        _ = list.queue().and_then(|queue| queue.wait(u64::MAX));
    } else if let Some(queue) = Handle::<Queue>::from_bits(handle).find() {
        _ = queue.wait(u64::MAX);
    }
}

pub fn create(
    context: Handle<Context>,
    device: Handle<Device>,
    desc: In<CommandListDesc>,
    list: Out<Handle<List>>,
) -> Result {
    let desc = desc.read()?;
    check_group(desc.commandQueueGroupOrdinal)?;
    let order = if desc.flags & IN_ORDER != 0 { Order::InOrder } else { Order::OutOfOrder };
    let mode = Mode::Regular(order, Mutex::default());
    let is_mutable = desc.header.extension::<MutableCommandListExpDesc>().is_some();
    let (context, device, lifetime) = (Context::id(context)?, device.index()?, Lifetime::new(NOUN, None));
    list.write(Handle::new(List { context, device, mode, is_mutable, lifetime }))
}

pub fn create_immediate(
    context: Handle<Context>,
    device: Handle<Device>,
    desc: In<CommandQueueDesc>,
    list: Out<Handle<List>>,
) -> Result {
    let queue = Queue::new(context, device, desc.read()?, NOUN)?;
    let (context, device, lifetime) = (Context::id(context)?, device.index()?, queue.lifetime.clone());
    list.write(Handle::new(List { context, device, mode: Mode::Immediate(queue), is_mutable: false, lifetime }))
}

pub fn destroy(list: Handle<List>) -> Result {
    ffi::runtime().destroy(&list.get()?.lifetime);
    list.release()
}

pub fn close(list: Handle<List>) -> Result {
    let list = list.get()?;
    if let Mode::Regular(_, recording) = &list.mode {
        recording.lock().close(list.place())?;
    }
    Ok(())
}

pub fn reset(list: Handle<List>) -> Result {
    let list = list.get()?;
    if let Mode::Regular(_, recording) = &list.mode {
        ffi::runtime().expect_idle(&list.lifetime, "reset");
        *recording.lock() = Recording::default();
    }
    Ok(())
}

pub fn synchronize(list: Handle<List>, timeout: u64) -> Result {
    list.get()?.queue()?.wait(timeout)
}

pub fn append_lists(
    list: Handle<List>,
    count: u32,
    lists: In<Handle<List>>,
    signal: Handle<Event>,
    wait_count: u32,
    waits: In<Handle<Event>>,
) -> Result {
    let (list, events) = (list.get()?, Events(signal, wait_count, waits));
    let queue = list.queue()?;
    queue.submit_lists(List::all_closed(lists, count, queue)?, events.after()?, Completion::Event(events.signal()?))
}

pub fn device(list: Handle<List>, device: Out<Handle<Device>>) -> Result {
    device.write(Handle::of(list.get()?.device))
}

pub fn context(list: Handle<List>, context: Out<Handle<Context>>) -> Result {
    context.write(Handle::from_bits(list.get()?.context.0))
}

/// There is one group, of one queue.
pub fn position(list: Handle<List>, position: Out<u32>) -> Result {
    list.get()?;
    position.write(0)
}

pub fn is_immediate(list: Handle<List>, answer: Out<u8>) -> Result {
    answer.write(matches!(list.get()?.mode, Mode::Immediate(_)).into())
}
