//! The OpenCL entry points: they look handles up and translate into the runtime's terms.
//!
//! `abi` has the API's types and conventions, and `calls` the functions' bodies, in safe code. `entries` lists the
//! functions once; the loader's table comes from that list. `clang` compiles OpenCL C.

mod abi;
mod callbacks;
mod calls;
mod clang;
mod entries;

/// Warns of the objects that the program still has references to.
pub fn report_leaks() {
    <abi::OpenCl as ffi::Api>::table().report_leaks();
}
