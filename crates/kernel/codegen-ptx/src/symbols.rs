//! The names by which the engine finds things in PTX.

/// The kernel, which has no parameters.
pub const KERNEL_SYMBOL: &str = "gg_kernel";
/// The constant memory that [`crate::abi::State`] describes.
pub const STATE_SYMBOL: &str = "gg_state";
