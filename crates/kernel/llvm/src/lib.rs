//! LLVM's text form, which the back ends of both engines write.

mod arithmetic;
mod text;

pub use arithmetic::{atomic_update, math_intrinsic};
pub use text::{Form, METADATA, Text};
