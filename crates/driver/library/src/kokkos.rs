//! The driver as a tool of Kokkos, which then tells it of each `View`.

use std::ffi::{CStr, c_char};

use engine::HeadedArray;
use quirks::kokkos::{ARRAY, HEADER_BYTES, SpaceHandle};

/// # Safety
///
/// `label` is a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn kokkosp_allocate_data(_space: SpaceHandle, label: *const c_char, address: u64, bytes: u64) {
    // Kokkos also tells of the host's own memory, in programs that use no GPU too.
    let Some(runtime) = ffi::started_runtime() else { return };
    // SAFETY: the caller's promise.
    let label = unsafe { CStr::from_ptr(label) }.to_string_lossy().into_owned();
    let array = HeadedArray { header: HEADER_BYTES, noun: ARRAY, label };
    ffi::contain("kokkosp_allocate_data", || runtime.declare_array(address, bytes, array));
}
