//! The C functions.

#![allow(non_snake_case)]

mod export;
mod functions;
#[cfg(test)]
mod header_test;
mod loader;
mod refused;
mod sysman;
