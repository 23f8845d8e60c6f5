//! The quick way for watched loads and stores whose lanes go anywhere in one region.

use ir::AccessId;
use sys::mapping::Bytes;

use super::{SiteCall, Worker};
use crate::race::{FastPath, Planes};

impl Worker<'_> {
    /// Serves lanes up to the first that needs a closer look, and returns the others.
    pub(super) fn access_scattered(&mut self, call: &SiteCall, id: AccessId) -> u32 {
        let served = match self.access(id).element.bytes() {
            1 => self.scattered::<1>(call, id),
            2 => self.scattered::<2>(call, id),
            4 => self.scattered::<4>(call, id),
            _ => self.scattered::<8>(call, id),
        };
        served.unwrap_or(call.mask)
    }

    fn scattered<const SIZE: usize>(&mut self, call: &SiteCall, id: AccessId) -> Option<u32> {
        let (access, writes) = (self.access(id), self.access(id).writes());
        let region = &self.regions.all[self.regions.of_access[id as usize]?];
        let planes = region.cells.filter(|_| self.watched[id as usize])?;
        let suits = access.fixed_root().is_some()
            && access.count == 1
            && 1 << planes.shift == SIZE
            && access.align as usize == SIZE;
        if !suits || region.tracked || region.refuses(access).is_some() {
            return None;
        }
        let (memory, last) = (region.memory(), call.mask.ilog2() as usize);
        let fast_path = self.detector.fast_path(memory, call.first_item..=call.item(last), id)?;
        let (data, shadow) = (region.data, region.shadow().filter(|_| writes || call.site.tracked));
        let (addresses, end) = (call.slots.slot(1), data.len().checked_sub(SIZE)?);
        let offset_of = |lane: usize| addresses.read::<u64>(8 * lane).wrapping_sub(region.start) as usize;
        if region.block().is_some() {
            for offset in call.lanes().map(offset_of).filter(|offset| *offset <= end) {
                planes.prefetch(offset / SIZE);
                data.prefetch(offset);
            }
        }
        let bounds = region.bounds_of(id);
        let first_cell = (bounds.start as usize).div_ceil(SIZE);
        let cells = (bounds.end as usize / SIZE).checked_sub(first_cell)?;
        let lanes = Lanes { call, start: region.start, first_cell, cells, data, shadow, planes, fast_path };
        let is_closed = |cell: usize| self.detector.is_closed(&planes, memory, cell, id);
        Some(match (writes, planes.shared) {
            (true, true) => lanes.serve::<SIZE, true, true>(is_closed),
            (true, false) => lanes.serve::<SIZE, true, false>(is_closed),
            (false, true) => lanes.serve::<SIZE, false, true>(is_closed),
            (false, false) => lanes.serve::<SIZE, false, false>(is_closed),
        })
    }
}

#[derive(Clone, Copy)]
struct Lanes<'a> {
    call: &'a SiteCall<'a>,
    start: u64,
    /// With `cells`, those that the access may touch.
    first_cell: usize,
    cells: usize,
    data: Bytes,
    shadow: Option<Bytes>,
    planes: Planes,
    fast_path: FastPath,
}

impl Lanes<'_> {
    #[inline(never)]
    fn serve<const SIZE: usize, const WRITES: bool, const SHARED: bool>(
        self,
        is_closed: impl Fn(usize) -> bool,
    ) -> u32 {
        let Lanes { call: &call, start, first_cell, cells, data, shadow, planes, fast_path } = self;
        let (addresses, values) = (call.slots.slot(1), call.slots.slot(2));
        let mut left = call.mask;
        while left != 0 {
            let lane = left.trailing_zeros() as usize;
            let offset = addresses.read::<u64>(8 * lane).wrapping_sub(start) as usize;
            // A misaligned offset comes out too large.
            let cell = offset.rotate_right(SIZE.ilog2());
            if cell.wrapping_sub(first_cell) >= cells
                || !WRITES && shadow.is_some_and(|shadow| shadow.read::<[u8; SIZE]>(offset) != [u8::MAX; SIZE])
            {
                break;
            }
            let _stripe = if !WRITES && SHARED && is_closed(cell) {
                None
            } else {
                let stripe = if SHARED { planes.lock(cell) } else { None };
                if !fast_path.try_cell(&planes, cell, call.item(lane)) && (WRITES || !is_closed(cell)) {
                    break;
                }
                stripe
            };
            if WRITES {
                data.write(offset, values.read::<[u8; SIZE]>(lane * SIZE));
                if let Some(shadow) = shadow {
                    shadow.write(offset, [u8::MAX; SIZE]);
                }
            } else {
                values.write(lane * SIZE, data.read::<[u8; SIZE]>(offset));
            }
            left &= left - 1;
        }
        left
    }
}
