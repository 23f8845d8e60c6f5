//! The OpenCL entry points: they look handles up and translate into the runtime's terms.
//!
//! `abi` has the API's types and conventions, and `calls` the functions' bodies, in safe code. `entries` lists the
//! functions once; the loader's table comes from that list. `clang` compiles OpenCL C.
//!
//! The runtime knows only allocations and addresses. A memory object is a range of device memory, and a mapping a copy
//! of it, so the checks on USM serve buffers too. What OpenCL adds goes along with each launch: a sub-buffer as
//! narrower bounds, and access flags and mapped bytes as restrictions. Those hold only for accesses that can be traced
//! to one argument.

mod abi;
mod callbacks;
mod calls;
mod compiler;
mod entries;

/// Warns of the objects that the program still has references to.
pub fn report_leaks() {
    <abi::OpenCl as ffi::Api>::table().report_leaks();
}
