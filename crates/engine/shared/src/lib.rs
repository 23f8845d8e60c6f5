//! What the engines share: addresses and the host's side of memory, programs and their prepared kernels, what a launch
//! binds and has to watch, and the findings that its faults become.

pub mod bindings;
pub mod cache;
pub mod compiling;
pub mod faults;
mod kernel;
pub mod memory;
pub mod print;
pub mod program;
mod scene;
mod touched;
pub mod watch;

pub use kernel::CoreKernel;
pub use scene::{Scene, unravel};
pub use touched::Touched;
