//! A tolerant, panic-free SPIR-V reader.
//!
//! Producers use numbers that no published grammar has, and refer forward where the specification forbids it. So
//! [`Module::parse`] only splits the words into instructions and indexes them. An instruction is decoded, and can be
//! found wanting, when somebody asks for it.
//!
//! This is no validator. A fault in what nobody asks for, such as a function that no kernel reaches, goes unseen.

#![forbid(unsafe_code)]

pub mod debug;
mod error;
mod instruction;
mod module;
mod records;

pub use error::{Error, Result};
pub use grammar::{
    BuiltIn, Decoration, ExecutionMode, FPEncoding, FPRoundingMode, FunctionControl, FunctionParameterAttribute,
    GroupOperation, ImageOperands, LinkageType, MatrixMultiplyAccumulateOperands as ProductFlags, MemorySemantics, Op,
    OpenclStd100Op as OpenClOp, Scope, StorageClass,
};
pub use instruction::{Instruction, Instructions};
pub use module::{EntryPoint, InstructionSet, Linkage, Module};

/// The number by which instructions refer to a type, a value, a block or a function. No id is zero.
pub type Id = u32;
