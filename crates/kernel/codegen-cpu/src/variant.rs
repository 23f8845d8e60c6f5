//! What a compiled kernel assumes about its launch.

use serde::{Deserialize, Serialize};

/// The assumptions and the checks of one compilation.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    /// What the code may take for granted about its gangs.
    pub layout: Layout,
    /// The checks whose probes it has. With races, it has the witnesses of loads.
    pub checks: protocol::Checks,
    /// Set where unwritten bits are followed: for each access, whether it may read some.
    pub tracked_loads: Option<Vec<bool>>,
}

impl Variant {
    pub(crate) fn options(&self) -> passes::Options<'_> {
        let assumptions = passes::Assumptions {
            most_items: self.layout.narrow.then_some(passes::NARROW_IDS),
            group_size: None,
            full_sub_group: self.layout.full_sub_groups.then_some(self.layout.sub_group_size),
        };
        passes::Options { checks: self.checks, assumptions, tracked_loads: self.tracked_loads.as_deref() }
    }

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
    /// The kernel uses sub-groups, and none is cut short.
    pub full_sub_groups: bool,
    /// Each gang lies in one row of its group, from a multiple of `lanes` on.
    pub rows: bool,
    /// Every lane of every gang holds a work-item, and the first one's global id is a multiple of `lanes`.
    pub whole: bool,
    /// All global ids and sizes are below [`passes::NARROW_IDS`].
    pub narrow: bool,
}
