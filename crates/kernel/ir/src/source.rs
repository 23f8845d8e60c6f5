//! The source's view of a kernel's variables, for a debugger and for the words of a finding.

use serde::{Deserialize, Serialize};

use crate::{LocationId, SourceTypeId, VariableId};

/// What a debugger shows of a kernel's variables.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SourceView {
    /// They name each other by index.
    pub types: Vec<SourceType>,
    /// Those of all functions.
    pub variables: Vec<SourceVariable>,
    /// The pointers and numbers in the argument block, with their offsets. A name may have members, as in `grid.width`.
    pub captures: Vec<(u32, String, SourceTypeId)>,
    /// Those of local and global variables, by name.
    pub statics: Vec<(String, SourceTypeId)>,
}

impl SourceView {
    /// A type without its aliases.
    pub fn resolved(&self, id: SourceTypeId) -> &SourceType {
        let of =
            |ty: &&SourceType| if let SourceType::Alias { of, .. } = ty { Some(&self.types[of.index()]) } else { None };
        let chain = std::iter::successors(Some(&self.types[id.index()]), of);
        chain.take(self.types.len()).last().unwrap_or(&SourceType::Void)
    }

    /// Zero where it is not known.
    pub fn size_of(&self, mut id: SourceTypeId) -> u64 {
        let mut count = 1u64;
        for _ in 0..self.types.len() {
            match *self.resolved(id) {
                SourceType::Array { element, ref lengths } => {
                    (id, count) = (element, lengths.iter().fold(count, |all, one| all.saturating_mul((*one).into())));
                }
                SourceType::Scalar { bits, .. }
                | SourceType::Record { bits, .. }
                | SourceType::Enumeration { bits, .. } => {
                    return count.saturating_mul((bits / 8).into());
                }
                SourceType::Pointer { .. } => return count.saturating_mul(8),
                SourceType::Void | SourceType::Alias { .. } => break,
            }
        }
        0
    }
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
