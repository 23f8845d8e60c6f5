//! Loads and stores: inline where all is well, and through the engine otherwise.

use std::mem::offset_of;

use ir::{Access, AccessId, Root, Type, Value};

use super::address::{Location, Window};
use super::emitter::{Emitter, FRESH_DEPTH};
use super::transfer::{Elements, LONGEST_STEP};
use crate::abi::Group;

/// A line is checked as a whole, in bytes up to this stride.
const LONGEST_STRIDE: i64 = 64;
/// More elements than this, each at its own address in each lane, are left to the engine.
const MOST_SCATTERED: u32 = 16;

/// One load or store being emitted.
struct Job<'a, 'v> {
    access: &'a Access,
    window: Window<'a>,
    tracked: bool,
    /// What a store writes, or what a load defines, shadows included.
    values: &'v [Value],
    /// The variables that collect a load's results from all paths.
    results: Vec<llvm::Variable<'a>>,
    slow: llvm::Block<'a>,
}

impl Job<'_, '_> {
    /// `may_idle` says that an idle lane may lie outside, which would fail the test of a line.
    fn suits_a_line(&self, stride: i64, may_idle: bool) -> bool {
        let (element, bytes) = (i64::from(self.access.element.bytes()), i64::from(self.access.bytes()));
        let regular = stride % element.max(self.access.align.into()) == 0;
        let dense = regular && stride.abs() == bytes && self.access.count <= MOST_SCATTERED;
        let longest = if self.access.reads() && may_idle { i64::from(LONGEST_STEP) * element } else { LONGEST_STRIDE };
        let short = regular && (bytes..=longest).contains(&stride) && self.access.count <= MOST_SCATTERED;
        stride == 0 || self.window.private.is_none() && (dense || short)
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn access(&mut self, site: u32, id: AccessId, operands: &[Value], results: &[Value]) {
        let (access, tracked) = (&self.unit.prepared.accesses[id as usize], self.unit.sites[site as usize].tracked);
        let (b, address, slow, done) = (self.b, operands[1], self.b.new_block(), self.b.new_block());
        let variables = results.iter().map(|result| b.variable(self.held_type(*result))).collect();
        if tracked && access.writes() {
            let any_unwritten = self.bits(operands[operands.len() - 1]);
            b.expect(b.eq(b.and(any_unwritten, self.mask), 0), slow);
        }
        let job = Job {
            access,
            window: self.window(id, access, operands[0], slow),
            tracked,
            values: if access.writes() { &operands[2..2 + access.count as usize] } else { results },
            results: variables,
            slow,
        };
        let may_idle = !self.is_always_full() && job.window.local_bit.is_none();
        let in_line = self.shapes[address].stride().is_some_and(|stride| job.suits_a_line(stride, may_idle));
        let scatters = (!in_line || !self.shapes.nearly_always_linear(self.definitions, address, FRESH_DEPTH))
            && access.count <= MOST_SCATTERED;
        let scatter = if scatters { b.new_block() } else { slow };
        if in_line {
            self.perform(&job, self.locate_line(&job.window, access, address, scatter));
        }
        b.jump(if in_line { done } else { scatter });
        if scatters {
            b.begin(scatter);
            let location = self.locate_each(&job.window, access, address, slow);
            self.perform(&job, location);
            b.jump(done);
        }
        b.begin(slow);
        self.fill_slots(operands, 2, results.len());
        self.hand_over_address(access, operands);
        self.call_site(site, self.mask);
        for (position, (result, variable)) in results.iter().zip(&job.results).enumerate() {
            b.set(*variable, self.read_slot(operands.len() + position, *result));
        }
        b.jump(done);
        b.begin(done);
        results.iter().zip(&job.results).for_each(|(result, variable)| self.hold(*result, b.get(*variable)));
    }

    fn perform(&mut self, job: &Job<'a, '_>, location: Location<'a>) {
        let (b, access, window) = (self.b, job.access, &job.window);
        let elements = Elements {
            ty: access.element,
            count: access.count,
            row: window.private.map(|_| self.lanes),
            exclusive: window.exclusive,
            is_shadow: false,
        };
        let shadows = Elements { ty: access.element.as_int(), is_shadow: !window.exclusive, ..elements };
        if access.writes() {
            let values: Vec<_> = job.values.iter().map(|value| self.narrowest(*value)).collect();
            self.write(window.data, location, elements, &values);
            if self.unit.keeps_shadows && access.fixed_root() != Some(Root::ArgumentBlock) {
                let written = vec![b.number(shadows.ty).constant(-1); values.len()];
                self.if_shadowed(window, |emitter| emitter.write(window.shadow, location, shadows, &written));
            }
            return;
        }
        if job.tracked {
            self.if_shadowed(window, |emitter| emitter.expect_written(job, location, shadows));
        }
        let values = self.read(window.data, location, elements);
        for (position, (&result, &variable)) in job.values.iter().zip(&job.results).enumerate() {
            let ty = self.held_type(result);
            let value = match values.get(position) {
                Some(&value) if value.ty().lanes().is_none() => b.splat(ty, value),
                Some(&value) if ty.lanes().is_none() => b.lane(value, b.i64(0)),
                Some(&value) => value,
                None => ty.zero(),
            };
            b.set(variable, value);
        }
    }

    /// Builds code that is left out while all of the window's memory is written.
    pub(super) fn if_shadowed(&mut self, window: &Window<'a>, emit: impl FnOnce(&mut Self)) {
        if window.private.is_some() {
            return emit(self);
        }
        let (b, done) = (self.b, self.b.new_block());
        let written_locals = || b.field(b.number(Type::I64), self.to.group, offset_of!(Group, written_locals));
        let matters = match window.local_bit {
            Some(bit) => b.eq(b.and(written_locals(), bit), 0),
            None => b.ne(window.shadow, 0),
        };
        b.require(matters, done);
        emit(self);
        b.jump(done);
        b.begin(done);
    }

    fn expect_written(&mut self, job: &Job<'a, '_>, location: Location<'a>, shadows: Elements) {
        let (b, read) = (self.b, self.read(job.window.shadow, location, shadows));
        let Some(all) = read.into_iter().reduce(|all, more| b.and(all, more)) else { return };
        let written = b.eq(all, -1);
        b.expect(if all.ty().lanes().is_some() { self.in_all_running_lanes(written) } else { written }, job.slow);
    }
}
