//! A watched access, what one gang does with it, and the loop in which its lanes take turns.

use ir::{Access, AccessId};
use sys::mapping::Bytes;

use crate::race::{FastPath, Memory, Planes, STRIPE, Stripes};
use crate::worker::regions::Region;
use crate::worker::site_call::{SiteCall, lanes_of};
use crate::worker::slots::VALUES;

/// A watched access to a region that allows it.
#[derive(Clone, Copy)]
pub struct Route {
    pub planes: Planes,
    pub memory: Memory,
    pub region: usize,
    /// The address of the region.
    pub start: u64,
    /// The access may begin at the addresses from `lowest` to `room` above it.
    pub lowest: u64,
    pub room: u64,
    /// The bits that are zero in an aligned address.
    pub alignment: u64,
    pub data: Bytes,
    pub form: Form,
    pub has_fixed_root: bool,
    /// A witness is only there to be stamped.
    pub moves: bool,
    pub each_lane: fn(&Job, u32) -> u32,
}

/// What each lane does.
#[derive(Clone, Copy)]
pub struct Form {
    pub stores: bool,
    /// The bytes of an element, and the number of those.
    pub size: usize,
    pub count: usize,
    /// As [`Planes::shift`].
    pub shift: u32,
    /// Whether cells are under locks.
    pub shared: bool,
}

impl Form {
    #[inline(always)]
    pub fn bytes(self) -> usize {
        self.size * self.count
    }

    #[inline(always)]
    pub fn cells(self) -> usize {
        self.bytes() >> self.shift
    }
}

impl Route {
    pub fn of(number: usize, region: &Region, id: AccessId, access: &Access) -> Option<Route> {
        let (planes, bounds) = (region.cells?, region.bounds_of(id));
        let (size, count) = (access.element.bytes() as usize, access.count as usize);
        let form = Form { stores: access.writes(), size, count, shift: planes.shift, shared: planes.shared };
        let fills_cells = (region.start | u64::from(access.align | access.bytes())).trailing_zeros() >= planes.shift;
        let suits = fills_cells && count > 0 && !region.tracked && region.refuses(access).is_none();
        suits.then_some(Route {
            planes,
            memory: region.memory(),
            region: number,
            start: region.start,
            lowest: region.start + bounds.start,
            room: bounds.end.checked_sub(bounds.start + u64::from(access.bytes()))?,
            alignment: u64::from(access.align - 1),
            data: region.data,
            form,
            has_fixed_root: access.fixed_root().is_some(),
            moves: !access.is_witness,
            each_lane: loop_for(form),
        })
    }

    #[inline(always)]
    pub fn offset_of(&self, address: u64) -> Option<usize> {
        let allowed = address.wrapping_sub(self.lowest) <= self.room && address & self.alignment == 0;
        allowed.then_some(address.wrapping_sub(self.start) as usize)
    }

    /// Those of an access that is allowed.
    #[inline(always)]
    pub fn cells_at(&self, address: u64) -> std::ops::Range<usize> {
        let first = (address - self.start) as usize >> self.form.shift;
        first..first + self.form.cells()
    }
}

fn loop_for(form: Form) -> fn(&Job, u32) -> u32 {
    fn one_cell<const SIZE: usize, const STORES: bool, const SHARED: bool>(job: &Job, mask: u32) -> u32 {
        job.each_lane(Form { stores: STORES, size: SIZE, count: 1, shift: SIZE.ilog2(), shared: SHARED }, mask)
    }
    fn of_size<const SIZE: usize>(form: Form) -> fn(&Job, u32) -> u32 {
        match (form.stores, form.shared) {
            (true, true) => one_cell::<SIZE, true, true>,
            (true, false) => one_cell::<SIZE, true, false>,
            (false, true) => one_cell::<SIZE, false, true>,
            (false, false) => one_cell::<SIZE, false, false>,
        }
    }
    match (form.size, form.count, form.cells()) {
        (1, 1, 1) => of_size::<1>(form),
        (2, 1, 1) => of_size::<2>(form),
        (4, 1, 1) => of_size::<4>(form),
        (8, 1, 1) => of_size::<8>(form),
        _ => |job, mask| job.each_lane(job.route.form, mask),
    }
}

/// One gang's access.
pub struct Job<'a> {
    pub route: &'a Route,
    pub call: &'a SiteCall<'a>,
    pub fast_path: FastPath,
    /// What a load has to test, or a store to set.
    pub shadow: Option<Bytes>,
}

impl Job<'_> {
    #[inline(always)]
    fn is_written(&self, form: Form, offset: usize) -> bool {
        let all = u64::MAX >> (64 - 8 * form.size);
        let (false, Some(shadow)) = (form.stores, self.shadow) else { return true };
        (0..form.count).all(|element| shadow.read_int(offset + element * form.size, form.size) == all)
    }

    #[inline(always)]
    pub fn move_lane(&self, form: Form, lane: usize, offset: usize) {
        for element in 0..form.count {
            let (values, at) = (self.call.slots.slot(VALUES + element), offset + element * form.size);
            if form.stores {
                self.route.data.write_int(at, form.size, values.read_int(lane * form.size, form.size));
                self.shadow.inspect(|shadow| shadow.write_int(at, form.size, u64::MAX));
            } else if self.route.moves {
                values.write_int(lane * form.size, form.size, self.route.data.read_int(at, form.size));
            }
        }
    }

    #[inline(always)]
    fn each_lane(&self, form: Form, mut left: u32) -> u32 {
        // Copies, which no store to memory can be taken to change.
        let (route, call) = (*self.route, *self.call);
        let job = Job { route: &route, call: &call, ..*self };
        let (addresses, planes, fast_path) = (call.slots.slot(1), &route.planes, &job.fast_path);
        let mut stripes = Stripes::default();
        while left != 0 {
            let lane = left.trailing_zeros() as usize;
            let Some(offset) = route.offset_of(addresses.element(lane)) else { break };
            if !job.is_written(form, offset) {
                break;
            }
            let own = fast_path.own(call.item(lane));
            for cell in (offset >> form.shift..).take(form.cells()) {
                if form.shared {
                    if !form.stores && fast_path.is_closed_read(planes, cell) {
                        continue;
                    }
                    stripes.hold(planes, cell);
                }
                if !fast_path.try_cell(planes, cell, own) {
                    return left;
                }
            }
            job.move_lane(form, lane, offset);
            left &= left - 1;
        }
        left
    }

    /// Cells that are far apart miss the cache, and taking a lock would wait for each miss in turn.
    #[inline(always)]
    pub fn prefetch_if_far_apart(&self, mask: u32) {
        let (route, form, addresses) = (self.route, self.route.form, self.call.slots.slot(1));
        let ends = [mask.trailing_zeros(), mask.ilog2()].map(|lane| addresses.element::<u64>(lane as usize));
        if ends[0].abs_diff(ends[1]) >> form.shift > STRIPE as u64 {
            for offset in lanes_of(mask).filter_map(|lane| route.offset_of(addresses.element(lane))) {
                route.planes.prefetch(offset >> form.shift);
                route.data.prefetch(offset);
            }
        }
    }
}
