//! What the engines share: addresses and the host's side of memory, programs and their prepared kernels, what a launch
//! binds and has to watch, and the findings that its faults become.
//!
//! A launch goes through this crate in the same order on every engine:
//!
//! 1. A [`program`] gives a [`CoreKernel`], which has been translated and prepared, or read from the cache.
//! 2. [`bindings`] finds the [`memory`] behind each of its arguments.
//! 3. [`watch`] decides which accesses could race, and earlier [`verdicts`] or an [`inspection`] clear most of those.
//! 4. The engine runs it, and counts what goes wrong in a [`faults::Tally`].
//! 5. [`faults`] words the tally, and [`Touched`] makes the footprints. Counts of coverage and samples for
//!    [`efficiency`] go to the launcher.
//!
//! Only the fourth step is an engine's own, so both find the same faults in the same memory and report them in the same
//! words.

pub mod bindings;
mod capture;
pub mod compiling;
mod coverage;
mod dialect;
pub mod efficiency;
mod execution;
pub mod faults;
pub mod inspection;
mod kernel;
pub mod memory;
mod polled;
pub mod print;
pub mod program;
mod touched;
mod variables;
pub mod verdicts;
pub mod watch;

pub use execution::{Execution, unravel};
pub use kernel::CoreKernel;
pub use polled::polled;
pub use touched::Touched;
