//! Types.

use std::marker::PhantomData;

use llvm_sys::LLVMTypeKind::{self, *};
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::ffi::{ask, take_message};

/// Equal types have equal handles, but for structs that have names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type<'m> {
    pub(crate) raw: LLVMTypeRef,
    module: PhantomData<&'m ()>,
}

/// What a type is made of.
pub enum Shape<'m> {
    /// The result of what has none.
    Void,
    /// A number or a pointer.
    Scalar(ir::Type),
    /// The type of the elements, and how many there are.
    Vector(Type<'m>, u64),
    /// The type of the elements, and how many there are.
    Array(Type<'m>, u64),
    /// The types of the members.
    Struct(Vec<Type<'m>>),
    /// What no kernel computes with.
    Other,
}

impl<'m> Type<'m> {
    pub(crate) fn new(raw: LLVMTypeRef) -> Type<'m> {
        Type { raw, module: PhantomData }
    }

    pub(crate) fn number(context: LLVMContextRef, ty: ir::Type) -> Type<'m> {
        Type::new(match ty {
            ir::Type::F16 => ask!(LLVMHalfTypeInContext(context)),
            ir::Type::F32 => ask!(LLVMFloatTypeInContext(context)),
            ir::Type::F64 => ask!(LLVMDoubleTypeInContext(context)),
            _ => ask!(LLVMIntTypeInContext(context, ty.bits().max(1))),
        })
    }

    pub(crate) fn context(self) -> LLVMContextRef {
        ask!(LLVMGetTypeContext(self.raw))
    }

    fn kind(self) -> LLVMTypeKind {
        ask!(LLVMGetTypeKind(self.raw))
    }

    /// Takes the type apart, one level deep.
    pub fn shape(self) -> Shape<'m> {
        let ty = self.raw;
        // SAFETY: each query suits the kind that it is made for.
        unsafe {
            match self.kind() {
                LLVMVoidTypeKind => Shape::Void,
                LLVMIntegerTypeKind => u16::try_from(LLVMGetIntTypeWidth(ty))
                    .map_or(Shape::Other, |bits| Shape::Scalar(ir::Type::Int(bits))),
                LLVMHalfTypeKind => Shape::Scalar(ir::Type::F16),
                LLVMFloatTypeKind => Shape::Scalar(ir::Type::F32),
                LLVMDoubleTypeKind => Shape::Scalar(ir::Type::F64),
                LLVMPointerTypeKind => Shape::Scalar(ir::Type::Pointer),
                LLVMVectorTypeKind => Shape::Vector(Type::new(LLVMGetElementType(ty)), LLVMGetVectorSize(ty).into()),
                LLVMArrayTypeKind => Shape::Array(Type::new(LLVMGetElementType(ty)), LLVMGetArrayLength2(ty)),
                LLVMStructTypeKind => Shape::Struct((0..).map_while(|index| self.part(index)).collect()),
                _ => Shape::Other,
            }
        }
    }

    /// The type of a struct's member or of an array's element, if there is one at that index.
    pub fn part(self, index: u64) -> Option<Type<'m>> {
        match self.kind() {
            LLVMStructTypeKind if index < ask!(LLVMCountStructElementTypes(self.raw)).into() => {
                Some(Type::new(ask!(LLVMStructGetTypeAtIndex(self.raw, index as u32))))
            }
            LLVMArrayTypeKind if index < ask!(LLVMGetArrayLength2(self.raw)) => {
                Some(Type::new(ask!(LLVMGetElementType(self.raw))))
            }
            _ => None,
        }
    }

    /// The length of a vector, and nothing for other types.
    pub fn lanes(self) -> Option<u32> {
        (self.kind() == LLVMVectorTypeKind).then(|| ask!(LLVMGetVectorSize(self.raw)))
    }

    /// The type of a vector's elements, or else the type itself.
    pub fn element(self) -> Type<'m> {
        self.lanes().map_or(self, |_| Type::new(ask!(LLVMGetElementType(self.raw))))
    }

    /// [`Type::element`] as `ir` knows it.
    pub fn scalar(self) -> Option<ir::Type> {
        if let Shape::Scalar(scalar) = self.element().shape() { Some(scalar) } else { None }
    }

    /// The width of [`Type::element`], or zero if that is no scalar.
    pub fn bits(self) -> u32 {
        self.scalar().map_or(0, ir::Type::bits)
    }

    /// Whether this is an integer or a vector of them.
    pub fn is_int(self) -> bool {
        matches!(self.scalar(), Some(ir::Type::Int(_)))
    }

    /// Whether this is a float of any width or a vector of them.
    pub fn is_float(self) -> bool {
        self.scalar().is_some_and(ir::Type::is_float)
    }

    /// Whether this is one pointer, into any address space.
    pub fn is_pointer(self) -> bool {
        self.kind() == LLVMPointerTypeKind
    }

    /// Whether this is the result of what has none.
    pub fn is_void(self) -> bool {
        self.kind() == LLVMVoidTypeKind
    }

    /// Whether this is a struct or an array.
    pub fn is_aggregate(self) -> bool {
        matches!(self.kind(), LLVMStructTypeKind | LLVMArrayTypeKind)
    }

    /// Whether this is a struct without padding.
    pub fn is_packed(self) -> bool {
        self.kind() == LLVMStructTypeKind && ask!(LLVMIsPackedStruct(self.raw)) != 0
    }

    /// Whether memory can hold one.
    pub fn is_sized(self) -> bool {
        ask!(LLVMTypeIsSized(self.raw)) != 0
    }

    /// That of a pointer.
    pub fn address_space(self) -> u32 {
        ask!(self.is_pointer(), LLVMGetPointerAddressSpace(self.raw))
    }

    /// The name of a type that only its target understands, such as `spirv.Image`.
    pub fn target_name(self) -> Option<&'m str> {
        let name = || ask!(std::ffi::CStr::from_ptr(LLVMGetTargetExtTypeName(self.raw)));
        (self.kind() == LLVMTargetExtTypeKind).then(name)?.to_str().ok()
    }

    /// A vector of so many of [`Type::element`].
    pub fn vector(self, lanes: u32) -> Type<'m> {
        Type::new(ask!(lanes > 0 && self.scalar().is_some(), LLVMVectorType(self.element().raw, lanes)))
    }

    /// [`Type::vector`] if there are lanes, and else [`Type::element`].
    pub fn with_lanes(self, lanes: Option<u32>) -> Type<'m> {
        lanes.map_or(self.element(), |lanes| self.vector(lanes))
    }

    /// The type with as many lanes of another number. A pointer of `ir` is an integer of 64 bits.
    pub fn with(self, element: ir::Type) -> Type<'m> {
        Type::number(self.context(), element).with_lanes(self.lanes())
    }

    /// An array of so many of this type.
    pub fn array(self, length: u64) -> Type<'m> {
        Type::new(ask!(self.is_sized(), LLVMArrayType2(self.raw, length)))
    }
}

impl std::fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&ask!(take_message(LLVMPrintTypeToString(self.raw))))
    }
}
