//! The libraries inside the launcher's executable.

use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Differs between any two builds of the libraries.
pub const BUILD_ID: &str = env!("BUILD_ID");

pub const DRIVER: &str = "libze_loader.so.1";
pub const PRELOAD: &str = "libgpugrind_preload.so";

// The compiler would take long over so many bytes in `include_bytes!`. The id makes it notice a new file.
std::arch::global_asm!(
    ".pushsection .rodata.driver, \"a\"",
    ".globl gpugrind_driver_start, gpugrind_driver_end",
    concat!("gpugrind_driver_start: .incbin \"", env!("DRIVER_FILE"), "\" # ", env!("BUILD_ID")),
    "gpugrind_driver_end: .byte 0",
    ".popsection",
    options(raw),
);

unsafe extern "C" {
    static gpugrind_driver_start: u8;
    static gpugrind_driver_end: u8;
}

/// Each library's file name and bytes.
pub fn libraries() -> [(&'static str, &'static [u8]); 2] {
    let (start, end) = (&raw const gpugrind_driver_start, &raw const gpugrind_driver_end);
    // SAFETY: the two symbols enclose constant data.
    let driver = unsafe { std::slice::from_raw_parts(start, end.addr() - start.addr()) };
    [(DRIVER, driver), (PRELOAD, include_bytes!(env!("PRELOAD_FILE")))]
}

/// Loads one of them, once it has been unpacked, into the launcher.
pub fn load(library: &Path) -> Result<*mut c_void, String> {
    let path = CString::new(library.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
    // SAFETY: the library is our own, and after a failure `dlerror` gives a string.
    unsafe {
        let handle = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        if handle.is_null() { Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned()) } else { Ok(handle) }
    }
}
