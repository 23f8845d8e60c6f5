//! Sizes and offsets, by a module's data layout.

use llvm_sys::LLVMValueKind::{LLVMConstantFPValueKind, LLVMConstantIntValueKind};
use llvm_sys::core::*;
use llvm_sys::target::*;
use smallvec::SmallVec;

use crate::ffi::{UNNAMED, ask, c_string};
use crate::{Module, Opcode, Shape, Type, Value};

/// What a `getelementptr` adds to its pointer.
#[derive(Default)]
pub struct Displacement<'m> {
    /// In bytes.
    pub constant: i64,
    /// Signed indices, each with the bytes of one step.
    pub scaled: SmallVec<[(Value<'m>, i64); 2]>,
}

impl Module {
    /// `layout` is written as LLVM's language reference says.
    pub fn set_data_layout(&mut self, layout: &str) {
        ask!(LLVMSetDataLayout(self.raw, c_string(layout).as_ptr()));
    }

    fn layout(&self) -> LLVMTargetDataRef {
        ask!(LLVMGetModuleDataLayout(self.raw))
    }

    /// The distance between two elements of an array.
    pub fn size_of(&self, ty: Type) -> u64 {
        if ty.is_sized() { ask!(LLVMABISizeOfType(self.layout(), ty.raw)) } else { 0 }
    }

    /// The bytes that a load or a store touches.
    pub fn stored_size_of(&self, ty: Type) -> u64 {
        if ty.is_sized() { ask!(LLVMStoreSizeOfType(self.layout(), ty.raw)) } else { 0 }
    }

    /// The offset and the type of a member of a struct.
    pub fn member_of<'m>(&self, ty: Type<'m>, index: u64) -> Option<(u64, Type<'m>)> {
        let is_struct = ask!(LLVMGetTypeKind(ty.raw)) == llvm_sys::LLVMTypeKind::LLVMStructTypeKind;
        let member = ty.part(index).filter(|_| is_struct && ty.is_sized())?;
        Some((ask!(LLVMOffsetOfElement(self.layout(), ty.raw, index as u32)), member))
    }

    /// Of an instruction or a constant expression.
    pub fn displacement<'m>(&self, gep: Value<'m>) -> Displacement<'m> {
        let mut ty = gep.indexed_type();
        let mut sum = Displacement::default();
        for (position, index) in gep.operands().skip(1).enumerate() {
            if position > 0 {
                if let Some((offset, member)) = index.int().and_then(|index| self.member_of(ty, index as u64)) {
                    (sum.constant, ty) = (sum.constant.wrapping_add(offset as i64), member);
                    continue;
                }
                if let Shape::Array(element, _) | Shape::Vector(element, _) = ty.shape() {
                    ty = element;
                }
            }
            let step = self.size_of(ty) as i64;
            match index.int() {
                Some(index) => sum.constant = sum.constant.wrapping_add(index.wrapping_mul(step)),
                None => sum.scaled.push((index, step)),
            }
        }
        sum
    }

    /// What a pointer is derived from by offsets and casts alone, and the distance to it if that is constant.
    pub fn origin<'m>(&self, mut pointer: Value<'m>) -> (Value<'m>, Option<i64>) {
        let mut distance = Some(0i64);
        loop {
            match pointer.opcode() {
                Some(Opcode::LLVMGetElementPtr) => {
                    let step = self.displacement(pointer);
                    distance = distance.filter(|_| step.scaled.is_empty()).map(|sum| sum.wrapping_add(step.constant));
                }
                Some(Opcode::LLVMBitCast | Opcode::LLVMAddrSpaceCast) => {}
                _ => return (pointer, distance),
            }
            pointer = pointer.operand(0);
        }
    }

    /// The bits of a constant integer or float, 64 at a time from the lowest.
    pub fn words_of(&self, constant: Value) -> Option<SmallVec<[i64; 2]>> {
        if !matches!(constant.kind(), LLVMConstantIntValueKind | LLVMConstantFPValueKind) {
            return None;
        }
        let Shape::Scalar(scalar) = constant.ty().shape() else { return None };
        let (bits, ty) = (scalar.bits(), constant.ty().with(scalar.as_int()));
        let whole = Value::new(ask!(LLVMConstBitCast(constant.raw, ty.raw)));
        if bits <= 64 {
            return Some([whole.int()?].into_iter().collect());
        }
        // On constants the builder folds, and inserts nothing.
        let shifted = |by: u32| ask!(LLVMBuildLShr(self.inserter(), whole.raw, ty.constant(by.into()).raw, UNNAMED));
        let word = |by: u32| Value::new(ask!(LLVMConstTrunc(shifted(by), ty.with(ir::Type::I64).raw))).int();
        (0..bits).step_by(64).map(word).collect()
    }
}
