//! The exact bytes that a command touched, and from which lines.

use std::ops::Range;
use std::sync::Arc;

use protocol::Frame;

use crate::Allocation;

/// All that one command did to one allocation.
#[derive(Clone, Debug)]
pub struct Footprint {
    /// One of those that the runtime asked about.
    pub allocation: Arc<Allocation>,
    /// One for each instruction that reached it.
    pub touches: Vec<Touch>,
}

/// What one instruction touched, over all work-items.
#[derive(Clone, Debug)]
pub struct Touch {
    /// An update counts as a write.
    pub kind: TouchKind,
    /// The scope, if the access is atomic.
    pub atomic: Option<ir::Scope>,
    /// The instruction's place in the source, from the innermost function. A copy has none.
    pub frames: Vec<Frame>,
    /// The kernel's name for the pointer.
    pub name: Option<String>,
    /// Offsets in the allocation.
    pub bytes: RangeSet,
    /// The one parameter that the pointer can have come from.
    pub parameter: Option<usize>,
    /// Only an engine that heeds [`crate::Forbidden`] names one.
    pub offender: Option<Offender>,
}

/// The first work-item that touched [`crate::Forbidden`] bytes.
#[derive(Clone, Debug)]
pub struct Offender {
    /// Its ids, as a report gives them.
    pub ids: String,
    /// The forbidden offsets in its access.
    pub bytes: Range<u64>,
}

/// Two touches of the same bytes conflict unless both are reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TouchKind {
    /// It leaves memory as it is.
    Read,
    /// It may change memory.
    Write,
}

/// Sorted ranges that neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RangeSet(Vec<Range<u64>>);

impl RangeSet {
    /// In rising order. None is empty.
    pub fn ranges(&self) -> &[Range<u64>] {
        &self.0
    }

    /// The first part of `range` that is in the set.
    pub fn first_within(&self, range: Range<u64>) -> Option<Range<u64>> {
        let own = self.0.get(self.0.partition_point(|own| own.end <= range.start))?;
        Some(own.start.max(range.start)..own.end.min(range.end)).filter(|common| !common.is_empty())
    }

    /// The widest range around an offset, and below `end`, that has nothing of the set.
    pub fn gap_around(&self, offset: u64, end: u64) -> Range<u64> {
        let (before, after) = self.0.split_at(self.0.partition_point(|own| own.start <= offset));
        let end = after.first().map_or(end, |next| next.start.min(end));
        before.last().map_or(0, |previous| previous.end.min(end))..end
    }

    /// The first bytes that are in both sets.
    pub fn first_common(&self, other: &RangeSet) -> Option<Range<u64>> {
        let (few, many) = if self.0.len() <= other.0.len() { (self, other) } else { (other, self) };
        few.0.iter().find_map(|range| many.first_within(range.clone()))
    }
}

impl From<Vec<Range<u64>>> for RangeSet {
    fn from(mut ranges: Vec<Range<u64>>) -> RangeSet {
        ranges.retain(|range| !range.is_empty());
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let joins = next.start <= kept.end;
            if joins {
                kept.end = kept.end.max(next.end);
            }
            joins
        });
        RangeSet(ranges)
    }
}

impl From<RangeSet> for Vec<Range<u64>> {
    fn from(set: RangeSet) -> Self {
        set.0
    }
}
