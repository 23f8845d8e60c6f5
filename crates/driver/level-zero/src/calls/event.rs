//! Events and their pools.
//!
//! A counter-based event stands for the latest command that was to signal it. It starts as signalled and is never
//! reset, and a wait means the command that it stood for then. The runtime's events work so anyway.
//! It may also be destroyed while commands use it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use protocol::{Blame, HostStack, Role};
use runtime::{Lifetime, SharedEvents, Times};

use super::{Context, Device, wait_with};
use crate::abi::*;

const HOST_VISIBLE: u32 = 1;
const IPC: u32 = 1 << 1;

static HAS_COUNTED: AtomicBool = AtomicBool::new(false);

pub struct EventPool {
    is_counted: bool,
    context: Handle<Context>,
    flags: u32,
    count: u32,
    /// The state of its events, if other processes may see that.
    pub shared: Option<SharedEvents>,
    /// Whether it comes from an IPC handle.
    pub is_opened: bool,
    /// None if its events are not held to any rules.
    lifetime: Option<Arc<Lifetime>>,
    /// Where it was made, if the program must not wait for its events.
    hidden: Option<HostStack>,
}
object!(EventPool, "event pool");

impl EventPool {
    fn new(context: Handle<Context>, flags: u32, count: u32, is_counted: bool) -> EventPool {
        let has_rules = !runtime::caller_answers_for_rules();
        let lifetime = (has_rules && !is_counted).then(|| Lifetime::new("an event pool", None));
        let hidden = (has_rules && flags & HOST_VISIBLE == 0).then(HostStack::capture);
        EventPool { is_counted, context, flags, count, shared: None, is_opened: false, lifetime, hidden }
    }

    pub fn opened(context: Handle<Context>, events: SharedEvents) -> EventPool {
        let pool = EventPool::new(context, events.flags(), events.count(), false);
        EventPool { shared: Some(events), is_opened: true, ..pool }
    }

    /// Only the pool's owner starts an event anew. Another process finds it as it is.
    fn event(&self, index: u32) -> runtime::Event {
        let event = self.shared.as_ref().map(|shared| runtime::Event::shared(shared, index));
        event.iter().filter(|_| !self.is_opened).for_each(|event| ffi::runtime().reset(event));
        match &self.lifetime {
            Some(pool) => event.unwrap_or_default().with_rules(Lifetime::new("an event", Some(pool))),
            None => event.unwrap_or_default(),
        }
    }
}

pub struct Event {
    event: runtime::Event,
    is_counted: bool,
    pool: Handle<EventPool>,
    signal_scope: u32,
    wait_scope: u32,
    /// As its pool's, until a wait has been reported.
    hidden: Mutex<Option<HostStack>>,
}
object!(Event, "event");

impl Event {
    pub fn of(event: Handle<Event>) -> Result<runtime::Event> {
        Ok(event.get()?.event.clone())
    }

    pub fn is_counted(event: Handle<Event>) -> Result<bool> {
        Ok(event.get()?.is_counted)
    }

    /// Fails with that code for a counter-based one, which cannot be so treated.
    pub fn plain(event: Handle<Event>, code: Code, treated: &str) -> Result<runtime::Event> {
        if Event::is_counted(event)? {
            return Err(code.with(Blame::Program.finding(format!("a counter-based event cannot be {treated}"))));
        }
        Event::of(event)
    }
}

/// Whether this process has made a pool of counter-based events.
pub fn has_counted() -> bool {
    HAS_COUNTED.load(Ordering::Relaxed)
}

pub fn create_pool(
    context: Handle<Context>,
    desc: In<EventPoolDesc>,
    device_count: u32,
    devices: In<Handle<Device>>,
    pool: Out<Handle<EventPool>>,
) -> Result {
    let EventPoolDesc { header, flags, count } = desc.read()?;
    let is_counted = header.extension::<EventPoolCounterBasedExpDesc>().is_some();
    Context::id(context)?;
    devices.to_vec(device_count as usize)?.into_iter().try_for_each(|device| device.index().map(drop))?;
    require!(count > 0, Code::ErrorInvalidSize, "the pool has room for no event");
    require!(!is_counted || flags & IPC == 0, Code::ErrorInvalidArgument, "counter-based events cannot be shared");
    let shared = (flags & IPC != 0).then(|| ffi::runtime().create_shared_events(count, flags)).transpose()?;
    HAS_COUNTED.fetch_or(is_counted, Ordering::Relaxed);
    pool.write(Handle::new(EventPool { shared, ..EventPool::new(context, flags, count, is_counted) }))
}

pub fn destroy_pool(pool: Handle<EventPool>) -> Result {
    pool.get()?.lifetime.iter().for_each(|lifetime| ffi::runtime().destroy(lifetime));
    pool.release()
}

pub fn pool_context(pool: Handle<EventPool>, context: Out<Handle<Context>>) -> Result {
    context.write(pool.get()?.context)
}

pub fn pool_flags(pool: Handle<EventPool>, flags: Out<u32>) -> Result {
    flags.write(pool.get()?.flags)
}

pub fn create(pool: Handle<EventPool>, desc: In<EventDesc>, event: Out<Handle<Event>>) -> Result {
    let (EventDesc { index, signal, wait, .. }, count) = (desc.read()?, pool.get()?.count);
    require!(index < count, Code::ErrorInvalidArgument, "the index is {index}, in a pool of {count} events");
    let (new, is_counted) = (pool.get()?.event(index), pool.get()?.is_counted);
    if is_counted {
        ffi::runtime().signal(&new);
    }
    let hidden = Mutex::new(pool.get()?.hidden.clone());
    event.write(Handle::new(Event { event: new, is_counted, pool, signal_scope: signal, wait_scope: wait, hidden }))
}

pub fn destroy(event: Handle<Event>) -> Result {
    event.get()?.event.lifetime().inspect(|lifetime| ffi::runtime().destroy(lifetime));
    event.release()
}

fn used_by_host(event: runtime::Event) -> runtime::Event {
    event.lifetime().inspect(|lifetime| _ = ffi::runtime().expect_alive(lifetime, "used by the host"));
    event
}

pub fn signal(event: Handle<Event>) -> Result {
    ffi::runtime().signal(&used_by_host(Event::plain(event, Code::ErrorUnsupportedFeature, "signalled by the host")?));
    Ok(())
}

pub fn reset(event: Handle<Event>) -> Result {
    ffi::runtime().reset(&used_by_host(Event::plain(event, Code::ErrorUnsupportedFeature, "reset")?));
    Ok(())
}

pub fn wait(event: Handle<Event>, timeout: u64) -> Result {
    let pool = event.get()?.hidden.lock().take();
    if let Some(pool) = pool {
        let finding = Blame::Program
            .finding("the host waits for an event whose pool is not visible to the host")
            .at(Role::Call, HostStack::capture(), "on a GPU, this may never see the signal")
            .at(Role::Allocation, pool, "the pool is created here");
        ffi::setup().sink.emit(finding.help("create the pool with ZE_EVENT_POOL_FLAG_HOST_VISIBLE"));
    }
    wait_unjudged(event, timeout)
}

fn wait_unjudged(event: Handle<Event>, timeout: u64) -> Result {
    let event = used_by_host(Event::of(event)?);
    wait_with(timeout, |patience| ffi::runtime().wait(&event, patience))
}

pub fn query(event: Handle<Event>) -> Result {
    wait(event, 0)
}

/// The specification asks nothing of the pool here but that it has timestamps.
pub fn timestamps(event: Handle<Event>, result: Out<KernelTimestampResult>) -> Result {
    wait_unjudged(event, 0)?;
    let Times { started, ended, .. } = Event::of(event)?.times().ok_or(Code::NotReady)?;
    let data = KernelTimestampData { kernelStart: started, kernelEnd: ended };
    result.write(KernelTimestampResult { global: data, context: data })
}

/// The bytes of a [`KernelTimestampResult`].
pub fn encode_timestamps(Times { started, ended, .. }: Times) -> Vec<u8> {
    [started, ended, started, ended].map(u64::to_ne_bytes).concat()
}

pub fn pool(event: Handle<Event>, pool: Out<Handle<EventPool>>) -> Result {
    pool.write(event.get()?.pool)
}

pub fn signal_scope(event: Handle<Event>, scope: Out<u32>) -> Result {
    scope.write(event.get()?.signal_scope)
}

pub fn wait_scope(event: Handle<Event>, scope: Out<u32>) -> Result {
    scope.write(event.get()?.wait_scope)
}
