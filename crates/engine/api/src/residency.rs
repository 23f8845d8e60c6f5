//! Which allocations a driver has put within a launch's reach.
//!
//! A GPU's driver sees a kernel's arguments, but not the pointers that are stored in memory or inside a struct. What
//! those lead to may be paged out unless the program has declared it.

use std::sync::atomic::Ordering;

use crate::{Allocation, Division, MemoryKind};

/// What a launch may touch, beside the allocations that the program has made resident.
pub struct Residency {
    /// Those of which it may touch every allocation.
    pub kinds: Vec<MemoryKind>,
    /// The ids of the allocations that are arguments, or that the program has listed. They are sorted.
    pub allocations: Vec<u64>,
    /// How the API declares an allocation of some kind.
    pub advice: Box<dyn Fn(MemoryKind) -> String + Send + Sync>,
}

impl std::fmt::Debug for Residency {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("Residency").field("kinds", &self.kinds).finish_non_exhaustive()
    }
}

impl Residency {
    /// Whether a kernel may touch it. A program's variables and mapped virtual memory are always resident.
    pub fn covers(&self, allocation: &Allocation) -> bool {
        allocation.request.kind == MemoryKind::Variable
            || allocation.parts.division.get() == Some(&Division::Reservation)
            || allocation.resident_on.load(Ordering::Relaxed) != 0
            || self.kinds.contains(&allocation.request.kind)
            || self.allocations.binary_search(&allocation.id).is_ok()
    }
}

impl Allocation {
    /// Makes it resident on a device, or evicts it from there.
    pub fn set_resident(&self, device: u32, is_resident: bool) {
        let bit = 1 << (device % u64::BITS);
        match is_resident {
            true => self.resident_on.fetch_or(bit, Ordering::Relaxed),
            false => self.resident_on.fetch_and(!bit, Ordering::Relaxed),
        };
    }
}
