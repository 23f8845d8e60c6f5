//! What the work-items of a work-group or a sub-group do together.

use ir::{Binary, Builder, Builtin, Collective, CollectiveKind, Combine, Compare, Scope, Type, Unary, Value};
use smallvec::smallvec;
use spirv::{GroupOperation, Op};

use super::call::Call;
use super::lifter::Lifter;
use super::orders::group;
use super::scalars::{Leaves, Scalars, leaves_at, scalar_at};
use super::work_items::{ballot_words, first_bits, linear};
use crate::error::{Result, unsupported};

/// Who takes part, and whether that orders their accesses.
#[derive(Clone, Copy)]
pub struct Members {
    group: Scope,
    partial: bool,
    orders: bool,
}

/// For SYCL's operations on matrices, which are barriers.
pub const WHOLE: Members = Members { group: Scope::SubGroup, partial: false, orders: true };
/// For what a lowering passes between work-items.
pub const ACTIVE: Members = Members { group: Scope::SubGroup, partial: true, orders: false };

impl Members {
    fn apply(self, b: &mut Builder, kind: CollectiveKind, value: Value, source: Option<Value>) -> Value {
        let ty = if kind == CollectiveKind::Ballot { Type::I32 } else { b.type_of(value) };
        let Members { group, partial, orders } = self;
        b.value(ir::Op::Collective(Collective { kind, group, partial, orders, value, source }), ty)
    }

    fn each(self, b: &mut Builder, kind: CollectiveKind, values: &[Value]) -> Leaves {
        values.iter().map(|&value| self.apply(b, kind, value, None)).collect()
    }

    pub fn first(self, b: &mut Builder, value: Value) -> Value {
        self.apply(b, CollectiveKind::First, value, None)
    }

    pub fn shuffle(self, b: &mut Builder, values: &[Value], source: Value) -> Leaves {
        let source = b.resize(source, Type::I32);
        values.iter().map(|&value| self.apply(b, CollectiveKind::Shuffle, value, Some(source))).collect()
    }

    /// One that the program asks for, which may name a work-item that does not exist.
    fn checked_shuffle(self, b: &mut Builder, values: &[Value], source: Value) -> Leaves {
        let source = b.resize(source, Type::I32);
        let results = self.shuffle(b, values, source);
        checks::rules::lanes::check_source(b, self.group, source, &results);
        results
    }
}

/// Whether any of the values is not that of the group's first work-item.
pub fn differ(b: &mut Builder, group: Scope, values: &[Value]) -> Value {
    let own: Leaves = values.iter().map(|&value| b.bits_of(value)).collect();
    let firsts = if group == Scope::SubGroup {
        ACTIVE.each(b, CollectiveKind::First, &own)
    } else {
        let first = b.constant(Type::I32, 0);
        Members { group, partial: false, orders: false }.shuffle(b, &own, first)
    };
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

/// The bits of a ballot that count: one for each work-item of the launch's largest sub-group.
fn ballot_bits(b: &mut Builder, ballot: &[Value]) -> Value {
    let size = b.built_in(Builtin::SubGroupMaxSize);
    let present = first_bits(b, size);
    b.and(ballot[0], present)
}

fn ballot_bit(b: &mut Builder, ballot: &[Value], index: Value) -> Value {
    let index = b.resize(index, Type::I32);
    let shifted = b.binary(Binary::LShr, ballot[0], index);
    b.resize(shifted, Type::BOOL)
}

impl Lifter<'_, '_> {
    fn members(&self, op: Op, call: &Call) -> Result<Members> {
        let non_uniform = Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32;
        let (group, partial) = (group(call)?, non_uniform.contains(&(op as u32)) || op == Op::GroupNonUniformRotateKHR);
        let orders = self.form.groups_order_memory && (!partial || group == Scope::SubGroup);
        Ok(Members { group, partial, orders })
    }

    /// Reports a sub-group that has another size than `lanes`, or of which only a part is here.
    pub(super) fn expect_sub_group_of(&mut self, lanes: u32) {
        let size = self.b.built_in(Builtin::SubGroupSize);
        let (differs, needed) =
            (self.b.compare_with(Compare::Ne, size, lanes.into()), self.b.constant(Type::I32, lanes.into()));
        self.report_if(differs, checks::rules::matrices::OTHER_SUB_GROUP, &[size, needed]);
        Members { orders: false, ..WHOLE }.first(&mut self.b, needed);
    }

    /// Reports the work-items whose arguments are not those of the first in their sub-group.
    pub(super) fn expect_uniform(&mut self, arguments: &[Value], rule: checks::Rule) {
        let varying: Leaves = arguments.iter().copied().filter(|&argument| self.known(argument).is_none()).collect();
        let unequal = differ(&mut self.b, Scope::SubGroup, &varying);
        self.report_if(unequal, rule, &[]);
    }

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
            // Portable code has branches for larger sub-groups than any here.
            (GroupOperation::ClusteredReduce, Some(size @ 1..)) if size.count_ones() == 1 => {
                CollectiveKind::ClusteredReduce(combine, size.min(32) as u32)
            }
            _ => return unsupported(format!("Op{op:?} as {operation:?} with these operands")),
        };
        Ok(self.members(op, call)?.each(&mut self.b, kind, leaves_at(call.operands, 1)?))
    }

    pub(super) fn ballot_count(&mut self, operation: GroupOperation, call: &Call) -> Result<Leaves> {
        let b = &mut self.b;
        let id = b.built_in(Builtin::SubGroupLocalId);
        let end = match operation {
            GroupOperation::InclusiveScan => b.binary_with(Binary::Add, id, 1),
            GroupOperation::ExclusiveScan => id,
            _ => b.built_in(Builtin::SubGroupMaxSize),
        };
        let counted = first_bits(b, end);
        let bits = b.and(leaves_at(call.operands, 1)?[0], counted);
        let count = b.unary(Unary::PopCount, bits);
        Ok(smallvec![b.resize(count, call.ty()?)])
    }

    pub(super) fn group(&mut self, op: Op, call: &Call) -> Result<Leaves> {
        use Op::*;
        if (SubgroupShuffleINTEL as u32..=SubgroupShuffleXorINTEL as u32).contains(&(op as u32)) {
            return self.intel_shuffle(op, call);
        }
        let (members, b) = (self.members(op, call)?, &mut self.b);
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
        Ok(members.checked_shuffle(b, values()?, source))
    }

    fn intel_shuffle(&mut self, op: Op, call: &Call) -> Result<Leaves> {
        let (b, members) = (&mut self.b, Members { orders: self.form.groups_order_memory, ..ACTIVE });
        let (values, scalar) = (|index| leaves_at(call.operands, index), |index| scalar_at(call.operands, index));
        match op {
            Op::SubgroupShuffleINTEL => Ok(members.checked_shuffle(b, values(0)?, scalar(1)?)),
            Op::SubgroupShuffleXorINTEL => {
                let source = relative(b, Binary::Xor, scalar(1)?);
                Ok(members.checked_shuffle(b, values(0)?, source))
            }
            // These read from two sub-groups' worth of values in a row, one of which is the sub-group's own.
            _ => {
                let down = op == Op::SubgroupShuffleDownINTEL;
                let (own, other) = if down { (values(0)?, values(1)?) } else { (values(1)?, values(0)?) };
                let index = relative(b, if down { Binary::Add } else { Binary::Sub }, scalar(2)?);
                let size = b.built_in(Builtin::SubGroupMaxSize);
                let (inside, last) = (b.compare(Compare::ULt, index, size), b.binary_with(Binary::Sub, size, 1));
                let source = b.and(index, last);
                let mut results = members.shuffle(b, own, source);
                if own != other {
                    let far = members.shuffle(b, other, source);
                    results = b.each(&[results, far], |b, [near, far]| b.select(inside, near, far))?;
                }
                // This is also what SYCL's shifts become, which promise nothing beyond the ends.
                let is_shift = own == other && self.form.groups_order_memory;
                checks::rules::lanes::check_source(b, Scope::SubGroup, if is_shift { index } else { source }, &results);
                Ok(results)
            }
        }
    }
}
