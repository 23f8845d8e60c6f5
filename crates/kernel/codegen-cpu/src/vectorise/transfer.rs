//! Moves a gang's values to and from checked locations.

use ir::Type;
use llvm::{Attribute, Value};

use super::address::Location;
use super::emitter::Emitter;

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

/// One round of [`Emitter::for_each_lane`].
pub struct Lane<'a> {
    pub number: Value<'a>,
    /// In bytes from the window's data.
    pub offset: Value<'a>,
    /// This lane and those after it, in 32 bits.
    pub left: Value<'a>,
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

impl<'a> Emitter<'a> {
    /// Each element as a vector, or as a scalar if all lanes read the same.
    pub(super) fn read(&mut self, data: Value<'a>, location: Location<'a>, elements: Elements) -> Vec<Value<'a>> {
        let (b, wide, lanes) = (self.b, self.wide(elements.ty), self.lanes);
        match location {
            Location::Line { first, stride } if stride == 0 || elements.form_columns(stride) => {
                let (ty, start) = (if stride == 0 { wide.element() } else { wide }, b.at(data, first));
                elements.offsets().map(|offset| b.field(ty, start, offset)).collect()
            }
            Location::Line { first, stride } => {
                let step = stride.unsigned_abs() as u32 / elements.ty.bytes();
                let all = b.load(wide.vector(lanes * step), self.lowest(data, first, stride)).aligned(1);
                let position = |lane: u32| (if stride < 0 { lanes - 1 - lane } else { lane }) * step;
                (0..elements.count)
                    .map(|element| b.pick(all, (0..lanes).map(|lane| position(lane) + element)))
                    .collect()
            }
            Location::Scattered { first, scale, indices }
                if self.unit.target.gathers_fast && elements.ty.bytes() >= 4 =>
            {
                let (start, all) = (b.at(data, first), self.wide(Type::BOOL).constant(-1));
                let gather = |offset: u32| {
                    let pointers = b.at_scaled(b.at(start, offset), indices, scale as u64);
                    b.intrinsic("masked.gather", &[wide, pointers.ty()], wide, &[pointers, all, wide.poison()])
                        .add_parameter_attribute(0, Attribute::Align(1))
                };
                elements.offsets().map(gather).collect()
            }
            Location::Scattered { .. } => {
                let mut vectors = vec![wide.poison(); elements.count as usize];
                self.with_every_lane(data, location, |lane, source| {
                    for (vector, offset) in vectors.iter_mut().zip(elements.offsets()) {
                        *vector = b.with_lane(*vector, lane, b.field(wide.element(), source, offset));
                    }
                });
                vectors
            }
        }
    }

    /// Straight code for each lane and its pointer. Indices come back from memory, which beats extracting them.
    fn with_every_lane(&mut self, data: Value<'a>, location: Location<'a>, mut body: impl FnMut(u32, Value<'a>)) {
        let (Location::Line { first, .. } | Location::Scattered { first, .. }) = location;
        let (b, start, slot) = (self.b, self.b.at(data, first), self.slot(0));
        if let Location::Scattered { indices, .. } = location {
            b.store(indices, slot).set_volatile(true).aligned(8);
        }
        for lane in 0..self.lanes {
            let pointer = match location {
                Location::Line { stride, .. } => b.at(start, stride * i64::from(lane)),
                Location::Scattered { scale, indices, .. } => {
                    let ty = indices.ty().element();
                    let index = b.load(ty, b.at(slot, lane * ty.bits() / 8)).set_volatile(true);
                    b.at_scaled(start, b.resize(index, Type::I64), scale as u64)
                }
            };
            body(lane, pointer);
        }
    }

    /// The lowest address of a strided line.
    fn lowest(&self, data: Value<'a>, first: Value<'a>, stride: i64) -> Value<'a> {
        self.b.at(self.b.at(data, first), stride.min(0) * i64::from(self.lanes - 1))
    }

    /// Each value is a vector, or a scalar for all lanes. Only running lanes write.
    pub(super) fn write(&mut self, data: Value<'a>, location: Location<'a>, elements: Elements, values: &[Value<'a>]) {
        let (b, wide) = (self.b, self.wide(elements.ty));
        if let Location::Line { first, stride: 0 } = location {
            return self.write_last_lane(b.at(data, first), elements, values);
        }
        let vectors: Vec<_> =
            values.iter().map(|&value| if value.ty() == wide { value } else { b.splat(wide, value) }).collect();
        let (some, done) = (b.new_block(), b.new_block());
        b.require(self.is_full(), some);
        self.write_all_lanes(data, location, elements, &vectors);
        b.jump(done);
        b.begin(some);
        match location {
            Location::Line { first, stride }
                if elements.form_columns(stride) && (elements.exclusive || elements.ty.bytes() >= 4) =>
            {
                self.write_running_lanes(b.at(data, first), elements, &vectors);
            }
            _ => self.write_each(data, location, elements, &vectors),
        }
        b.jump(done);
        b.begin(done);
    }

    fn write_all_lanes(&mut self, data: Value<'a>, location: Location<'a>, elements: Elements, vectors: &[Value<'a>]) {
        let (b, lanes, count) = (self.b, self.lanes, elements.count);
        match location {
            Location::Line { first, stride } if elements.form_columns(stride) => {
                let start = b.at(data, first);
                vectors.iter().zip(elements.offsets()).for_each(|(vector, offset)| b.set_field(*vector, start, offset));
            }
            Location::Line { first, stride } if stride.unsigned_abs() == u64::from(count * elements.ty.bytes()) => {
                let start = self.lowest(data, first, stride);
                let source =
                    |at: u32| at % count * lanes + if stride < 0 { lanes - 1 - at / count } else { at / count };
                b.store(b.pick(b.concatenate(vectors.to_vec()), (0..lanes * count).map(source)), start).aligned(1);
            }
            _ if count > 1 || elements.is_shadow => self.write_each(data, location, elements, vectors),
            _ => self.with_every_lane(data, location, |lane, target| b.set_field(b.lane(vectors[0], lane), target, 0)),
        }
    }

    fn write_last_lane(&self, start: Value<'a>, elements: Elements, values: &[Value<'a>]) {
        let b = self.b;
        let idle = b.lanewise("ctlz", &[self.mask, b.bool(true)]);
        let last = b.sub(idle.ty().constant(i64::from(self.lanes) - 1), idle);
        for (&value, offset) in values.iter().zip(elements.offsets()) {
            b.set_field(if value.ty().lanes().is_some() { b.lane(value, last) } else { value }, start, offset);
        }
    }

    fn write_running_lanes(&self, start: Value<'a>, elements: Elements, vectors: &[Value<'a>]) {
        let (b, running, void) = (self.b, self.expand(self.mask), self.unit.module.void_type());
        for (&vector, offset) in vectors.iter().zip(elements.offsets()) {
            let pointer = b.at(start, offset);
            if elements.exclusive {
                // The freeze keeps LLVM from making this a masked store, which is slow on many processors.
                let old = b.freeze(b.load(vector.ty(), pointer).aligned(1));
                b.store(b.select(running, vector, old), pointer).aligned(1);
            } else {
                b.intrinsic("masked.store", &[vector.ty(), pointer.ty()], void, &[vector, pointer, running])
                    .add_parameter_attribute(1, Attribute::Align(1));
            }
        }
    }

    fn write_each(&mut self, data: Value<'a>, location: Location<'a>, elements: Elements, vectors: &[Value<'a>]) {
        let (b, slots) = (self.b, (1..=vectors.len()).map(|number| self.slot(number)).collect::<Vec<_>>());
        for (vector, slot) in vectors.iter().zip(&slots) {
            b.store(*vector, *slot).aligned(8);
        }
        self.for_each_lane(location, |_, lane| {
            let target = b.at(data, lane.offset);
            for (slot, offset) in slots.iter().zip(elements.offsets()) {
                b.set_field(b.element(b.number(elements.ty), *slot, lane.number), target, offset);
            }
        });
    }

    /// A loop over the running lanes. It keeps their indices in the first slot.
    pub(super) fn for_each_lane(&mut self, location: Location<'a>, body: impl FnOnce(&mut Self, Lane<'a>)) {
        let (first, scale, indices) = match location {
            Location::Line { first, stride } => (first, 1, self.wide(Type::I32).steps(stride)),
            Location::Scattered { first, scale, indices } => (first, scale, indices),
        };
        let (b, slot) = (self.b, self.slot(0));
        let (variable, again) = (b.variable(b.number(Type::I32)), b.new_block());
        b.store(indices, slot).aligned(8);
        b.set(variable, b.resize(self.mask, Type::I32));
        b.jump(again);
        b.begin(again);
        let left = b.get(variable);
        let number = b.lanewise("cttz", &[left, b.bool(true)]);
        let offset = b.add(b.scale(b.element(indices.ty().element(), slot, number), scale), first);
        body(self, Lane { number, offset, left });
        let rest = b.and(left, b.sub(left, 1));
        b.set(variable, rest);
        b.require(b.eq(rest, 0), again);
    }
}
