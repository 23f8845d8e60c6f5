//! What the launcher asks of the driver with no program around it.

use std::ffi::{CStr, c_char};

use serde::{Deserialize, Serialize};

/// The driver's export for that. It takes a SPIR-V binary, and gives an [`Inspection`] as JSON, to be freed with
/// `free`.
pub const SYMBOL: &CStr = c"gpugrindInspect";
/// The signature of [`SYMBOL`]: the address of the binary, and its size in bytes.
pub type Inspect = unsafe extern "C" fn(*const u8, usize) -> *mut c_char;

/// The driver's export that says why the CUDA engine cannot run here. It gives null if it can, or else a string to be
/// freed with `free`.
pub const CUDA_SYMBOL: &CStr = c"gpugrindCudaRefusal";
/// The signature of [`CUDA_SYMBOL`].
pub type CudaRefusal = unsafe extern "C" fn() -> *mut c_char;

/// The driver's export that runs a saved launch in the calling process. It gives null, or else why it cannot, as a
/// string to be freed with `free`.
pub const REPLAY_SYMBOL: &CStr = c"gpugrindReplay";
/// The signature of [`REPLAY_SYMBOL`]: the address of the file's bytes, and their number.
pub type Replay = unsafe extern "C" fn(*const u8, usize) -> *mut c_char;

/// Each kernel by its name. An error is a build log.
pub type Inspection = Result<Vec<(String, Result<Kernel, String>)>, String>;

/// What a kernel takes, and what it needs of a device.
#[derive(Debug, Serialize, Deserialize)]
pub struct Kernel {
    /// Each one's name, if it is known, and what it is.
    pub parameters: Vec<(Option<String>, Parameter)>,
    /// As x, y and z, if its source fixes it.
    pub required_group_size: Option<[u32; 3]>,
    /// Without it, the device's default holds.
    pub required_sub_group_size: Option<u32>,
    /// For a work-group, without what the arguments ask for.
    pub local_bytes: u64,
    /// For one work-item.
    pub private_bytes: u64,
    /// Whether it asks for twice the usual registers.
    pub large_registers: bool,
    /// Whether it computes with `half`.
    pub fp16: bool,
    /// Whether it computes with `double`.
    pub fp64: bool,
    /// All that it needs, in words.
    pub features: Vec<String>,
}

/// How an argument is given to a kernel.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Parameter {
    /// Bytes that are copied when the argument is set.
    Value {
        /// The size that the argument must have.
        bytes: u32,
    },
    /// The address of global or constant memory.
    Pointer,
    /// A size, for which each work-group gets local memory.
    Local,
}
