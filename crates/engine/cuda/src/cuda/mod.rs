//! The CUDA driver behind safe types. All work goes to the context's default stream.

mod calls;
mod error;
mod memory;
mod module;

use std::ptr;
use std::sync::OnceLock;

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};
use error::check;
pub use error::{Error, Result};
pub use memory::{Buffer, Pinned, Registration, Span};
pub use module::Module;
use protocol::Blame;

/// That of the PTX which is emitted.
const OLDEST_DRIVER: i32 = 11080;

/// The first GPU that `CUDA_VISIBLE_DEVICES` leaves.
pub struct Device {
    handle: sys::CUdevice,
    pub target: codegen_ptx::Target,
    /// The most for one block.
    pub shared_bytes: u32,
    resident_threads: usize,
}

impl Device {
    pub fn find() -> std::result::Result<Device, String> {
        if !calls::is_present() {
            return Err("there is no NVIDIA driver (libcuda.so.1) here".into());
        }
        let (mut handle, mut version) = (0, 0);
        // SAFETY: each call writes one integer.
        let found = unsafe {
            check(calls::cuInit(0))
                .and_then(|()| check(calls::cuDeviceGet(&mut handle, 0)))
                .and_then(|()| check(calls::cuDriverGetVersion(&mut version)))
        };
        found.map_err(|error| format!("NVIDIA's driver offers no GPU: {error}"))?;
        if version < OLDEST_DRIVER {
            return Err("NVIDIA's driver is older than CUDA 11.8".into());
        }
        let attribute = |attribute: Attribute| {
            let mut value = 0;
            // SAFETY: it writes one integer, or none.
            let _ = unsafe { calls::cuDeviceGetAttribute(&mut value, attribute, handle) };
            value as u32
        };
        let capability = 10 * attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
            + attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
        let threads = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
            * attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
        Ok(Device {
            handle,
            target: codegen_ptx::Target::of(capability)
                .ok_or("the GPU is older than Volta (compute capability 7.0)")?,
            shared_bytes: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
            resident_threads: threads.max(1) as usize,
        })
    }
}

/// Shows that the context is current on this thread.
#[derive(Clone, Copy)]
pub struct Gpu {
    pub device: &'static Device,
    _of_this_thread: std::marker::PhantomData<*const ()>,
}

/// Keeps the context current. The thread is the program's, which may use CUDA itself, so it gets its own back.
pub struct Current(pub Gpu);

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: this thread has pushed a context.
        unsafe { calls::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
    }
}

impl Gpu {
    pub fn with<T>(work: impl FnOnce(Gpu) -> Result<T>) -> Result<T> {
        Gpu::enter().and_then(|current| work(current.0))
    }

    pub fn enter() -> Result<Current> {
        static OPENED: OnceLock<Result<(Device, usize)>> = OnceLock::new();
        let open = || {
            let (device, mut context) = (Device::find().map_err(|reason| Blame::Gap.error(reason))?, ptr::null_mut());
            // SAFETY: it writes one handle, which is never released.
            check(unsafe { calls::cuDevicePrimaryCtxRetain(&mut context, device.handle) })?;
            Ok((device, context as usize))
        };
        let (device, context) = OPENED.get_or_init(open).as_ref().map_err(Clone::clone)?;
        // SAFETY: the context lives as long as the process.
        check(unsafe { calls::cuCtxPushCurrent_v2(*context as sys::CUcontext) })?;
        Ok(Current(Gpu { device, _of_this_thread: std::marker::PhantomData }))
    }

    pub fn is_idle(self) -> Result<bool> {
        // SAFETY: the default stream always exists.
        match unsafe { calls::cuStreamQuery(ptr::null_mut()) } {
            code if code.is_any_of(&[CUresult::CUDA_ERROR_NOT_READY]) => Ok(false),
            code => check(code).map(|()| true),
        }
    }

    pub fn finish(self) -> Result<()> {
        // SAFETY: the default stream always exists.
        check(unsafe { calls::cuStreamSynchronize(ptr::null_mut()) })
    }

    fn free_and_total_memory(self) -> Result<(usize, usize)> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: it writes two integers.
        check(unsafe { calls::cuMemGetInfo_v2(&mut free, &mut total) })?;
        Ok((free, total))
    }

    /// Whether half of its memory would be left after that many bytes more.
    pub fn stays_half_free(self, bytes: u64) -> Result<bool> {
        self.free_and_total_memory().map(|(free, total)| free as u64 >= bytes + total as u64 / 2)
    }

    /// Gives each thread a stack of up to `most` bytes, for which a quarter of the free memory may go. Returns its
    /// size.
    pub fn reserve_stacks(self, most: usize) -> Result<usize> {
        let (free, _) = self.free_and_total_memory()?;
        let bytes = (free / 4 / self.device.resident_threads).min(most) / 16 * 16;
        // SAFETY: it has no preconditions.
        check(unsafe { calls::cuCtxSetLimit(sys::CUlimit::CU_LIMIT_STACK_SIZE, bytes) })?;
        Ok(bytes)
    }
}
