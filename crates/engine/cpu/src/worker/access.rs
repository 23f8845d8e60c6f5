//! The loads and stores that compiled code leaves to the engine: faulty, watched, or of unwritten bytes.

use ir::{Access, AccessId, Type};

use super::slots::VALUES;
use super::unwritten::{Marks, WRITTEN};
use super::{Next, SiteCall, Worker};

/// Neighbouring lanes that access neighbouring elements of one region, all of them allowed.
#[derive(Clone, Copy)]
pub struct Dense {
    pub region: usize,
    pub first_lane: usize,
    pub lanes: usize,
    pub offset: usize,
    pub size: usize,
}

impl<'a> Worker<'a> {
    pub(super) fn access(&self, id: AccessId) -> &'a Access {
        &self.run.kernel.prepared.accesses[id as usize]
    }

    pub(super) fn load(&mut self, call: &SiteCall, id: AccessId) -> Next {
        let access = self.access(id);
        let (count, size, ty) = (access.count as usize, access.element.bytes() as usize, access.element);
        if call.site.tracked {
            call.slots.clear(VALUES + count..VALUES + 2 * count);
            (VALUES + 2 * count..VALUES + 4 * count).for_each(|flags| call.slots.slot(flags).write(0, 0u32));
        }
        let mut left = self.access_by_route(call, id, call.mask);
        if left == 0 || self.load_densely(call, id) {
            return self.after_access(call, access, false);
        }
        let (mut faulty, mut previous) = (false, None);
        let (first, last) = (left, call.mask.ilog2() as usize);
        while let Some(lane) = self.next_lane(call, id, &mut left, true, first) {
            let Some(view) = self.view(call, id, 0, lane, access.bytes().into()) else {
                (0..count).for_each(|element| call.slots.set(VALUES + element, lane, ty, 0));
                faulty = true;
                continue;
            };
            // Of many lanes that read the same bytes, the first and the last stand for all.
            let repeats = previous.replace((view.owner, view.offset)) == Some((view.owner, view.offset));
            let inner = repeats && lane != last && call.slots.address(1, last) == call.slots.address(1, lane);
            if !inner || self.run.timeline.synchronises {
                self.observe(call, lane, id, &view, &|| false);
            }
            for element in 0..count {
                call.slots.set(VALUES + element, lane, ty, view.read(view.data, element * size, size));
                if call.site.tracked
                    && let Some(marks) = self.marks(id, lane, &view, element * size, size)
                {
                    call.slots.set(VALUES + count + element, lane, ty, marks.unwritten);
                    call.slots.set(VALUES + 2 * count + element, lane, Type::BOOL, 1);
                    call.slots.set(VALUES + 3 * count + element, lane, Type::BOOL, marks.computed.into());
                }
            }
        }
        self.after_access(call, access, faulty)
    }

    pub(super) fn store(&mut self, call: &SiteCall, id: AccessId) -> Next {
        let access = self.access(id);
        let (count, size, ty) = (access.count as usize, access.element.bytes() as usize, access.element);
        let unwritten =
            if call.site.tracked { call.slots.slot(VALUES + 3 * count).read::<u32>(0) & call.mask } else { 0 };
        let mut left = if unwritten == 0 { self.access_by_route(call, id, call.mask) } else { call.mask };
        if left == 0 || unwritten == 0 && self.store_densely(call, id) {
            return Next::Continue;
        }
        let (mut faulty, first) = (false, left);
        while let Some(lane) = self.next_lane(call, id, &mut left, unwritten == 0, first) {
            let Some(view) = self.view(call, id, 0, lane, access.bytes().into()) else {
                faulty = true;
                continue;
            };
            let value = |element: usize| call.slots.get(VALUES + element, lane, ty);
            let unchanged = || (0..count).all(|element| view.read(view.data, element * size, size) == value(element));
            let _stripe = self.observe(call, lane, id, &view, &unchanged);
            for element in 0..count {
                view.write(view.data, element * size, size, value(element));
                let bits =
                    if unwritten >> lane & 1 == 0 { 0 } else { call.slots.get(VALUES + count + element, lane, ty) };
                if bits != 0 {
                    // The fourth element may be the padding of a vector of three, which optimised code computes on.
                    let padding = count == 4 && element == 3;
                    let computed = !padding && call.slots.get(VALUES + 2 * count + element, lane, Type::BOOL) != 0;
                    self.store_marks(
                        call,
                        lane,
                        &view,
                        (element * size, size),
                        Marks { unwritten: bits, computed },
                        None,
                    );
                } else if let Some(shadow) = view.shadow {
                    view.write(shadow, element * size, size, u64::MAX);
                }
            }
        }
        self.after_access(call, access, faulty)
    }

    /// Takes the next lane that needs the general way from `left`. Those before it are served by their route, if that
    /// may be tried and has not just been, as it has while `left` is `tried`.
    fn next_lane(&self, call: &SiteCall, id: AccessId, left: &mut u32, may_try: bool, tried: u32) -> Option<usize> {
        if may_try && *left != tried {
            *left = self.access_by_route(call, id, *left);
        }
        let lane = (*left != 0).then(|| left.trailing_zeros() as usize)?;
        *left &= *left - 1;
        Some(lane)
    }

    #[inline]
    fn dense(&mut self, call: &SiteCall, id: AccessId) -> Option<Dense> {
        let (access, first_lane) = (self.access(id), call.mask.trailing_zeros() as usize);
        let (run, size) = (call.mask >> first_lane, access.element.bytes() as usize);
        if run & run.wrapping_add(1) != 0 || access.count != 1 || self.routes[id as usize].is_some() {
            return None;
        }
        let (lanes, first) = (run.trailing_ones() as usize, call.slots.address(1, first_lane));
        if call.slots.address(1, first_lane + lanes - 1).wrapping_sub(first) != ((lanes - 1) * size) as u64 {
            return None;
        }
        let of_lanes = |slot: usize| call.slots.slot(slot).slice(8 * first_lane, 8 * lanes).words();
        let strays = of_lanes(1)
            .zip(0..)
            .fold(0, |strays, (address, step)| strays | address ^ first.wrapping_add(step * size as u64));
        let one_origin =
            access.fixed_root().is_some() || of_lanes(0).all(|origin| origin == call.slots.address(0, first_lane));
        if strays != 0 || !one_origin || first & u64::from(access.align - 1) != 0 {
            return None;
        }
        let number = self.region_of(call, id, 0, first_lane)?;
        let region = &self.regions.all[number];
        let offset = first.checked_sub(region.start)? as usize;
        let allowed = offset.checked_add(lanes * size)? <= region.data.len()
            && region.refuses(access).is_none()
            && region.admits(id, offset as u64, (lanes * size) as u64);
        allowed.then_some(Dense { region: number, first_lane, lanes, offset, size })
    }

    fn load_densely(&mut self, call: &SiteCall, id: AccessId) -> bool {
        let Some(dense) = self.dense(call, id) else { return false };
        let (region, bytes) = (&self.regions.all[dense.region], dense.lanes * dense.size);
        let shadow = region.shadow().filter(|_| call.site.tracked);
        if shadow.is_some_and(|shadow| shadow.slice(dense.offset, bytes).first_other_than(WRITTEN).is_some()) {
            return false;
        }
        let data = region.data.slice(dense.offset, bytes);
        self.observe_dense(call, id, dense, || {
            call.slots.slot(VALUES).slice(dense.first_lane * dense.size, bytes).copy_from(data)
        })
    }

    fn store_densely(&mut self, call: &SiteCall, id: AccessId) -> bool {
        let Some(dense) = self.dense(call, id) else { return false };
        let (region, bytes) = (&self.regions.all[dense.region], dense.lanes * dense.size);
        let (data, shadow) = (region.data.slice(dense.offset, bytes), region.shadow());
        self.observe_dense(call, id, dense, || {
            data.copy_from(call.slots.slot(VALUES).slice(dense.first_lane * dense.size, bytes));
            shadow.inspect(|shadow| shadow.slice(dense.offset, bytes).fill(WRITTEN));
        })
    }
}
