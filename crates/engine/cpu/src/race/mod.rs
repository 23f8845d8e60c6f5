//! Finds data races by the scoped memory model of SYCL 2020, whatever order the work-items happen to run in.
//!
//! Each watched word (or byte, where a kernel is that narrow) has a *cell* with the *stamps* of earlier accesses:
//! who, when and at which instruction. An access races with a stamp if one of them writes, no barrier or
//! release-acquire chain orders them, and they are not atomics that include each other in their scopes.
//!
//! A cell forgets a stamp once a later access is ordered after it and would conflict with everything that it would.
//! Of unordered accesses of one class it keeps the two that are furthest apart in the hierarchy of sub-groups and
//! work-groups: under barriers alone, whatever races with a third also races with one of those (Raman et al.,
//! PLDI 2012). With acquire and release that is not so, and a cell keeps up to [`cells::MOST_OF_A_CLASS`].
//!
//! Lockstep within a sub-group orders nothing.

mod cells;
mod clock;
mod fast_path;
mod planes;
mod stamp;
mod synchronisation;
mod vector_clock;

pub use cells::{Class, Detector};
pub use clock::{Clock, Timeline};
pub use fast_path::FastPath;
pub use planes::{Arena, Planes, STRIPE, StripeGuard};
pub use stamp::MOST_ACCESSES;
pub use synchronisation::Releases;

/// The memories that a barrier can order separately.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Local = 0,
    Global = 1,
}
