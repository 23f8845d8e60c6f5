//! One run of a kernel.

use std::ops::Range;
use std::sync::Arc;

use protocol::{Checks, HostStack};

use crate::{Allocation, ContextId, Footprint, RangeSet};

#[derive(Clone, Debug)]
pub struct Launch {
    pub geometry: Geometry,
    /// One for each parameter, of its kind and size.
    pub arguments: Vec<Argument>,
    pub context: ContextId,
    pub device: u32,
    /// Which findings are wanted. Written bytes are tracked whenever the process's settings ask for it.
    pub checks: Checks,
    /// Where the program submitted it.
    pub stack: HostStack,
    /// The parameters that reach only some of their allocation.
    pub sub_buffers: Vec<SubBuffer>,
    pub forbidden: Vec<Forbidden>,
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
    pub parameter: usize,
    pub reads: RangeSet,
    pub writes: RangeSet,
    /// Whether the footprint may leave out the other accesses through the parameter.
    pub suffices: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub dimensions: u32,
    pub group_count: [u64; 3],
    /// At most 1024 work-items in all.
    pub group_size: [u32; 3],
    /// How many work-items the last group along each axis lacks. Only OpenCL has such groups.
    pub missing: [u32; 3],
    pub offset: [u64; 3],
    /// At most 32, and a power of two.
    pub sub_group_size: u32,
}

impl Geometry {
    pub fn global_size(&self) -> [u64; 3] {
        std::array::from_fn(|axis| {
            self.group_count[axis] * u64::from(self.group_size[axis]) - u64::from(self.missing[axis])
        })
    }

    pub fn is_uniform(&self) -> bool {
        self.missing == [0; 3]
    }

    pub fn items_in_group(&self) -> u32 {
        self.group_size.iter().product()
    }

    pub fn groups(&self) -> u64 {
        self.group_count.iter().product()
    }
}

#[derive(Clone, Debug)]
pub enum Argument {
    Value(Vec<u8>),
    Pointer(u64),
    /// That many bytes of local memory.
    Local(u64),
}

#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// The allocations behind pointers in the arguments, and the program's variables.
    pub known: Vec<Reached>,
    /// Whether the kernel also reads through pointers that it loads or computes, which may lead anywhere.
    pub reads_anywhere: bool,
    pub writes_anywhere: bool,
}

#[derive(Clone, Debug)]
pub struct Reached {
    pub allocation: Arc<Allocation>,
    pub reads: bool,
    pub writes: bool,
}

#[derive(Debug)]
pub struct Outcome {
    pub ending: Ending,
    pub footprints: Vec<Footprint>,
}

/// Whatever ends a launch early has been reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Completed,
    /// The message is printed; the program should abort, as it does on a GPU.
    AssertionFailed,
    /// It has taken the device down, so the program cannot go on.
    Crashed,
    /// A stack overflow, or something that the engine cannot do. The program can go on.
    Abandoned,
    /// The engine could not start it.
    NotRun,
    Interrupted,
}
