//! Variables, addresses, loads and stores.
//!
//! An access has the alignment of its type until [`Value::aligned`] states another.

use llvm_sys::core::*;
use llvm_sys::{LLVMAtomicOrdering, LLVMAtomicRMWBinOp};

use super::{Builder, Operand, build};
use crate::ffi::UNNAMED;
use crate::{Shape, Type, Value};

/// Memory for one value that is only read and written whole. LLVM turns it into phis.
#[derive(Clone, Copy, Debug)]
pub struct Variable<'m> {
    address: Value<'m>,
    ty: Type<'m>,
}

impl<'m> Builder<'m> {
    /// Makes room on the stack, here. Only what is in a function's first block is part of its frame.
    pub fn alloca(self, ty: Type<'m>) -> Value<'m> {
        build!(self, ty.is_sized() && self.owns(ty), self.pointer(), &[], LLVMBuildAlloca(ty.raw, UNNAMED))
    }

    /// The address of so many bytes in the function's frame.
    pub fn reserve(self, bytes: u64, align: u32) -> Value<'m> {
        self.at_entry().alloca(self.number(ir::Type::Int(8)).array(bytes)).aligned(align)
    }

    /// A new variable of the function, which is not set.
    pub fn variable(self, ty: Type<'m>) -> Variable<'m> {
        Variable { address: self.at_entry().alloca(ty), ty }
    }

    /// What a variable holds now.
    pub fn get(self, variable: Variable<'m>) -> Value<'m> {
        self.load(variable.ty, variable.address)
    }

    /// Gives a variable a value of its type.
    pub fn set(self, variable: Variable<'m>, value: impl Operand<'m>) {
        let value = value.of_type(variable.ty);
        if self.admits(value.ty() == variable.ty, "Store", &[value]) {
            self.store(value, variable.address);
        }
    }

    /// Reads a value of any type that has a size.
    pub fn load(self, ty: Type<'m>, address: Value<'m>) -> Value<'m> {
        let suits = ty.is_sized() && self.owns(ty) && address.ty().is_pointer();
        build!(self, suits, ty, &[address], LLVMBuildLoad2(ty.raw, address.raw, UNNAMED))
    }

    /// Gives the instruction, for stating more about it.
    pub fn store(self, value: Value<'m>, address: Value<'m>) -> Value<'m> {
        let suits = value.ty().is_sized() && address.ty().is_pointer();
        build!(self, suits, self.module.void_type(), &[value, address], LLVMBuildStore(value.raw, address.raw))
    }

    /// A `getelementptr`, which may leave its object. The first index counts values of `ty`, and the others go into it.
    pub fn index(self, ty: Type<'m>, base: Value<'m>, indices: &[Value<'m>]) -> Value<'m> {
        let part = |ty: Type<'m>, index: &Value<'m>| match ty.shape() {
            Shape::Array(element, _) | Shape::Vector(element, _) => Some(element),
            _ => ty.part(index.int().filter(|_| index.ty().bits() == 32)? as u64),
        };
        let leads_in = indices.iter().skip(1).try_fold(ty, part).is_some();
        let suits = leads_in && ty.is_sized() && self.owns(ty) && base.ty().is_pointer();
        let suits = suits && indices.iter().all(|index| index.ty().is_int());
        let (mut raw, operands) =
            (indices.iter().map(|index| index.raw).collect::<Vec<_>>(), [&[base], indices].concat());
        build!(
            self,
            suits,
            base.ty(),
            &operands,
            LLVMBuildGEP2(ty.raw, base.raw, raw.as_mut_ptr(), raw.len() as u32, UNNAMED)
        )
    }

    /// The address so many bytes further.
    pub fn at(self, base: Value<'m>, offset: impl Operand<'m>) -> Value<'m> {
        self.index(self.number(ir::Type::Int(8)), base, &[self.i64(offset)])
    }

    /// The address `index` times `scale` bytes further. A vector of indices gives a vector of addresses.
    pub fn at_scaled(self, base: Value<'m>, index: Value<'m>, scale: u64) -> Value<'m> {
        self.index(self.number(ir::Type::Int(8)).array(scale), base, &[index])
    }

    /// Sign-extends or truncates an index to 64 bits, and multiplies it.
    pub fn scale(self, index: Value<'m>, step: i64) -> Value<'m> {
        self.mul(self.resize_signed(index, ir::Type::I64), step)
    }

    /// Reads at an offset, whatever the alignment is.
    pub fn field(self, ty: Type<'m>, base: Value<'m>, offset: impl Operand<'m>) -> Value<'m> {
        self.load(ty, self.at(base, offset)).aligned(1)
    }

    /// Writes at an offset, whatever the alignment is.
    pub fn set_field(self, value: Value<'m>, base: Value<'m>, offset: impl Operand<'m>) {
        self.store(value, self.at(base, offset)).aligned(1);
    }

    /// Reads one element of an array of `ty`.
    pub fn element(self, ty: Type<'m>, array: Value<'m>, index: Value<'m>) -> Value<'m> {
        self.load(ty, self.index(ty, array, &[index]))
    }

    /// A sequentially consistent `atomicrmw`, which gives the old value.
    pub(super) fn atomic_rmw(self, operation: LLVMAtomicRMWBinOp, address: Value<'m>, value: Value<'m>) -> Value<'m> {
        let (ty, order) = (value.ty(), LLVMAtomicOrdering::LLVMAtomicOrderingSequentiallyConsistent);
        let suits = address.ty().is_pointer() && ty.bits().is_power_of_two();
        build!(self, suits, ty, &[address, value], LLVMBuildAtomicRMW(operation, address.raw, value.raw, order, 0))
    }
}
