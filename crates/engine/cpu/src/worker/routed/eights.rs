//! Serves a gang's lanes eight at a time, with AVX-512.

use std::arch::x86_64::*;

use super::job::Job;
use crate::places::{self, Places, splat};
use crate::race::{STRIPE, StripeGuard};
use crate::worker::slots::VALUES;

/// Two stripes, which may be the same, and their locks.
type Held = Option<([u64; 2], [Option<StripeGuard>; 2])>;

impl Job<'_> {
    /// As [`Job::each_lane`], which takes any eight that this cannot.
    #[target_feature(enable = "avx512f,avx512cd,avx512vl,avx512dq")]
    pub(super) fn in_eights(&self, mut left: u32) -> u32 {
        let mut held = None;
        while left != 0 {
            let first = left.trailing_zeros() & !7;
            let lanes = (left >> first) as u8;
            left ^= u32::from(lanes) << first;
            if !self.try_eight(first as usize, lanes, &mut held) {
                held = None;
                let unserved = (self.route.each_lane)(self, u32::from(lanes) << first);
                if unserved != 0 {
                    return left | unserved;
                }
            }
        }
        0
    }

    /// Serves all of `lanes`, which count from `first`, or leaves them to be served again.
    #[inline]
    #[target_feature(enable = "avx512f,avx512cd,avx512vl,avx512dq")]
    fn try_eight(&self, first: usize, lanes: u8, held: &mut Held) -> bool {
        let (Job { route, call, fast_path, .. }, form, slot) = (self, self.route.form, self.call.slots.slot(1));
        let addresses = places::words(slot, first / 8);
        let outside = _mm512_cmpgt_epu64_mask(_mm512_sub_epi64(addresses, splat(route.lowest)), splat(route.room));
        if lanes & (outside | _mm512_test_epi64_mask(addresses, splat(route.alignment))) != 0 {
            return false;
        }
        let offsets = _mm512_sub_epi64(addresses, splat(route.start));
        let offset_of = |lane: u32| (slot.element::<u64>(first + lane as usize) - route.start) as usize;
        let leader = lanes.trailing_zeros();
        let run = offset_of(leader).wrapping_sub(leader as usize * form.size);
        let in_line = _mm512_add_epi64(splat(run as u64), places::steps(form.size.ilog2()));
        let is_run = _mm512_mask_cmpneq_epu64_mask(lanes, offsets, in_line) == 0;
        let elements = |number: usize| match is_run {
            true => Places::side_by_side(run.wrapping_add(number * form.size), form.size),
            false => Places::anywhere(_mm512_add_epi64(offsets, splat((number * form.size) as u64)), form.size),
        };
        let written = splat(u64::MAX >> (64 - 8 * form.size));
        if let Some(shadow) = self.shadow.filter(|_| !form.stores) {
            for number in 0..form.count {
                if _mm512_mask_cmpneq_epu64_mask(lanes, elements(number).read(shadow, lanes), written) != 0 {
                    return false;
                }
            }
        }
        let numbers = _mm512_srlv_epi64(offsets, splat(form.shift.into()));
        for number in 0..form.cells() {
            let cells = match is_run && form.size == 1 << form.shift && form.count == 1 {
                true => Places::side_by_side(run.wrapping_mul(8 >> form.shift), 8),
                false => Places::anywhere(_mm512_slli_epi64::<3>(_mm512_add_epi64(numbers, splat(number as u64))), 8),
            };
            if form.shared {
                let ends = [offset_of(leader) >> form.shift, offset_of(lanes.ilog2()) >> form.shift];
                let is_known = fast_path.is_closed_read(&route.planes, ends[0]);
                if is_known && fast_path.are_closed_to_reads(&route.planes, cells, lanes) {
                    continue;
                }
                if !self.hold(held, numbers, lanes, ends) {
                    return false;
                }
            }
            if !fast_path.try_eight(&route.planes, cells, lanes, call.item(first)) {
                return false;
            }
        }
        for number in 0..form.count {
            let (values, own) = (call.slots.slot(VALUES + number), Places::side_by_side(first * form.size, form.size));
            if form.stores {
                elements(number).write(route.data, lanes, own.read(values, lanes));
                if let Some(shadow) = self.shadow {
                    elements(number).write(shadow, lanes, written);
                }
            } else if route.moves {
                own.write(values, lanes, elements(number).read(route.data, lanes));
            }
        }
        true
    }

    /// Takes the stripes of all `cells`, unless some are not those of the two at the ends.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn hold(&self, held: &mut Held, cells: __m512i, lanes: u8, ends: [usize; 2]) -> bool {
        let stripes = _mm512_srli_epi64::<{ STRIPE.ilog2() }>(cells);
        let are_among = |[one, other]: [u64; 2]| {
            let elsewhere = _mm512_mask_cmpneq_epu64_mask(lanes, stripes, splat(one));
            _mm512_mask_cmpneq_epu64_mask(elsewhere, stripes, splat(other)) == 0
        };
        if let Some((two, _)) = held
            && are_among(*two)
        {
            return true;
        }
        let two = [(ends[0] / STRIPE) as u64, (ends[1] / STRIPE) as u64];
        *held = None;
        if are_among(two) {
            *held = Some((two, self.route.planes.lock_both(ends[0], ends[1])));
        }
        held.is_some()
    }
}
