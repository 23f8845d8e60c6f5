//! Intel's explicit SIMD, in which a work-item is a hardware thread and its vectors are the lanes.
//!
//! Each lane becomes scalar code, and each access an ordinary one behind a branch on its mask, so the checks need to
//! know nothing of ESIMD.

mod addresses;
mod barriers;
mod blocks;
mod dpas;
mod lanewise;
mod messages;
mod operands;
mod regions;
mod surfaces;

use ir::Value;
use smallvec::smallvec;

pub use self::addresses::restore_origins;
use super::call::Call;
use super::lifter::Lifter;
use super::scalars::Leaves;
use super::scalars::{Scalars, leaves_at, scalar_at};
use crate::error::Result;
use crate::esimd::Operation;

impl Lifter<'_, '_> {
    pub(super) fn esimd(&mut self, operation: Operation, call: &Call) -> Result<Leaves> {
        match operation {
            Operation::ReadRegion => self.read_region(call),
            Operation::WriteRegion => self.write_region(call),
            Operation::Lanewise(operation) => lanewise::apply(&mut self.b, operation, call),
            Operation::ReduceMask(kind) => {
                let mask = leaves_at(call.operands, 0)?.iter().copied();
                Ok(mask.reduce(|x, y| self.b.binary(kind, x, y)).into_iter().collect())
            }
            Operation::DotOfFour => {
                let products = self.b.each(call.operands, |b, [x, y]| b.mul(x, y))?;
                let sum = |four: &[Value]| vec![four[1..].iter().fold(four[0], |x, &y| self.b.add(x, y)); four.len()];
                Ok(products.chunks(4).flat_map(sum).collect())
            }
            Operation::Dpas { accumulates, paired } => self.dpas(accumulates, paired, call),
            Operation::SurfacePointer => Ok(leaves_at(call.operands, 0)?.clone()),
            Operation::SurfaceIndex => Ok(smallvec![self.surface_index(scalar_at(call.operands, 0)?)]),
            Operation::SurfaceBlock { stores, counts_bytes } => self.surface_block(stores, counts_bytes, call),
            Operation::MediaBlock { stores } => self.media_block(stores, call),
            Operation::WholeVariable { stores } => self.whole_variable(stores, call),
            Operation::Message(message) => self.message(message, call),
            Operation::Block2d { stores, described, transposed, packed } => {
                self.block_2d(stores, described.then_some((transposed, packed)), call)
            }
            Operation::SizeLocalMemory => self.size_local_memory(call).map(|()| smallvec![]),
            Operation::LocalPointer => {
                let offset = self.b.bits_of(scalar_at(call.operands, 0)?);
                Ok(smallvec![self.local_address(offset)])
            }
            Operation::Hint => Ok(call.types.iter().map(|&ty| self.b.constant(ty, 0)).collect()),
            _ => self.thread_synchronization(operation, call).map(|()| smallvec![]),
        }
    }
}
