//! Reading and writing strided parts of a vector.

use ir::{Binary, Type, Value};
use smallvec::smallvec;

use super::operands::{VECTOR, malformed};
use crate::error::Result;
use crate::lift::call::Call;
use crate::lift::lifter::{Lifter, Place};
use crate::lift::scalars::{Leaves, leaves_at, scalar_at};

/// For each element of a region, a number of bytes and a number of elements beyond that.
type Positions = Vec<(Value, i64)>;

/// From the row stride, the width, the stride and the offsets, which are the operands from `first` on.
fn positions(call: &Call, first: usize, count: usize) -> Result<Positions> {
    let (Some(row_stride), Some(stride)) = (call.constant(first), call.constant(first + 2)) else { return malformed() };
    let (width, offsets) = (call.immediate(first + 1)?.max(1), leaves_at(call.operands, first + 3)?);
    if offsets.len() != 1 && offsets.len() * width != count {
        return malformed();
    }
    let position = |index: usize| {
        let (row, along) = (index / width, stride.wrapping_mul((index % width) as i64));
        match offsets[..] {
            [only] => (only, along.wrapping_add(row_stride.wrapping_mul(row as i64))),
            _ => (offsets[row], along),
        }
    };
    Ok((0..count).map(position).collect())
}

impl Lifter<'_, '_> {
    /// None unless all are constant and in range. The others go through memory, where they are checked.
    fn indices(&mut self, positions: &Positions, whole: &[Value]) -> Option<Vec<usize>> {
        let size = i64::from(self.b.type_of(whole[0]).bytes());
        let index = |&(offset, beyond): &(Value, i64)| {
            let index = ((self.known(offset)? & 0xffff) / size).checked_add(beyond)?;
            usize::try_from(index).ok().filter(|index| *index < whole.len())
        };
        positions.iter().map(index).collect()
    }

    fn element_of(&mut self, vector: Place, (offset, beyond): (Value, i64)) -> Place {
        let offset = self.b.resize(offset, Type::I64);
        let offset = self.b.binary_with(Binary::Add, offset, beyond.wrapping_mul(vector.align.into()));
        Place { address: self.b.value(ir::Op::Offset(vector.address, offset), Type::Pointer), ..vector }
    }

    /// Reads or writes a vector that is `ESIMD_PRIVATE`.
    pub(super) fn whole_variable(&mut self, stores: bool, call: &Call) -> Result<Leaves> {
        let place = Place { address: scalar_at(call.operands, stores.into())?, align: 1, volatile: false };
        if stores {
            self.store(place, leaves_at(call.operands, 0)?);
            return Ok(smallvec![]);
        }
        Ok(self.load(place, call.ty()?, call.types.len()))
    }

    pub(super) fn read_region(&mut self, call: &Call) -> Result<Leaves> {
        let (whole, ty) = (leaves_at(call.operands, 0)?, call.ty()?);
        let positions = positions(call, 1, call.types.len())?;
        if let Some(indices) = self.indices(&positions, whole) {
            return Ok(indices.into_iter().map(|index| whole[index]).collect());
        }
        let vector = self.spill(VECTOR, whole);
        let read = |position| {
            let place = self.element_of(vector, position);
            self.load(place, ty, 1)[0]
        };
        Ok(positions.into_iter().map(read).collect())
    }

    pub(super) fn write_region(&mut self, call: &Call) -> Result<Leaves> {
        let (mut whole, part) = (leaves_at(call.operands, 0)?.clone(), leaves_at(call.operands, 1)?);
        let (positions, mask) = (positions(call, 2, part.len())?, leaves_at(call.operands, 7)?);
        let lanes = part.iter().copied().zip(mask.iter().copied().cycle());
        if let Some(indices) = self.indices(&positions, &whole) {
            for (index, (new, set)) in indices.into_iter().zip(lanes) {
                whole[index] = match self.known(set) {
                    Some(0) => whole[index],
                    Some(_) => new,
                    None => self.b.select(set, new, whole[index]),
                };
            }
            return Ok(whole);
        }
        let vector = self.spill(VECTOR, &whole);
        for (position, (new, set)) in positions.into_iter().zip(lanes) {
            self.when(set, &[], |lifter| {
                let place = lifter.element_of(vector, position);
                lifter.store(place, &[new]);
                smallvec![]
            });
        }
        Ok(self.load(vector, call.ty()?, whole.len()))
    }
}
