//! Buffers and images that are named by a surface index of 32 bits, and the blocks that only they have.

use ir::image::Word;
use ir::{Binary, Cast, Compare, Op, ParameterKind, Symbol, Type, Value};
use smallvec::smallvec;

use super::operands::{VECTOR, malformed};
use crate::error::{Result, unsupported};
use crate::lift::call::Call;
use crate::lift::lifter::{Lifter, Place};
use crate::lift::scalars::{Leaves, Scalars, leaves_at, scalar_at};

/// The surface that stands for local memory.
const SLM_SURFACE: i64 = 254;
/// An index is a parameter's number from 1, shifted so far that it passes for an aligned address.
const INDEX_SHIFT: u32 = 16;

/// What an address or an offset leads into.
#[derive(Clone, Copy)]
pub enum Memory {
    Flat,
    Local,
    /// The start of a buffer, or the description of an image.
    Surface(Value),
}

impl Lifter<'_, '_> {
    /// Each surface's index and pointer.
    fn surfaces(&mut self) -> Vec<(i64, Value)> {
        let (form, block) = (self.form, self.b.value(Op::Symbol(Symbol::Arguments), Type::Pointer));
        let describe = |&number: &usize| {
            let parameter = &form.kernel.parameters[number];
            let pointer = match parameter.kind {
                ParameterKind::Image => self.b.offset_by(block, parameter.offset.into()),
                _ => self.field(block, parameter.offset, Type::Pointer),
            };
            ((number as i64 + 1) << INDEX_SHIFT, pointer)
        };
        form.surfaces.iter().map(describe).collect()
    }

    /// The low halves of two buffers' addresses may be equal, so those of surfaces are replaced.
    pub(super) fn surface_index(&mut self, pointer: Value) -> Value {
        let bits = self.b.bits_of(pointer);
        let mut index = self.b.resize(bits, Type::I32);
        for (own, start) in self.surfaces() {
            let (is_it, own) = (self.b.compare(Compare::Eq, pointer, start), self.b.constant(Type::I32, own));
            index = self.b.select(is_it, own, index);
        }
        self.esimd.surfaces.insert(index, pointer);
        index
    }

    pub(super) fn memory_of(&mut self, call: &Call, operand: usize) -> Result<Memory> {
        let index = scalar_at(call.operands, operand)?;
        match (call.constant(operand), self.esimd.surfaces.get(&index)) {
            (Some(SLM_SURFACE), _) => return Ok(Memory::Local),
            (Some(number), _) => return unsupported(format!("the fixed surface index {number}")),
            (None, Some(&pointer)) => return Ok(Memory::Surface(pointer)),
            (None, None) => {}
        }
        let mut pointer = self.b.constant(Type::Pointer, 0);
        for (own, start) in self.surfaces() {
            let is_it = self.b.compare_with(Compare::Eq, index, own);
            pointer = self.b.select(is_it, start, pointer);
        }
        Ok(Memory::Surface(pointer))
    }

    pub(super) fn address_in(&mut self, memory: Memory, address: Value) -> Value {
        match memory {
            Memory::Flat => self.b.cast(Cast::IntToPtr, address, Type::Pointer),
            Memory::Local => self.local_address(address),
            Memory::Surface(start) => self.element_at(start, address, 1, Type::I8).address,
        }
    }

    pub(super) fn surface_block(&mut self, stores: bool, counts_bytes: bool, call: &Call) -> Result<Leaves> {
        let first = usize::from(!stores);
        let (memory, offset) = (self.memory_of(call, first)?, scalar_at(call.operands, first + 1)?);
        let offset = self.b.binary_with(Binary::Mul, offset, if counts_bytes { 1 } else { 16 });
        let place = Place { address: self.address_in(memory, offset), align: 4, volatile: false };
        if stores {
            self.store(place, leaves_at(call.operands, 2)?);
            return Ok(smallvec![]);
        }
        Ok(self.load(place, call.ty()?, call.types.len()))
    }

    /// Beyond the image's edges a load repeats the nearest texel, and a store does nothing.
    pub(super) fn media_block(&mut self, stores: bool, call: &Call) -> Result<Leaves> {
        let (Memory::Surface(image), Some(0), Some(0)) = (self.memory_of(call, 1)?, call.constant(0), call.constant(2))
        else {
            return unsupported("a media block of local memory, of a field or of a further plane");
        };
        let vector = match stores {
            true => self.spill(VECTOR, leaves_at(call.operands, 6)?),
            false => self.reserve(VECTOR, call.ty()?, call.types.len()),
        };
        let elements = if stores { leaves_at(call.operands, 6)?.len() } else { call.types.len() };
        let (width, left, top) = (call.immediate(3)?, scalar_at(call.operands, 4)?, scalar_at(call.operands, 5)?);
        let pitch = width.next_power_of_two().max(4);
        let rows = elements * vector.align as usize / pitch;
        if width * rows == 0 {
            return malformed();
        }
        let data = self.field(image, 8 * Word::Data as u32, Type::Pointer);
        let [columns, height, texel, row_pitch] = [Word::Width, Word::Height, Word::TexelBytes, Word::RowPitch]
            .map(|word| self.field(image, 8 * word as u32, Type::I64));
        self.repeat(rows, &[], |lifter, row, _| {
            lifter.repeat(width, &[], |lifter, byte, _| {
                let b = &mut lifter.b;
                let [x, y] = [b.add(left, byte), b.add(top, row)].map(|at| b.fit(at, Type::I64, true));
                let within = b.binary_with(Binary::Sub, texel, 1);
                let within = b.and(x, within);
                let (x, row_bytes, one) = (b.sub(x, within), b.mul(columns, texel), b.constant(Type::I64, 1));
                let [near_x, near_y] = [(x, row_bytes, texel), (y, height, one)].map(|(at, end, step)| {
                    let (last, at) = (b.sub(end, step), b.binary_with(Binary::SMax, at, 0));
                    b.binary(Binary::SMin, at, last)
                });
                let (across, down) = (b.compare(Compare::Eq, x, near_x), b.compare(Compare::Eq, y, near_y));
                let (inside, start, along) = (b.and(across, down), b.mul(near_y, row_pitch), b.add(near_x, within));
                let (offset, before) = (b.add(start, along), b.binary_with(Binary::Mul, row, pitch as i64));
                let index = b.add(before, byte);
                let [outer, inner] = [(data, offset), (vector.address, index)]
                    .map(|(start, at)| lifter.element_at(start, at, 1, Type::I8));
                if !stores {
                    lifter.transfer_elements(outer, inner, Type::I8, 1);
                    return smallvec![];
                }
                lifter.when(inside, &[], |lifter| {
                    lifter.transfer_elements(inner, outer, Type::I8, 1);
                    smallvec![]
                })
            })
        });
        Ok(if stores { smallvec![] } else { self.load(vector, call.ty()?, elements) })
    }
}
