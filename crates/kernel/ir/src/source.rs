//! The source's view of a kernel's variables, which only a debugger needs.

use serde::{Deserialize, Serialize};

use crate::{LocationId, VariableId, index};

index!(
    /// Index into [`SourceView::types`].
    SourceTypeId
);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SourceView {
    pub types: Vec<SourceType>,
    pub variables: Vec<SourceVariable>,
}

/// A variable that stays in memory. Each inlined call of its function has its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceVariable {
    pub name: String,
    pub ty: SourceTypeId,
    pub is_parameter: bool,
    pub storage: VariableId,
    /// A place in the call that it belongs to.
    pub call: LocationId,
    /// From its declaration to the end of its block.
    pub lines: std::ops::RangeInclusive<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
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

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Encoding {
    Boolean,
    Float,
    Signed,
    Unsigned,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceMember {
    /// Nothing for a base class.
    pub name: Option<String>,
    pub ty: SourceTypeId,
    pub first_bit: u32,
    pub bits: u32,
}
