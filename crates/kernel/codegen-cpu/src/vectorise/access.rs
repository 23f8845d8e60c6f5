//! Loads and stores: inline where all is well, and through the engine otherwise.

use ir::{Access, AccessId, Root, Type, Value};
use llvm::{Form, effect, value};

use super::Emitter;
use super::address::{Location, Window};
use super::site::FRESH_DEPTH;
use super::transfer::Elements;

/// A strided load reads everything between its elements, up to this many for each lane.
const LONGEST_STRIDE: i64 = 4;
/// A store checks a line as a whole, in bytes up to this stride.
const LONGEST_STORE_STRIDE: i64 = 64;
/// More elements than this, each at its own address in each lane, are left to the engine.
const MOST_SCATTERED: u32 = 16;

/// One load or store being emitted.
struct Job<'a> {
    access: &'a Access,
    window: Window,
    tracked: bool,
    /// What a store writes, or what a load defines, shadows included.
    values: &'a [Value],
    /// The variables that collect a load's results from all paths.
    results: Vec<String>,
    slow: String,
}

impl Emitter<'_> {
    pub(super) fn access(&mut self, site: u32, id: AccessId, operands: &[Value], results: &[Value]) {
        let (access, tracked) = (&self.module.prepared.accesses[id as usize], self.module.sites[site as usize].tracked);
        let (address, slow, done) = (operands[1], self.text.new_label(), self.text.new_label());
        let variables: Vec<String> = results.iter().map(|result| self.text.variable(self.form(*result))).collect();
        if tracked && access.writes() {
            let (lanes, any) = (self.mask_form(), self.bits(operands[operands.len() - 1]));
            let unwritten = value!(self.text, "and {lanes} {any}, {}", self.mask);
            let written = value!(self.text, "icmp eq {lanes} {unwritten}, 0");
            self.text.expect(&written, &slow);
        }
        let job = Job {
            access,
            window: self.window(id, access, operands[0], &slow),
            tracked,
            values: if access.writes() { &operands[2..2 + access.count as usize] } else { results },
            results: variables,
            slow,
        };
        let in_line = self.shapes[address].stride().is_some_and(|stride| Self::suits_a_line(&job, stride));
        let scatters = (!in_line || !self.shapes.nearly_always_linear(self.definitions, address, FRESH_DEPTH))
            && access.count <= MOST_SCATTERED;
        let scatter = if scatters { self.text.new_label() } else { job.slow.clone() };
        if in_line {
            let location = self.locate_line(&job.window, access, address, &scatter);
            self.perform(&job, &location);
        }
        self.text.jump(if in_line { &done } else { &scatter });
        if scatters {
            self.text.label(&scatter);
            let location = self.locate_each(&job.window, access, address, &job.slow);
            self.perform(&job, &location);
            self.text.jump(&done);
        }
        self.text.label(&job.slow);
        self.fill_slots(operands, 2, results.len());
        self.hand_over_address(access, operands);
        self.visit(site, &self.mask.clone());
        for (position, (result, variable)) in results.iter().zip(&job.results).enumerate() {
            let value = self.read_slot(operands.len() + position, *result);
            effect!(self.text, "store {} {value}, ptr {variable}", self.form(*result));
        }
        self.text.jump(&done);
        self.text.label(&done);
        for (result, variable) in results.iter().zip(&job.results) {
            let value = value!(self.text, "load {}, ptr {variable}", self.form(*result));
            self.hold(*result, value);
        }
    }

    fn suits_a_line(job: &Job, stride: i64) -> bool {
        let (element, bytes) = (i64::from(job.access.element.bytes()), i64::from(job.access.bytes()));
        let regular = stride % element.max(job.access.align.into()) == 0;
        let dense = regular && stride.abs() == bytes && job.access.count <= MOST_SCATTERED;
        let longest = if job.access.reads() { LONGEST_STRIDE * element } else { LONGEST_STORE_STRIDE };
        let short = regular && (bytes..=longest).contains(&stride) && job.access.count <= MOST_SCATTERED;
        stride == 0 || job.window.private.is_none() && (dense || short)
    }

    fn perform(&mut self, job: &Job, location: &Location) {
        let (access, window) = (job.access, &job.window);
        let elements = Elements {
            ty: access.element,
            count: access.count,
            row: window.private.map(|_| self.lanes),
            exclusive: window.exclusive,
            is_shadow: false,
        };
        let shadows = Elements { ty: access.element.as_int(), is_shadow: !window.always_shadowed, ..elements };
        let written = Form::scalar(shadows.ty).constant(-1);
        if access.writes() {
            let values: Vec<_> = job.values.iter().map(|value| self.storable(*value)).collect();
            self.write(&window.data, location, elements, &values);
            if self.module.keeps_shadows && access.fixed_root() != Some(Root::ArgumentBlock) {
                let values = vec![(Form::scalar(shadows.ty), written); values.len()];
                self.if_shadowed(window, |emitter| emitter.write(&window.shadow, location, shadows, &values));
            }
            return;
        }
        if job.tracked {
            self.if_shadowed(window, |emitter| emitter.expect_written(job, location, shadows));
        }
        let values = self.read(&window.data, location, elements);
        for (position, (&result, variable)) in job.values.iter().zip(&job.results).enumerate() {
            let form = self.form(result);
            let value = match values.get(position) {
                Some((read, value)) if read.lanes.is_none() => self.text.splat(form, value),
                Some((_, value)) if form.lanes.is_none() => {
                    value!(self.text, "extractelement <1 x {form}> {value}, i64 0")
                }
                Some((_, value)) => value.clone(),
                None => "zeroinitializer".into(),
            };
            effect!(self.text, "store {form} {value}, ptr {variable}");
        }
    }

    fn storable(&mut self, value: Value) -> (Form, String) {
        if self.shapes[value].is_uniform() {
            (Form::scalar(self.ty(value)), self.first(value))
        } else {
            (self.wide(self.ty(value)), self.vector(value))
        }
    }

    pub(super) fn if_shadowed(&mut self, window: &Window, emit: impl FnOnce(&mut Self)) {
        if window.always_shadowed {
            return emit(self);
        }
        let (shadowed, done) = (value!(self.text, "icmp ne ptr {}, null", window.shadow), self.text.new_label());
        self.text.unless(&shadowed, &done);
        emit(self);
        self.text.jump(&done);
        self.text.label(&done);
    }

    fn expect_written(&mut self, job: &Job, location: &Location, shadows: Elements) {
        let mut read = self.read(&job.window.shadow, location, shadows).into_iter();
        let Some((form, first)) = read.next() else { return };
        let all = read.fold(first, |all, (_, more)| value!(self.text, "and {form} {all}, {more}"));
        let mut written = value!(self.text, "icmp eq {form} {all}, {}", form.constant(-1));
        if form.with(Type::BOOL).lanes.is_some() {
            written = self.in_all_running_lanes(&written);
        }
        self.text.expect(&written, &job.slow);
    }
}
