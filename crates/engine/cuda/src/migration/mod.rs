//! Keeps shared memory on the GPU between the host's accesses.
//!
//! A shared allocation that a launch of some size uses gets a copy on the GPU. Each of its [`chunks`] is current on the
//! GPU, on the host, or on both. The host's [`view`] is shut where that would show it old bytes or hide its writes, so
//! it faults, and the runtime has the chunk fetched. A launch uploads what the host has written since the last one.
//!
//! An allocation stays on the host, where kernels reach it through the bus, whenever the host's accesses could not be
//! seen or could not wait: without the runtime's leave, during a system call, after a fork, beside a library that lets
//! others at the process's memory, and for a kernel that may be waiting for the host.

mod chunks;
mod movable;
mod view;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use engine::{Absence, Allocation, HostAccess, MemoryKind, Migration};
use engine_shared::memory::{Block, Memory};
pub use movable::{Hold, Lease, Movable};
use quirks::Habit;

/// By the ids of their allocations. Those are the process's, whichever engine has made them.
static ALL: RwLock<BTreeMap<u64, Arc<Movable>>> = RwLock::new(BTreeMap::new());
static IS_ALLOWED: AtomicBool = AtomicBool::new(false);

/// Takes note of a new block.
pub fn enrol(block: &Arc<Block>, memory: Memory) {
    if block.allocation.request.kind == MemoryKind::Shared && IS_ALLOWED.load(Ordering::Relaxed) {
        let movable = Arc::new(Movable::new(block.clone(), memory));
        ALL.write().unwrap_or_else(PoisonError::into_inner).insert(block.allocation.id, movable);
    }
}

/// Before an allocation is freed.
pub fn forget(allocation: &Allocation) {
    let movable = ALL.write().unwrap_or_else(PoisonError::into_inner).remove(&allocation.id);
    movable.inspect(|movable| movable.forget());
}

pub fn find(allocation: &Allocation) -> Option<Arc<Movable>> {
    let is_shared = allocation.request.kind == MemoryKind::Shared;
    is_shared.then(|| ALL.read().unwrap_or_else(PoisonError::into_inner).get(&allocation.id).cloned())?
}

fn all() -> Vec<Arc<Movable>> {
    ALL.read().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
}

/// Whether an allocation that is on the host may go to the GPU. It asks the dynamic loader.
pub fn may_leave_host() -> bool {
    quirks::loaded_with(Habit::HandsMemoryOver).is_empty()
}

/// Gives the GPU's memory back, for an allocation that cannot do without.
pub fn make_room() {
    all().iter().for_each(|movable| movable.evict());
}

/// The runtime's side of it.
pub struct SharedMemory;

impl Migration for SharedMemory {
    fn allow(&self) {
        IS_ALLOWED.store(true, Ordering::Relaxed);
    }

    fn absence(&self, allocation: &Allocation, addresses: Range<u64>, write: bool) -> Absence {
        find(allocation).map_or(Absence::None, |movable| movable.absence(addresses, write))
    }

    fn fetch(&self, allocation: &Allocation, addresses: Range<u64>, write: bool) {
        find(allocation).inspect(|movable| movable.fetch(addresses, write));
    }

    fn hold(&self, allocation: &Allocation, addresses: Range<u64>, write: bool) {
        find(allocation).inspect(|movable| movable.hold(addresses, write));
    }

    fn release(&self, allocation: &Allocation) {
        find(allocation).inspect(|movable| movable.release());
    }

    fn keep_on_host(&self, allocation: Option<&Allocation>) {
        allocation.map_or_else(all, |one| Vec::from_iter(find(one))).iter().for_each(Movable::keep_on_host);
    }

    fn set_page_access(&self, allocation: &Allocation, pages: Range<u64>, access: HostAccess) -> Option<bool> {
        find(allocation).map(|movable| movable.set_page_access(pages, access))
    }
}
