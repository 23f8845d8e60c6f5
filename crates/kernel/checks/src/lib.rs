//! The checks that are woven into a kernel.

#![forbid(unsafe_code)]

pub mod unwritten;
