//! The refusals of which it is not yet known whether the program handles them.

use std::hash::{Hash, Hasher};

use engine::{Argument, KernelInfo};
use rustc_hash::{FxHashMap, FxHasher};

#[derive(Default)]
pub(crate) struct Refusals {
    pub next_ticket: u64,
    pub open: Vec<Open>,
    /// The arguments of each kernel's last launch, by its name.
    pub launched: FxHashMap<u64, u64>,
}

pub(crate) struct Open {
    pub ticket: u64,
    /// Set for a launch.
    pub work: Option<Work>,
    /// The allocations that it would have written, and that nothing has since.
    pub results: Vec<u64>,
    /// Whether the program may have overlooked it, and no launch and no wait has followed.
    pub is_latest: bool,
}

/// Digests of what a launch is to do, whatever its shape.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Work {
    pub kernel: u64,
    pub arguments: u64,
}

impl Work {
    pub fn new<'a>(kernel: &KernelInfo, arguments: impl IntoIterator<Item = &'a Argument>) -> Work {
        let [mut of_kernel, mut of_arguments] = [(); 2].map(|()| FxHasher::default());
        kernel.name.hash(&mut of_kernel);
        for argument in arguments {
            match argument {
                Argument::Value(bytes) => bytes.hash(&mut of_arguments),
                Argument::Pointer(address) => address.hash(&mut of_arguments),
                Argument::Local(_) => {}
            }
        }
        Work { kernel: of_kernel.finish(), arguments: of_arguments.finish() }
    }
}
