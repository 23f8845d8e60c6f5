//! Reading what debug information says of the source's types.

use ir::Encoding;
use llvm_sys::debuginfo::LLVMMetadataKind::*;
use llvm_sys::debuginfo::*;

use crate::ffi::ask;
use crate::{Node, Value};

// Positions among the operands of nodes, which the C interface has no accessors for.
const VARIABLE_TYPE: usize = 3;
const BASE_TYPE: usize = 5;
const ELEMENTS: usize = 6;
const COUNT: usize = 0;

/// What kind of type a node describes.
#[derive(Clone, Copy, Debug)]
pub enum TypeTag {
    /// A number or a boolean.
    Scalar(Encoding),
    /// The address of its base type.
    Pointer,
    /// A `typedef` of its base type.
    Alias,
    /// Its base type with `const`, `volatile`, `restrict` or `_Atomic`.
    Qualified,
    /// Names for values of its base type.
    Enumeration,
    /// Its elements have the length of each dimension.
    Array,
    /// An array of one dimension that is computed with as a whole.
    Vector,
    /// A struct or a union, whose elements are its members.
    Record,
}

impl<'m> Node<'m> {
    /// A number or a flag of the node's own. It is no operand and the C interface has no accessor for it, so printing
    /// the node is the only way to it.
    fn printed_field(self, name: &str) -> Option<String> {
        // LLVM escapes the quotes within a string, so every second piece is a string, and is left out.
        let text: String = Value::new(self.as_value()).to_string().split('"').step_by(2).collect();
        let mut fields = text.split(['(', ',', ')']).filter_map(|field| field.trim_start().split_once(": "));
        fields.find(|(field, _)| *field == name).map(|(_, value)| value.to_owned())
    }

    /// Whether this is a variable that a function gets from its caller.
    pub fn is_parameter(self) -> bool {
        self.is_variable() && self.printed_field("arg").is_some()
    }

    /// Nothing for a member, and for what is no type.
    pub fn type_tag(self) -> Option<TypeTag> {
        // The numbers are DWARF's.
        Some(match self.is_type().then(|| ask!(LLVMGetDINodeTag(self.raw)))? {
            0x24 => TypeTag::Scalar(match self.printed_field("encoding")?.as_str() {
                "DW_ATE_boolean" => Encoding::Boolean,
                "DW_ATE_float" => Encoding::Float,
                "DW_ATE_unsigned" | "DW_ATE_unsigned_char" => Encoding::Unsigned,
                _ => Encoding::Signed,
            }),
            0x0f => TypeTag::Pointer,
            0x16 => TypeTag::Alias,
            0x26 | 0x35 | 0x37 | 0x47 => TypeTag::Qualified,
            0x04 => TypeTag::Enumeration,
            0x01 if ask!(LLVMDITypeGetFlags(self.raw)) & LLVMDIFlagVector != 0 => TypeTag::Vector,
            0x01 => TypeTag::Array,
            0x13 | 0x17 => TypeTag::Record,
            _ => return None,
        })
    }

    /// The type of a variable or a member, or the one that another is made from. Void has no node.
    pub fn base_type(self) -> Option<Node<'m>> {
        match self.kind() {
            _ if self.is_variable() => self.operand(VARIABLE_TYPE),
            LLVMDIDerivedTypeMetadataKind | LLVMDICompositeTypeMetadataKind => self.operand(BASE_TYPE),
            _ => None,
        }
    }

    /// The members of a record, or the dimensions of an array.
    pub fn elements(self) -> Vec<Node<'m>> {
        let is_composite = matches!(self.kind(), LLVMDICompositeTypeMetadataKind);
        is_composite.then(|| self.operand(ELEMENTS)).flatten().map(Node::entries).unwrap_or_default()
    }

    /// The length of an array's dimension, if it is constant.
    pub fn count(self) -> Option<u32> {
        let count = matches!(self.kind(), LLVMDISubrangeMetadataKind).then(|| self.operand(COUNT))??;
        count.constant()?.int()?.try_into().ok()
    }

    /// Those of a member within its record. A type's start at zero.
    pub fn bits(self) -> std::ops::Range<u32> {
        if !self.is_type() {
            return 0..0;
        }
        let (start, size) =
            ask!((LLVMDITypeGetOffsetInBits(self.raw) as u32, LLVMDITypeGetSizeInBits(self.raw) as u32));
        start..start.saturating_add(size)
    }
}
