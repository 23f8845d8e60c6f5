//! The types and conventions of the C interface.

#![allow(non_snake_case)]

mod answers;
mod api;
pub mod code;
mod structs;
pub mod symbols;

pub use answers::{Answer, AnswerBytes, AnswerList, Chained, Header};
pub(crate) use api::object;
pub use api::{Failure, In, LevelZero, Out, Result};
pub use code::Code;
pub use ffi::{Address, Handle, Status, require};
pub use structs::*;

pub const fn version(minor: u32) -> u32 {
    1 << 16 | minor
}

/// The version that the driver claims. From 1.17 on, loaders read through handles.
pub const API_VERSION: u32 = version(13);
