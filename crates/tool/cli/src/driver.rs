//! Asks the driver what only it can tell, by loading it into the launcher.

use std::ffi::{CStr, c_char};
use std::mem::ManuallyDrop;

use anyhow::{Context, Result};
use libloading::os::unix::{Library, RTLD_NOW, Symbol};
use protocol::inspection::{self, CudaRefusal, Inspect, Inspection, Replay};

use crate::cache::Cache;
use crate::carried::DRIVER;

/// The driver, which stays loaded since it may have started threads.
pub struct Driver(ManuallyDrop<Library>);

impl Driver {
    pub fn load(cache: &Cache) -> Result<Driver> {
        // SAFETY: the library is our own, and only this user can write to the cache.
        let library = unsafe { Library::open(Some(cache.libraries().join(DRIVER)), RTLD_NOW) }?;
        Ok(Driver(ManuallyDrop::new(library)))
    }

    /// The kernels of a SPIR-V module.
    pub fn inspect(&self, module: &[u8]) -> Result<Inspection> {
        // SAFETY: the function is as `Inspect` describes it.
        let json = unsafe {
            let inspect: Symbol<Inspect> = self.0.get(inspection::SYMBOL).context("the driver is damaged")?;
            take_text(inspect(module.as_ptr(), module.len()))
        };
        Ok(serde_json::from_str(&json.context("out of memory")?)?)
    }

    /// Runs a saved launch in this process. It gives the reason if it cannot.
    pub fn replay(&self, file: &[u8]) -> Result<Option<String>> {
        // SAFETY: the function is as `Replay` describes it.
        unsafe {
            let replay: Symbol<Replay> = self.0.get(inspection::REPLAY_SYMBOL).context("the driver is damaged")?;
            Ok(take_text(replay(file.as_ptr(), file.len())))
        }
    }

    /// Why the CUDA engine cannot run here, if it cannot.
    pub fn cuda_refusal(&self) -> Result<Option<String>> {
        // SAFETY: the function is as `CudaRefusal` describes it.
        unsafe {
            let ask: Symbol<CudaRefusal> = self.0.get(inspection::CUDA_SYMBOL).context("the driver is damaged")?;
            Ok(take_text(ask()))
        }
    }
}

/// # Safety
/// `text` is null, or a C string from `malloc` that nobody uses afterwards.
unsafe fn take_text(text: *mut c_char) -> Option<String> {
    // SAFETY: as the caller promises.
    (!text.is_null()).then(|| unsafe {
        let copy = CStr::from_ptr(text).to_string_lossy().into_owned();
        libc::free(text.cast());
        copy
    })
}
