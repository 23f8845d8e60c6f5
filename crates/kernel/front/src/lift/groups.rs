//! What the work-items of a work-group or a sub-group do together.

use ir::{Binary, Builder, Builtin, Collective, CollectiveKind, Combine, Compare, Scope, Type, Unary, Value};
use smallvec::smallvec;
use spirv::{GroupOperation, Op};

use super::atomics::group;
use super::call::Call;
use super::lifter::Lifter;
use super::scalars::{Leaves, Scalars, leaves_at, scalar_at};
use super::work_items::{ballot_words, first_bits, linear};
use crate::error::{Result, unsupported};

/// Who takes part.
#[derive(Clone, Copy)]
pub struct Members {
    group: Scope,
    partial: bool,
}

pub const WHOLE: Members = Members { group: Scope::SubGroup, partial: false };
pub const ACTIVE: Members = Members { group: Scope::SubGroup, partial: true };

impl Members {
    fn of(op: Op, call: &Call) -> Result<Members> {
        let non_uniform = Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32;
        Ok(Members {
            group: group(call)?,
            partial: non_uniform.contains(&(op as u32)) || op == Op::GroupNonUniformRotateKHR,
        })
    }

    fn apply(self, b: &mut Builder, kind: CollectiveKind, value: Value, source: Option<Value>) -> Value {
        let ty = if kind == CollectiveKind::Ballot { Type::I32 } else { b.type_of(value) };
        b.value(ir::Op::Collective(Collective { kind, group: self.group, partial: self.partial, value, source }), ty)
    }

    fn each(self, b: &mut Builder, kind: CollectiveKind, values: &[Value]) -> Leaves {
        values.iter().map(|&value| self.apply(b, kind, value, None)).collect()
    }

    pub fn shuffle(self, b: &mut Builder, values: &[Value], source: Value) -> Leaves {
        let source = b.resize(source, Type::I32);
        values.iter().map(|&value| self.apply(b, CollectiveKind::Shuffle, value, Some(source))).collect()
    }
}

/// Whether any of the values is not that of the group's first work-item.
pub fn differ(b: &mut Builder, group: Scope, values: &[Value]) -> Value {
    let own: Leaves = values.iter().map(|&value| b.bits_of(value)).collect();
    let first = b.constant(Type::I32, 0);
    let firsts = Members { group, partial: true }.shuffle(b, &own, first);
    own.into_iter().zip(firsts).fold(b.constant(Type::BOOL, 0), |so_far, (own, first)| {
        let differs = b.compare(Compare::Ne, own, first);
        b.or(so_far, differs)
    })
}

/// The work-item's id in its sub-group, combined with an operand.
fn relative(b: &mut Builder, kind: Binary, operand: Value) -> Value {
    let (id, operand) = (b.built_in(Builtin::SubGroupLocalId), b.resize(operand, Type::I32));
    b.binary(kind, id, operand)
}

/// The bits of a ballot that stand for work-items.
fn ballot_bits(b: &mut Builder, ballot: &[Value]) -> Value {
    let size = b.built_in(Builtin::SubGroupSize);
    let present = first_bits(b, size);
    b.and(ballot[0], present)
}

fn ballot_bit(b: &mut Builder, ballot: &[Value], index: Value) -> Value {
    let index = b.resize(index, Type::I32);
    let shifted = b.binary(Binary::LShr, ballot[0], index);
    b.resize(shifted, Type::BOOL)
}

impl Lifter<'_, '_> {
    pub(super) fn combining(
        &mut self,
        op: Op,
        combine: Combine,
        operation: GroupOperation,
        call: &Call,
    ) -> Result<Leaves> {
        let kind = match (operation, call.constant(2)) {
            (GroupOperation::Reduce, _) => CollectiveKind::Reduce(combine),
            (GroupOperation::InclusiveScan, _) => CollectiveKind::InclusiveScan(combine),
            (GroupOperation::ExclusiveScan, _) => CollectiveKind::ExclusiveScan(combine),
            (GroupOperation::ClusteredReduce, Some(size @ (1 | 2 | 4 | 8 | 16 | 32))) => {
                CollectiveKind::ClusteredReduce(combine, size as u32)
            }
            _ => return unsupported(format!("Op{op:?} as {operation:?} with these operands")),
        };
        Ok(Members::of(op, call)?.each(&mut self.b, kind, leaves_at(call.operands, 1)?))
    }

    pub(super) fn ballot_count(&mut self, operation: GroupOperation, call: &Call) -> Result<Leaves> {
        let b = &mut self.b;
        let id = b.built_in(Builtin::SubGroupLocalId);
        let end = match operation {
            GroupOperation::InclusiveScan => b.binary_with(Binary::Add, id, 1),
            GroupOperation::ExclusiveScan => id,
            _ => b.built_in(Builtin::SubGroupSize),
        };
        let counted = first_bits(b, end);
        let bits = b.and(leaves_at(call.operands, 1)?[0], counted);
        let count = b.unary(Unary::PopCount, bits);
        Ok(smallvec![b.resize(count, call.ty()?)])
    }

    pub(super) fn group(&mut self, op: Op, call: &Call) -> Result<Leaves> {
        use Op::*;
        if (SubgroupShuffleINTEL as u32..=SubgroupBlockWriteINTEL as u32).contains(&(op as u32)) {
            return self.intel_sub_group(op, call);
        }
        let (b, members) = (&mut self.b, Members::of(op, call)?);
        let (values, scalar) = (|| leaves_at(call.operands, 1), |index| scalar_at(call.operands, index));
        let source = match op {
            GroupAll | GroupNonUniformAll => {
                return Ok(members.each(b, CollectiveKind::Reduce(Combine::And), values()?));
            }
            GroupAny | GroupNonUniformAny => {
                return Ok(members.each(b, CollectiveKind::Reduce(Combine::Or), values()?));
            }
            GroupNonUniformBroadcastFirst => return Ok(members.each(b, CollectiveKind::First, values()?)),
            GroupNonUniformElect => {
                let id = b.built_in(Builtin::SubGroupLocalId);
                let first = members.apply(b, CollectiveKind::First, id, None);
                return Ok(smallvec![b.compare(Compare::Eq, id, first)]);
            }
            GroupNonUniformAllEqual => {
                let same = values()?.iter().fold(b.constant(Type::BOOL, 1), |so_far, &value| {
                    let first = members.apply(b, CollectiveKind::First, value, None);
                    let same =
                        b.compare(if b.type_of(value).is_float() { Compare::FEq } else { Compare::Eq }, value, first);
                    b.and(so_far, same)
                });
                return Ok(members.each(b, CollectiveKind::Reduce(Combine::And), &[same]));
            }
            GroupNonUniformBallot => {
                let bits = members.apply(b, CollectiveKind::Ballot, scalar(1)?, None);
                return Ok(ballot_words(b, bits));
            }
            GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract => {
                let index =
                    if op == GroupNonUniformInverseBallot { b.built_in(Builtin::SubGroupLocalId) } else { scalar(2)? };
                return Ok(smallvec![ballot_bit(b, values()?, index)]);
            }
            GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB => {
                let (bits, lowest) = (ballot_bits(b, values()?), op == GroupNonUniformBallotFindLSB);
                let zeros = b.unary(if lowest { Unary::TrailingZeros } else { Unary::LeadingZeros }, bits);
                let index = if lowest { zeros } else { b.binary_with(Binary::Xor, zeros, 31) };
                return Ok(smallvec![b.resize(index, call.ty()?)]);
            }
            GroupAsyncCopy => return self.async_copy(members.group, call),
            GroupWaitEvents => return self.wait_for_copies(members.group, call),
            GroupBroadcast | GroupNonUniformBroadcast | GroupNonUniformShuffle => {
                linear(b, leaves_at(call.operands, 2)?, Builtin::LocalSize)
            }
            GroupNonUniformShuffleXor => relative(b, Binary::Xor, scalar(2)?),
            GroupNonUniformShuffleUp => relative(b, Binary::Sub, scalar(2)?),
            GroupNonUniformShuffleDown => relative(b, Binary::Add, scalar(2)?),
            GroupNonUniformRotateKHR => {
                let size = scalar(3).unwrap_or_else(|_| b.built_in(Builtin::SubGroupMaxSize));
                let within = b.binary_with(Binary::Sub, size, 1);
                let (moved, id) = (relative(b, Binary::Add, scalar(2)?), b.built_in(Builtin::SubGroupLocalId));
                super::integers::bit_select(b, id, moved, within)
            }
            _ => return unsupported(format!("Op{op:?}")),
        };
        Ok(members.shuffle(b, values()?, source))
    }

    fn intel_sub_group(&mut self, op: Op, call: &Call) -> Result<Leaves> {
        let b = &mut self.b;
        let (values, scalar) = (|index| leaves_at(call.operands, index), |index| scalar_at(call.operands, index));
        match op {
            Op::SubgroupShuffleINTEL => Ok(ACTIVE.shuffle(b, values(0)?, scalar(1)?)),
            Op::SubgroupShuffleXorINTEL => {
                let source = relative(b, Binary::Xor, scalar(1)?);
                Ok(ACTIVE.shuffle(b, values(0)?, source))
            }
            // These read from two sub-groups' worth of values in a row, one of which is the sub-group's own.
            Op::SubgroupShuffleDownINTEL | Op::SubgroupShuffleUpINTEL => {
                let down = op == Op::SubgroupShuffleDownINTEL;
                let (own, other) = if down { (values(0)?, values(1)?) } else { (values(1)?, values(0)?) };
                let index = relative(b, if down { Binary::Add } else { Binary::Sub }, scalar(2)?);
                let size = b.built_in(Builtin::SubGroupMaxSize);
                let (inside, last) = (b.compare(Compare::ULt, index, size), b.binary_with(Binary::Sub, size, 1));
                let source = b.and(index, last);
                let near = ACTIVE.shuffle(b, own, source);
                if own == other {
                    return Ok(near);
                }
                let far = ACTIVE.shuffle(b, other, source);
                b.each(&[near, far], |b, [near, far]| b.select(inside, near, far))
            }
            _ => {
                let stored = (op == Op::SubgroupBlockWriteINTEL).then(|| values(1)).transpose()?;
                let types: Vec<Type> =
                    stored.map_or(call.types.into(), |values| values.iter().map(|&value| b.type_of(value)).collect());
                let (mut index, size) = (b.built_in(Builtin::SubGroupLocalId), b.built_in(Builtin::SubGroupMaxSize));
                let mut loaded = Leaves::new();
                for (position, ty) in types.into_iter().enumerate() {
                    let place = self.element_at(scalar(0)?, index, 1, ty);
                    match stored {
                        Some(values) => self.store(place, &values[position..=position]),
                        None => loaded.extend(self.load(place, ty, 1)),
                    }
                    index = self.b.add(index, size);
                }
                Ok(loaded)
            }
        }
    }
}
