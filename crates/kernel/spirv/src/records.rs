//! The numbers of debug records, which all encodings share.

use crate::{Id, Instruction};

/// A number or a boolean: its name, its bits and its encoding.
pub const TYPE_BASIC: u32 = 2;
/// The pointee, the storage class, and flags that tell a reference.
pub const TYPE_POINTER: u32 = 3;
/// Another type with `const` or the like.
pub const TYPE_QUALIFIER: u32 = 4;
/// The element's type, then the dimensions.
pub const TYPE_ARRAY: u32 = 5;
/// The element's type and the length.
pub const TYPE_VECTOR: u32 = 6;
/// A name, and the type that it stands for.
pub const TYPEDEF: u32 = 7;
/// Ends in pairs of a value and its name.
pub const TYPE_ENUM: u32 = 9;
/// A struct, a class or a union. Ends in its members.
pub const TYPE_COMPOSITE: u32 = 10;
pub const TYPE_MEMBER: u32 = 11;
pub const TYPE_INHERITANCE: u32 = 12;
/// Another type with the arguments of its template.
pub const TYPE_TEMPLATE: u32 = 14;
pub const GLOBAL_VARIABLE: u32 = 18;
pub const FUNCTION: u32 = 20;
pub const LEXICAL_BLOCK: u32 = 21;
pub const DISCRIMINATOR: u32 = 22;
pub const SCOPE: u32 = 23;
pub const NO_SCOPE: u32 = 24;
pub const INLINED_AT: u32 = 25;
pub const LOCAL_VARIABLE: u32 = 26;
pub const DECLARE: u32 = 28;
pub const VALUE: u32 = 29;
pub const SOURCE: u32 = 35;
pub const LINE: u32 = 103;
pub const NO_LINE: u32 = 104;

/// The operands of an extended instruction start after its type, result, set and number.
pub const FIRST: usize = 4;

/// The variable that an instruction describes, if it is such a record.
pub fn described_variable(instruction: Instruction) -> Option<Id> {
    instruction.get(FIRST + 7).filter(|_| instruction.get(3) == Some(GLOBAL_VARIABLE))
}
