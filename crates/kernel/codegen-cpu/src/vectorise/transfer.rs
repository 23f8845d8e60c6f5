//! Moves a gang's values to and from checked locations.

use ir::{Cast, Type};
use llvm::{Form, Text, effect, value};

use super::Emitter;
use super::address::Location;

/// What each lane reads or writes.
#[derive(Clone, Copy)]
pub struct Elements {
    pub ty: Type,
    pub count: u32,
    /// In interleaved memory, the number of lanes whose elements lie between two of one lane.
    pub row: Option<u32>,
    /// No other thread can touch the memory, so bytes may be written back unchanged.
    pub exclusive: bool,
    /// A shadow is written seldom, so short code serves better than fast code.
    pub is_shadow: bool,
}

impl Elements {
    fn offsets(self) -> impl Iterator<Item = u32> {
        (0..self.count).map(move |element| element * self.ty.bytes() * self.row.unwrap_or(1))
    }

    /// Whether the same element of all lanes, at `stride`, is one run of memory.
    fn form_columns(self, stride: i64) -> bool {
        stride == i64::from(self.ty.bytes()) && (self.count == 1 || self.row.is_some())
    }
}

impl Emitter<'_> {
    pub(super) fn read(&mut self, data: &str, location: &Location, elements: Elements) -> Vec<(Form, String)> {
        let (form, size) = (self.wide(elements.ty), i64::from(elements.ty.bytes()));
        match *location {
            Location::Line { ref first, stride } if stride == 0 || elements.form_columns(stride) => {
                let (form, start) = (if stride == 0 { Form::scalar(form.ty) } else { form }, self.text.at(data, first));
                elements.offsets().map(|offset| (form, self.text.field(form, &start, offset as usize))).collect()
            }
            Location::Line { ref first, stride } => {
                let (start, run) = self.run(data, first, stride, elements);
                let all = value!(self.text, "load {run}, ptr {start}, align 1");
                let (lanes, step) = (self.lanes, (stride.abs() / size) as u32);
                let pick = |element: u32| {
                    let position = |lane: u32| (if stride < 0 { lanes - 1 - lane } else { lane }) * step + element;
                    (form, self.text.shuffle(run, &all, "poison", (0..lanes).map(position)))
                };
                (0..elements.count).map(pick).collect()
            }
            Location::Scattered { ref first, scale, ref indices, form: index_form }
                if self.has_instruction_for(form) =>
            {
                let (start, flags) = (self.text.at(data, first), self.wide(Type::BOOL));
                let gather = |offset: u32| {
                    let start = self.text.at(&start, offset);
                    let pointers =
                        value!(self.text, "getelementptr [{scale} x i8], ptr {start}, {index_form} {indices}");
                    let operands = format!("<{} x ptr> align 1 {pointers}, {flags} {}", self.lanes, flags.constant(-1));
                    (form, value!(self.text, "call {form} @llvm.masked.gather({operands}, {form} poison)"))
                };
                elements.offsets().map(gather).collect()
            }
            Location::Scattered { .. } => {
                let mut vectors = vec![(form, "poison".to_owned()); elements.count as usize];
                self.with_every_lane(data, location, |text, lane, source| {
                    for ((_, vector), offset) in vectors.iter_mut().zip(elements.offsets()) {
                        let value = text.field(Form::scalar(form.ty), source, offset as usize);
                        *vector = value!(
                            text,
                            "insertelement {form} {vector}, {} {value}, i32 {lane}",
                            Form::scalar(form.ty)
                        );
                    }
                });
                vectors
            }
        }
    }

    fn has_instruction_for(&self, gathered: Form) -> bool {
        self.module.target.gathers_fast && gathered.ty.bytes() >= 4
    }

    /// Straight code for each lane and its pointer. Indices come back from memory, which beats extracting them.
    fn with_every_lane(&mut self, data: &str, location: &Location, mut body: impl FnMut(&mut Text, u32, &str)) {
        let (Location::Line { first, .. } | Location::Scattered { first, .. }) = location;
        let (start, slot) = (self.text.at(data, first), self.slot(0));
        if let Location::Scattered { indices, form, .. } = location {
            effect!(self.text, "store volatile {form} {indices}, ptr {slot}, align 8");
        }
        for lane in 0..self.lanes {
            let pointer = match location {
                Location::Line { stride, .. } => self.text.at(&start, stride * i64::from(lane)),
                Location::Scattered { scale, form, .. } => {
                    let (index, at) = (Form::scalar(form.ty), self.text.at(&slot, lane * form.ty.bytes()));
                    let value = value!(self.text, "load volatile {index}, ptr {at}");
                    let value = self.text.cast(Cast::ZeroExtend, index, &value, Form::scalar(Type::I64));
                    value!(self.text, "getelementptr [{scale} x i8], ptr {start}, i64 {value}")
                }
            };
            body(&mut self.text, lane, &pointer);
        }
    }

    /// The lowest address of a strided line, and a vector that covers all its strides.
    fn run(&mut self, data: &str, first: &str, stride: i64, elements: Elements) -> (String, Form) {
        let start = self.text.at(data, first);
        let start = self.text.at(&start, stride.min(0) * i64::from(self.lanes - 1));
        (start, Form::vector(elements.ty, self.lanes * stride.unsigned_abs() as u32 / elements.ty.bytes()))
    }

    pub(super) fn write(&mut self, data: &str, location: &Location, elements: Elements, values: &[(Form, String)]) {
        let form = self.wide(elements.ty);
        if let Location::Line { first, stride: 0 } = location {
            return self.write_last_lane(data, first, elements, values);
        }
        let widen = |(held, value): &(Form, String)| {
            if held.lanes.is_some() { value.clone() } else { self.text.splat(form, value) }
        };
        let vectors: Vec<String> = values.iter().map(widen).collect();
        let (some, done) = (self.text.new_label(), self.text.new_label());
        let all = self.is_full();
        self.text.unless(&all, &some);
        self.write_all_lanes(data, location, elements, &vectors);
        self.text.jump(&done);
        self.text.label(&some);
        match location {
            Location::Line { first, stride }
                if elements.form_columns(*stride) && (elements.exclusive || elements.ty.bytes() >= 4) =>
            {
                self.write_running_lanes(data, first, elements, &vectors);
            }
            _ => self.write_each(data, location, elements, &vectors),
        }
        self.text.jump(&done);
        self.text.label(&done);
    }

    fn write_all_lanes(&mut self, data: &str, location: &Location, elements: Elements, vectors: &[String]) {
        let (form, one, lanes, count) = (self.wide(elements.ty), Form::scalar(elements.ty), self.lanes, elements.count);
        match *location {
            Location::Line { ref first, stride } if elements.form_columns(stride) => {
                let start = self.text.at(data, first);
                for (vector, offset) in vectors.iter().zip(elements.offsets()) {
                    self.text.set_field(&format!("{form} {vector}"), &start, offset as usize);
                }
            }
            Location::Line { ref first, stride } if stride.unsigned_abs() == u64::from(count * elements.ty.bytes()) => {
                let (start, run) = self.run(data, first, stride, elements);
                let (joined_form, joined) = self.text.concatenate(form, vectors.to_vec());
                let source =
                    |at: u32| at % count * lanes + if stride < 0 { lanes - 1 - at / count } else { at / count };
                let interleaved = self.text.shuffle(joined_form, &joined, "poison", (0..lanes * count).map(source));
                effect!(self.text, "store {run} {interleaved}, ptr {start}, align 1");
            }
            _ if count > 1 || elements.is_shadow => self.write_each(data, location, elements, vectors),
            _ => self.with_every_lane(data, location, |text, lane, target| {
                let value = value!(text, "extractelement {form} {}, i32 {lane}", vectors[0]);
                text.set_field(&format!("{one} {value}"), target, 0);
            }),
        }
    }

    fn write_last_lane(&mut self, data: &str, first: &str, elements: Elements, values: &[(Form, String)]) {
        let (start, one, lanes) = (self.text.at(data, first), Form::scalar(elements.ty), self.mask_form());
        let idle = value!(self.text, "call {lanes} @llvm.ctlz({lanes} {}, i1 true)", self.mask);
        let last = value!(self.text, "sub {lanes} {}, {idle}", self.lanes - 1);
        for ((form, value), offset) in values.iter().zip(elements.offsets()) {
            let value = if *form == one {
                value.clone()
            } else {
                value!(self.text, "extractelement {form} {value}, {lanes} {last}")
            };
            self.text.set_field(&format!("{one} {value}"), &start, offset as usize);
        }
    }

    fn write_running_lanes(&mut self, data: &str, first: &str, elements: Elements, vectors: &[String]) {
        let (form, flags) = (self.wide(elements.ty), self.wide(Type::BOOL));
        let (start, running) = (self.text.at(data, first), self.expand(&self.mask.clone()));
        for (vector, offset) in vectors.iter().zip(elements.offsets()) {
            let pointer = self.text.at(&start, offset);
            if elements.exclusive {
                // The freeze keeps LLVM from making this a masked store, which is slow on many processors.
                let old = value!(self.text, "load {form}, ptr {pointer}, align 1");
                let old = value!(self.text, "freeze {form} {old}");
                let new = value!(self.text, "select {flags} {running}, {form} {vector}, {form} {old}");
                effect!(self.text, "store {form} {new}, ptr {pointer}, align 1");
            } else {
                effect!(
                    self.text,
                    "call void @llvm.masked.store({form} {vector}, ptr align 1 {pointer}, {flags} {running})"
                );
            }
        }
    }

    fn write_each(&mut self, data: &str, location: &Location, elements: Elements, vectors: &[String]) {
        let (form, one) = (self.wide(elements.ty), Form::scalar(elements.ty));
        let slots: Vec<String> = (1..=vectors.len()).map(|number| self.slot(number)).collect();
        for (vector, slot) in vectors.iter().zip(&slots) {
            effect!(self.text, "store {form} {vector}, ptr {slot}, align 8");
        }
        self.for_each_lane(location, |emitter, lane| {
            let target = emitter.text.at(data, &lane.offset);
            for (slot, offset) in slots.iter().zip(elements.offsets()) {
                let value = emitter.text.element(one, slot, &lane.number);
                emitter.text.set_field(&format!("{one} {value}"), &target, offset as usize);
            }
        });
    }

    /// A loop over the running lanes. It keeps their indices in the first slot.
    pub(super) fn for_each_lane(&mut self, location: &Location, body: impl FnOnce(&mut Self, &Lane)) {
        let (lanes, narrow, wide) = (self.mask_form(), self.wide(Type::I32), Form::scalar(Type::I64));
        let (first, scale, indices, form) = match location {
            Location::Line { first, stride } => (first, 1, narrow.steps(*stride), narrow),
            Location::Scattered { first, scale, indices, form } => (first, *scale, indices.clone(), *form),
        };
        let (slot, left, again) = (self.slot(0), self.text.variable("i32"), self.text.new_label());
        effect!(self.text, "store {form} {indices}, ptr {slot}, align 8");
        let all = self.text.cast(Cast::ZeroExtend, lanes, &self.mask.clone(), Form::scalar(Type::I32));
        effect!(self.text, "store i32 {all}, ptr {left}");
        self.text.jump(&again);
        self.text.label(&again);
        let mask = value!(self.text, "load i32, ptr {left}");
        let number = value!(self.text, "call i32 @llvm.cttz(i32 {mask}, i1 true)");
        let index = self.text.element(Form::scalar(form.ty), &slot, &number);
        let index = self.text.cast(Cast::SignExtend, Form::scalar(form.ty), &index, wide);
        let scaled = value!(self.text, "mul i64 {index}, {scale}");
        let offset = value!(self.text, "add i64 {scaled}, {first}");
        body(self, &Lane { number, offset, left: mask.clone() });
        let lower = value!(self.text, "sub i32 {mask}, 1");
        let rest = value!(self.text, "and i32 {mask}, {lower}");
        effect!(self.text, "store i32 {rest}, ptr {left}");
        let finished = value!(self.text, "icmp eq i32 {rest}, 0");
        self.text.unless(&finished, &again);
    }
}

/// One round of [`Emitter::for_each_lane`].
pub struct Lane {
    pub number: String,
    /// In bytes from the window's data.
    pub offset: String,
    /// This lane and those after it, in 32 bits.
    pub left: String,
}
