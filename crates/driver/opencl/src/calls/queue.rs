//! Command queues, and the way of every command into one.

use runtime::{Command, Order, Patience};

use super::event::{self, Gate};
use super::prelude::*;

pub const PROPERTIES: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub struct Queue {
    pub context: Ref<Context>,
    pub inner: runtime::Queue,
    pub properties: u64,
    property_list: Vec<u64>,
}
object!(Queue, "command queue", CL_INVALID_COMMAND_QUEUE);

/// A call that enqueues a command, with its queue and its events checked.
pub struct Submission {
    pub queue: Ref<Queue>,
    after: Vec<Ref<Event>>,
    event: Out<Handle<Event>>,
    /// The type of the command.
    kind: u32,
    blocking: bool,
}

impl Submission {
    pub fn new(queue: Handle<Queue>, kind: u32, events: Events) -> Result<Submission> {
        let (queue, Events { count, wait_list, event }) = (queue.get()?, events);
        let list = if wait_list.is_null() { "null" } else { "not null" };
        require!(
            (count == 0) == wait_list.is_null(),
            CL_INVALID_EVENT_WAIT_LIST,
            "the wait list is {list}, but is said to have {count} events"
        );
        let after = wait_list.to_vec(count as usize, "event_wait_list")?;
        let after =
            after.into_iter().map(|event| event.get_or(CL_INVALID_EVENT_WAIT_LIST)).collect::<Result<Vec<_>>>()?;
        after.iter().try_for_each(|event| queue.context.owns("event", &event.context))?;
        Ok(Submission { queue, after, event, kind, blocking: false })
    }

    #[must_use]
    pub fn blocking(self, blocking: u32) -> Submission {
        Submission { blocking: blocking != 0, ..self }
    }

    /// One of the call's memory objects.
    pub fn memory(&self, memory: Handle<Memory>) -> Result<Ref<Memory>> {
        let memory = memory.get()?;
        self.queue.context.owns(memory.noun(), &memory.context)?;
        Ok(memory)
    }

    pub fn submit(self, command: Command) -> Result {
        self.submit_for_event(command).map(drop)
    }

    /// For a command that only takes its place in the queue.
    pub fn submit_nothing(self) -> Result {
        self.submit(Command::nothing())
    }

    pub fn submit_for_event(self, command: Command) -> Result<runtime::Event> {
        let (command, end, queued) = (Arc::new(command), runtime::Event::default(), runtime::now());
        let gates = Gate::before(&self.after, &command);
        let after: Vec<_> = self.after.iter().map(|event| event.end.clone()).collect();
        runtime::get().submit(&self.queue.inner, &command, &after, Some(&end))?;
        let (context, queue) = (self.queue.context.clone(), Some(self.queue));
        let event = Event { context, queue, kind: self.kind, end: end.clone(), gates, queued };
        if self.blocking {
            event.wait()?;
        }
        if !self.event.is_null() {
            self.event.write(Handle::new(event));
        }
        Ok(end)
    }
}

/// Runs a command that belongs to none of the program's queues, and waits for it.
pub fn run_at_once(context: &Ref<Context>, command: Command) -> Result {
    let queue = runtime::Queue::new(context.id(), context.devices[0].index()?, Order::InOrder);
    runtime::get().submit(&queue, &Arc::new(command), &[], None)?;
    Ok(runtime::get().finish(&queue, Patience::Endless).map(drop)?)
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
    Ok(Handle::new(Queue {
        inner: runtime::Queue::new(context.id(), device, order),
        context,
        properties,
        property_list,
    }))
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
        CL_QUEUE_DEVICE => Handle::of(queue.inner.device).into(),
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
    Ok(runtime::get().finish(&queue.get()?.inner, Patience::Endless).map(drop)?)
}

pub fn marker_after(queue: Handle<Queue>, events: Events) -> Result {
    Submission::new(queue, CL_COMMAND_MARKER, events)?.submit(if events.count == 0 {
        Command::marker()
    } else {
        Command::nothing()
    })
}

pub fn barrier_after(queue: Handle<Queue>, events: Events) -> Result {
    Submission::new(queue, CL_COMMAND_BARRIER, events)?.submit(if events.count == 0 {
        Command::barrier()
    } else {
        Command::gate()
    })
}

pub fn marker(queue: Handle<Queue>, event: Out<Handle<Event>>) -> Result {
    queue.get()?;
    require!(!event.is_null(), CL_INVALID_VALUE, "`event` is null");
    marker_after(queue, Events { event, ..Events::NONE })
}

pub fn barrier(queue: Handle<Queue>) -> Result {
    barrier_after(queue, Events::NONE)
}

pub fn wait_for_events(queue: Handle<Queue>, count: u32, wait_list: In<Handle<Event>>) -> Result {
    queue.get()?;
    event::list(count, wait_list)?;
    barrier_after(queue, Events { count, wait_list, ..Events::NONE })
}
