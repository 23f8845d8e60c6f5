//! The [`super::fast_path`] for eight work-items at once, with AVX-512.
//!
//! It leaves each cell exactly as they would one after the other, so that reports are the same on every processor.
//! Where several read one cell, the last of them writes it, with the one before as the newest of the earlier reads.

use std::arch::x86_64::*;

use super::fast_path::Apart;
use super::stamp::{CLOSED, ITEM_FIELD, ITEM_STEP, MORE, READ, TAGS};
use super::{FastPath, Planes};
use crate::places::{Places, splat, steps};

/// The stamps in one plane of eight cells. Each mask has a bit for a lane.
#[derive(Clone, Copy)]
struct Stamps {
    /// Without tags.
    bare: __m512i,
    /// The cell has such a stamp.
    present: u8,
    /// It has another after it.
    more: u8,
    reads: u8,
    unordered: u8,
    in_other_sub_group: u8,
    in_other_group: u8,
}

#[inline]
#[target_feature(enable = "avx512f")]
fn tagged(stamps: __m512i, lanes: u8, tag: u64) -> __m512i {
    _mm512_mask_or_epi64(stamps, lanes, stamps, splat(tag))
}

impl FastPath {
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn judge(&self, stamps: __m512i, present: u8, own: __m512i) -> Stamps {
        let bare = _mm512_and_si512(stamps, splat(!TAGS));
        let (time, differing) = (_mm512_sub_epi64(bare, splat(self.start)), _mm512_xor_si512(bare, own));
        let in_sub_group = _mm512_testn_epi64_mask(differing, splat(self.sub_group_field));
        let is_own = _mm512_testn_epi64_mask(differing, splat(ITEM_FIELD));
        let bound = _mm512_mask_mov_epi64(splat(self.ordered), in_sub_group, splat(self.ordered_in_sub_group));
        let unordered =
            _mm512_mask_cmpge_epu64_mask(present, time, _mm512_mask_mov_epi64(bound, is_own, splat(self.length)));
        let in_other_group = _mm512_mask_cmpge_epu64_mask(present, time, splat(self.length));
        Stamps {
            bare,
            present,
            more: _mm512_mask_test_epi64_mask(present, stamps, splat(MORE)),
            reads: _mm512_mask_test_epi64_mask(present, stamps, splat(READ)),
            unordered,
            in_other_sub_group: unordered & !in_sub_group | in_other_group,
            in_other_group,
        }
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    fn closed_among(&self, heads: __m512i, lanes: u8) -> u8 {
        _mm512_mask_test_epi64_mask(_mm512_mask_cmpge_epu64_mask(lanes, heads, splat(self.closed)), heads, splat(READ))
    }

    /// Whether a read would neither race nor change any of the cells. This needs no lock.
    #[inline]
    #[target_feature(enable = "avx512f,avx512vl")]
    pub fn are_closed_to_reads(&self, planes: &Planes, cells: Places, lanes: u8) -> bool {
        self.closed_among(cells.read(planes.stamps[0], lanes), lanes) == lanes
    }

    /// Stamps the cells of all `lanes` or of none. Lane 0 is the work-item `item`. The caller holds their stripes.
    #[inline]
    #[target_feature(enable = "avx512f,avx512cd,avx512vl,avx512dq")]
    pub fn try_eight(&self, planes: &Planes, cells: Places, mut lanes: u8, item: u32) -> bool {
        let [first_plane, second_plane, third_plane] = planes.stamps;
        let own = _mm512_add_epi64(splat(self.own(item)), steps(ITEM_STEP.ilog2()));
        let heads = cells.read(first_plane, lanes);
        if self.reads() {
            lanes &= !self.closed_among(heads, lanes);
            if lanes == 0 {
                return true;
            }
        }
        let repeats = cells.repeats(lanes);
        let repeating = _mm512_test_epi64_mask(repeats, repeats);
        let current = _mm512_mask_cmpge_epu64_mask(lanes, _mm512_and_si512(heads, splat(!TAGS)), splat(self.oldest));
        let head = self.judge(heads, current, own);
        let to_keep = if self.reads() { head.present & !head.reads } else { 0 };
        if head.more | head.unordered | to_keep | repeating == 0 {
            cells.write(first_plane, _mm512_mask_cmpneq_epu64_mask(lanes, heads, own), own);
            return true;
        }
        let absent =
            Stamps { present: 0, more: 0, reads: 0, unordered: 0, in_other_sub_group: 0, in_other_group: 0, ..head };
        let second =
            if head.more == 0 { absent } else { self.judge(cells.read(second_plane, head.more), head.more, own) };
        let third =
            if second.more == 0 { absent } else { self.judge(cells.read(third_plane, second.more), second.more, own) };
        if !self.reads() {
            let allowed = head.unordered | second.unordered | third.unordered | third.more | repeating == 0;
            if allowed {
                cells.write(first_plane, lanes, own);
            }
            return allowed;
        }

        // What is not a read has to be ordered, and the last of its cell.
        let misfits = |stamps: Stamps| !stamps.reads & (stamps.unordered | stamps.more);
        let in_one_sub_group = (self.own(item) ^ self.own(item + 7)) & self.sub_group_field == 0;
        if misfits(head) | misfits(second) | misfits(third) | third.reads != 0
            || self.closing.is_none() && second.reads | repeating != 0
            || repeating != 0 && !in_one_sub_group
        {
            return false;
        }
        let has_write = head.present & !head.reads | second.present & !second.reads | third.present;
        let write = _mm512_mask_mov_epi64(
            _mm512_mask_mov_epi64(head.bare, second.present, second.bare),
            third.present,
            third.bare,
        );
        let second_is_further = second.unordered & !head.unordered
            | second.in_other_sub_group & !head.in_other_sub_group
            | second.in_other_group & !head.in_other_group;
        let mut read = _mm512_mask_mov_epi64(head.bare, second_is_further, second.bare);
        let in_other_sub_group = head.in_other_sub_group | second.in_other_sub_group;
        let closes = !has_write
            & match self.closing {
                Some(Apart::WorkGroups) => head.in_other_group | second.in_other_group,
                Some(_) => in_other_sub_group,
                None => 0,
            };
        if repeating != 0 {
            let previous = _mm512_sub_epi64(splat(63), _mm512_lzcnt_epi64(repeats));
            read = _mm512_mask_permutexvar_epi64(read, repeating & !in_other_sub_group, previous, own);
            lanes &= closes & !repeating | !closes & !(_mm512_reduce_or_epi64(repeats) as u8);
        }
        let has_read = head.unordered | second.unordered | repeating;
        let new_second = _mm512_mask_mov_epi64(write, has_read, tagged(read, has_write, MORE));
        let stays = _mm512_mask_cmpeq_epu64_mask(second.present, new_second, tagged(second.bare, second.more, MORE));
        cells.write(third_plane, lanes & has_read & has_write & !third.present, write);
        cells.write(second_plane, lanes & (has_read | has_write) & !stays, new_second);
        cells.write(first_plane, lanes, tagged(tagged(own, has_read | has_write, MORE), closes, CLOSED));
        true
    }
}
