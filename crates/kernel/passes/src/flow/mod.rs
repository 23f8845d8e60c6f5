//! The order of blocks that masked execution needs, and where lanes part and meet in it.

mod close_loops;
mod divergence;
mod order;
mod schedule;

pub use close_loops::close_loops;
pub use divergence::divergence;
pub use order::order_blocks;
pub use schedule::{Hop, Schedule};
