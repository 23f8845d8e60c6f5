//! What the driver says of a module's kernels, and of itself, without running anything.

use std::ffi::{CStr, c_char};

use serde::{Deserialize, Serialize};

/// The driver's export for that. It takes a SPIR-V binary, and gives an [`Inspection`] as JSON, to be freed with `free`.
pub const SYMBOL: &CStr = c"gpugrindInspect";
pub type Inspect = unsafe extern "C" fn(*const u8, usize) -> *mut c_char;

/// The driver's export that says why the CUDA engine cannot run here. It gives null if it can, or else a string to be
/// freed with `free`.
pub const CUDA_SYMBOL: &CStr = c"gpugrindCudaRefusal";
pub type CudaRefusal = unsafe extern "C" fn() -> *mut c_char;

/// Each kernel by its name. An error is a build log.
pub type Inspection = Result<Vec<(String, Result<Kernel, String>)>, String>;

#[derive(Debug, Serialize, Deserialize)]
pub struct Kernel {
    /// Each one's name, if it is known, and what it is.
    pub parameters: Vec<(Option<String>, Parameter)>,
    pub required_group_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    pub local_bytes: u64,
    pub private_bytes: u64,
    pub fp16: bool,
    pub fp64: bool,
    /// All that it needs, in words.
    pub features: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Parameter {
    Value { bytes: u32 },
    Pointer,
    Local,
}
