//! Turns findings into reports: symbols, merging, suppressions, and the formats that people and programs read.
//!
//! A finding becomes a [`Report`] once a [`Symbolizer`] has looked its addresses up. A [`Collection`] drops those that
//! [`Suppressions`] match, merges those with one id, and folds those of one cause. Each format is a module that renders
//! what is left. Since a report is plain data, saved [`json`] can be merged and rendered again.
//!
//! The id comes from the kind and the user's lines, not from addresses or numbers, so a loop or many processes give one
//! report. In return, two faults of one kind on the same lines count as one, and only the first is worded.

#![forbid(unsafe_code)]

mod causes;
mod collection;
mod coverage;
mod excerpt;
mod fingerprint;
mod folded;
mod frame;
mod from_finding;
pub mod html;
pub mod json;
pub mod lcov;
mod libraries;
pub mod memcheck;
pub mod names;
mod openmp;
mod paths;
mod report;
pub mod sarif;
pub mod sources;
mod suppressions;
mod symbols;
pub mod table;
pub mod text;
mod variables;

pub use collection::{Added, Collection, Summary};
pub use coverage::{Coverage, Share};
pub use frame::Frame;
pub use libraries::Libraries;
pub use report::{Process, Report, Stack};
pub use suppressions::{Suppressions, SyntaxError, entry_for};
pub use symbols::{MemoryMap, Symbolizer};
