//! What the engines share: addresses and the host's side of memory, programs and their prepared kernels, what a launch
//! binds and has to watch, and the findings that its faults become.

pub mod bindings;
pub mod cache;
pub mod compiling;
mod execution;
pub mod faults;
mod kernel;
pub mod memory;
pub mod print;
pub mod program;
mod touched;
mod variables;
pub mod watch;

pub use execution::{Execution, unravel};
pub use kernel::CoreKernel;
pub use touched::Touched;
