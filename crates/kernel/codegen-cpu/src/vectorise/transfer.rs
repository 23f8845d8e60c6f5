//! Moves a gang's values to and from checked locations.

use ir::Type;
use llvm::{Attribute, Value};

use super::address::Location;
use super::emitter::Emitter;

/// A strided load reads everything between its elements, up to this many for each lane.
pub const LONGEST_STEP: u32 = 4;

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
}

impl Elements {
    fn offsets(self) -> impl Iterator<Item = u32> {
        (0..self.count).map(move |element| element * self.ty.bytes() * self.row.unwrap_or(1))
    }

    /// A stride in elements.
    fn step(self, stride: i64) -> u32 {
        stride.unsigned_abs() as u32 / self.ty.bytes()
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
            Location::Line { first, stride } if elements.step(stride) <= LONGEST_STEP.max(elements.count) => {
                // The second half begins early, so that it ends with the last lane's elements.
                let (step, half) = (elements.step(stride), lanes / 2);
                let (lowest, early) = (self.lowest(data, first, stride), step - elements.count);
                let [low, high] = [0, half * step - early]
                    .map(|start| b.field(wide.vector(half * step), lowest, start * elements.ty.bytes()));
                let position = |lane: u32| match if stride < 0 { lanes - 1 - lane } else { lane } {
                    place if place < half => place * step,
                    place => place * step + early,
                };
                (0..elements.count)
                    .map(|element| b.shuffle(low, high, (0..lanes).map(|lane| position(lane) + element)))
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
            _ => {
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
        let has_masks = self.unit.target.vector_bits == 512;
        match location {
            Location::Line { first, stride }
                if elements.form_columns(stride) && (elements.exclusive || has_masks || elements.ty.bytes() >= 4) =>
            {
                let start = b.at(data, first);
                self.if_or_else(
                    self.is_full(),
                    |_| vectors.iter().zip(elements.offsets()).for_each(|(vector, at)| b.set_field(*vector, start, at)),
                    |emitter| emitter.write_running_lanes(start, elements, &vectors),
                );
            }
            Location::Line { first, stride } if has_masks && self.suits_masked_stores(elements, stride) => {
                self.write_interleaved(b.at(data, first), elements.step(stride), &vectors);
            }
            Location::Line { first, stride } if elements.step(stride) == elements.count => self.if_or_else(
                self.is_full(),
                |emitter| emitter.write_densely(emitter.lowest(data, first, stride), stride < 0, &vectors),
                |emitter| emitter.write_each(data, location, elements, &vectors),
            ),
            _ if elements.count > 1 || elements.is_shadow => self.write_each(data, location, elements, &vectors),
            _ => {
                let running = b.lanewise("ctpop", &[b.resize(self.mask, Type::I32)]);
                self.if_or_else(
                    b.ult(b.i32(self.lanes / 4), running),
                    |emitter| emitter.write_with_every_lane(data, location, elements, vectors[0]),
                    |emitter| emitter.write_each(data, location, elements, &vectors),
                );
            }
        }
    }

    /// Builds only `then` where no lane can be idle.
    pub(super) fn if_or_else(
        &mut self,
        condition: Value<'a>,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        if self.is_always_full() {
            return then(self);
        }
        let (b, other, done) = (self.b, self.b.new_block(), self.b.new_block());
        b.require(condition, other);
        then(self);
        b.jump(done);
        b.begin(other);
        otherwise(self);
        b.jump(done);
        b.begin(done);
    }

    /// A masked store of 64 bytes costs about as much as two stores of an element.
    fn suits_masked_stores(&self, elements: Elements, stride: i64) -> bool {
        let longest = if elements.is_shadow { 8 } else { 32 * elements.count.min(2) };
        (1..=longest.into()).contains(&stride) && (elements.step(stride) > elements.count || !self.is_always_full())
    }

    /// Spreads the lanes' elements over whole registers, `step` elements from lane to lane.
    fn write_interleaved(&self, start: Value<'a>, step: u32, vectors: &[Value<'a>]) {
        let (b, lanes, all) = (self.b, self.lanes, self.b.concatenate(vectors.to_vec()));
        let (size, count) = (all.ty().bits() / 8, vectors.len() as u32);
        let (width, words) = (64 / size, b.number(Type::I32).vector(64 / size));
        let running = b.splat(words, b.resize(self.mask, Type::I32));
        for first in (0..lanes * step).step_by(width as usize) {
            let owners = (first..first + width).map(|at| (at / step < lanes && at % step < count).then_some(at));
            let bits = Vec::from_iter(owners.clone().map(|at| b.i32(at.map_or(0, |at| 1u32 << (at / step)))));
            let wanted = b.ne(b.and(running, words.composite(&bits).expect("the bits are constants")), 0);
            let values = b.shuffle(all, all, owners.map(|at| at.map(|at| at % step * lanes + at / step)));
            self.store_masked(values, b.at(start, first * size), wanted);
        }
    }

    fn store_masked(&self, vector: Value<'a>, pointer: Value<'a>, wanted: Value<'a>) {
        let void = self.unit.module.void_type();
        self.b
            .intrinsic("masked.store", &[vector.ty(), pointer.ty()], void, &[vector, pointer, wanted])
            .add_parameter_attribute(1, Attribute::Align(1));
    }

    fn write_densely(&self, lowest: Value<'a>, backwards: bool, vectors: &[Value<'a>]) {
        let (b, lanes, count) = (self.b, self.lanes, vectors.len() as u32);
        let source = |at: u32| at % count * lanes + if backwards { lanes - 1 - at / count } else { at / count };
        b.store(b.pick(b.concatenate(vectors.to_vec()), (0..lanes * count).map(source)), lowest).aligned(1);
    }

    /// Idle lanes repeat the store of the last running one, which takes no branch that depends on the mask.
    fn write_with_every_lane(
        &mut self,
        data: Value<'a>,
        mut location: Location<'a>,
        elements: Elements,
        mut vector: Value<'a>,
    ) {
        let b = self.b;
        if !self.is_always_full() {
            let (first, scale, indices) = self.indices_of(location);
            let (running, last) = (self.expand(self.mask), self.last_running_lane());
            let filled = |all: Value<'a>| b.select(running, all, b.splat(all.ty(), b.lane(all, last)));
            (location, vector) = (Location::Scattered { first, scale, indices: filled(indices) }, filled(vector));
        }
        // Stores leave the processor in order, so each that misses the cache would wait for the one before.
        if !elements.exclusive && matches!(location, Location::Scattered { .. }) {
            let void = self.unit.module.void_type();
            self.with_every_lane(data, location, |_, target| {
                b.intrinsic("prefetch", &[b.pointer()], void, &[target, b.i32(1), b.i32(3), b.i32(1)]);
            });
        }
        self.with_every_lane(data, location, |lane, target| b.set_field(b.lane(vector, lane), target, 0));
    }

    /// The fields of [`Location::Scattered`]. The indices of a line that runs backwards are negative.
    fn indices_of(&self, location: Location<'a>) -> (Value<'a>, i64, Value<'a>) {
        match location {
            Location::Line { first, stride } => (first, 1, self.wide(Type::I32).steps(stride)),
            Location::Scattered { first, scale, indices } => (first, scale, indices),
        }
    }

    fn write_last_lane(&self, start: Value<'a>, elements: Elements, values: &[Value<'a>]) {
        let b = self.b;
        let last = self.last_running_lane();
        for (&value, offset) in values.iter().zip(elements.offsets()) {
            b.set_field(if value.ty().lanes().is_some() { b.lane(value, last) } else { value }, start, offset);
        }
    }

    fn write_running_lanes(&self, start: Value<'a>, elements: Elements, vectors: &[Value<'a>]) {
        let (b, running) = (self.b, self.expand(self.mask));
        for (&vector, offset) in vectors.iter().zip(elements.offsets()) {
            let pointer = b.at(start, offset);
            if elements.exclusive {
                // The freeze keeps LLVM from making this a masked store, which is slow on many processors.
                let old = b.freeze(b.load(vector.ty(), pointer).aligned(1));
                b.store(b.select(running, vector, old), pointer).aligned(1);
            } else {
                self.store_masked(vector, pointer, running);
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
        let (first, scale, indices) = self.indices_of(location);
        let (b, slot) = (self.b, self.slot(0));
        let (variable, again) = (b.variable(b.number(Type::I32)), b.new_block());
        b.store(indices, slot).aligned(8);
        b.set(variable, b.resize(self.mask, Type::I32));
        b.jump(again);
        b.begin(again);
        let left = b.get(variable);
        let number = b.lanewise("cttz", &[left, b.bool(true)]);
        let offset = b.add(b.scale(b.element(indices.ty().element(), slot, number), scale), first);
        body(self, Lane { number, offset });
        let rest = b.and(left, b.sub(left, 1));
        b.set(variable, rest);
        b.require(b.eq(rest, 0), again);
    }
}
