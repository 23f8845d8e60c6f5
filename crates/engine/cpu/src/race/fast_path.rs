//! The fast path through simple cells whose stamps are old, the work-item's own, or before a work-group barrier.
//!
//! Stamps are ordered by time, so each of those is a comparison with a bound that is worked out once for a gang, and a
//! run of cells is tested without a branch. The tag of a mixed cell makes its stamp negative, which fails the test
//! unless it is old.

use super::Planes;
use super::stamp::{ITEM_FIELD, ITEM_STEP, TAGS};

/// One plain access at one time. Untagged stamps are below 2^62, so they compare as signed numbers, which vector
/// units can do.
#[derive(Clone, Copy)]
pub struct FastPath {
    pub(super) writes: bool,
    /// Without its work-item.
    pub(super) stamp: u64,
    pub(super) oldest: i64,
    /// The group's stamps lie from `start` to `end`, and those before `ordered` are behind a barrier.
    pub(super) start: i64,
    pub(super) ordered: i64,
    pub(super) end: i64,
}

impl FastPath {
    #[inline(always)]
    fn is_old(&self, stamp: u64) -> bool {
        ((stamp & !TAGS) as i64) < self.oldest
    }

    #[inline(always)]
    fn allows(&self, stamp: u64, own: u64) -> bool {
        let (signed, same_item) = (stamp as i64, (stamp ^ own) & ITEM_FIELD == 0);
        self.is_old(stamp) | (signed >= self.start) & ((signed < self.ordered) | (signed < self.end) & same_item)
    }

    /// Stamps a cell, unless it needs a closer look. The caller holds its stripe.
    #[inline(always)]
    pub fn try_cell(&self, planes: &Planes, cell: usize, item: u32) -> bool {
        let (own, write, read) = (self.stamp + u64::from(item) * ITEM_STEP, planes.get(0, cell), planes.get(1, cell));
        let allowed = self.allows(write, own) & self.allows(read, own);
        if allowed {
            planes.set(usize::from(!self.writes), cell, own);
            if self.writes && !self.is_old(read) {
                planes.set(1, cell, 0);
            }
        }
        allowed
    }

    /// As [`FastPath::try_cell`], for all or none of `count` consecutive cells and work-items.
    #[inline]
    pub fn try_run(&self, planes: &Planes, cell: usize, count: usize, item: u32) -> bool {
        sys::x86::with_wide_vectors(
            #[inline(always)]
            move || self.run(planes, cell, count, item),
        )
    }

    #[inline(always)]
    fn run(self, planes: &Planes, cell: usize, count: usize, item: u32) -> bool {
        let own = |step: usize| self.stamp + (u64::from(item) + step as u64) * ITEM_STEP;
        let (writes, reads) =
            (planes.stamps[0].slice(cell * 8, count * 8), planes.stamps[1].slice(cell * 8, count * 8));
        let (mut refused, mut read_before) = (0, 0);
        for (step, (write, read)) in writes.words().zip(reads.words()).enumerate() {
            refused |= u64::from(!(self.allows(write, own(step)) & self.allows(read, own(step))));
            read_before |= u64::from(!self.is_old(read));
        }
        if refused == 0 {
            if self.writes { writes } else { reads }.set_words(own);
            if self.writes && read_before != 0 {
                reads.set_words(|_| 0);
            }
        }
        refused == 0
    }
}
