//! The types of values, and the spaces of memory.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

/// The type of a value. Signedness belongs to operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// An integer of that many bits. Only widths 8, 16, 32 and 64 are loaded, stored or passed to the engine.
    Int(u16),
    /// IEEE 754's binary16.
    F16,
    /// IEEE 754's binary32.
    F32,
    /// IEEE 754's binary64.
    F64,
    /// An address of 64 bits, in any space.
    Pointer,
}

impl Type {
    /// What comparisons give and branches take.
    pub const BOOL: Type = Type::Int(1);
    /// A byte.
    pub const I8: Type = Type::Int(8);
    /// OpenCL C's `short`.
    pub const I16: Type = Type::Int(16);
    /// OpenCL C's `int`.
    pub const I32: Type = Type::Int(32);
    /// OpenCL C's `long`, and the type of sizes and offsets.
    pub const I64: Type = Type::Int(64);

    /// Its width.
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Type::Int(bits) => bits.into(),
            Type::F16 => 16,
            Type::F32 => 32,
            Type::F64 | Type::Pointer => 64,
        }
    }

    /// What it takes in memory.
    #[inline]
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// Whether it is one of the three floating-point types.
    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32 | Type::F64)
    }

    /// Whether it is an integer, which a boolean is and a pointer is not.
    pub fn is_int(self) -> bool {
        matches!(self, Type::Int(_))
    }

    /// The integer type of the same width.
    pub fn as_int(self) -> Type {
        Type::Int(self.bits() as u16)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Pointer => write!(f, "ptr"),
            float => write!(f, "f{}", float.bits()),
        }
    }
}

impl FromStr for Type {
    type Err = ();

    fn from_str(word: &str) -> Result<Type, ()> {
        match word {
            "f16" => Ok(Type::F16),
            "f32" => Ok(Type::F32),
            "f64" => Ok(Type::F64),
            "ptr" => Ok(Type::Pointer),
            _ => word
                .strip_prefix('i')
                .and_then(|bits| bits.parse().ok())
                .filter(|bits| *bits > 0)
                .map(Type::Int)
                .ok_or(()),
        }
    }
}

/// Who shares a piece of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Space {
    /// One work-item.
    Private,
    /// One work-group.
    Local,
    /// All work-items, and the host.
    Global,
    /// As global, but no kernel writes it.
    Constant,
}
