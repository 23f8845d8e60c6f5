//! The limits of a GPU.

use std::ops::Deref;

use protocol::{HostStack, Limits};
use quirks::{Caller, Habit};

/// One device, by the limits that it claims and enforces.
#[derive(Clone, Debug, Default)]
pub struct Profile(pub Limits);

impl Profile {
    /// A device that is made of that many tiles. Its allocations are spread over them.
    pub(crate) fn of_tiles(tile: &Limits, count: u32) -> Profile {
        Profile(Limits {
            global_memory: tile.global_memory * u64::from(count),
            largest_allocation: tile.largest_allocation * u64::from(count),
            compute_units: tile.compute_units * count,
            ..tile.clone()
        })
    }
}

impl Deref for Profile {
    type Target = Limits;

    fn deref(&self) -> &Limits {
        &self.0
    }
}

/// The PCI id of a device: none, unless the call in progress comes from a library that needs one.
pub fn pci_id_for_caller() -> u32 {
    let habit = Habit::NeedsDiscreteGpu;
    let is_needed = !quirks::loaded_with(habit).is_empty() && Caller::of(&HostStack::capture_native().0).has(habit);
    if is_needed { quirks::libomptarget::DISCRETE_GPU } else { 0 }
}
