//! The quick way for watched loads and stores whose lanes go anywhere in one region.

use ir::AccessId;
use sys::mapping::Bytes;

use super::{Team, Visit};
use crate::race::{Planes, Probe};

impl Team<'_> {
    /// Serves lanes up to the first that needs a closer look, and returns the others.
    pub(super) fn access_scattered(&mut self, visit: &Visit, id: AccessId) -> u32 {
        let served = match self.access(id).element.bytes() {
            1 => self.scattered::<1>(visit, id),
            2 => self.scattered::<2>(visit, id),
            4 => self.scattered::<4>(visit, id),
            _ => self.scattered::<8>(visit, id),
        };
        served.unwrap_or(visit.mask)
    }

    fn scattered<const SIZE: usize>(&mut self, visit: &Visit, id: AccessId) -> Option<u32> {
        let (access, writes) = (self.access(id), self.access(id).writes());
        let region = &self.regions.all[self.regions.of_access[id as usize]?];
        let planes = region.cells.filter(|_| self.watched[id as usize])?;
        let suits = access.fixed_root().is_some()
            && access.count == 1
            && 1 << planes.shift == SIZE
            && access.align as usize == SIZE;
        if !suits || region.tracked || region.refuses(writes).is_some() {
            return None;
        }
        let (memory, last) = (region.memory(), visit.mask.ilog2() as usize);
        let probe = self.watcher.probe(memory, visit.first_item..=visit.item(last), id)?;
        let (data, shadow) = (region.data, region.shadow().filter(|_| writes || visit.site.tracked));
        let (addresses, end) = (visit.slots.slot(1), data.len().checked_sub(SIZE)?);
        let offset_of = |lane: usize| addresses.read::<u64>(8 * lane).wrapping_sub(region.start) as usize;
        if region.block().is_some() {
            for offset in visit.lanes().map(offset_of).filter(|offset| *offset <= end) {
                planes.prefetch(offset / SIZE);
                data.prefetch(offset);
            }
        }
        let lanes = Lanes { visit, start: region.start, data, shadow, planes, probe };
        let is_closed = |cell: usize| self.watcher.is_closed(&planes, memory, cell, id);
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
    visit: &'a Visit<'a>,
    start: u64,
    data: Bytes,
    shadow: Option<Bytes>,
    planes: Planes,
    probe: Probe,
}

impl Lanes<'_> {
    #[inline(never)]
    fn serve<const SIZE: usize, const WRITES: bool, const SHARED: bool>(
        self,
        is_closed: impl Fn(usize) -> bool,
    ) -> u32 {
        let Lanes { visit: &visit, start, data, shadow, planes, probe } = self;
        let (addresses, values, cells) = (visit.slots.slot(1), visit.slots.slot(2), data.len() / SIZE);
        let mut left = visit.mask;
        while left != 0 {
            let lane = left.trailing_zeros() as usize;
            let offset = addresses.read::<u64>(8 * lane).wrapping_sub(start) as usize;
            // A misaligned offset comes out too large.
            let cell = offset.rotate_right(SIZE.ilog2());
            if cell >= cells
                || !WRITES && shadow.is_some_and(|shadow| shadow.read::<[u8; SIZE]>(offset) != [u8::MAX; SIZE])
            {
                break;
            }
            let _stripe = if !WRITES && SHARED && is_closed(cell) {
                None
            } else {
                let stripe = if SHARED { planes.lock(cell) } else { None };
                if !probe.try_cell(&planes, cell, visit.item(lane)) && (WRITES || !is_closed(cell)) {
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
