//! Types and their sizes.

use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::{LLVMABISizeOfType, LLVMOffsetOfElement, LLVMStoreSizeOfType};

use super::Module;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(pub(super) LLVMTypeRef);

pub enum Shape {
    Void,
    Scalar(ir::Type),
    Vector(Type, u64),
    Array(Type, u64),
    Struct(Vec<Type>),
    Other,
}

impl Type {
    pub fn shape(self) -> Shape {
        let ty = self.0;
        // SAFETY: each query suits the kind that it is made for.
        unsafe {
            match LLVMGetTypeKind(ty) {
                LLVMVoidTypeKind => Shape::Void,
                LLVMIntegerTypeKind => u16::try_from(LLVMGetIntTypeWidth(ty))
                    .map_or(Shape::Other, |bits| Shape::Scalar(ir::Type::Int(bits))),
                LLVMHalfTypeKind => Shape::Scalar(ir::Type::F16),
                LLVMFloatTypeKind => Shape::Scalar(ir::Type::F32),
                LLVMDoubleTypeKind => Shape::Scalar(ir::Type::F64),
                // An opaque type of OpenCL, such as an event, is a handle.
                LLVMPointerTypeKind | LLVMTargetExtTypeKind => Shape::Scalar(ir::Type::Pointer),
                LLVMVectorTypeKind => Shape::Vector(Type(LLVMGetElementType(ty)), LLVMGetVectorSize(ty).into()),
                LLVMArrayTypeKind => Shape::Array(Type(LLVMGetElementType(ty)), LLVMGetArrayLength2(ty)),
                LLVMStructTypeKind => {
                    let members = 0..LLVMCountStructElementTypes(ty);
                    Shape::Struct(members.map(|index| Type(LLVMStructGetTypeAtIndex(ty, index))).collect())
                }
                _ => Shape::Other,
            }
        }
    }

    /// The type itself, or that of a vector's elements.
    pub fn scalar(self) -> Option<ir::Type> {
        match self.shape() {
            Shape::Scalar(scalar) => Some(scalar),
            Shape::Vector(element, _) => element.scalar(),
            _ => None,
        }
    }

    fn is_sized(self) -> bool {
        // SAFETY: any type may be asked.
        unsafe { LLVMTypeIsSized(self.0) != 0 }
    }
}

impl Module {
    /// The distance between two elements of an array.
    pub fn size_of(&self, ty: Type) -> u64 {
        // SAFETY: the type has a size.
        if ty.is_sized() { unsafe { LLVMABISizeOfType(self.layout(), ty.0) } } else { 0 }
    }

    /// The bytes that a load or a store touches.
    pub fn stored_size_of(&self, ty: Type) -> u64 {
        // SAFETY: the type has a size.
        if ty.is_sized() { unsafe { LLVMStoreSizeOfType(self.layout(), ty.0) } } else { 0 }
    }

    /// The offset and the type of a member of a struct.
    pub fn member_of(&self, ty: Type, index: u64) -> Option<(u64, Type)> {
        // SAFETY: the type is checked to be a struct with such a member.
        unsafe {
            let has = LLVMGetTypeKind(ty.0) == LLVMStructTypeKind && index < LLVMCountStructElementTypes(ty.0).into();
            let index = index as u32;
            has.then(|| (LLVMOffsetOfElement(self.layout(), ty.0, index), Type(LLVMStructGetTypeAtIndex(ty.0, index))))
        }
    }

    pub fn int_type(&self, bits: u32) -> Type {
        // SAFETY: the context is live.
        Type(unsafe { LLVMIntTypeInContext(self.context, bits.max(1)) })
    }

    pub fn void_type(&self) -> Type {
        // SAFETY: the context is live.
        Type(unsafe { LLVMVoidTypeInContext(self.context) })
    }
}
