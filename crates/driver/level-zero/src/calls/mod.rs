//! The bodies of the entry points, one module for each kind of object.

#![forbid(unsafe_code)]
// The API fixes the parameters.
#![allow(clippy::too_many_arguments)]

pub mod append;
pub mod context;
pub mod device;
pub mod driver;
pub mod event;
pub mod image;
pub mod image_copy;
pub mod ipc;
pub mod kernel;
pub mod list;
pub mod memory;
pub mod module;
pub mod mutable;
pub mod queue;
mod recording;
pub mod reservation;
pub mod start;
mod submission;
pub mod sysman;

use std::time::Duration;

pub use context::Context;
pub use device::Device;
pub use driver::Driver;
pub use event::{Event, EventPool};
pub use image::{Image, Sampler};
pub use kernel::Kernel;
pub use list::List;
pub use module::{BuildLog, Module};
pub use queue::Fence;
pub use reservation::PhysicalMemory;
use runtime::Patience;
pub use submission::Queue;

use crate::abi::{Code, Result};

/// Programs spell "for ever" in several ways, such as the largest signed number.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

/// Waits for `timeout` nanoseconds at most.
fn wait_with(timeout: u64, wait: impl FnOnce(Patience) -> std::result::Result<bool, runtime::Error>) -> Result {
    let patience = match Duration::from_nanos(timeout) {
        Duration::ZERO => Patience::None,
        limit if limit <= LONGEST_TIMEOUT => Patience::Limited(limit),
        _ => Patience::Endless,
    };
    if wait(patience)? { Ok(()) } else { Err(Code::NotReady.into()) }
}
