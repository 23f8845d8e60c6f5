//! Programs and their kernels.

use std::sync::Arc;

use protocol::Frame;

use crate::{Allocation, Launch, Outcome, Reach};

#[derive(Clone, Debug)]
pub enum Source {
    /// Modules that are linked together.
    Spirv(Vec<SpirvModule>),
    /// The assembly that clang makes of OpenCL C, in units that are linked together.
    Llvm(Vec<Arc<str>>),
}

#[derive(Clone, Debug)]
pub struct SpirvModule {
    pub bytes: Arc<[u8]>,
    /// The bits of specialisation constants, by id.
    pub specializations: Vec<(u32, u64)>,
}

/// Why a program or a kernel cannot be built. The message is the build log.
pub type BuildError = protocol::Error;

pub trait Program: Send + Sync {
    fn kernel_names(&self) -> Vec<String>;

    /// Functions and variables that are imported and that no module defines.
    fn missing_imports(&self) -> Vec<String>;

    /// The kernel of one of [`Program::kernel_names`]. Asking again is cheap.
    fn kernel(&self, name: &str) -> Result<Arc<dyn Kernel>, BuildError>;

    /// How the source declares a kernel, if that is known.
    fn declaration(&self, _kernel: &str) -> Option<Declaration> {
        None
    }

    /// The size of the writable variables that its kernels use.
    fn variable_bytes(&self) -> u64;

    /// The memory of a variable, by its linkage name or the name that it has for the host.
    fn global(&self, name: &str) -> Option<Arc<Allocation>>;
}

pub trait Kernel: Send + Sync {
    fn info(&self) -> &KernelInfo;

    /// The memory that a launch may touch, judged without running it.
    fn reach(&self, launch: &Launch) -> Reach;

    /// Runs a launch that fits the device to its end, and emits what it finds. One launch runs at a time.
    /// The outcome has a footprint for each allocation whose id is in `tracked` and that was touched.
    fn run(&self, launch: &Launch, tracked: &[u64]) -> Outcome;
}

#[derive(Clone, Debug)]
pub struct KernelInfo {
    pub name: String,
    pub parameters: Vec<ir::Parameter>,
    /// The local memory that the kernel declares itself.
    pub local_arrays: Vec<LocalArray>,
    /// Bytes that each work-item keeps in memory.
    pub private_bytes: u64,
    pub required_group_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    pub features: ir::Features,
}

impl KernelInfo {
    pub fn argument_name(&self, index: usize) -> String {
        match &self.parameters[index].name {
            Some(name) => format!("argument {index} (`{name}`)"),
            None => format!("argument {index}"),
        }
    }

    /// As OpenCL C spells them.
    pub fn attributes(&self) -> String {
        let group = self.required_group_size.map(|[x, y, z]| format!("reqd_work_group_size({x},{y},{z})"));
        let sub_group = self.required_sub_group_size.map(|size| format!("intel_reqd_sub_group_size({size})"));
        group.into_iter().chain(sub_group).collect::<Vec<_>>().join(" ")
    }
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub parameters: Vec<DeclaredParameter>,
    /// The attributes that change nothing.
    pub hints: String,
}

/// The texts are those of OpenCL C.
#[derive(Clone, Debug)]
pub struct DeclaredParameter {
    pub name: String,
    pub type_name: String,
    pub qualifiers: String,
    pub access: String,
    pub space: ir::Space,
}

#[derive(Clone, Debug)]
pub struct LocalArray {
    pub name: Option<String>,
    pub size: u64,
    pub declared: Vec<Frame>,
}

impl KernelInfo {
    /// Without what a launch's arguments add.
    pub fn local_bytes(&self) -> u64 {
        self.local_arrays.iter().map(|array| array.size).fold(0, u64::saturating_add)
    }
}
