//! The memory that the program holds.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use engine::{Allocation, ContextId};
use protocol::HostStack;
use rustc_hash::{FxHashMap, FxHashSet};
use sys::sharing::SharedFile;

#[derive(Default)]
pub(crate) struct Allocations {
    pub contexts: FxHashSet<ContextId>,
    /// By id.
    pub live: FxHashMap<u64, Arc<Allocation>>,
    pub of_objects: FxHashSet<u64>,
    /// The file behind each allocation that has been given an IPC handle, or was opened from one.
    pub shared: FxHashMap<u64, Arc<SharedFile>>,
    /// Those that were opened. They are their owner's to free, and count against its device.
    pub imported: FxHashSet<u64>,
    /// Bytes of device memory in use, by device.
    pub used: FxHashMap<u32, u64>,
    /// By a SYCL buffer's size and an offset in it: the size of the sub-buffer there, and where it was last accessed.
    pub sub_buffers: FxHashMap<(u64, u64), (u64, HostStack)>,
    /// The sizes of the buffers that the SYCL runtime has for itself.
    pub own_buffers: FxHashSet<u64>,
}

/// Memory without addresses, which can be mapped into a reservation.
pub struct Physical {
    pub(crate) home: Arc<Allocation>,
    pub(crate) has_contents: AtomicBool,
    /// Frees its home, when neither the program nor a mapping holds it any more.
    pub(crate) free: Box<dyn Fn() + Send + Sync>,
}

impl Drop for Physical {
    fn drop(&mut self) {
        (self.free)();
    }
}

/// By the address of each mapping, what is mapped there.
#[derive(Default)]
pub(crate) struct Mappings(pub BTreeMap<u64, (Arc<Physical>, Range<u64>)>);
