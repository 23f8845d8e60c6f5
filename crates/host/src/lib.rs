//! Watches the program's host code. This crate holds the mechanisms; an [`Observer`] judges what they see.

mod guard;
mod observer;

use std::sync::{Arc, OnceLock};

pub use guard::{CopyEnd, Guard, unguarded};
pub use observer::{FreedBlock, HostFault, Observer, SyclFree, Verdict};

static OBSERVER: OnceLock<Arc<dyn Observer>> = OnceLock::new();

/// Starts watching, for the rest of the process's life. Later calls do nothing.
pub fn watch(observer: Arc<dyn Observer>) {
    OBSERVER.get_or_init(|| observer);
}

/// The recently freed block of ordinary memory that a range touches.
pub fn freed_block(_address: u64, _bytes: u64) -> Option<FreedBlock> {
    None
}

/// Aborts for a reason that has been reported, so with no `host-crash`.
pub fn abort() -> ! {
    std::process::abort()
}

/// Ends the process once the finding that [`Observer::interrupt`] promised has been made.
pub fn end_interrupted() -> ! {
    std::process::abort()
}
