//! The bodies of the entry points, one module for each kind of object.

#![forbid(unsafe_code)]
// The API fixes the parameters.
#![allow(clippy::too_many_arguments)]

pub mod build;
pub mod context;
pub mod device;
pub mod device_info;
pub mod event;
mod extensions;
pub mod image;
mod image_shape;
pub mod image_transfer;
pub mod indirect;
pub mod kernel;
pub mod launch;
pub mod mapping;
pub mod memory;
pub mod platform;
pub mod program;
pub mod queue;
pub mod sampler;
pub mod shared;
mod storage;
pub mod submission;
pub mod transfer;
pub mod variable;

pub use context::Context;
pub use device::Device;
pub use event::{Event, NotifyStatus};
pub use kernel::Kernel;
pub use memory::Memory;
pub use platform::Platform;
pub use program::Program;
pub use queue::Queue;
pub use sampler::Sampler;
pub use shared::FreePointers;
pub use submission::Events;

use crate::abi::{CL_INVALID_OPERATION, Result, Status};

/// What each of the modules needs.
mod prelude {
    pub use std::sync::Arc;

    pub use parking_lot::Mutex;

    pub use crate::abi::*;
}

/// The body of a function of an optional feature that the device does not offer.
pub fn absent<T>(feature: &str) -> Result<T> {
    Err(CL_INVALID_OPERATION.lacking(feature))
}
