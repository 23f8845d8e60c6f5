//! Changing instructions, and adding new ones.

use std::ffi::{CStr, CString};

use llvm_sys::LLVMAttributeFunctionIndex;
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use llvm_sys::prelude::*;

use super::value::ask;
use super::{IntPredicate, Module, Opcode, Shape, Type, Value};

const UNNAMED: *const std::ffi::c_char = c"".as_ptr();

impl Value {
    pub fn set_volatile(self, volatile: bool) {
        ask!(self.is_access(), LLVMSetVolatile(self.0, volatile.into()));
    }

    pub fn set_align(self, align: u32) {
        ask!(self.is_access() && align.is_power_of_two(), LLVMSetAlignment(self.0, align));
    }

    pub fn set_operand(self, index: usize, value: Value) {
        let suits = self.is_instruction() && self.operand(index).ty() == value.ty();
        ask!(suits, LLVMSetOperand(self.0, index as u32, value.0));
    }

    /// Removes an instruction that has no user.
    pub fn erase(self) {
        ask!(self.is_instruction() && self.users().next().is_none(), LLVMInstructionEraseFromParent(self.0));
    }

    /// Removes an instruction, whose users get another value.
    pub fn replace(self, with: Value) {
        ask!(self.ty() == with.ty() && self != with, LLVMReplaceAllUsesWith(self.0, with.0));
        self.erase();
    }
}

/// Inserts instructions before another, with its source location.
pub struct Inserter<'m>(&'m Module);

impl Module {
    pub fn before(&self, instruction: Value) -> Inserter<'_> {
        ask!(instruction.is_instruction(), LLVMPositionBuilderBefore(self.builder, instruction.0));
        ask!(LLVMSetCurrentDebugLocation2(self.builder, LLVMInstructionGetDebugLoc(instruction.0)));
        Inserter(self)
    }

    fn metadata_kind(&self, name: &CStr) -> u32 {
        ask!(LLVMGetMDKindIDInContext(self.context, name.as_ptr(), name.count_bytes() as u32))
    }

    /// Attaches empty metadata to an instruction.
    pub fn mark(&self, instruction: Value, name: &CStr) {
        let empty =
            ask!(LLVMMetadataAsValue(self.context, LLVMMDNodeInContext2(self.context, std::ptr::null_mut(), 0)));
        ask!(instruction.is_instruction(), LLVMSetMetadata(instruction.0, self.metadata_kind(name), empty));
    }

    pub fn is_marked(&self, instruction: Value, name: &CStr) -> bool {
        !ask!(instruction.is_instruction(), LLVMGetMetadata(instruction.0, self.metadata_kind(name))).is_null()
    }

    /// Gives a function an attribute that takes no value, or whose value is zero.
    pub fn add_attribute(&self, function: Value, name: &str) {
        let kind = ask!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
        let attribute = ask!(kind != 0, LLVMCreateEnumAttribute(self.context, kind, 0));
        ask!(function.is_function(), LLVMAddAttributeAtIndex(function.0, LLVMAttributeFunctionIndex, attribute));
    }

    /// Declares a function, unless there is one of that name, which must then have this type.
    pub fn declare(&self, name: &str, result: Type, parameters: &[Type], attributes: &[&str]) -> Value {
        let name = CString::new(name).unwrap_or_default();
        Value::new(ask!(LLVMGetNamedFunction(self.raw, name.as_ptr()))).unwrap_or_else(|| {
            let mut types: Vec<LLVMTypeRef> = parameters.iter().map(|ty| ty.0).collect();
            let ty = ask!(LLVMFunctionType(result.0, types.as_mut_ptr(), types.len() as u32, 0));
            let function = Value(ask!(LLVMAddFunction(self.raw, name.as_ptr(), ty)));
            attributes.iter().for_each(|attribute| self.add_attribute(function, attribute));
            function
        })
    }

    pub fn zero(&self, ty: Type) -> Value {
        Value(ask!(!matches!(ty.shape(), Shape::Void | Shape::Other), LLVMConstNull(ty.0)))
    }

    pub fn int(&self, bits: u32, value: u64) -> Value {
        Value(ask!(LLVMConstInt(self.int_type(bits).0, value & (u64::MAX >> (64 - bits.clamp(1, 64))), 0)))
    }

    /// The scalar or the vector that a load of these bytes gives.
    pub fn constant_from_bytes(&self, ty: Type, bytes: &[u8]) -> Option<Value> {
        match ty.shape() {
            _ if bytes.iter().all(|&byte| byte == 0) => Some(self.zero(ty)),
            Shape::Scalar(scalar) if scalar != ir::Type::Pointer && scalar.bits() <= 64 => {
                let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
                Some(Value(ask!(LLVMConstBitCast(self.int(scalar.bits(), bits).0, ty.0))))
            }
            Shape::Vector(element, count) if element.scalar()?.bits() % 8 == 0 => {
                let chunks = bytes.chunks(self.stored_size_of(element) as usize);
                let elements = chunks.map(|bytes| Some(self.constant_from_bytes(element, bytes)?.0));
                let mut elements: Vec<LLVMValueRef> = elements.collect::<Option<_>>()?;
                let whole = elements.len() as u64 == count;
                Some(Value(ask!(whole, LLVMConstVector(elements.as_mut_ptr(), count as u32))))
            }
            _ => None,
        }
    }
}

impl Inserter<'_> {
    pub fn call(&self, function: Value, arguments: &[Value]) -> Value {
        let suits = function.parameters().map(Value::ty).eq(arguments.iter().map(|argument| argument.ty()));
        let mut raw: Vec<LLVMValueRef> = arguments.iter().map(|argument| argument.0).collect();
        let ty = ask!(LLVMGlobalGetValueType(function.0));
        Value(ask!(suits, LLVMBuildCall2(self.0.builder, ty, function.0, raw.as_mut_ptr(), raw.len() as u32, UNNAMED)))
    }

    pub fn binary(&self, opcode: Opcode, a: Value, b: Value) -> Value {
        Value(ask!(a.ty() == b.ty(), LLVMBuildBinOp(self.0.builder, opcode, a.0, b.0, UNNAMED)))
    }

    pub fn equal(&self, a: Value, b: Value) -> Value {
        Value(ask!(a.ty() == b.ty(), LLVMBuildICmp(self.0.builder, IntPredicate::LLVMIntEQ, a.0, b.0, UNNAMED)))
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        Value(ask!(
            then.ty() == otherwise.ty(),
            LLVMBuildSelect(self.0.builder, condition.0, then.0, otherwise.0, UNNAMED)
        ))
    }

    /// A phi or a select that chooses as another does, with one value for all its alternatives.
    pub fn choice_like(&self, choice: Value, value: Value) -> Value {
        if choice.is(Opcode::LLVMSelect) {
            // The builder would fold a select of constants, and has no way to make a bare one.
            let frozen = Value(ask!(LLVMBuildFreeze(self.0.builder, value.0, UNNAMED)));
            return self.select(choice.operand(0), frozen, frozen);
        }
        let phi = Value(ask!(LLVMBuildPhi(self.0.builder, value.ty().0, UNNAMED)));
        for (block, _) in choice.incoming() {
            ask!(LLVMAddIncoming(phi.0, [value.0].as_mut_ptr(), [block.0].as_mut_ptr(), 1));
        }
        phi
    }

    /// Sign-extends or truncates an index to 64 bits, and multiplies it.
    pub fn scale(&self, index: Value, step: i64) -> Value {
        let suits = matches!(index.ty().shape(), Shape::Scalar(ir::Type::Int(_)));
        let wide = Value(ask!(suits, LLVMBuildIntCast2(self.0.builder, index.0, self.0.int_type(64).0, 1, UNNAMED)));
        self.binary(Opcode::LLVMMul, wide, self.0.int(64, step as u64))
    }

    pub fn offset(&self, pointer: Value, bytes: Value) -> Value {
        let (suits, mut indices) = (pointer.ty().scalar() == Some(ir::Type::Pointer), [bytes.0]);
        Value(ask!(
            suits,
            LLVMBuildGEP2(self.0.builder, self.0.int_type(8).0, pointer.0, indices.as_mut_ptr(), 1, UNNAMED)
        ))
    }

    pub fn load(&self, ty: Type, address: Value, align: u32) -> Value {
        let load = Value(ask!(LLVMBuildLoad2(self.0.builder, ty.0, address.0, UNNAMED)));
        load.set_align(align);
        load
    }

    pub fn store(&self, value: Value, address: Value, align: u32) -> Value {
        let store = Value(ask!(LLVMBuildStore(self.0.builder, value.0, address.0)));
        store.set_align(align);
        store
    }
}
