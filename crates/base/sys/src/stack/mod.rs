//! Stacks apart from a thread's own: for fibers, and for signal handlers. Each ends in a guard.

mod fiber;
mod handler;

pub use fiber::{Stacks, is_in_guard};
pub(crate) use handler::sigaltstack;
pub use handler::{ensure_alternate, on_large_stack};
