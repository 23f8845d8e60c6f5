//! The driver as a tool of Kokkos, which then tells it of each `View` and of the label of each kernel.

use std::ffi::{CStr, c_char};

use engine::HeadedArray;
use quirks::kokkos::{self, ARRAY, HEADER_BYTES, SpaceHandle, ToolSettings};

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

#[unsafe(no_mangle)]
extern "C" fn kokkosp_request_tool_settings(_count: u32, settings: &mut ToolSettings) {
    settings.requires_global_fencing = false;
}

macro_rules! constructs {
    ($($begin:ident $end:ident)*) => {$(
        /// # Safety
        ///
        /// `label` is a C string.
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $begin(label: *const c_char, _device: u32, _kernel: *mut u64) {
            // SAFETY: the caller's promise.
            kokkos::enter_construct(&unsafe { CStr::from_ptr(label) }.to_string_lossy());
        }

        #[unsafe(no_mangle)]
        extern "C" fn $end(_kernel: u64) {
            kokkos::leave_construct();
        }
    )*};
}

constructs! {
    kokkosp_begin_parallel_for kokkosp_end_parallel_for
    kokkosp_begin_parallel_reduce kokkosp_end_parallel_reduce
    kokkosp_begin_parallel_scan kokkosp_end_parallel_scan
}
