//! The two Level Zero adapters of Unified Runtime.
//!
//! The new one gives an out-of-order queue a few in-order lists, and deals commands out to them in turn. That orders
//! commands which the program has not ordered, and would hide their races; and in DPC++ 2025.3 a barrier holds only the
//! first list back. So the making of a queue is wrapped, and the driver treats its lists as that one queue.
//!
//! The old one forgets an out-of-order queue's commands once the last of them has been waited for, and a wait for the
//! whole queue then returns at once. That is no fault of the program's, so the driver makes up for the wait.

use std::collections::BTreeSet;
use std::ffi::{CStr, c_void};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use sys::{interpose, library};

use crate::table::UNIFIED_RUNTIME;

const CREATE: &CStr = c"urQueueCreate";
const FINISH: &CStr = c"urQueueFinish";
const NATIVE_HANDLE: &CStr = c"urQueueGetNativeHandle";
const OUT_OF_ORDER: u32 = 1;
/// The adapter has four. One that is not found keeps its order, which can only hide a race.
const MOST_LISTS: usize = 64;

#[repr(C)]
struct Properties {
    stype: u32,
    next: *const c_void,
    flags: u32,
}

/// What the driver does for the wrapper.
pub struct Driver {
    /// Whether counter-based events have been made. The new adapter does that for its first out-of-order queue, and the
    /// old one never does.
    pub has_counted_events: fn() -> bool,
    /// Takes the handles of a new queue's lists, which may have served another, and whether it is out of order.
    pub assign: fn(&[u64], bool),
    /// Waits for the list or the queue with that handle, which may also be another driver's.
    pub finish: fn(u64),
}

struct Wrapped {
    create: unsafe extern "C-unwind" fn(usize, usize, Option<&Properties>, *mut usize) -> u32,
    finish: unsafe extern "C-unwind" fn(usize) -> u32,
    native_handle: unsafe extern "C-unwind" fn(usize, *mut c_void, &mut u64) -> u32,
    driver: Driver,
}

static WRAPPED: OnceLock<Wrapped> = OnceLock::new();

/// The handles of out-of-order queues. One stays until its address is used again.
fn loose_queues() -> MutexGuard<'static, BTreeSet<usize>> {
    static QUEUES: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());
    QUEUES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts to tell the driver of queues. Gives nothing if the runtime is not loaded, or this has been done.
pub fn wrap_queues(driver: Driver) -> Option<()> {
    let loader = UNIFIED_RUNTIME.loaded().find(|it| it.symbol(CREATE).is_some())?;
    // SAFETY: these are the signatures in Unified Runtime's specification, and each wrapper has its function's.
    unsafe {
        let (create, finish) = (library::function(loader.symbol(CREATE)?), library::function(loader.symbol(FINISH)?));
        let native_handle = library::function(loader.symbol(NATIVE_HANDLE)?);
        WRAPPED.set(Wrapped { create, finish, native_handle, driver }).ok()?;
        interpose::redirect(CREATE, self::create as _);
        interpose::redirect(FINISH, self::finish as _);
    }
    Some(())
}

impl Wrapped {
    /// The next of a queue's lists, in turn.
    ///
    /// # Safety
    /// The queue is live.
    unsafe fn list_of(&self, queue: usize) -> Option<u64> {
        let mut list = 0;
        // SAFETY: the caller vouches for the queue, and the description is optional.
        (unsafe { (self.native_handle)(queue, std::ptr::null_mut(), &mut list) } == 0).then_some(list)
    }
}

extern "C-unwind" fn create(context: usize, device: usize, properties: Option<&Properties>, queue: *mut usize) -> u32 {
    let Some(wrapped) = WRAPPED.get() else { return u32::MAX };
    // SAFETY: these are the caller's own arguments.
    let queue = match unsafe { (wrapped.create)(context, device, properties, queue) } {
        // SAFETY: a call that succeeds has written the queue.
        0 => unsafe { *queue },
        failure => return failure,
    };
    let is_loose = properties.is_some_and(|it| it.flags & OUT_OF_ORDER != 0);
    _ = if is_loose { loose_queues().insert(queue) } else { loose_queues().remove(&queue) };
    let mut lists = Vec::new();
    while (wrapped.driver.has_counted_events)()
        && lists.len() < MOST_LISTS
        // SAFETY: the queue has just been made.
        && let Some(list) = unsafe { wrapped.list_of(queue) }.filter(|list| !lists.contains(list))
    {
        lists.push(list);
    }
    (wrapped.driver.assign)(&lists, is_loose);
    0
}

extern "C-unwind" fn finish(queue: usize) -> u32 {
    let Some(wrapped) = WRAPPED.get() else { return u32::MAX };
    // SAFETY: this is the caller's own argument.
    let status = unsafe { (wrapped.finish)(queue) };
    let is_loose = loose_queues().contains(&queue);
    if status == 0 && is_loose && !(wrapped.driver.has_counted_events)() {
        // SAFETY: the caller holds the queue until this returns.
        unsafe { wrapped.list_of(queue) }.into_iter().for_each(wrapped.driver.finish);
    }
    status
}
