//! The limits of a GPU.

use std::ops::Deref;

use protocol::Limits;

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
