//! Turns findings into reports: symbols, merging, suppressions, and the formats that people and programs read.

#![forbid(unsafe_code)]

mod collection;
mod excerpt;
mod fingerprint;
pub mod html;
pub mod json;
pub mod memcheck;
pub mod names;
mod paths;
mod report;
pub mod sarif;
mod suppressions;
mod symbols;
pub mod text;

pub use collection::{Added, Collection, Summary};
pub use report::{Frame, Process, Report, Stack};
pub use suppressions::{Suppressions, SyntaxError, entry_for};
pub use symbols::{MemoryMap, Symbolizer};
