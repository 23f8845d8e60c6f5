//! Wraps functions that the program calls, through the jump table that the launcher preloads.
//!
//! Without that library, or for a name that it does not export, nothing is wrapped.

use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

use crate::library::{self, function};

struct Preload {
    original: unsafe extern "C" fn(*const c_char) -> usize,
    redirect: unsafe extern "C" fn(*const c_char, *const ()) -> bool,
}

static PRELOAD: LazyLock<Option<Preload>> = LazyLock::new(|| {
    let library = library::named("libgpugrind_preload")?;
    let addresses = [library.symbol(c"gpugrind_original")?, library.symbol(c"gpugrind_redirect")?];
    // SAFETY: the library comes from the same build, and these are its functions' signatures.
    Some(unsafe { Preload { original: function(addresses[0]), redirect: function(addresses[1]) } })
});

/// The function that the preloaded library hides, if that is loaded.
pub fn original(name: &CStr) -> Option<usize> {
    // SAFETY: the name is a C string.
    Some(unsafe { (PRELOAD.as_ref()?.original)(name.as_ptr()) }).filter(|address| *address != 0)
}

/// Sends the program's calls of `name` to `wrapper`.
///
/// # Safety
/// `wrapper` is a function with the signature of `name`.
pub unsafe fn redirect(name: &CStr, wrapper: *const ()) {
    if let Some(preload) = &*PRELOAD {
        // SAFETY: the caller vouches for the wrapper, and the driver stays loaded.
        unsafe { (preload.redirect)(name.as_ptr(), wrapper) };
    }
}
