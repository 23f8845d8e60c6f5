//! What a work-item does to memory, and what it hands out.

use super::arithmetic::combine;
use super::memory::{self, Byte, Memory, Object, Place, joined};
use super::outcome::{Event, Operand};
use super::step::{Effect, Step};
use crate::scalar::Bits;
use crate::{AtomicKind, Space, Type, Use};

/// A value on its way into or out of memory.
#[derive(Clone, Copy, Default)]
struct Element {
    bits: Bits,
    unwritten: Bits,
    computed: bool,
}

/// The memory that one work-item sees, for one instruction.
pub struct Effects<'a> {
    pub memory: &'a mut Memory,
    pub private: &'a mut [Object],
    pub events: &'a mut Vec<Event>,
}

impl Effects<'_> {
    /// Gives the results, with all that a site could ask for.
    pub fn run(&mut self, effect: Effect, step: &Step) -> Vec<Bits> {
        let Step { places, bits, operand_types, result_types, .. } = step;
        match effect {
            Effect::Load(count) => {
                let elements = self.load(places[0], result_types[0], count);
                let parts: [fn(&Element) -> Bits; 4] =
                    [|it| it.bits, |it| it.unwritten, |it| (it.unwritten != 0).into(), |it| it.computed.into()];
                return parts.iter().flat_map(|part| elements.iter().map(part)).collect();
            }
            Effect::Store(count) => {
                let part = |number: usize, at: usize| bits.get(number * count + at).copied().unwrap_or(0);
                let element = |at| Element { bits: part(0, at), unwritten: part(1, at), computed: part(2, at) != 0 };
                self.store(places[0], operand_types[0], &Vec::from_iter((0..count).map(element)));
            }
            Effect::Atomic(kind) => {
                let ty = if kind == AtomicKind::Load { result_types[0] } else { operand_types[0] };
                return vec![self.atomic(kind, places[0], ty, bits)];
            }
            Effect::Copy => self.copy(places[0], places[1], bits[0] as usize),
            Effect::Fill => self.fill(places[0], bits[0] as u8, bits[1] as usize),
            Effect::Probe(_) | Effect::Unwritten(_) if bits[0] == 0 => {}
            Effect::Probe(probe) => {
                let operands = self.operands(step).split_off(1);
                self.events.push(Event::Hit(probe.clone(), operands));
            }
            Effect::Unwritten(usage) => self.events.push(Event::Unwritten(usage)),
            Effect::Print => {
                let operands = self.operands(step);
                self.events.push(Event::Printed(operands));
            }
        }
        Vec::new()
    }

    fn operands(&mut self, step: &Step) -> Vec<Operand> {
        let operand = |(&ty, &bits): (&Type, &Bits)| Operand {
            ty,
            bits,
            string: if ty == Type::Pointer { self.string(bits as u64) } else { None },
        };
        step.operand_types.iter().zip(&step.bits).map(operand).collect()
    }

    /// An access is made as a whole or not at all.
    fn bytes(&mut self, place: Place, size: usize, writes: bool) -> Option<&mut [Byte]> {
        let bytes = self.memory.rest(self.private, place, writes).and_then(|rest| rest.get_mut(..size));
        self.events.extend(bytes.is_none().then_some(Event::Refused));
        bytes
    }

    fn load(&mut self, place: Place, ty: Type, count: usize) -> Vec<Element> {
        let size = ty.bytes() as usize;
        let Some(bytes) = self.bytes(place, size * count, false) else { return vec![Element::default(); count] };
        let element = |bytes: &[Byte]| Element {
            bits: joined(bytes, |byte| byte.value),
            unwritten: joined(bytes, |byte| byte.unwritten),
            computed: bytes.iter().any(|byte| byte.computed),
        };
        bytes.chunks(size).map(element).collect()
    }

    fn store(&mut self, place: Place, ty: Type, elements: &[Element]) {
        let byte = |element: Element, at: u32| Byte {
            value: (element.bits >> (8 * at)) as u8,
            unwritten: if element.computed { u8::MAX } else { (element.unwritten >> (8 * at)) as u8 },
            computed: element.computed,
        };
        self.write(place, elements.iter().flat_map(|element| (0..ty.bytes()).map(|at| byte(*element, at))).collect());
    }

    /// Unwritten bits may be copied anywhere, but what is computed from them is a result once it is in global memory.
    fn write(&mut self, place: Place, new: Vec<Byte>) {
        let Some(bytes) = self.bytes(place, new.len(), true) else { return };
        bytes.copy_from_slice(&new);
        if memory::is_in(Space::Global, place.origin) && new.iter().any(|byte| byte.computed) {
            bytes.iter_mut().filter(|byte| byte.computed).for_each(|byte| *byte = Byte::written(byte.value));
            self.events.push(Event::Unwritten(Use::StoredResult));
        }
    }

    fn copy(&mut self, to: Place, from: Place, size: usize) {
        if size == 0 {
            return;
        }
        match self.bytes(from, size, false).map(|bytes| bytes.to_vec()) {
            Some(bytes) => self.write(to, bytes),
            None => self.fill(to, 0, size),
        }
    }

    fn fill(&mut self, to: Place, value: u8, size: usize) {
        if size > 0
            && let Some(bytes) = self.bytes(to, size, true)
        {
            bytes.fill(Byte::written(value));
        }
    }

    /// Gives the old value. Work-items run one at a time, so every order is kept.
    fn atomic(&mut self, kind: AtomicKind, place: Place, ty: Type, operands: &[Bits]) -> Bits {
        if self.bytes(place, ty.bytes() as usize, kind != AtomicKind::Load).is_none() {
            return 0;
        }
        let old = self.load(place, ty, 1)[0].bits;
        let bits = match kind {
            AtomicKind::Load => return old,
            AtomicKind::CompareExchange(_) if old != operands[1] => return old,
            AtomicKind::Store | AtomicKind::Exchange | AtomicKind::CompareExchange(_) => operands[0],
            AtomicKind::Update(operation) => combine(operation, ty, old, operands[0]),
        };
        self.store(place, ty, &[Element { bits, ..Element::default() }]);
        old
    }

    /// Up to its zero, if a pointer leads to one.
    fn string(&mut self, pointer: u64) -> Option<Vec<u8>> {
        let rest = self.memory.rest(self.private, Place { origin: pointer, address: pointer }, false)?;
        Some(rest.iter().map(|byte| byte.value).take_while(|value| *value != 0).collect())
    }
}
