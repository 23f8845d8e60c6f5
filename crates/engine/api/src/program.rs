//! Programs and their kernels.

use std::sync::Arc;

use protocol::Frame;

use crate::{Allocation, Argument, Launch, Outcome, Reach, Surroundings, Territory, Variable};

/// What a program is built from.
#[derive(Clone, Debug)]
pub enum Source {
    /// Modules that are linked together.
    Spirv(Vec<SpirvModule>),
    /// The assembly that clang makes of OpenCL C, in units that are linked together.
    Llvm(Vec<Arc<str>>),
}

/// A module as the program has handed it over.
#[derive(Clone, Debug)]
pub struct SpirvModule {
    /// Nothing has checked them yet.
    pub bytes: Arc<[u8]>,
    /// The bits of specialisation constants, by id.
    pub specializations: Vec<(u32, u64)>,
}

/// Why a program or a kernel cannot be built. The message is the build log.
pub type BuildError = protocol::Error;

/// Linked modules, with the memory of their variables on one device.
pub trait Program: Send + Sync {
    /// Their symbols, also of those that would fail to build.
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

    /// Makes an allocation the memory of the variable with that key, before any kernel is asked for.
    fn adopt_variable(&self, _key: &str, _allocation: &Allocation) {}
}

/// A kernel that has been translated. Its machine code is made when a launch needs it.
pub trait Kernel: Send + Sync {
    /// What the APIs' queries and the checks on a launch need.
    fn info(&self) -> &KernelInfo;

    /// The memory that a launch may touch, judged without running it.
    fn reach(&self, launch: &Launch) -> Reach;

    /// Runs a launch that fits the device to its end, and emits what it finds. One launch runs at a time.
    /// The outcome has a footprint for each allocation whose id is in `tracked` and that was touched.
    fn run(&self, launch: &Launch, tracked: &[u64], surroundings: &dyn Surroundings) -> Outcome;

    /// There is one if the settings ask for captures.
    fn capturable(&self) -> Option<&dyn Capturable> {
        None
    }
}

/// A kernel that comes from a program.
pub trait Capturable {
    /// What that was built from.
    fn source(&self) -> &Source;

    /// The files that its debug information names, each once.
    fn source_files(&self) -> Vec<String>;

    /// The program's variables that it uses.
    fn variables(&self) -> Vec<Variable>;

    /// Where a launch can go, judged without running it.
    fn territory(&self, launch: &Launch) -> Territory;
}

/// What a kernel takes, and what it needs of a device.
#[derive(Clone, Debug)]
pub struct KernelInfo {
    /// Its symbol, which may be mangled.
    pub name: String,
    /// In the order of its arguments.
    pub parameters: Vec<ir::Parameter>,
    /// Whether it has a loop that may be waiting for another work-item, or for the host.
    pub may_spin: bool,
    /// The local memory that the kernel declares itself.
    pub local_arrays: Vec<LocalArray>,
    /// Bytes that each work-item keeps in memory.
    pub private_bytes: u64,
    /// The only size that it may be launched with.
    pub required_group_size: Option<[u32; 3]>,
    /// It is 1 for ESIMD.
    pub required_sub_group_size: Option<u32>,
    /// The optional parts of a device that it uses.
    pub features: ir::Features,
}

impl KernelInfo {
    /// As in "argument 1 (`out`)".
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

/// What only OpenCL C's source tells about a kernel.
#[derive(Clone, Debug)]
pub struct Declaration {
    /// In the order of its arguments.
    pub parameters: Vec<DeclaredParameter>,
    /// The attributes that change nothing.
    pub hints: String,
}

/// The texts are those of OpenCL C.
#[derive(Clone, Debug)]
pub struct DeclaredParameter {
    /// The parameter's own.
    pub name: String,
    /// Without qualifiers.
    pub type_name: String,
    /// Those of `const`, `restrict` and `volatile` that it has, with spaces between them.
    pub qualifiers: String,
    /// For an image, such as `read_only`.
    pub access: String,
    /// Where it points, or private for a value.
    pub space: ir::Space,
}

/// A variable of a kernel in local memory.
#[derive(Clone, Debug)]
pub struct LocalArray {
    /// The user's, if the kernel has debug information.
    pub name: Option<String>,
    /// In bytes, for one work-group.
    pub size: u64,
    /// Its place in the source, if that is known.
    pub declared: Vec<Frame>,
}

impl KernelInfo {
    /// Without what a launch's arguments add.
    pub fn local_bytes(&self) -> u64 {
        self.local_arrays.iter().map(|array| array.size).fold(0, u64::saturating_add)
    }

    /// The local memory of one work-group.
    pub fn local_bytes_with<'a>(&self, arguments: impl IntoIterator<Item = &'a Argument>) -> u64 {
        let passed =
            arguments.into_iter().map(|argument| if let Argument::Local(bytes) = argument { *bytes } else { 0 });
        passed.fold(self.local_bytes(), u64::saturating_add)
    }
}
