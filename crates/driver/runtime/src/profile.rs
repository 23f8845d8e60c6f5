//! The limits of a GPU.

use std::ops::Deref;

use protocol::{HostStack, Limits};
use quirks::{Caller, Habit};

/// A work-group stays in one sub-slice, which has this many compute units.
pub(crate) const UNITS_IN_SUB_SLICE: u32 = 8;
pub(crate) const THREADS_IN_UNIT: u32 = 8;

/// What both of Intel's drivers tell of a GPU's parts.
#[expect(missing_docs, reason = "the names say it")]
pub struct Topology {
    pub sub_slices: u32,
    pub units_in_sub_slice: u32,
    pub threads_in_unit: u32,
}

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

    /// Its own, unless the call in progress comes from a library that needs a certain one.
    pub fn pci_id(&self) -> u32 {
        if caller().has(Habit::NeedsDiscreteGpu) { quirks::libomptarget::DISCRETE_GPU } else { self.device_id }
    }

    /// How its compute units are grouped. They are all in one slice.
    pub fn topology(&self) -> Topology {
        let units_in_sub_slice =
            if self.compute_units.is_multiple_of(UNITS_IN_SUB_SLICE) { UNITS_IN_SUB_SLICE } else { 1 };
        Topology {
            sub_slices: self.compute_units / units_in_sub_slice,
            units_in_sub_slice,
            threads_in_unit: THREADS_IN_UNIT,
        }
    }
}

impl Deref for Profile {
    type Target = Limits;

    fn deref(&self) -> &Limits {
        &self.0
    }
}

/// The libraries through which the call in progress has come.
pub fn caller() -> Caller {
    Caller::of(&HostStack::capture_native().0)
}

/// Whether the call in progress is that of a library which is not held to an API's rules for events, lifetimes and
/// residency.
pub fn caller_answers_for_rules() -> bool {
    caller().itself_has(Habit::AnswersForApiRules)
}
