//! Takes a kernel from the front end to the form that both code generators read, and proves facts about it.
//!
//! [`FOR_KERNEL`] and [`FOR_VARIANT`] list the passes. Each has a name, by which a file in `kernel/filetests` runs it
//! alone. With `GPUGRIND_VERIFY` set, as in the tests of whole programs, the verifier runs after each.
//!
//! The proofs, in [`RaceFacts`], [`Ownership`] and [`gathers_whole_groups`], change nothing. They only ever say that a
//! fault cannot happen, so one that fails costs time and never a finding.

#![forbid(unsafe_code)]

mod conditions;
mod dump;
mod error;
mod feeders;
pub mod flow;
mod gauges;
pub mod inspector;
mod needs;
mod pipeline;
mod prepare;
mod prepared;
mod progress;
mod races;
mod together;

pub use checks::Assumptions;
pub use dump::Dump;
pub use error::Error;
pub use feeders::{Feeder, Feeders};
pub use gauges::{Gauge, gauges};
pub use needs::Needs;
pub use pipeline::{FOR_KERNEL, FOR_VARIANT, Options, Pass, instrument, prepare};
pub use prepared::{Frame, Placed, Prepared, Visits};
pub use races::{Ownership, RaceFacts, Range, Span, Switches};
pub use together::gathers_whole_groups;

/// Most launches keep their global ids and sizes below this, and code for them may compute in 32 bits.
pub const NARROW_IDS: u64 = 1 << 30;
