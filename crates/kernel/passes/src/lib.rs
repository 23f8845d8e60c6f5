//! Takes a kernel from the front end to the form that both code generators read, and proves facts about it.

#![forbid(unsafe_code)]

mod dump;
mod error;
pub mod flow;
mod instrument;
mod prepare;
mod races;
mod together;

pub use dump::Dump;
pub use error::Error;
pub use instrument::instrument;
pub use prepare::{Frame, Needs, Placed, Prepared, prepare};
pub use races::{Ownership, RaceFacts, Range, Span};
pub use together::gathers_whole_groups;

/// Most launches keep their global ids and sizes below this, and code for them may compute in 32 bits.
pub const NARROW_IDS: u64 = 1 << 30;
