//! Taking vectors, arrays and structs apart, and putting them together.

use llvm_sys::core::*;

use super::{Builder, Operand, build};
use crate::ffi::UNNAMED;
use crate::{Type, Value};

fn is_lane_of(vector: Value, lane: Value) -> bool {
    vector.ty().lanes().is_some() && lane.ty().is_int() && lane.ty().lanes().is_none()
}

impl<'m> Builder<'m> {
    /// One element of a vector.
    pub fn lane(self, vector: Value<'m>, lane: impl Operand<'m>) -> Value<'m> {
        let (lane, ty) = (self.i32(lane), vector.ty().element());
        build!(
            self,
            is_lane_of(vector, lane),
            ty,
            &[vector, lane],
            LLVMBuildExtractElement(vector.raw, lane.raw, UNNAMED)
        )
    }

    /// The vector with another element in one lane.
    pub fn with_lane(self, vector: Value<'m>, lane: impl Operand<'m>, element: Value<'m>) -> Value<'m> {
        let (lane, ty) = (self.i32(lane), vector.ty());
        let (suits, operands) = (is_lane_of(vector, lane) && element.ty() == ty.element(), [vector, element, lane]);
        build!(self, suits, ty, &operands, LLVMBuildInsertElement(vector.raw, element.raw, lane.raw, UNNAMED))
    }

    /// Picks elements from two vectors, numbered one after the other. Where a pick is `None`, any will do.
    pub fn shuffle<P: Into<Option<u32>>>(
        self,
        a: Value<'m>,
        b: Value<'m>,
        picks: impl IntoIterator<Item = P>,
    ) -> Value<'m> {
        let (word, lanes) = (self.number(ir::Type::I32), a.ty().lanes().unwrap_or(0));
        let picks: Vec<Option<u32>> = picks.into_iter().map(Into::into).collect();
        let parts: Vec<Value> = picks.iter().map(|pick| pick.map_or(word.poison(), |pick| self.i32(pick))).collect();
        let suits = lanes > 0 && b.ty() == a.ty() && picks.iter().flatten().all(|pick| *pick < 2 * lanes);
        let mask = word.vector(parts.len().max(1) as u32).composite(&parts).filter(|_| suits);
        let raw = mask.map_or(std::ptr::null_mut(), |mask| mask.raw);
        build!(self, mask.is_some(), a.ty(), &[a, b], LLVMBuildShuffleVector(a.raw, b.raw, raw, UNNAMED))
    }

    /// Picks elements from one vector.
    pub fn pick(self, vector: Value<'m>, picks: impl IntoIterator<Item = u32>) -> Value<'m> {
        self.shuffle(vector, vector.ty().poison(), picks)
    }

    /// A scalar in every lane that `like` has. It stays a scalar if that is no vector.
    pub fn splat(self, like: Type<'m>, scalar: Value<'m>) -> Value<'m> {
        let Some(lanes) = like.lanes() else { return scalar };
        self.pick(self.with_lane(like.poison(), self.i64(0), scalar), (0..lanes).map(|_| 0))
    }

    /// Joins one or more vectors into one, padded to a power of two of them.
    pub fn concatenate(self, mut parts: Vec<Value<'m>>) -> Value<'m> {
        while parts.len() > 1 {
            let lanes = 2 * parts[0].ty().lanes().unwrap_or(1);
            parts = parts.chunks(2).map(|pair| self.shuffle(pair[0], pair[pair.len() - 1], 0..lanes)).collect();
        }
        parts[0]
    }

    /// One member of a struct, or one element of an array.
    pub fn member(self, aggregate: Value<'m>, index: u32) -> Value<'m> {
        let part = aggregate.ty().part(index.into());
        let ty = part.unwrap_or(aggregate.ty());
        build!(self, part.is_some(), ty, &[aggregate], LLVMBuildExtractValue(aggregate.raw, index, UNNAMED))
    }

    /// The struct or the array with another value at the end of a path of indices.
    pub fn with_member(self, aggregate: Value<'m>, path: &[u32], value: Value<'m>) -> Value<'m> {
        let Some((&index, rest)) = path.split_first() else { return value };
        let value = if rest.is_empty() { value } else { self.with_member(self.member(aggregate, index), rest, value) };
        let (ty, operands) = (aggregate.ty(), [aggregate, value]);
        let suits = ty.part(index.into()) == Some(value.ty());
        build!(self, suits, ty, &operands, LLVMBuildInsertValue(aggregate.raw, value.raw, index, UNNAMED))
    }

    /// A struct of these values.
    pub fn tuple(self, members: &[Value<'m>]) -> Value<'m> {
        let types: Vec<Type> = members.iter().map(|member| member.ty()).collect();
        let empty = self.module.struct_type(&types, false).zero();
        (0..).zip(members).fold(empty, |all, (index, member)| self.with_member(all, &[index], *member))
    }
}
