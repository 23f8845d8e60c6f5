//! How oneDNN is led to its kernels in OpenCL C.

use std::ffi::c_int;

/// Xe-HP, which was never sold.
const UNSOLD_ARCHITECTURE: u32 = 12 << 22 | 50 << 14 | 4;

/// Kernels for that architecture may ask for sub-groups of this size.
pub const NARROW_SUB_GROUP: u32 = 8;

fn version() -> Option<[c_int; 2]> {
    let address = sys::library::named("libdnnl")?.symbol(c"dnnl_version")?;
    // SAFETY: that is the function's type. It gives a static structure that starts with the major and the minor number.
    Some(unsafe { *sys::library::function::<extern "C" fn() -> *const [c_int; 2]>(address)() })
}

/// An IP version for which it generates no machine code. From 3.13 on it has no softmax for an unknown one, but knows
/// one that it has no generator for.
pub fn architecture_without_generator() -> u32 {
    if version() >= Some([3, 13]) { UNSOLD_ARCHITECTURE } else { 0 }
}
