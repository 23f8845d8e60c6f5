//! The C interface, described once.

#![allow(non_snake_case)]

mod code;
mod export;
mod functions;
#[cfg(test)]
mod header_test;
mod loader;
pub mod log;
mod pointer;
mod structs;
mod symbols;

pub use code::Code;
pub use pointer::{Address, Extensible, Header, In, Name, Opaque, Out};
pub use structs::*;

pub const fn version(minor: u32) -> u32 {
    1 << 16 | minor
}

/// The version that the driver claims. From 1.17 on, loaders read through handles.
pub const API_VERSION: u32 = version(13);
