//! The ids and sizes that a work-item can ask for.

use ir::{Binary, Builder, Builtin, Type, Value};
use llvm::Opcode;
use smallvec::smallvec;
use spirv::BuiltIn;

use super::lifter::Lifter;
use super::scalars::{Leaves, Scalars};
use crate::error::{Result, unsupported};

fn dimensions(b: &mut Builder, which: fn(u8) -> Builtin) -> [Value; 3] {
    [0, 1, 2].map(|dimension| b.built_in(which(dimension)))
}

/// The position of up to three ids within a range.
pub fn linear(b: &mut Builder, ids: &[Value], size: fn(u8) -> Builtin) -> Value {
    let ids: Leaves = ids.iter().take(3).map(|&id| b.resize(id, Type::I64)).collect();
    ids.iter().zip(0..3).rev().skip(1).fold(ids[ids.len() - 1], |outer, (&id, dimension)| {
        let size = b.built_in(size(dimension));
        let start = b.mul(outer, size);
        b.add(start, id)
    })
}

pub fn local_linear_id(b: &mut Builder) -> Value {
    let ids = dimensions(b, Builtin::LocalId);
    linear(b, &ids, Builtin::LocalSize)
}

pub fn work_group_size(b: &mut Builder) -> Value {
    volume(b, Builtin::LocalSize)
}

fn volume(b: &mut Builder, size: fn(u8) -> Builtin) -> Value {
    let [x, y, z] = dimensions(b, size);
    let plane = b.mul(x, y);
    b.mul(plane, z)
}

/// One bit for each of the first work-items of a sub-group, of which there are at most 32.
pub fn first_bits(b: &mut Builder, count: Value) -> Value {
    let (ones, count) = (b.constant(Type::I64, -1), b.resize(count, Type::I64));
    let beyond = b.binary(Binary::Shl, ones, count);
    let within = b.not(beyond);
    b.resize(within, Type::I32)
}

/// A ballot's four words.
pub fn ballot_words(b: &mut Builder, first: Value) -> Leaves {
    let zero = b.constant(Type::I32, 0);
    smallvec![first, zero, zero, zero]
}

fn sub_group_mask(b: &mut Builder, which: BuiltIn) -> Leaves {
    let (id, size) = (b.built_in(Builtin::SubGroupLocalId), b.built_in(Builtin::SubGroupSize));
    let next = b.binary_with(Binary::Add, id, 1);
    let (start, end) = match which {
        BuiltIn::SubgroupEqMask => (id, next),
        BuiltIn::SubgroupGeMask => (id, size),
        BuiltIn::SubgroupGtMask => (next, size),
        BuiltIn::SubgroupLeMask => (b.constant(Type::I32, 0), next),
        _ => (b.constant(Type::I32, 0), id),
    };
    let (below_start, below_end) = (first_bits(b, start), first_bits(b, end));
    let mask = b.binary(Binary::Xor, below_start, below_end);
    ballot_words(b, mask)
}

fn elements(b: &mut Builder, which: BuiltIn) -> Result<Leaves> {
    use BuiltIn::*;
    let mut vector = |which| Ok(dimensions(b, which).into_iter().collect());
    let scalar = match which {
        GlobalInvocationId => return vector(Builtin::GlobalId),
        GlobalSize => return vector(Builtin::GlobalSize),
        GlobalOffset => return vector(Builtin::GlobalOffset),
        LocalInvocationId => return vector(Builtin::LocalId),
        WorkgroupSize => return vector(Builtin::LocalSize),
        EnqueuedWorkgroupSize => return vector(Builtin::FullLocalSize),
        WorkgroupId => return vector(Builtin::GroupId),
        NumWorkgroups => return vector(Builtin::GroupCount),
        SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
            return Ok(sub_group_mask(b, which));
        }
        LocalInvocationIndex => local_linear_id(b),
        GlobalLinearId => {
            let (ids, offsets) = (dimensions(b, Builtin::GlobalId), dimensions(b, Builtin::GlobalOffset));
            let ids = [0, 1, 2].map(|dimension| b.sub(ids[dimension], offsets[dimension]));
            linear(b, &ids, Builtin::GlobalSize)
        }
        WorkDim => b.built_in(Builtin::Dimensions),
        SubgroupId => b.built_in(Builtin::SubGroupId),
        SubgroupLocalInvocationId => b.built_in(Builtin::SubGroupLocalId),
        SubgroupSize => b.built_in(Builtin::SubGroupSize),
        SubgroupMaxSize => b.built_in(Builtin::SubGroupMaxSize),
        NumSubgroups => b.built_in(Builtin::SubGroupCount),
        NumEnqueuedSubgroups => {
            let (items, size) = (volume(b, Builtin::FullLocalSize), b.built_in(Builtin::SubGroupMaxSize));
            let (items, shift) = (b.resize(items, Type::I32), b.unary(ir::Unary::TrailingZeros, size));
            let last = b.binary_with(Binary::Sub, items, 1);
            let last = b.binary(Binary::LShr, last, shift);
            b.binary_with(Binary::Add, last, 1)
        }
        _ => return unsupported(format!("the built-in variable {which:?}")),
    };
    Ok(smallvec![scalar])
}

impl<'a> Lifter<'a, '_> {
    /// A load from `address`, which is that far into the variable.
    pub(super) fn read_built_in(
        &mut self,
        which: BuiltIn,
        mut address: llvm::Value<'a>,
        distance: Option<i64>,
        types: &[Type],
    ) -> Result<Leaves> {
        let elements = elements(&mut self.b, which)?;
        let width = self.b.type_of(elements[0]).bytes();
        let first = match distance {
            Some(distance) if distance % i64::from(width) == 0 => (distance / i64::from(width)) as usize,
            None if types.len() == 1 => {
                let mut distance = self.b.constant(Type::I64, 0);
                while address.opcode().is_some() {
                    if address.is(Opcode::LLVMGetElementPtr) {
                        distance = self.displace(distance, address)?;
                    }
                    address = address.operand(0);
                }
                let index = self.b.binary_with(Binary::LShr, distance, width.ilog2().into());
                let element = self.b.pick(&elements, index);
                return Ok(smallvec![self.b.resize(element, types[0])]);
            }
            _ => return unsupported(format!("reading a part of an element of the built-in variable {which:?}")),
        };
        // A vector of three is sometimes loaded as one of four.
        let read = |(index, &ty): (usize, &Type)| match elements.get(first.saturating_add(index)) {
            Some(&element) => self.b.resize(element, ty),
            None => self.b.constant(ty, 0),
        };
        Ok(types.iter().enumerate().map(read).collect())
    }
}
