//! Events.

use runtime::{Command, Patience};

use super::prelude::*;
use super::{Context, Queue};
use crate::callbacks::{self, Trigger};

/// A function of the program that is told an event's status.
pub type NotifyStatus = Option<extern "C" fn(Handle<Event>, i32, Address)>;

pub struct Event {
    pub context: Ref<Context>,
    /// A user event has none.
    pub queue: Option<Ref<Queue>>,
    /// The type of its command.
    pub kind: u32,
    pub end: runtime::Event,
    /// The user events that can make it fail. That of a user event is its own.
    pub gates: Vec<Arc<Gate>>,
    pub queued: u64,
}
object!(Event, "event", CL_INVALID_EVENT);

/// The status of a user event once it is set, and until then the commands that depend on it.
#[derive(Default)]
pub struct Gate(Mutex<(Option<i32>, Vec<Arc<Command>>)>);

impl Gate {
    /// The gates that a command depends on through its wait list. It is cancelled if one of them fails.
    pub fn before(events: &[Ref<Event>], command: &Arc<Command>) -> Vec<Arc<Gate>> {
        let mut gates: Vec<Arc<Gate>> = Vec::new();
        for gate in events.iter().flat_map(|event| &event.gates) {
            if gates.iter().any(|known| Arc::ptr_eq(known, gate)) {
                continue;
            }
            match &mut *gate.0.lock() {
                (Some(CL_COMPLETE), _) => continue,
                (Some(_), _) => command.cancel(),
                (None, waiting) => waiting.push(command.clone()),
            }
            gates.push(gate.clone());
        }
        gates
    }
}

impl Event {
    fn error(&self) -> Option<i32> {
        let error = self.gates.iter().find_map(|gate| gate.0.lock().0.filter(|status| *status < 0))?;
        Some(if self.queue.is_some() { CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST.0 } else { error })
    }

    pub fn wait(&self) -> Result {
        ffi::runtime().wait(&self.end, Patience::Endless)?;
        self.error().map_or(Ok(()), |_| Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST.into()))
    }

    fn status(&self) -> Result<i32> {
        let has_ended = ffi::runtime().wait(&self.end, Patience::None)?;
        Ok(self.error().unwrap_or(if has_ended { CL_COMPLETE } else { CL_SUBMITTED }))
    }
}

pub fn create(context: Handle<Context>) -> Result<Handle<Event>> {
    let (context, end, gates) = (context.get()?, runtime::Event::default(), vec![Arc::default()]);
    Ok(Handle::new(Event { context, queue: None, kind: CL_COMMAND_USER, end, gates, queued: 0 }))
}

pub fn set_status(event: Handle<Event>, status: i32) -> Result {
    let event = event.get()?;
    require!(event.queue.is_none(), CL_INVALID_EVENT, "the event belongs to a command, and is no user event");
    require!(status <= CL_COMPLETE, CL_INVALID_VALUE, "the status is {status}, and must be CL_COMPLETE or negative");
    let mut gate = event.gates[0].0.lock();
    require!(gate.0.is_none(), CL_INVALID_OPERATION, "the status of the user event has already been set");
    let (_, waiting) = std::mem::replace(&mut *gate, (Some(status), Vec::new()));
    drop(gate);
    waiting.iter().filter(|_| status < 0).for_each(|command| command.cancel());
    ffi::runtime().signal(&event.end);
    Ok(())
}

pub fn list(count: u32, events: In<Handle<Event>>) -> Result<Vec<Ref<Event>>> {
    require!(count > 0, CL_INVALID_VALUE, "`num_events` is 0");
    events.list(count as usize, "event_list")?.into_iter().map(Handle::get).collect()
}

pub fn wait(count: u32, events: In<Handle<Event>>) -> Result {
    let events = list(count, events)?;
    events.iter().try_for_each(|event| events[0].context.owns("event", &event.context))?;
    let results: Vec<Result> = events.iter().map(|event| event.wait()).collect();
    results.into_iter().collect()
}

pub fn info(handle: Handle<Event>, name: u32) -> Result<Info> {
    let event = handle.get()?;
    Ok(match name {
        CL_EVENT_COMMAND_QUEUE => event.queue.as_ref().map(|queue| queue.handle).unwrap_or_default().into(),
        CL_EVENT_CONTEXT => event.context.handle.into(),
        CL_EVENT_COMMAND_TYPE => event.kind.into(),
        CL_EVENT_REFERENCE_COUNT => handle.count().into(),
        CL_EVENT_COMMAND_EXECUTION_STATUS => event.status()?.into(),
        _ => return Info::unknown(),
    })
}

pub fn profiling_info(event: Handle<Event>, name: u32) -> Result<Info> {
    let event = event.get()?;
    let is_profiled = event.queue.as_ref().is_some_and(|queue| queue.properties & CL_QUEUE_PROFILING_ENABLE != 0);
    require!(
        is_profiled,
        CL_PROFILING_INFO_NOT_AVAILABLE,
        "the event's queue was not created with CL_QUEUE_PROFILING_ENABLE"
    );
    // Asking again and again is a way to wait.
    event.status()?;
    let times = event.end.times().ok_or(CL_PROFILING_INFO_NOT_AVAILABLE)?;
    Ok(match name {
        CL_PROFILING_COMMAND_QUEUED => event.queued.into(),
        CL_PROFILING_COMMAND_SUBMIT => times.submitted.into(),
        CL_PROFILING_COMMAND_START => times.started.into(),
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => times.ended.into(),
        _ => return Info::unknown(),
    })
}

pub fn on_status(handle: Handle<Event>, status: i32, notify: NotifyStatus, user_data: Address) -> Result {
    let event = handle.get()?;
    let notify = notify.ok_or_else(|| CL_INVALID_VALUE.because("the callback is null"))?;
    require!(
        (CL_COMPLETE..=CL_SUBMITTED).contains(&status),
        CL_INVALID_VALUE,
        "there are no callbacks for the status {status}"
    );
    let trigger = if status == CL_SUBMITTED { Trigger::Now } else { Trigger::Ended(event.end.clone()) };
    callbacks::add(trigger, move || notify(handle, event.error().unwrap_or(status), user_data));
    Ok(())
}
