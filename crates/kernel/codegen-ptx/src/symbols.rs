//! The names by which the engine, compiled kernels and the device's code find things in PTX.

/// The kernel, which has no parameters.
pub const KERNEL_SYMBOL: &str = "gg_kernel";
/// The constant memory that [`crate::abi::State`] describes.
pub const STATE_SYMBOL: &str = "gg_state";
/// A group's shared memory, whose size the launch gives.
pub const SHARED_SYMBOL: &str = "gg_shared";
/// That of [`SHARED_SYMBOL`], in bytes.
pub const SHARED_ALIGNMENT: u32 = 128;
/// The function that gives the number of work-items in this group.
pub const ITEMS_SYMBOL: &str = "gg_items";
