//! What a compiled kernel assumes about its launch.

use serde::{Deserialize, Serialize};

/// The assumptions and the checks of one compilation.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    /// What the code may take for granted about its gangs.
    pub layout: Layout,
    /// The checks whose probes it has.
    pub checks: protocol::Checks,
    /// Set where unwritten bits are followed: for each access, whether it may read some.
    pub tracked_loads: Option<Vec<bool>>,
}

impl Variant {
    /// Whether this is right for every launch that `other` is right for.
    pub fn serves(&self, other: &Variant) -> bool {
        let loads = self.tracked_loads.iter().flatten().zip(other.tracked_loads.iter().flatten());
        self.layout == Layout { whole: self.layout.whole && other.layout.whole, ..other.layout }
            && (self.checks == other.checks || other.checks == protocol::Checks::NONE)
            && loads.into_iter().all(|(own, theirs)| own >= theirs)
    }
}

/// How work-items are spread over lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Layout {
    /// A power of two, at most [`crate::abi::MAX_LANES`].
    pub lanes: u32,
    /// In a kernel that uses sub-groups, at least `lanes`.
    pub sub_group_size: u32,
    /// Each gang lies in one row of its group, from a multiple of `lanes` on.
    pub rows: bool,
    /// Every lane of every gang holds a work-item, and the first one's global id is a multiple of `lanes`.
    pub whole: bool,
    /// All global ids and sizes are below [`passes::NARROW_IDS`].
    pub narrow: bool,
}
