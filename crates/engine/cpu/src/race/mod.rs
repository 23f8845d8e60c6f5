//! Finds data races by the scoped memory model of SYCL 2020, whatever order the work-items happen to run in.
//!
//! # Method
//!
//! This is a happens-before detector. Each watched word (or byte, where a kernel is that narrow) has a *cell* with the
//! *stamps* of earlier accesses: who, when and at which instruction. An access races with a stamp if one of them
//! writes, no barrier or release-acquire chain orders them, and they are not atomics that include each other in their
//! scopes. Lockstep within a sub-group orders nothing.
//!
//! A vector clock for each of a million work-items would not fit. But barriers order whole groups at once, so under
//! them one number for a work-group and one for each sub-group says what has happened before: see [`clock`]. Only a
//! kernel with releases and acquires also gets a sparse [`vector_clock`] for each work-item, through
//! [`synchronisation`].
//!
//! # Why the shortcuts are sound
//!
//! - A cell forgets a stamp once a later access is ordered after it and would conflict with everything that it would.
//!   What races with the forgotten access then races with the later one.
//! - Of unordered accesses of one class it keeps the two that are furthest apart in the hierarchy of sub-groups and
//!   work-groups: under barriers alone, whatever races with a third also races with one of those (Raman et al., PLDI
//!   2012).
//! - The [`fast_path`] only passes cells whose stamps are ordered before the access, or are reads as it is. It leaves
//!   any other to [`cells`], and so reports nothing by itself.
//! - Cells are not wiped between launches or groups. Ticks only grow, so a stamp from before is known by its tick.
//! - A thread holds the lock of a cell's stripe from its look to its stamp, so of two accesses at one moment the second
//!   sees the first. In the same way it holds an atomic object's releases while it accesses that object.
//!
//! # What it can miss
//!
//! - With acquire and release, two stamps of a class are not enough. A cell keeps the latest
//!   [`cells::MOST_OF_A_CLASS`], and a race with only an older one is missed.
//! - Atomics give the values of this run. A race that needs them to give others is not seen.
//! - Of several pairs of instructions that race on one word, some may go unreported until the others are mended.
//! - A group that uses up its ticks counts as ordered from then on, and a kernel with more than [`MOST_ACCESSES`]
//!   accesses is not watched. Both are reported as `unsupported`.

mod cells;
mod clock;
mod fast_path;
mod planes;
mod stamp;
mod synchronisation;
mod vector_clock;

pub use cells::{Class, Detector};
pub use clock::{Clock, Timeline};
pub use fast_path::{FastPath, RUN_STEP};
pub use planes::{Arena, Planes, STRIPE, StripeGuard, Stripes};
pub use stamp::MOST_ACCESSES;
pub use synchronisation::Releases;

/// The memories that a barrier can order separately.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Local = 0,
    Global = 1,
}
