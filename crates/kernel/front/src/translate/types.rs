//! SPIR-V's types, with their layout and their counterpart in LLVM.

use std::fmt::{self, Display};
use std::rc::Rc;

use spirv::{FPEncoding, StorageClass};

use crate::error::{Result, invalid, untranslatable};
use crate::layout::Layout;
use crate::link::Item;
use crate::matrix::Matrix;

pub struct Type<'p> {
    pub kind: Kind<'p>,
    pub layout: Layout,
    /// The scalars in it, with one for an empty part.
    pub leaves: u64,
    /// Set for a vector that is a work-item's share of a matrix.
    pub matrix: Option<Matrix>,
    /// Set for an integer that holds the bits of a float which LLVM's code does not compute with.
    pub encoding: Option<FPEncoding>,
    pub nesting: usize,
    pub llvm: llvm::Type<'p>,
}

pub enum Kind<'p> {
    Void,
    /// A boolean has one bit.
    Int(u32),
    Float(u32),
    /// An event is a pointer to nothing.
    Pointer {
        class: StorageClass,
        pointee: Option<Item>,
    },
    Vector(Rc<Type<'p>>, u64),
    Array(Rc<Type<'p>>, u64),
    /// Members with their offsets.
    Struct(Vec<(u64, Rc<Type<'p>>)>),
}

impl Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.llvm.fmt(f)
    }
}

impl<'p> Type<'p> {
    /// The type itself, or that of a vector's elements.
    pub fn scalar(&self) -> &Self {
        if let Kind::Vector(element, _) = &self.kind { element } else { self }
    }

    /// Of [`Type::scalar`].
    pub fn bits(&self) -> u32 {
        if let Kind::Int(bits) | Kind::Float(bits) = self.scalar().kind { bits } else { 64 }
    }

    pub fn is_void(&self) -> bool {
        matches!(self.kind, Kind::Void)
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.kind, Kind::Pointer { .. })
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Struct(_))
    }

    /// The offset and the type of a member or an element.
    pub fn part(&self, index: u64) -> Result<(u64, Rc<Type<'p>>)> {
        match &self.kind {
            Kind::Vector(element, count) | Kind::Array(element, count) if index < *count => {
                Ok((index * element.layout.size, element.clone()))
            }
            Kind::Struct(members) if index < members.len() as u64 => Ok(members[index as usize].clone()),
            // An address may lie beyond an array, and the length of a matrix's share is our own choice.
            Kind::Vector(..) | Kind::Array(..) => untranslatable(format!("the type {self} has no element {index}")),
            _ => invalid(format!("the type {self} has no part {index}")),
        }
    }

    /// The value whose bits are all zero. Void has none, and the builder refuses what stands for it.
    pub fn zero(&self) -> llvm::Value<'p> {
        if self.is_void() { self.llvm.poison() } else { self.llvm.zero() }
    }
}
