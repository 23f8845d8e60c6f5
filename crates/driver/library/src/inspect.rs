//! Answers the launcher, which has no compiler and no engine of its own.

use std::ffi::{CString, c_char};

use engine::{KernelInfo, Source, SpirvModule};
use ir::ParameterKind;
use protocol::inspection::{CudaRefusal, Inspect, Inspection, Kernel, Parameter, Replay};

use crate::engines;

const _: Inspect = gpugrindInspect;
const _: CudaRefusal = gpugrindCudaRefusal;
const _: Replay = gpugrindReplay;

#[unsafe(no_mangle)]
extern "C" fn gpugrindCudaRefusal() -> *mut c_char {
    let refusal = std::panic::catch_unwind(engines::cuda_refusal).unwrap_or(Some("NVIDIA's driver is too old".into()));
    refusal.map_or(std::ptr::null_mut(), for_launcher)
}

fn for_launcher(text: String) -> *mut c_char {
    let text = CString::new(text).unwrap_or_default();
    // SAFETY: it is a C string.
    unsafe { libc::strdup(text.as_ptr()) }
}

/// # Safety
/// `length` bytes can be read at `module`.
#[unsafe(no_mangle)]
unsafe extern "C" fn gpugrindInspect(module: *const u8, length: usize) -> *mut c_char {
    // SAFETY: the caller vouches for it.
    let module = unsafe { std::slice::from_raw_parts(module, length) };
    let inspection = std::panic::catch_unwind(|| inspect(module))
        .unwrap_or(Err("a bug in gpugrind keeps it from being read".into()));
    for_launcher(serde_json::to_string(&inspection).unwrap_or_default())
}

/// # Safety
/// `length` bytes can be read at `file`.
#[unsafe(no_mangle)]
unsafe extern "C" fn gpugrindReplay(file: *const u8, length: usize) -> *mut c_char {
    // SAFETY: the caller vouches for it.
    let file = unsafe { std::slice::from_raw_parts(file, length) };
    let refusal = ffi::contain("the replay", || ffi::runtime().replay(file).err()).flatten();
    refusal.map_or(std::ptr::null_mut(), |error| for_launcher(error.to_string()))
}

fn inspect(module: &[u8]) -> Inspection {
    let source = Source::Spirv(vec![SpirvModule { bytes: module.into(), specializations: Vec::new() }]);
    let program = engines::program_to_inspect(source).map_err(|error| error.to_string())?;
    let kernel = |name: String| {
        let described = program.kernel(&name).map(|kernel| describe(kernel.info()));
        (name, described.map_err(|error| error.to_string()))
    };
    Ok(program.kernel_names().into_iter().map(kernel).collect())
}

fn describe(kernel: &KernelInfo) -> Kernel {
    let parameter = |parameter: &ir::Parameter| {
        let kind = match parameter.kind {
            ParameterKind::Value | ParameterKind::Sampler => Parameter::Value { bytes: parameter.size },
            ParameterKind::Pointer | ParameterKind::Image => Parameter::Pointer,
            ParameterKind::Local => Parameter::Local,
        };
        (parameter.name.clone(), kind)
    };
    Kernel {
        parameters: kernel.parameters.iter().map(parameter).collect(),
        required_group_size: kernel.required_group_size,
        required_sub_group_size: kernel.required_sub_group_size,
        local_bytes: kernel.local_bytes(),
        private_bytes: kernel.private_bytes,
        large_registers: kernel.features.large_registers,
        fp16: kernel.features.fp16,
        fp64: kernel.features.fp64,
        features: kernel.features.names().into_iter().map(String::from).collect(),
    }
}
