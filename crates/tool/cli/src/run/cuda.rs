//! Refuses `--engine=cuda` before the program starts, where it cannot work.

use std::ffi::CStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use protocol::inspection::{CUDA_SYMBOL, CudaRefusal};

use crate::cache::Cache;
use crate::carried::{self, DRIVER};
use crate::options::Run;

pub fn ensure_available(options: &Run, cache: &Cache) -> Result<()> {
    let of_cpu = [
        ("--gdb", options.gdb),
        ("--lanes", options.lanes.is_some()),
        ("--num-threads", options.num_threads.is_some()),
    ];
    for (flag, is_given) in of_cpu {
        ensure!(!is_given, "{flag} needs --engine=cpu");
    }
    let driver = carried::load(&cache.libraries().join(DRIVER)).map_err(|reason| anyhow!(reason))?;
    // SAFETY: the library is our own, and its function is as `CudaRefusal` describes it.
    let reason = unsafe {
        let ask: Option<CudaRefusal> = std::mem::transmute(libc::dlsym(driver, CUDA_SYMBOL.as_ptr()));
        let text = ask.context("the driver is damaged")?();
        if text.is_null() {
            return Ok(());
        }
        let reason = CStr::from_ptr(text).to_string_lossy().into_owned();
        libc::free(text.cast());
        reason
    };
    bail!("--engine=cuda cannot run: {reason}")
}
