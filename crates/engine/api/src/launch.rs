//! One run of a kernel.

use std::ops::Range;
use std::sync::Arc;

use ir::Geometry;
use protocol::{Checks, HostStack};

use crate::{Allocation, ContextId, Footprint, RangeSet, Residency};

/// A kernel's range and arguments. The runtime has checked both against the kernel and the device.
#[derive(Clone, Debug)]
pub struct Launch {
    /// Its work-items.
    pub geometry: Geometry,
    /// One for each parameter, of its kind and size.
    pub arguments: Vec<Argument>,
    /// That of its queue. Another's allocations are out of its reach.
    pub context: ContextId,
    /// By position among the runtime's devices.
    pub device: u32,
    /// Which findings are wanted. Written bytes are tracked whenever the process's settings ask for it.
    pub checks: Checks,
    /// Where the program submitted it.
    pub stack: HostStack,
    /// What the program has called it for a library.
    pub label: Option<Arc<str>>,
    /// The parameters that reach only some of their allocation.
    pub sub_buffers: Vec<SubBuffer>,
    /// Hints for the footprint, at most one for each parameter.
    pub forbidden: Vec<Forbidden>,
    /// Without one, it may touch all memory of its context.
    pub residency: Option<Arc<Residency>>,
}

/// Narrower bounds for the accesses through one parameter. Other parameters may lead to the rest of the allocation.
///
/// They hold for each access that can have come to the allocation only through this parameter.
#[derive(Clone, Debug)]
pub struct SubBuffer {
    /// By position. Its argument points at the first of the bytes.
    pub parameter: usize,
    /// Offsets in the allocation.
    pub bytes: Range<u64>,
    /// What the API calls it, as in "outside its image".
    pub noun: &'static str,
    /// Where the program made it.
    pub created: HostStack,
}

/// The offsets in a tracked allocation that the kernel must not touch through one parameter. The runtime judges that by
/// the footprint, so an engine may ignore this; with it, it can record less and name a work-item.
#[derive(Clone, Debug)]
pub struct Forbidden {
    /// By position.
    pub parameter: usize,
    /// The offsets that must not be read.
    pub reads: RangeSet,
    /// The offsets that must not be written.
    pub writes: RangeSet,
    /// Whether the footprint may leave out the other accesses through the parameter.
    pub suffices: bool,
}

/// What a kernel gets for one parameter.
#[derive(Clone, Debug)]
pub enum Argument {
    /// Bytes that are copied, which may hold pointers.
    Value(Vec<u8>),
    /// An address as the program sees it, which may be null or wrong.
    Pointer(u64),
    /// That many bytes of local memory.
    Local(u64),
}

/// The memory that a launch may touch. It errs only by naming too much.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// The allocations behind pointers in the arguments, and the program's variables.
    pub known: Vec<Reached>,
    /// Whether the kernel also reads through pointers that it loads or computes, which may lead anywhere.
    pub reads_anywhere: bool,
    /// The same for writes.
    pub writes_anywhere: bool,
}

/// An allocation that an argument or a variable leads to.
#[derive(Clone, Debug)]
pub struct Reached {
    /// It may have been freed.
    pub allocation: Arc<Allocation>,
    /// Whether some instruction may read it.
    pub reads: bool,
    /// Whether some instruction may write it.
    pub writes: bool,
}

/// What the runtime learns of a launch. Its findings have gone to the sink.
#[derive(Debug)]
pub struct Outcome {
    /// Says whether the program can go on.
    pub ending: Ending,
    /// Of the tracked allocations that were touched.
    pub footprints: Vec<Footprint>,
}

/// Whatever ends a launch early has been reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// All work-groups have run, with or without findings.
    Completed,
    /// The message is printed; the program should abort, as it does on a GPU.
    AssertionFailed,
    /// It has taken the device down, so the program cannot go on.
    Crashed,
    /// A stack overflow, or something that the engine cannot do. The program can go on.
    Abandoned,
    /// The engine could not start it.
    NotRun,
    /// [`crate::Engine::interrupt`] has ended it.
    Interrupted,
    /// Its work-items would have waited for ever, so the program cannot go on.
    Stalled,
}
