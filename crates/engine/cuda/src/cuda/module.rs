//! A kernel's PTX, loaded.

use std::ffi::{CStr, CString, c_void};
use std::ptr;

use cudarc::driver::sys::{self, CUfunction_attribute, CUjit_option};

use super::{Error, Gpu, Result, Span, calls, check};

pub struct Module {
    handle: usize,
    function: usize,
    /// Its constant memory.
    pub state: Span,
}

impl Module {
    pub fn load(gpu: Gpu, ptx: &str) -> Result<Module> {
        let [ptx, kernel, state] = [ptx, codegen_ptx::KERNEL_SYMBOL, codegen_ptx::STATE_SYMBOL]
            .map(|text| CString::new(text).unwrap_or_default());
        let (mut handle, mut log) = (ptr::null_mut(), [0u8; 2048]);
        let mut options = [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), (log.len() - 1) as *mut c_void];
        // SAFETY: the text is a C string, and the log is as long as it is said to be.
        let loaded = unsafe {
            calls::cuModuleLoadDataEx(&mut handle, ptx.as_ptr().cast(), 2, options.as_mut_ptr(), values.as_mut_ptr())
        };
        check(loaded).map_err(|error| match CStr::from_bytes_until_nul(&log) {
            Ok(log) if !log.is_empty() => {
                Error::Other(error.blame().error(format!("{error}: {}", log.to_string_lossy())))
            }
            _ => error,
        })?;
        let mut module = Module { handle: handle as usize, function: 0, state: Span { address: 0, length: 0 } };
        let (mut function, mut length) = (ptr::null_mut(), 0);
        let most_shared = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the names are C strings, and each call writes only its results.
        unsafe {
            check(calls::cuModuleGetFunction(&mut function, handle, kernel.as_ptr()))?;
            check(calls::cuModuleGetGlobal_v2(&mut module.state.address, &mut length, handle, state.as_ptr()))?;
            check(calls::cuFuncSetAttribute(function, most_shared, gpu.device.shared_bytes as i32))?;
        }
        (module.function, module.state.length) = (function as usize, length as u64);
        Ok(module)
    }

    /// The kernel reaches only the memory that its state names.
    pub fn start(&self, _: Gpu, blocks: u32, threads: u32, shared_bytes: u32) -> Result<()> {
        let (function, none) = (self.function as sys::CUfunction, ptr::null_mut());
        // SAFETY: the kernel has no parameters.
        check(unsafe {
            calls::cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, shared_bytes, ptr::null_mut(), none, none)
        })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module is ours, and none of its kernels is running.
        let _ = Gpu::with(|_| check(unsafe { calls::cuModuleUnload(self.handle as sys::CUmodule) }));
    }
}
