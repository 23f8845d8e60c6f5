//! All that gpugrind knows about other people's libraries. No other crate names them.
//!
//! The file `table.rs` has a row for each: how to recognise it, which variables it needs, how it behaves, and its known
//! faults. The functions here answer questions from the table, so a new library is a new row. What takes code, such
//! as calling a library through its mangled symbols, is in a module beside the table.
//!
//! A library is recognised by the name of its file, and its source by the directory. So a renamed copy counts as the
//! user's own code, which makes for longer stacks and more leaks, but hides nothing. Where a wrong guess would hide a
//! finding, a function's name alone is never enough: see [`dpcpp::allocate`] and [`dpcpp::is_own_barrier`].

mod caller;
pub mod dpcpp;
pub mod exception;
pub mod exit;
pub mod interpreter;
pub mod kokkos;
pub mod libomptarget;
pub mod ocloc;
pub mod onednn;
mod questions;
mod row;
mod sanitizers;
mod table;
pub mod unified_runtime;

pub use caller::Caller;
pub use questions::*;
pub use row::{Habit, Setting};
pub use sanitizers::owner_of_addresses;
pub use table::ARCHITECTURE_HIDDEN;
