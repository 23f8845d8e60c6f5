//! Tests of `ir`, the passes and the checks that need no compiler and no engine.
//!
//! A [`TestFile`] is a kernel, then commands, each with the output that it is expected to give. `files/` has them by
//! subject, and `docs/internals/testing.md` lists the commands. [`random`] makes kernels that nobody would write.
//! The engines run both kinds too, in `engine/conformance`, and have to agree with the interpreter.

#![forbid(unsafe_code)]

mod facts;
mod file;
mod launch;
mod outcome;
pub mod random;
mod stage;
mod writer;

pub use file::{TestFile, all_files};
pub use launch::Launch;
pub use outcome::{Outcome, Sighting};
pub use stage::Stage;
pub use writer::Writer;
