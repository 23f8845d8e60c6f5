//! The CUDA driver behind safe types. All work goes to the context's default stream.

mod memory;
mod module;

use std::ffi::CStr;
use std::ptr;
use std::sync::OnceLock;

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};
pub use memory::{Buffer, Pinned, Registration, Span};
pub use module::Module;
use protocol::Blame;

/// That of the PTX which is emitted.
const OLDEST_DRIVER: i32 = 11080;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", describe(*.0))]
    Driver(CUresult),
    #[error("{0}")]
    Other(#[from] protocol::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The driver sees only our calls and our code, so what it finds wrong with those is our bug.
    pub fn blame(&self) -> Blame {
        use CUresult::*;
        match self {
            Error::Other(error) => error.blame,
            Error::Driver(CUDA_ERROR_INVALID_PTX | CUDA_ERROR_INVALID_VALUE | CUDA_ERROR_INVALID_HANDLE) => Blame::Bug,
            Error::Driver(_) if self.is_crash() => Blame::Bug,
            Error::Driver(_) => Blame::Gap,
        }
    }

    pub fn is_out_of_memory(&self) -> bool {
        matches!(self, Error::Driver(CUresult::CUDA_ERROR_OUT_OF_MEMORY))
    }

    /// Whether a kernel has made a bad access, after which the context is of no use.
    pub fn is_crash(&self) -> bool {
        use CUresult::*;
        matches!(
            self,
            Error::Driver(
                CUDA_ERROR_ILLEGAL_ADDRESS | CUDA_ERROR_MISALIGNED_ADDRESS | CUDA_ERROR_INVALID_ADDRESS_SPACE
            )
        )
    }
}

fn describe(code: CUresult) -> String {
    let mut text = ptr::null();
    // SAFETY: on success the driver gives a static C string.
    let known = unsafe { check(sys::cuGetErrorString(code, &mut text)).map(|()| CStr::from_ptr(text)) };
    known.map_or(format!("{code:?}"), |text| text.to_string_lossy().into_owned())
}

fn check(code: CUresult) -> Result<()> {
    if code == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(Error::Driver(code)) }
}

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
        // SAFETY: loading NVIDIA's own library is what the user has asked for.
        if !unsafe { sys::is_culib_present() } {
            return Err("there is no NVIDIA driver (libcuda.so.1) here".into());
        }
        let (mut handle, mut version) = (0, 0);
        // SAFETY: each call writes one integer.
        let found = unsafe {
            check(sys::cuInit(0))
                .and_then(|()| check(sys::cuDeviceGet(&mut handle, 0)))
                .and_then(|()| check(sys::cuDriverGetVersion(&mut version)))
        };
        found.map_err(|error| format!("NVIDIA's driver offers no GPU: {error}"))?;
        if version < OLDEST_DRIVER {
            return Err("NVIDIA's driver is older than CUDA 11.8".into());
        }
        let attribute = |attribute: Attribute| {
            let mut value = 0;
            // SAFETY: it writes one integer, or none.
            let _ = unsafe { sys::cuDeviceGetAttribute(&mut value, attribute, handle) };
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

impl Gpu {
    pub fn get() -> Result<Gpu> {
        static OPENED: OnceLock<Result<(Device, usize)>> = OnceLock::new();
        let open = || {
            let (device, mut context) = (Device::find().map_err(|reason| Blame::Gap.error(reason))?, ptr::null_mut());
            // SAFETY: it writes one handle, which is never released.
            check(unsafe { sys::cuDevicePrimaryCtxRetain(&mut context, device.handle) })?;
            Ok((device, context as usize))
        };
        let (device, context) = OPENED.get_or_init(open).as_ref().map_err(Clone::clone)?;
        // SAFETY: the context lives as long as the process.
        check(unsafe { sys::cuCtxSetCurrent(*context as sys::CUcontext) })?;
        Ok(Gpu { device, _of_this_thread: std::marker::PhantomData })
    }

    pub fn is_idle(self) -> Result<bool> {
        // SAFETY: the default stream always exists.
        match unsafe { sys::cuStreamQuery(ptr::null_mut()) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            code => check(code).map(|()| true),
        }
    }

    pub fn finish(self) -> Result<()> {
        // SAFETY: the default stream always exists.
        check(unsafe { sys::cuStreamSynchronize(ptr::null_mut()) })
    }

    /// Gives each thread a stack of up to `most` bytes, for which a quarter of the free memory may go. Returns its size.
    pub fn reserve_stacks(self, most: usize) -> Result<usize> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: it writes two integers.
        check(unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) })?;
        let bytes = (free / 4 / self.device.resident_threads).min(most) / 16 * 16;
        // SAFETY: it has no preconditions.
        check(unsafe { sys::cuCtxSetLimit(sys::CUlimit::CU_LIMIT_STACK_SIZE, bytes) })?;
        Ok(bytes)
    }
}
