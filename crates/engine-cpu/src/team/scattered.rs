//! The quick way for watched loads and stores whose lanes go anywhere in one region.

use compiler::AccessId;

use super::{Team, Visit};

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
        let (addresses, values, end) = (visit.slots.slot(1), visit.slots.slot(2), data.len().checked_sub(SIZE)?);
        let offset_of = |lane: usize| addresses.read::<u64>(8 * lane).wrapping_sub(region.start) as usize;
        if region.block().is_some() {
            for offset in visit.lanes().map(offset_of).filter(|offset| *offset <= end) {
                planes.prefetch(offset / SIZE);
                data.prefetch(offset);
            }
        }
        for lane in visit.lanes() {
            let (offset, rest) = (offset_of(lane), Some(visit.mask >> lane << lane));
            if offset > end || offset % SIZE != 0 {
                return rest;
            }
            if !writes && shadow.is_some_and(|shadow| shadow.read::<[u8; SIZE]>(offset) != [u8::MAX; SIZE]) {
                return rest;
            }
            let (cell, mut stripe) = (offset / SIZE, None);
            if writes || !self.watcher.is_closed(&planes, memory, cell, id) {
                stripe = planes.lock(cell);
                if !probe.try_cell(&planes, cell, visit.item(lane)) {
                    return rest;
                }
            }
            if writes {
                data.write(offset, values.read::<[u8; SIZE]>(lane * SIZE));
                shadow.inspect(|shadow| shadow.write(offset, [u8::MAX; SIZE]));
            } else {
                values.write(lane * SIZE, data.read::<[u8; SIZE]>(offset));
            }
            drop(stripe);
        }
        Some(0)
    }
}
