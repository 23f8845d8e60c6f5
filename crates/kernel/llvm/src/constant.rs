//! Making constants.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::ffi::ask;
use crate::{Shape, Type, Value};

impl<'m> Type<'m> {
    /// The value whose bits are all zero.
    pub fn zero(self) -> Value<'m> {
        Value::new(ask!(!matches!(self.shape(), Shape::Void | Shape::Other), LLVMConstNull(self.raw)))
    }

    /// A value that must not matter.
    pub fn poison(self) -> Value<'m> {
        Value::new(ask!(LLVMGetPoison(self.raw)))
    }

    /// A value whose bits may be any.
    pub fn undefined(self) -> Value<'m> {
        Value::new(ask!(LLVMGetUndef(self.raw)))
    }

    /// An integer, or the bits of a float, in every lane. It is truncated or sign-extended.
    pub fn constant(self, bits: i64) -> Value<'m> {
        let (element, unused) = (self.element(), 64 - self.bits().clamp(1, 64));
        let integer = element.with(ir::Type::Int(self.bits() as u16));
        let whole =
            ask!(self.is_int() || self.is_float(), LLVMConstInt(integer.raw, (bits << unused >> unused) as u64, 1));
        self.repeated(ask!(LLVMConstBitCast(whole, element.raw)))
    }

    /// The nearest float, in every lane.
    pub fn float(self, value: f64) -> Value<'m> {
        self.repeated(ask!(self.is_float(), LLVMConstReal(self.element().raw, value)))
    }

    fn repeated(self, one: LLVMValueRef) -> Value<'m> {
        let repeat = |lanes: u32| ask!(LLVMConstVector(vec![one; lanes as usize].as_mut_ptr(), lanes));
        Value::new(self.lanes().map_or(one, repeat))
    }

    /// The vector 0, stride, 2 × stride, and so on.
    pub fn steps(self, stride: i64) -> Value<'m> {
        let step = |lane: u32| self.element().constant(stride.wrapping_mul(lane.into())).raw;
        let mut steps: Vec<LLVMValueRef> = (0..self.lanes().unwrap_or(1)).map(step).collect();
        Value::new(ask!(LLVMConstVector(steps.as_mut_ptr(), steps.len() as u32)))
    }

    /// A vector, an array or a struct. Nothing unless its parts are constants of the right types.
    pub fn composite(self, parts: &[Value<'m>]) -> Option<Value<'m>> {
        let (mut raw, count) = (parts.iter().map(|part| part.raw).collect::<Vec<_>>(), parts.len() as u64);
        let all_are = |ty: Type<'m>| parts.iter().all(|part| part.ty() == ty);
        Some(Value::new(match self.shape() {
            _ if !parts.iter().all(|part| part.is_constant()) => return None,
            Shape::Vector(element, length) if length == count && all_are(element) => {
                ask!(LLVMConstVector(raw.as_mut_ptr(), count as u32))
            }
            Shape::Array(element, length) if length == count && all_are(element) => {
                ask!(LLVMConstArray2(element.raw, raw.as_mut_ptr(), count))
            }
            Shape::Struct(members) if parts.iter().map(|part| part.ty()).eq(members.iter().copied()) => {
                ask!(LLVMConstNamedStruct(self.raw, raw.as_mut_ptr(), count as u32))
            }
            _ => return None,
        }))
    }

    /// The scalar or the vector that a load of these bytes gives.
    pub fn constant_from_bytes(self, bytes: &[u8]) -> Option<Value<'m>> {
        match self.shape() {
            _ if bytes.iter().all(|&byte| byte == 0) => Some(self.zero()),
            Shape::Scalar(scalar) if scalar != ir::Type::Pointer && scalar.bits() <= 64 => {
                Some(self.constant(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte))))
            }
            Shape::Vector(element, _) if element.scalar()?.bits() % 8 == 0 => {
                let chunks = bytes.chunks(element.bits() as usize / 8);
                self.composite(&chunks.map(|bytes| element.constant_from_bytes(bytes)).collect::<Option<Vec<_>>>()?)
            }
            _ => None,
        }
    }
}
