//! The bytes behind memory objects, and which of them the host has mapped.

use engine::{Allocation, RangeSet};
use protocol::HostStack;
use runtime::{Extent, Region};

use super::prelude::*;

/// What a buffer shares with its sub-buffers.
pub struct Storage {
    pub allocation: Arc<Allocation>,
    /// Whether it is the program's shared virtual memory.
    pub is_borrowed: bool,
    pub mappings: Mutex<Vec<Mapping>>,
}

impl Drop for Storage {
    fn drop(&mut self) {
        self.mappings.get_mut().drain(..).for_each(Mapping::end);
        if !self.is_borrowed {
            ffi::runtime().free_when_idle(&self.allocation);
        }
    }
}

pub const UNMAP_FIRST: &str = "enqueue `clEnqueueUnmapMemObject` before the command";

pub struct Mapping {
    /// The bits of the memory object's handle.
    pub of: u64,
    /// Offsets in the storage.
    pub bytes: RangeSet,
    pub writes: bool,
    pub stack: HostStack,
    pub host: Region,
    pub device: Region,
    pub extent: Extent,
    pub copy: Option<Arc<Allocation>>,
}

impl Mapping {
    pub fn end(self) {
        if let Some(copy) = &self.copy {
            ffi::runtime().free_when_idle(copy);
        }
    }

    pub fn purpose(&self) -> &'static str {
        if self.writes { "writing" } else { "reading" }
    }
}
