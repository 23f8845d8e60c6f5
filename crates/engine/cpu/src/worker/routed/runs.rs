//! Serves a gang whose lanes lie side by side, or all read the same bytes.

use sys::mapping::Bytes;

use super::job::Job;
use crate::race::{RUN_STEP, STRIPE};
use crate::worker::slots::VALUES;
use crate::worker::unwritten::WRITTEN;

impl Job<'_> {
    /// Serves all lanes or none.
    pub(super) fn try_side_by_side(&self, mask: u32) -> bool {
        let (Job { route, call, .. }, form) = (self, self.route.form);
        let (first, lanes) = (mask.trailing_zeros() as usize, mask.count_ones() as usize);
        let (cells, bytes) = (lanes * form.cells(), lanes * form.bytes());
        let suits = first + lanes - 1 == mask.ilog2() as usize
            && form.cells().is_power_of_two()
            && form.bytes() as u64 & route.alignment == 0
            && cells.is_multiple_of(RUN_STEP)
            && cells <= STRIPE;
        if !suits {
            return false;
        }
        let addresses = call.slots.slot(1).slice(8 * first, 8 * lanes);
        let (Some(offset), Some(_)) =
            (route.offset_of(addresses.element(0)), route.offset_of(addresses.element(lanes - 1)))
        else {
            return false;
        };
        let cell = offset >> form.shift;
        let Some(_stripes) = sys::x86::with_wide_vectors(
            #[inline(always)]
            || {
                let is_written = |shadow: Bytes| shadow.slice(offset, bytes).is_all(WRITTEN);
                if !are_steps(addresses, form.bytes() as u64) || !(form.stores || self.shadow.is_none_or(is_written)) {
                    return None;
                }
                let stripes = route.planes.lock_both(cell, cell + cells - 1);
                let (item, each) = (call.item(first), form.cells().ilog2());
                self.fast_path.try_run(&route.planes, (cell, cells), item, each).then_some(stripes)
            },
        ) else {
            return false;
        };
        if form.count > 1 {
            (0..lanes).for_each(|lane| self.move_lane(form, first + lane, offset + lane * form.bytes()));
            return true;
        }
        let (data, values) = (route.data.slice(offset, bytes), call.slots.slot(VALUES).slice(first * form.size, bytes));
        if form.stores {
            data.copy_from(values);
            self.shadow.inspect(|shadow| shadow.slice(offset, bytes).fill(WRITTEN));
        } else if route.moves {
            values.copy_from(data);
        }
        true
    }

    /// Serves all lanes of a load, or leaves them to be served again.
    pub(super) fn try_same_bytes(&self, mask: u32) -> bool {
        let (Job { route, call, .. }, form) = (self, self.route.form);
        let (first, last) = (mask.trailing_zeros() as usize, mask.ilog2() as usize);
        let addresses = call.slots.slot(1).slice(8 * first, 8 * (last + 1 - first));
        if form.stores || first == last || !are_steps(addresses, 0) {
            return false;
        }
        if (route.each_lane)(self, 1 << first | 1 << last) != 0 {
            return false;
        }
        for values in (0..form.count).filter(|_| route.moves).map(|element| call.slots.slot(VALUES + element)) {
            let value = values.read_int(first * form.size, form.size);
            let repeated = (form.size.ilog2()..3).fold(value, |word, size| word | word << (8 << size));
            values.slice(0, ((last + 1) * form.size).next_multiple_of(8)).set_words(|_| repeated);
        }
        true
    }
}

/// Whether each address is `step` above the one before.
#[inline(always)]
fn are_steps(addresses: Bytes, step: u64) -> bool {
    let pairs = addresses.words().zip(addresses.slice(8, addresses.len() - 8).words());
    pairs.fold(0, |strays, (address, next)| strays | next.wrapping_sub(address) ^ step) == 0
}
