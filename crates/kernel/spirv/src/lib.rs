//! A tolerant, panic-free SPIR-V reader.
//!
//! Producers use numbers that no published grammar has, and refer forward where the specification forbids it. So
//! [`Module::parse`] only splits the words into instructions and indexes them. An instruction is decoded, and can be
//! found wanting, when somebody asks for it.

#![forbid(unsafe_code)]

pub mod debug;
mod instruction;
mod module;

pub use grammar::{
    BuiltIn, Decoration, ExecutionMode, FPRoundingMode, FunctionParameterAttribute, GroupOperation, LinkageType,
    MemorySemantics, Op, OpenclStd100Op as OpenClOp, Scope, StorageClass,
};
pub use instruction::{Instruction, Instructions};
pub use module::{EntryPoint, InstructionSet, Linkage, Module};

pub type Id = u32;

/// Why a module cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// It breaks a rule of SPIR-V.
    #[error("{0}")]
    Invalid(String),
    /// It may be right, and is beyond this reader.
    #[error("{0}")]
    Unsupported(String),
}

pub type Result<T> = std::result::Result<T, Error>;
