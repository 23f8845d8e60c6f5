//! Loads, stores, copies and fills, with their shadows.
//!
//! Each access first gets a [`Place`], which says whether it is allowed. Only then is it shown to the race detector and
//! made, and the same bytes of its shadow read or written. The usual case, in which all bits are written, is in line.
//! The rest calls `device/unwritten.hpp`. A small private array may live in registers, and is then indexed by selecting
//! among all its elements.
//!
//! A refused access touches no memory, so a faulty kernel cannot harm the checker's state: a store is skipped, a load
//! gives zeros that count as written, and a copy from a refused source fills its target with those. Loads of private
//! memory are frozen, since LLVM would otherwise optimise on their being undefined.
//!
//! Memory without a shadow counts as written. The fourth element of a vector of four may be the padding of one of
//! three, so storing a result there that was computed from unwritten bits is not reported.

use ir::{AccessId, Root, Type, Value};

use super::emitter::{Emitter, Odds, call};
use super::place::Place;

/// Which side of a place is read or written.
#[derive(Clone, Copy)]
enum Plane {
    Data,
    /// Data that nothing writes during the launch.
    ConstantData,
    Shadow,
}

impl<'a> Emitter<'a> {
    /// The address of a place in a plane, and the type of all its elements there.
    fn span(&self, place: &Place<'a>, plane: Plane) -> (llvm::Value<'a>, llvm::Type<'a>) {
        let access = place.by.access;
        let (pointer, ty) = match plane {
            Plane::Data | Plane::ConstantData => (place.data, access.element),
            Plane::Shadow => (place.shadow.start, access.element.as_int()),
        };
        (pointer, self.b.number(ty).with_lanes(Some(access.count).filter(|count| *count > 1)))
    }

    /// If an access goes to a variable in registers: the pointers to all its elements, each with whether it is the one.
    fn candidates(&self, place: &Place<'a>, plane: Plane) -> Option<Vec<(llvm::Value<'a>, llvm::Value<'a>)>> {
        let Some(Root::Private(variable)) = place.by.access.fixed_root() else { return None };
        let private = Some(self.private(variable)).filter(|private| private.in_registers)?;
        let start = if let Plane::Shadow = plane { private.shadow? } else { private.data };
        let bytes = u64::from(place.by.access.bytes());
        let offsets = (0..self.size_of(variable) / bytes).map(|element| element * bytes);
        Some(offsets.map(|at| (self.b.at(start, at), self.b.eq(place.offset, at))).collect())
    }

    fn read(&mut self, place: &Place<'a>, plane: Plane) -> Vec<llvm::Value<'a>> {
        let (b, (pointer, ty)) = (self.b, self.span(place, plane));
        if let Some(candidates) = self.candidates(place, plane) {
            let choose = |other, (pointer, is_it)| b.select(is_it, b.freeze(b.load(ty, pointer)), other);
            return vec![candidates.into_iter().fold(ty.zero(), choose)];
        }
        let loaded = b.variable(ty);
        self.by_alignment(place.is_aligned, place.align, |_, align| {
            let all = b.load(ty, pointer).set_volatile(place.by.access.may_spin).aligned(align);
            if let Plane::ConstantData = plane {
                all.invariant();
            }
            b.set(loaded, all);
        });
        let mut all = b.get(loaded);
        if place.by.access.roots.iter().any(|root| matches!(root, Root::Private(_))) {
            // To LLVM, what was never written is undefined.
            all = b.freeze(all);
        }
        ty.lanes().map_or(vec![all], |count| (0..count).map(|element| b.lane(all, element)).collect())
    }

    fn write(&mut self, place: &Place<'a>, plane: Plane, values: &[llvm::Value<'a>]) {
        let (b, (pointer, ty)) = (self.b, self.span(place, plane));
        if let Some(candidates) = self.candidates(place, plane) {
            for (pointer, is_it) in candidates {
                b.store(b.select(is_it, values[0], b.load(ty, pointer)), pointer);
            }
            return;
        }
        let all = match values {
            [one] => *one,
            _ => (0_u32..).zip(values).fold(ty.poison(), |all, (element, own)| b.with_lane(all, element, *own)),
        };
        self.by_alignment(place.is_aligned, place.align, |_, align| _ = b.store(all, pointer).aligned(align));
    }

    pub(super) fn mark_written(&mut self, place: &Place<'a>) {
        let (b, access) = (self.b, place.by.access);
        self.when(place.shadow.exists, |emitter| match access.count as usize {
            0 => emitter.by_alignment(place.is_aligned, place.align, |_, align| {
                b.fill((place.shadow.start, align), b.number(Type::Int(8)).constant(-1), place.bytes);
            }),
            count => emitter.write(place, Plane::Shadow, &vec![b.number(access.element.as_int()).constant(-1); count]),
        });
    }

    pub(super) fn load(&mut self, site: u32, id: AccessId, operands: &[Value], results: &[Value]) {
        let place = &self.place_of(site, id, operands);
        let plane = if self.unit.variant.accesses[id as usize].constant { Plane::ConstantData } else { Plane::Data };
        let (values, marks) = results.split_at(place.by.access.count as usize);
        self.zero(results);
        self.usually(place.allowed, |emitter| {
            emitter.watch_unhashed(place, place.by);
            let loaded = emitter.read(place, plane);
            values.iter().zip(loaded).for_each(|(value, loaded)| emitter.set(*value, loaded));
            if !marks.is_empty() {
                emitter.when(place.shadow.exists, |emitter| emitter.load_marks(place, marks));
            }
        });
    }

    /// `marks` are the bits of each element, then whether it has any, then whether they are computed.
    fn load_marks(&mut self, place: &Place<'a>, marks: &[Value]) {
        let (b, shadows, count) = (self.b, self.read(place, Plane::Shadow), marks.len() / 3);
        let common = shadows.iter().fold(shadows[0].ty().constant(-1), |all, own| b.and(all, *own));
        self.unless(b.eq(common, -1), |emitter| {
            let mut first = b.i64(0);
            for (element, &shadow) in shadows.iter().enumerate().rev() {
                let unwritten = b.not(shadow);
                let computed = call!(emitter, computed_bytes(place.subject, emitter.widen(shadow)) -> i64);
                let bits = b.or(emitter.widen(unwritten), computed);
                let (any, computed) = (b.ne(bits, 0), b.ne(computed, 0));
                emitter.set_word(marks[element], bits);
                emitter.set(marks[count + element], any);
                emitter.set(marks[2 * count + element], computed);
                first = b.select(any, b.i64(element as u32 * place.by.access.element.bytes()), first);
            }
            call!(emitter, read_unwritten(emitter.thread, place.by.code(), place.subject, b.add(place.offset, first)));
        });
    }

    pub(super) fn store(&mut self, site: u32, id: AccessId, operands: &[Value]) {
        let place = &self.place_of(site, id, operands);
        let (values, marks) = operands[2..].split_at(place.by.access.count as usize);
        self.usually(place.allowed, |emitter| {
            emitter.watch(place, place.by, |emitter| emitter.hash(values));
            emitter.write(place, Plane::Data, &emitter.get_all(values));
            let Some((any, marks)) = marks.split_last() else { return emitter.mark_written(place) };
            emitter.either(
                emitter.b.not(emitter.get(*any)),
                Odds::Likely,
                |emitter| emitter.mark_written(place),
                |emitter| emitter.store_marks(place, marks),
            );
        });
    }

    fn hash(&self, values: &[Value]) -> llvm::Value<'a> {
        values.iter().fold(self.b.i64(0), |hash, value| call!(self, hash(hash, self.word(*value)) -> i64))
    }

    /// `marks` are the bits of each element, then whether they are computed.
    fn store_marks(&mut self, place: &Place<'a>, marks: &[Value]) {
        let (b, ty, count) = (self.b, place.by.access.element.as_int(), marks.len() / 2);
        let of_element = |element: usize| {
            // The fourth element may be the padding of a vector of three, which optimised code computes on.
            let is_padding = count == 4 && element == 3;
            (self.word(marks[element]), if is_padding { b.i64(0) } else { self.word(marks[count + element]) })
        };
        let elements: Vec<_> = (0..count).map(of_element).collect();
        if !place.is_passing {
            let view = self.view_of(place);
            for ((bits, computed), at) in elements.into_iter().zip((0_u32..).step_by(ty.bytes() as usize)) {
                call!(self, store_marks(self.thread, place.by.code(), view, at, ty.bytes(), bits, computed));
            }
            return;
        }
        // No routine gets the address of a private variable, which can then live in registers.
        self.when(place.shadow.exists, |emitter| {
            let shadow = |(bits, computed)| b.resize(call!(emitter, marks(bits, computed) -> i64), ty);
            let shadows: Vec<_> = elements.into_iter().map(shadow).collect();
            emitter.write(place, Plane::Shadow, &shadows);
            call!(emitter, carried(emitter.thread, place.by.code(), place.subject));
        });
    }

    /// Nothing is wrong with an access of no bytes.
    fn with_length(&mut self, length: Value, then: impl FnOnce(&mut Self, llvm::Value<'a>)) {
        self.report_deferred();
        let bytes = self.word(length);
        self.when(self.b.ne(bytes, 0), |emitter| {
            then(emitter, bytes);
            emitter.report_deferred();
        });
    }

    fn set_all(&mut self, place: &Place<'a>, byte: llvm::Value<'a>) {
        let b = self.b;
        self.by_alignment(place.is_aligned, place.align, |_, align| b.fill((place.data, align), byte, place.bytes));
        self.mark_written(place);
    }

    pub(super) fn fill(&mut self, site: u32, id: AccessId, operands: &[Value]) {
        self.with_length(operands[3], |emitter, bytes| {
            let place = &emitter.place(emitter.use_of(site, id, false), operands, bytes);
            emitter.when(place.allowed, |emitter| {
                emitter.watch(place, place.by, |emitter| emitter.hash(&operands[2..3]));
                emitter.set_all(place, emitter.get(operands[2]));
            });
        });
    }

    pub(super) fn copy(&mut self, site: u32, to: AccessId, from: AccessId, operands: &[Value]) {
        let zero = self.b.number(Type::Int(8)).zero();
        self.with_length(operands[4], |emitter, bytes| {
            let source = &emitter.place(emitter.use_of(site, from, true), &operands[2..], bytes);
            let target = &emitter.place(emitter.use_of(site, to, false), operands, bytes);
            emitter.when(source.allowed, |emitter| emitter.watch_unhashed(source, source.by));
            emitter.when(target.allowed, |emitter| {
                let copy = |emitter: &mut Self| emitter.move_bytes(target, source);
                emitter.either(source.allowed, Odds::Likely, copy, |emitter| emitter.set_all(target, zero));
            });
        });
    }

    fn move_bytes(&mut self, target: &Place<'a>, source: &Place<'a>) {
        let (b, bytes) = (self.b, target.bytes);
        self.watch(target, target.by, |emitter| call!(emitter, hash_bytes(source.data, bytes) -> i64));
        self.by_alignment(b.both(target.is_aligned, source.is_aligned), target.align.min(source.align), |_, align| {
            b.copy((target.data, align), (source.data, align), bytes, true);
        });
        let copy_marks = |emitter: &mut Self| {
            let (to, from) = (emitter.view_of(target), emitter.view_of(source));
            call!(emitter, copy_marks(emitter.thread, target.by.code(), source.by.code(), to, from, bytes));
        };
        self.either(source.shadow.exists, Odds::Even, copy_marks, |emitter| emitter.mark_written(target));
    }
}
