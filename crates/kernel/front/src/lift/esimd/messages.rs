//! Gathers, scatters and atomics: an address and a mask bit for each lane.

use ir::{Atomic, AtomicKind, Binary, Op, Order, Scope, Type, Unary, Value};
use smallvec::smallvec;

use super::operands::malformed;
use super::surfaces::Memory;
use crate::error::{Result, unsupported};
use crate::esimd::{Addressing, Message, Update};
use crate::lift::call::Call;
use crate::lift::lifter::{Lifter, Place};
use crate::lift::scalars::{Leaves, Scalars, leaves_at, scalar_at};

struct Lanes<'c> {
    mask: &'c [Value],
    addresses: &'c [Value],
    /// Added to each address.
    base: Option<Value>,
    memory: Memory,
}

/// What each lane moves. Its datum number `n` is at `n * lanes + lane` in the vector, which may give it more bits.
struct Shape {
    bytes: u32,
    /// Each run of data is one access, so many of them from the lane's address on.
    runs: Vec<std::ops::Range<usize>>,
}

impl Shape {
    fn consecutive(bytes: u32, count: usize) -> Shape {
        Shape { bytes, runs: std::iter::once(0..count).collect() }
    }

    fn channels(mask: usize) -> Shape {
        let present = (0..4).filter(|channel| mask >> channel & 1 == 1);
        Shape { bytes: 4, runs: present.map(|channel| channel..channel + 1).collect() }
    }

    fn of_lsc(call: &Call) -> Result<Shape> {
        let bytes = [0, 1, 2, 4, 8, 1, 2].get(call.immediate(6)?).filter(|bytes| **bytes > 0);
        match (bytes, [1, 1, 2, 3, 4, 8, 16, 32, 64].get(call.immediate(7)?), call.constant(4)) {
            (Some(&bytes), Some(&count), Some(1)) => Ok(Shape::consecutive(bytes, count)),
            _ => unsupported("an LSC message with this data size or address scale"),
        }
    }
}

impl Lifter<'_, '_> {
    pub(super) fn message(&mut self, message: Message, call: &Call) -> Result<Leaves> {
        let vector = |index| leaves_at(call.operands, index).map(|leaves| &leaves[..]);
        let lanes = |mask, addresses, base: Option<usize>, memory| -> Result<Lanes> {
            let base = base.map(|index| scalar_at(call.operands, index)).transpose()?;
            let (mask, addresses) = (vector(mask)?, vector(addresses)?);
            if mask.len() == addresses.len() { Ok(Lanes { mask, addresses, base, memory }) } else { malformed() }
        };
        let lsc_lanes = |lifter: &mut Self, addressing, surface| {
            let memory = match addressing {
                Addressing::Flat => Memory::Flat,
                Addressing::Local => Memory::Local,
                Addressing::Surface => lifter.memory_of(call, surface)?,
            };
            lanes(0, 10, (call.constant(5) != Some(0)).then_some(5), memory)
        };
        match message {
            Message::Svm { channels: true, .. } => self.transfer(
                &lanes(0, 4, Some(3), Memory::Flat)?,
                &Shape::channels(call.immediate(1)?),
                vector(5)?,
                call,
            ),
            Message::Svm { .. } => {
                let (data, blocks) = (vector(3)?, 1 << call.immediate(1)?.min(3));
                // Narrow elements travel as that many bytes in a word.
                let shape = match self.b.type_of(data[0]).bytes() {
                    ..4 => Shape::consecutive(blocks, 1),
                    bytes => Shape::consecutive(bytes, blocks as usize),
                };
                self.transfer(&lanes(0, 2, None, Memory::Flat)?, &shape, data, call)
            }
            Message::Surface { stores, channels } => {
                let first = usize::from(stores);
                let memory = self.memory_of(call, first + 2)?;
                let size = call.immediate(first)?;
                let shape = if channels { Shape::channels(size) } else { Shape::consecutive(1 << size.min(2), 1) };
                let lanes = lanes(if stores { 0 } else { 5 }, first + 4, Some(first + 3), memory)?;
                self.transfer(&lanes, &shape, if stores { vector(6)? } else { &[] }, call)
            }
            Message::Masked { local } => {
                let addresses: Leaves = vector(0)?.iter().map(|&pointer| self.b.bits_of(pointer)).collect();
                let memory = if local { Memory::Local } else { Memory::Flat };
                let data: Leaves = vector(2)?.iter().copied().cycle().take(addresses.len()).collect();
                let shape = Shape::consecutive(self.b.type_of(data[0]).bytes(), 1);
                self.transfer(&Lanes { addresses: &addresses, ..lanes(1, 0, None, memory)? }, &shape, &data, call)
            }
            Message::LscLoad(addressing) => {
                let lanes = lsc_lanes(self, addressing, 11)?;
                self.transfer(&lanes, &Shape::of_lsc(call)?, vector(12).unwrap_or(&[]), call)
            }
            Message::LscStore(addressing) => {
                let lanes = lsc_lanes(self, addressing, 12)?;
                self.transfer(&lanes, &Shape::of_lsc(call)?, vector(11)?, call)
            }
            Message::Atomic { on_surface, update } => {
                let memory = if on_surface { self.memory_of(call, 1)? } else { Memory::Flat };
                let first = 1 + usize::from(on_surface);
                let operands = call.operands.get(first + 1..).unwrap_or_default();
                self.update_lanes(&lanes(0, first, None, memory)?, update, call.ty()?, operands, call)
            }
            Message::LscAtomic(addressing) => {
                let (lanes, number) = (lsc_lanes(self, addressing, 13)?, call.immediate(1)? as i64);
                let Some(update) = Update::numbered(number) else {
                    return unsupported(format!("the LSC atomic operation {number}"));
                };
                // Halves travel in integers.
                let bytes = Shape::of_lsc(call)?.bytes;
                let is_float = (0x13..=0x17).contains(&number);
                self.update_lanes(&lanes, update, element(bytes, is_float), &call.operands[11..], call)
            }
        }
    }

    fn lane_address(&mut self, lanes: &Lanes, lane: usize) -> Value {
        let mut address = lanes.addresses[lane];
        if let Some(base) = lanes.base.filter(|base| self.known(*base) != Some(0)) {
            let base = self.b.fit(base, self.b.type_of(address), true);
            address = self.b.add(address, base);
        }
        self.address_in(lanes.memory, address)
    }

    /// The low bits of a value as another type, filled up with zeros.
    fn recast(&mut self, value: Value, to: Type) -> Value {
        self.b.repack(&[value], &[to])[0]
    }

    /// Stores `data` if the call has no result. Otherwise that is what lanes get that are switched off, or empty.
    fn transfer(&mut self, lanes: &Lanes, shape: &Shape, data: &[Value], call: &Call) -> Result<Leaves> {
        let (count, each) = (lanes.mask.len(), shape.runs.iter().map(|run| run.len()).sum::<usize>());
        let mut data: Leaves = data.into();
        if data.is_empty() {
            data = smallvec![self.b.constant(call.ty()?, 0); call.types.len()];
        }
        let own = self.b.type_of(data[0]);
        let slot = match (own.bits() as usize * data.len()).checked_div(count * each) {
            Some(bits) if bits == own.bits() as usize => own,
            Some(bits @ (32 | 64)) => Type::Int(bits as u16),
            _ => return malformed(),
        };
        let mut slots = self.b.repack(&data, &vec![slot; count * each]);
        let stored = if slot.bytes() == shape.bytes { slot } else { element(shape.bytes, false) };
        let stores = call.types.is_empty();
        for lane in 0..count {
            let old: Leaves = slots.iter().copied().skip(lane).step_by(count).collect();
            let new = self.when(lanes.mask[lane], &old, |lifter| {
                let (start, mut rest, mut loaded) = (lifter.lane_address(lanes, lane), &old[..], Leaves::new());
                for run in &shape.runs {
                    let address = lifter.b.offset_by(start, run.start as i64 * i64::from(shape.bytes));
                    let place = Place { address, align: shape.bytes, volatile: false };
                    if stores {
                        let values: Leaves = rest[..run.len()].iter().map(|&x| lifter.recast(x, stored)).collect();
                        lifter.store(place, &values);
                        rest = &rest[run.len()..];
                    } else {
                        let values = lifter.load(place, stored, run.len());
                        loaded.extend(values.into_iter().map(|x| lifter.recast(x, slot)));
                    }
                }
                loaded
            });
            slots.iter_mut().skip(lane).step_by(count).zip(new).for_each(|(slot, new)| *slot = new);
        }
        Ok(self.b.repack(&slots, call.types))
    }

    fn update_lanes(
        &mut self,
        lanes: &Lanes,
        update: Update,
        ty: Type,
        data: &[Leaves],
        call: &Call,
    ) -> Result<Leaves> {
        let (kind, sources): (_, &[usize]) = match update {
            Update::Plain(kind @ AtomicKind::Load) => (kind, &[]),
            Update::Plain(kind @ AtomicKind::CompareExchange(_)) => (kind, &[0, 1]),
            Update::Plain(kind) => (kind, &[0]),
            Update::Step(_) => (AtomicKind::Update(ir::Combine::Add), &[]),
            Update::Subtract => (AtomicKind::Update(ir::Combine::Add), &[0]),
            Update::ExpectedFirst => (AtomicKind::CompareExchange(Order::Relaxed), &[1, 0]),
        };
        if sources.iter().any(|&source| data.get(source).is_none_or(|vector| vector.len() != lanes.mask.len())) {
            return malformed();
        }
        let result = call.ty()?;
        let zero = self.b.constant(result, 0);
        let apply = |lane: usize| {
            self.when(lanes.mask[lane], &[zero], |lifter| {
                let mut operands: Leaves =
                    sources.iter().map(|&source| lifter.recast(data[source][lane], ty)).collect();
                let (address, b) = (lifter.lane_address(lanes, lane), &mut lifter.b);
                match update {
                    Update::Step(by) => operands.push(b.constant(ty, by.into())),
                    Update::Subtract if ty.is_float() => operands[0] = b.unary(Unary::FNeg, operands[0]),
                    Update::Subtract => operands[0] = b.binary_with(Binary::Mul, operands[0], -1),
                    _ => {}
                }
                let operands = operands.into_iter().collect();
                let atomic = Atomic { kind, address, operands, order: Order::Relaxed, scope: Scope::System };
                let old = b.value(Op::Atomic(atomic), ty);
                smallvec![lifter.recast(old, result)]
            })[0]
        };
        Ok((0..lanes.mask.len()).map(apply).collect())
    }
}

fn element(bytes: u32, is_float: bool) -> Type {
    match (bytes, is_float) {
        (2, true) => Type::F16,
        (4, true) => Type::F32,
        (8, true) => Type::F64,
        _ => Type::Int(8 * bytes as u16),
    }
}
