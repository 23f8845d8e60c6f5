//! Linux and the x86-64 processor, as a library needs them that lives in somebody else's process.
//!
//! The program may fork, set signal handlers, replace `malloc` or corrupt its heap at any time. Three rules follow.
//!
//! - A forked child owns nothing that its parent started. [`fork`] is the only way to ask whose something is.
//! - What [`signal::front`] runs takes no lock that the program may hold, and does not call the program's allocator.
//!   So [`unwind`] does without the dynamic loader's help, and [`thread`] has its threads started by another.
//! - An address that comes from the program is tried through the kernel before it is used: see [`memory`].
//!
//! Registers and instructions are named only in [`x86`].

pub mod errno;
pub mod fork;
pub mod interpose;
pub mod library;
pub mod mapping;
pub mod memory;
pub mod sharing;
pub mod signal;
pub mod stack;
pub mod thread;
pub mod thread_storage;
pub mod unwind;
pub mod x86;
