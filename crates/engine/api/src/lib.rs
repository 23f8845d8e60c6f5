//! What the runtime asks of a processor: memory, programs and launches.
//!
//! The work is split in two. The runtime decides when commands run, and checks them against each other and against the
//! host. An [`Engine`] checks what happens inside one kernel, and keeps track of which bytes have been written. So the
//! runtime knows no compiler and no GPU, and an engine no API, queue or event.
//!
//! The two meet in two questions about a [`Launch`]. Before it runs, its [`Reach`] says which allocations it may touch.
//! That may say too much but never too little, so a launch whose reach meets nobody else's needs no more thought. For
//! the other allocations the runtime asks for a [`Footprint`], which is exact, and only a footprint makes a finding.
//!
//! An engine gets its settings and its sink when it is made, and emits its own findings.

#![forbid(unsafe_code)]

mod allocation;
mod capture;
mod footprint;
mod launch;
mod migration;
mod origin;
mod parts;
mod program;
mod residency;
mod surroundings;

use std::ops::Range;
use std::sync::Arc;

pub use allocation::{Allocation, ContextId, HeadedArray, HostAccess, MemoryKind, OutOfMemory, Request};
pub use capture::{CAPTURED_ADDRESSES, Contents, Former, Territory, Variable};
pub use footprint::{Footprint, Offender, RangeSet, Touch, TouchKind};
pub use ir::Geometry;
pub use launch::{Argument, Ending, Forbidden, Launch, Outcome, Reach, Reached, SubBuffer};
pub use migration::{Absence, Migration};
pub use origin::Origin;
pub use parts::{Division, Part, PartFault, Parts};
pub use program::{
    BuildError, Capturable, Declaration, DeclaredParameter, Kernel, KernelInfo, LocalArray, Program, Source,
    SpirvModule,
};
use protocol::HostStack;
pub use residency::Residency;
pub use surroundings::{Alone, Outlook, Polled, Surroundings};
use sys::mapping::Bytes;
use sys::sharing::SharedFile;

/// One kind of processor. It serves all devices of a runtime, and any thread may call it.
pub trait Engine: Send + Sync {
    /// The new memory counts as unwritten. Its pages hold no other allocation, and wide gaps lie on both sides.
    fn allocate(&self, request: Request) -> Result<Arc<Allocation>, OutOfMemory>;

    /// Marks a live allocation as freed and drops its bytes. Its addresses are not used again soon.
    /// No launch may be running.
    fn free(&self, allocation: &Allocation, stack: HostStack);

    /// The allocation, live or freed, that `address` is in or near.
    fn locate(&self, address: u64) -> Option<Arc<Allocation>>;

    /// Protects the pages through which the host sees live shared or host memory. Kernels and copies are not
    /// affected. The host never has access to device memory or to recently freed memory.
    fn set_host_access(&self, allocation: &Allocation, access: HostAccess);

    /// There is one if it keeps shared memory on its device between the host's accesses.
    fn migration(&self) -> Option<&dyn Migration> {
        None
    }

    /// Moves bytes, and whether they were ever written. The caller has checked both ranges.
    fn copy(&self, to: Place, from: Place, bytes: u64);

    /// The same, to where the host can see them. There the bytes that were never written hold a pattern.
    /// `unwritten` gets each run of those in rising order, counted from the start of the copy.
    fn download(&self, to: Place, from: Place, bytes: u64, _unwritten: &mut dyn FnMut(Range<u64>)) {
        self.copy(to, from, bytes);
    }

    /// Repeats `pattern` over a range that the caller has checked.
    fn fill(&self, to: Place, pattern: &[u8], bytes: u64);

    /// Makes a range inside a live allocation count as never written, if the engine keeps track of that.
    fn mark_unwritten(&self, _allocation: &Allocation, _offset: u64, _bytes: u64) {}

    /// Whether a kernel with root barriers may have several work-groups.
    fn has_root_groups(&self) -> bool {
        false
    }

    /// Whether it has [`Engine::share`].
    fn can_share(&self) -> bool {
        false
    }

    /// Makes a file of the same length hold a live allocation's bytes from now on. With `keeps_bytes` the file is new
    /// and gets them; otherwise the allocation gets the file's. Another process may then write them unseen, so they
    /// all count as written for good. No launch that uses them may be running.
    fn share(&self, _allocation: &Allocation, _file: &SharedFile, _keeps_bytes: bool) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }

    /// Reads a range inside a live allocation into `contents`, whose room is used again. No launch may be running.
    fn save(&self, _allocation: &Allocation, _offsets: Range<u64>, _contents: &mut Contents) {}

    /// As [`Engine::allocate`], at its former address. It fails unless the settings are for a replay, and that address
    /// is free and one that such an allocation can have.
    fn allocate_again(&self, request: Request, _former: Former) -> Result<Arc<Allocation>, OutOfMemory> {
        Err(OutOfMemory(request.size))
    }

    /// Gives a new allocation what [`Engine::save`] has read of all of it.
    fn restore(&self, _allocation: &Allocation, _contents: &Contents) {}

    /// Reads and links modules. Kernels are compiled only when they are asked for.
    fn build(&self, source: Source, context: ContextId, device: u32) -> Result<Arc<dyn Program>, BuildError>;

    /// Makes the launch that is running, if any, end soon with a `deadlock` finding that shows where it is.
    /// `reason` starts the message. Returns whether one was running.
    fn interrupt(&self, reason: &str) -> bool;
}

/// One end of a copy.
#[derive(Clone, Copy, Debug)]
pub enum Place<'a> {
    /// An offset in a live allocation.
    Allocation(&'a Allocation, u64),
    /// Ordinary memory of the host, of at least the length that is moved.
    Host(Bytes),
}
