//! Puts a wrapper between the program and a function of the C library.

use std::ffi::CStr;
use std::sync::atomic::{AtomicUsize, Ordering};

use sys::interpose;

/// Sends the program's calls of `$name` to `$wrapper`, which finds the real function in the static `$original`.
macro_rules! stand_in {
    ($name:ident, $original:ident, $wrapper:ident) => {
        static $original: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);

        /// The driver's own calls go straight on: it may hold its locks.
        #[unsafe(naked)]
        unsafe extern "C" fn entry() {
            sys::jump_by_caller!(own => $original, other => $wrapper)
        }

        crate::wrapping::install(concat!(stringify!($name), "\0"), &$original, entry as _);
    };
}
pub(crate) use stand_in;

pub fn install(name: &str, original: &AtomicUsize, entry: *const ()) {
    let Ok(name) = CStr::from_bytes_with_nul(name.as_bytes()) else { return };
    if let Some(address) = interpose::original(name) {
        original.store(address, Ordering::Release);
        // SAFETY: the entry passes on all argument registers and the result.
        unsafe { interpose::redirect(name, entry) };
    }
}
