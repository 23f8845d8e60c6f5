//! The source's view of a kernel's variables, which only a debugger needs.

use serde::{Deserialize, Serialize};

use crate::{LocationId, SourceTypeId, VariableId};

/// What a debugger shows of a kernel's variables.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SourceView {
    /// They name each other by index.
    pub types: Vec<SourceType>,
    /// Those of all functions.
    pub variables: Vec<SourceVariable>,
}

/// A variable that stays in memory. Each inlined call of its function has its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceVariable {
    /// As in the source.
    pub name: String,
    /// As the source declares it.
    pub ty: SourceTypeId,
    /// Whether its function takes it as an argument.
    pub is_parameter: bool,
    /// The memory that holds it.
    pub storage: VariableId,
    /// A place in the call that it belongs to.
    pub call: LocationId,
    /// From its declaration to the end of its block.
    pub lines: std::ops::RangeInclusive<u32>,
}

/// A type of the source language.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "named as DWARF's types and their attributes")]
pub enum SourceType {
    /// Also what is not understood.
    Void,
    Scalar {
        name: String,
        bits: u32,
        encoding: Encoding,
    },
    Pointer {
        to: SourceTypeId,
        is_reference: bool,
    },
    Alias {
        name: String,
        of: SourceTypeId,
    },
    /// The outermost length comes first.
    Array {
        element: SourceTypeId,
        lengths: Vec<u32>,
    },
    Record {
        name: String,
        bits: u32,
        members: Vec<SourceMember>,
    },
    Enumeration {
        name: String,
        bits: u32,
        values: Vec<(String, i64)>,
    },
}

/// How the bits of a scalar are read.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "named as DWARF's encodings")]
pub enum Encoding {
    Boolean,
    Float,
    Signed,
    Unsigned,
}

/// A member of a struct, a class or a union.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceMember {
    /// Nothing for a base class.
    pub name: Option<String>,
    /// As the source declares it.
    pub ty: SourceTypeId,
    /// Counted from the start of the record.
    pub first_bit: u32,
    /// Less than its type has for a bit-field.
    pub bits: u32,
}
