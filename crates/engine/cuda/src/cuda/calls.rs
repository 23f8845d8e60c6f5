//! The functions of NVIDIA's driver.
//!
//! cudarc would look for `libcuda.so` first, which may be the toolkit's stub for linking, and its results are an enum
//! that lacks the codes of newer drivers. So only its types are used.

#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::{c_char, c_void};
use std::sync::LazyLock;

use cudarc::driver::sys::{
    CUcontext, CUdevice, CUdevice_attribute, CUfunction, CUfunction_attribute, CUjit_option, CUlimit, CUmodule,
    CUresult, CUstream,
};
use libloading::Library;

/// The driver's own name comes first.
const FILES: [&str; 2] = ["libcuda.so.1", "libcuda.so"];

static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: loading NVIDIA's own library is what the user has asked for.
    FILES.into_iter().find_map(|file| unsafe { Library::new(file) }.ok())
});

/// What a function returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Code(pub u32);

impl Code {
    pub fn is_any_of(self, known: &[CUresult]) -> bool {
        known.iter().any(|code| *code as u32 == self.0)
    }
}

pub fn is_present() -> bool {
    LIBRARY.is_some()
}

macro_rules! functions {
    ($($name:ident($($parameter:ident: $type:ty),*);)*) => {$(
        /// # Safety
        /// As NVIDIA's manual of the driver's API has it.
        pub unsafe fn $name($($parameter: $type),*) -> Code {
            type Function = unsafe extern "C" fn($($type),*) -> Code;
            static FUNCTION: LazyLock<Option<Function>> = LazyLock::new(|| {
                // SAFETY: that is its type, and the library stays loaded.
                unsafe { LIBRARY.as_ref()?.get(stringify!($name)) }.ok().map(|symbol| *symbol)
            });
            // SAFETY: the caller vouches for the arguments.
            FUNCTION.map_or(Code(CUresult::CUDA_ERROR_NOT_SUPPORTED as u32), |call| unsafe { call($($parameter),*) })
        }
    )*};
}

functions! {
    cuInit(flags: u32);
    cuDriverGetVersion(version: *mut i32);
    cuGetErrorString(code: Code, text: *mut *const c_char);
    cuDeviceGet(device: *mut CUdevice, ordinal: i32);
    cuDeviceGetAttribute(value: *mut i32, attribute: CUdevice_attribute, device: CUdevice);
    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    cuCtxPushCurrent_v2(context: CUcontext);
    cuCtxPopCurrent_v2(context: *mut CUcontext);
    cuCtxSetLimit(limit: CUlimit, value: usize);
    cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    cuMemAlloc_v2(address: *mut u64, bytes: usize);
    cuMemFree_v2(address: u64);
    cuMemHostAlloc(start: *mut *mut c_void, bytes: usize, flags: u32);
    cuMemHostRegister_v2(start: *mut c_void, bytes: usize, flags: u32);
    cuMemHostUnregister(start: *mut c_void);
    cuMemHostGetDevicePointer_v2(address: *mut u64, start: *mut c_void, flags: u32);
    cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: CUstream);
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: u64, bytes: usize, stream: CUstream);
    cuMemcpyHtoDAsync_v2(to: u64, from: *const c_void, bytes: usize, stream: CUstream);
    cuMemcpyDtoH_v2(to: *mut c_void, from: u64, bytes: usize);
    cuMemcpyHtoD_v2(to: u64, from: *const c_void, bytes: usize);
    cuMemsetD8Async(to: u64, byte: u8, bytes: usize, stream: CUstream);
    cuModuleLoadDataEx(
        module: *mut CUmodule, image: *const c_void, count: u32, options: *mut CUjit_option, values: *mut *mut c_void
    );
    cuModuleUnload(module: CUmodule);
    cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    cuModuleGetGlobal_v2(address: *mut u64, bytes: *mut usize, module: CUmodule, name: *const c_char);
    cuFuncSetAttribute(function: CUfunction, attribute: CUfunction_attribute, value: i32);
    cuLaunchKernel(
        function: CUfunction, blocks_x: u32, blocks_y: u32, blocks_z: u32, threads_x: u32, threads_y: u32,
        threads_z: u32, shared_bytes: u32, stream: CUstream, parameters: *mut *mut c_void, extra: *mut *mut c_void
    );
    cuStreamCreate(stream: *mut CUstream, flags: u32);
    cuStreamDestroy_v2(stream: CUstream);
    cuStreamQuery(stream: CUstream);
    cuStreamSynchronize(stream: CUstream);
}
