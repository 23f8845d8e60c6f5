//! The way of every command into a queue, and the commands that only order others.

use runtime::Command;

use super::event::{self, Gate};
use super::prelude::*;
use super::{Event, Memory, Queue};

/// The last three parameters of every call that enqueues a command.
#[derive(Clone, Copy)]
pub struct Events {
    pub count: u32,
    pub wait_list: In<Handle<Event>>,
    pub event: Out<Handle<Event>>,
}

impl Events {
    pub const NONE: Events = Events { count: 0, wait_list: In::NULL, event: Out::NULL };
}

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
        let after = wait_list.list(count as usize, "event_wait_list")?;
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
        ffi::runtime().submit(&self.queue.inner, &command, &after, Some(&end))?;
        let (context, queue) = (self.queue.context.clone(), Some(self.queue));
        let event = Event { context, queue, kind: self.kind, end: end.clone(), gates, queued };
        if self.blocking {
            event.wait()?;
        }
        if !self.event.is_null() {
            self.event.write_if_wanted(Handle::new(event));
        }
        Ok(end)
    }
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
