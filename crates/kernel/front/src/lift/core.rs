//! The instructions of SPIR-V's core that LLVM has nothing for.

use ir::{Binary, Builder, Compare, Math, Type, Unary, Value};
use smallvec::smallvec;
use spirv::{GroupOperation, Op};

use super::call::Call;
use super::lifter::Lifter;
use super::scalars::{Leaves, Scalars, leaves_at};
use super::{convert, floats, integers};
use crate::error::{Result, unsupported};
use crate::subject::{Subject, subject};

/// Gives a remainder the sign of its divisor.
fn floor_remainder(b: &mut Builder, remainder: Value, divisor: Value) -> Value {
    let zero = b.constant(b.type_of(remainder), 0);
    let inexact = b.compare(if b.type_of(zero).is_float() { Compare::FNe } else { Compare::Ne }, remainder, zero);
    let (own, wanted) = (b.sign_bit(remainder), b.sign_bit(divisor));
    let differs = b.binary(Binary::Xor, own, wanted);
    let (adjust, adjusted) = (b.and(inexact, differs), b.add(remainder, divisor));
    b.select(adjust, adjusted, remainder)
}

impl Lifter<'_, '_> {
    pub(super) fn core(&mut self, op: Op, operation: Option<GroupOperation>, call: &Call) -> Result<Leaves> {
        match (subject(op), operation) {
            (Some(Subject::Arithmetic), _) => arithmetic(&mut self.b, op, call),
            (Some(Subject::DotProduct { accumulates }), _) => integers::dot_product(&mut self.b, op, accumulates, call),
            (Some(Subject::Synchronization), _) => self.synchronization(op, call),
            (Some(Subject::Combining(combine)), Some(operation)) => self.combining(op, combine, operation, call),
            (Some(Subject::BallotCount), Some(operation)) => self.ballot_count(operation, call),
            (Some(Subject::Block), _) => self.sub_group_block(op == Op::SubgroupBlockWriteINTEL, call),
            (Some(Subject::Block2d), _) => self.sub_group_block_2d(op, call).map(|()| smallvec![]),
            (Some(Subject::Product), _) => self.sub_group_product(false, call),
            (Some(Subject::Clock), _) => {
                let time = self.b.value(ir::Op::Service(ir::Service::Clock, Vec::new()), Type::I64);
                Ok(self.b.repack(&[time], call.types))
            }
            _ => self.group(op, call),
        }
    }
}

fn arithmetic(b: &mut Builder, op: Op, call: &Call) -> Result<Leaves> {
    use Op::*;
    let (operands, ty) = (call.operands, call.ty()?);
    let with_second = |b: &mut Builder, kind, second: Leaves| {
        Ok(b.each(operands, |b, [x, y]| b.binary(kind, x, y))?.into_iter().chain(second).collect())
    };
    match op {
        SMod | FMod => b.each(operands, |b, [x, y]| {
            let remainder = if op == SMod { b.binary(Binary::SRem, x, y) } else { b.math(Math::Fmod, &[x, y]) };
            floor_remainder(b, remainder, y)
        }),
        VectorTimesScalar => b.each(operands, |b, [x, y]| b.mul(x, y)),
        FmaKHR => b.each(operands, |b, all: [_; 3]| b.math(Math::Fma, &all)),
        Dot => Ok(smallvec![floats::dot(b, operands)?]),
        IAddCarry | ISubBorrow => {
            let carries = b.each(operands, |b, [x, y]| {
                let limit = if op == IAddCarry { b.not(x) } else { x };
                let carry = b.compare(Compare::ULt, limit, y);
                b.resize(carry, ty)
            })?;
            with_second(b, if op == IAddCarry { Binary::Add } else { Binary::Sub }, carries)
        }
        UMulExtended | SMulExtended => {
            let high = b.each(operands, |b, [x, y]| integers::mul_hi(b, x, y, op == SMulExtended))?;
            with_second(b, Binary::Mul, high)
        }
        Any | All => {
            let kind = if op == Any { Binary::Or } else { Binary::And };
            Ok(leaves_at(operands, 0)?.iter().copied().reduce(|x, y| b.binary(kind, x, y)).into_iter().collect())
        }
        IsNan => b.each(operands, |b, [x]| b.is_nan(x)),
        IsInf => b.each(operands, |b, [x]| b.is_infinite(x)),
        IsFinite => b.each(operands, |b, [x]| floats::is_finite(b, x)),
        IsNormal => b.each(operands, |b, [x]| floats::is_normal(b, x)),
        SignBitSet => b.each(operands, |b, [x]| b.sign_bit(x)),
        BitReverse => b.each(operands, |b, [x]| b.unary(Unary::BitReverse, x)),
        BitCount => b.each(operands, |b, [x]| {
            let count = b.unary(Unary::PopCount, x);
            b.resize(count, ty)
        }),
        BitFieldInsert => {
            b.each(operands, |b, [base, field, offset, count]| integers::insert_field(b, base, field, offset, count))
        }
        BitFieldSExtract | BitFieldUExtract => b.each(operands, |b, [base, offset, count]| {
            integers::extract_field(b, base, offset, count, op == BitFieldSExtract)
        }),
        GenericPtrMemSemantics => b.each(operands, |b, [pointer]| {
            use spirv::MemorySemantics as Semantics;
            let spaces = [
                (ir::Space::Local, Semantics::WORKGROUP_MEMORY),
                (ir::Space::Global, Semantics::CROSS_WORKGROUP_MEMORY),
            ];
            spaces.into_iter().fold(b.constant(ty, 0), |otherwise, (space, semantics)| {
                let (inside, bits) =
                    (b.value(ir::Op::InSpace(space, pointer), Type::BOOL), b.constant(ty, semantics.bits().into()));
                b.select(inside, bits, otherwise)
            })
        }),
        ConvertFToBF16INTEL => b.each(operands, |b, [x]| convert::to_bfloat16_checked(b, x)),
        ConvertBF16ToFINTEL => b.each(operands, |b, [x]| convert::from_bfloat16(b, x)),
        RoundFToTF32INTEL => b.each(operands, |b, [x]| {
            let bits = convert::round_fraction(b, x, 13);
            b.reinterpret(bits, Type::F32)
        }),
        _ => unsupported(format!("Op{op:?}")),
    }
}
