//! The fast path for plain accesses, through cells whose stamps plainly do not conflict.
//!
//! Stamps are ordered by time, so whether one is old, the work-item's own, or behind a barrier is a comparison with a
//! bound that is worked out once for a gang. A tag makes a stamp so large that it fails those, so a cell with a single
//! stamp is settled by its head alone, and a run of such cells without a branch. Cells with a write and up to two reads
//! are changed as [`super::cells`] would change them.

use super::Planes;
use super::stamp::{CLOSED, ITEM_FIELD, ITEM_STEP, MORE, READ, TAGS};

/// Cells of a run are taken this many at a time.
pub const RUN_STEP: usize = 8;

/// One plain access at one time.
#[derive(Clone, Copy)]
pub struct FastPath {
    /// Without its work-item.
    pub(super) stamp: u64,
    pub(super) oldest: u64,
    /// The lowest head of a cell that is closed to reads.
    pub(super) closed: u64,
    /// The group's lowest stamp. The next three count from it.
    pub(super) start: u64,
    /// Stamps below this are behind a barrier of the work-group.
    pub(super) ordered: u64,
    /// As `ordered`, for those of the gang's sub-group.
    pub(super) ordered_in_sub_group: u64,
    /// The group's stamps are below this.
    pub(super) length: u64,
    /// The bits of a stamp that number its sub-group.
    pub(super) sub_group_field: u64,
    /// Two reads this far apart close a cell. None where accesses can be ordered in ways that the bounds do not show,
    /// so that no read may be forgotten but for an ordered one.
    pub(super) closing: Option<Apart>,
}

/// How far an earlier read is from the running one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Apart {
    Ordered,
    WorkItems,
    SubGroups,
    WorkGroups,
}

impl FastPath {
    /// The stamp of a work-item's access.
    #[inline(always)]
    pub fn own(&self, item: u32) -> u64 {
        self.stamp + u64::from(item) * ITEM_STEP
    }

    #[inline(always)]
    pub fn reads(&self) -> bool {
        self.stamp & READ != 0
    }

    #[inline(always)]
    fn is_old(&self, stamp: u64) -> bool {
        ((stamp & !TAGS) as i64) < self.oldest as i64
    }

    #[inline(always)]
    fn is_ordered(&self, stamp: u64, own: u64) -> bool {
        let (time, differing) = (stamp.wrapping_sub(self.start), stamp ^ own);
        (time < self.ordered)
            | (time < self.ordered_in_sub_group) & (differing & self.sub_group_field == 0)
            | (time < self.length) & (differing & ITEM_FIELD == 0)
    }

    /// Whether the access makes all of a cell's stamps needless.
    #[inline(always)]
    fn replaces(&self, head: u64, own: u64) -> bool {
        self.is_old(head) | (own & !head & READ == 0) & self.is_ordered(head, own)
    }

    #[inline(always)]
    fn is_closed_to_reads(&self, head: u64) -> bool {
        (head >= self.closed) & (head & READ != 0)
    }

    /// Whether this is a read that would neither race nor change the cell. That needs no lock.
    #[inline(always)]
    pub fn is_closed_read(&self, planes: &Planes, cell: usize) -> bool {
        self.reads() && self.is_closed_to_reads(planes.get(0, cell))
    }

    /// Stamps a cell, unless it needs a closer look. The caller holds its stripe.
    #[inline(always)]
    pub fn try_cell(&self, planes: &Planes, cell: usize, own: u64) -> bool {
        let head = planes.get(0, cell);
        // Most heads are old or the work-item's own, which takes fewer steps to see.
        let is_own = (head ^ own) & !(ITEM_STEP - 1) == 0 && own & !head & READ == 0;
        if self.is_old(head) || is_own || self.replaces(head, own) {
            planes.set(0, cell, own);
            true
        } else if self.reads() {
            self.is_closed_to_reads(head) || self.try_shared_read(planes, cell, head, own)
        } else {
            self.try_write_over_several(planes, cell, head, own)
        }
    }

    #[inline(always)]
    fn try_write_over_several(&self, planes: &Planes, cell: usize, head: u64, own: u64) -> bool {
        if head & MORE == 0 || !self.is_ordered(head & !TAGS, own) {
            return false;
        }
        let second = planes.get(1, cell);
        let allowed =
            self.is_ordered(second & !TAGS, own) && (second & MORE == 0 || self.is_ordered(planes.get(2, cell), own));
        if allowed {
            planes.set(0, cell, own);
        }
        allowed
    }

    #[inline(always)]
    fn apart(&self, read: u64, own: u64) -> Apart {
        use std::hint::select_unpredictable as select;
        let within = select((read ^ own) & self.sub_group_field == 0, Apart::WorkItems, Apart::SubGroups);
        let unordered = select(read.wrapping_sub(self.start) < self.length, within, Apart::WorkGroups);
        select(self.is_ordered(read, own), Apart::Ordered, unordered)
    }

    /// The head of a cell whose only other stamp is a read that far away.
    #[inline(always)]
    fn head_of_pair(&self, own: u64, apart: Apart) -> u64 {
        own | MORE | if self.closing.is_some_and(|closing| apart >= closing) { CLOSED } else { 0 }
    }

    #[inline(always)]
    fn try_shared_read(&self, planes: &Planes, cell: usize, head: u64, own: u64) -> bool {
        let newest = head & !TAGS;
        if head & READ == 0 {
            let allowed = self.is_ordered(head, own);
            if allowed {
                planes.set(1, cell, head);
                planes.set(0, cell, own | MORE);
            }
            return allowed;
        }
        let apart = self.apart(newest, own);
        if head & MORE == 0 {
            planes.set(1, cell, head);
            planes.set(0, cell, self.head_of_pair(own, apart));
            return true;
        }
        let second = planes.get(1, cell);
        if second & READ == 0 {
            let allowed = self.is_ordered(second, own);
            if allowed {
                if apart != Apart::Ordered {
                    planes.set(2, cell, second);
                    planes.set(1, cell, newest | MORE);
                }
                planes.set(0, cell, own | MORE);
            }
            return allowed;
        }
        if self.closing.is_none() {
            return false;
        }
        let (earlier, earlier_apart) = (second & !TAGS, self.apart(second & !TAGS, own));
        let kept = std::hint::select_unpredictable(earlier_apart > apart, earlier, newest);
        let apart = apart.max(earlier_apart);
        if second & MORE == 0 {
            planes.set(1, cell, kept);
            planes.set(0, cell, if apart == Apart::Ordered { own } else { self.head_of_pair(own, apart) });
            return true;
        }
        let third = planes.get(2, cell);
        let allowed = self.is_ordered(third, own);
        if allowed {
            planes.set(1, cell, if apart == Apart::Ordered { third } else { kept | MORE });
            planes.set(0, cell, own | MORE);
        }
        allowed
    }

    /// Stamps all or none of `count` consecutive cells, a multiple of [`RUN_STEP`], of which consecutive work-items
    /// have two to the `each`. The caller holds their stripes, and runs this with wide vectors.
    #[inline(always)]
    pub fn try_run(&self, planes: &Planes, (cell, count): (usize, usize), item: u32, each: u32) -> bool {
        type Step = [u64; RUN_STEP];
        let (heads, first, reads) = (planes.stamps[0].slice(cell * 8, count * 8), self.own(item), self.reads());
        let own = |step: usize, at: usize| first + ((step * RUN_STEP + at) >> each) as u64 * ITEM_STEP;
        let is_closed = |head: u64| reads & self.is_closed_to_reads(head);
        let mut refused: Step = [0; _];
        for step in 0..count / RUN_STEP {
            let old: Step = heads.element(step);
            for at in 0..RUN_STEP {
                refused[at] |= u64::from(!(self.replaces(old[at], own(step, at)) | is_closed(old[at])));
            }
        }
        if refused.into_iter().fold(0, |all, one| all | one) != 0 {
            return false;
        }
        for step in 0..count / RUN_STEP {
            let old: Step = heads.element(step);
            let new: Step = std::array::from_fn(|at| if is_closed(old[at]) { old[at] } else { own(step, at) });
            heads.set_element(step, new);
        }
        true
    }
}
