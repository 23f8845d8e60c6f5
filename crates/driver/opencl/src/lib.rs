//! The OpenCL entry points: they look handles up and translate into the runtime's terms.
//!
//! `abi` describes the C interface once; the functions and the loader's table come from it. `calls` holds the
//! functions' bodies, in safe code. `clang` compiles OpenCL C.

mod abi;
mod callbacks;
mod calls;
mod clang;
mod failure;
mod handle;

pub use handle::report_leaks;
