//! A sub-group's block reads and writes. Each work-item moves its own elements, so they get every check.

use checks::rules::sub_group_blocks::{MISALIGNED, UNEQUAL};
use ir::{Binary, Builtin, Compare, Op, Space, Type, Value};

use super::call::Call;
use super::groups::ACTIVE;
use super::lifter::Lifter;
use super::scalars::{Leaves, Scalars, leaves_at, scalar_at};
use crate::error::Result;

/// What `cl_intel_subgroups` asks of a read from global memory, and of all else.
const READ_ALIGNMENT: i64 = 4;
const ALIGNMENT: i64 = 16;

impl Lifter<'_, '_> {
    pub(super) fn sub_group_block(&mut self, writes: bool, call: &Call) -> Result<Leaves> {
        let (pointer, stored) =
            (scalar_at(call.operands, 0)?, writes.then(|| leaves_at(call.operands, 1)).transpose()?);
        let pointer = self.first_pointer(pointer);
        self.check_block_alignment(pointer, writes);
        let types: Vec<Type> =
            stored.map_or(call.types.into(), |values| values.iter().map(|&value| self.b.type_of(value)).collect());
        let (mut index, size) = (self.b.built_in(Builtin::SubGroupLocalId), self.b.built_in(Builtin::SubGroupMaxSize));
        let mut loaded = Leaves::new();
        for (position, ty) in types.into_iter().enumerate() {
            let place = self.element_at(pointer, index, 1, ty);
            match stored {
                Some(values) => self.store(place, &values[position..=position]),
                None => loaded.extend(self.load(place, ty, 1)),
            }
            index = self.b.add(index, size);
        }
        Ok(loaded)
    }

    /// A GPU takes that of the first work-item, and libraries rely on it. As an offset, it keeps its origin.
    fn first_pointer(&mut self, own: Value) -> Value {
        let b = &mut self.b;
        let address = b.bits_of(own);
        let first = ACTIVE.first(b, address);
        let distance = b.sub(first, address);
        let differs = b.compare_with(Compare::Ne, distance, 0);
        UNEQUAL.probe(b, differs, &[]);
        b.value(Op::Offset(own, distance), Type::Pointer)
    }

    fn check_block_alignment(&mut self, pointer: Value, writes: bool) {
        let b = &mut self.b;
        let mut needed = b.constant(Type::I64, ALIGNMENT);
        if !writes {
            let (is_local, less) =
                (b.value(Op::InSpace(Space::Local, pointer), Type::BOOL), b.constant(Type::I64, READ_ALIGNMENT));
            needed = b.select(is_local, needed, less);
        }
        let (address, low_bits) = (b.bits_of(pointer), b.binary_with(Binary::Sub, needed, 1));
        let (beyond, writes) = (b.and(address, low_bits), b.constant(Type::I32, writes.into()));
        let is_misaligned = b.compare_with(Compare::Ne, beyond, 0);
        MISALIGNED.probe(b, is_misaligned, &[beyond, needed, writes]);
    }
}
