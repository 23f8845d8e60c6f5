//! What the C entry points of both APIs are made of.
//!
//! An API describes itself by an [`Api`], and declares each function with [`entry!`]. The function's body has no
//! `unsafe`. It gets the program's handles as [`Handle`]s, which are looked up and never read through, and its pointers
//! as [`In`] and [`Out`], which only a C caller can make. It ends with a value or a [`Failure`]. Around the body, the
//! kit reports the failure, keeps a panic from the program, and writes the call log.
//!
//! C functions have no argument for a runtime, so this is also where the process keeps its only one, with the settings
//! and the sink that it was made with. It hands them down as arguments.
//!
//! A pointer that is not null is believed, as is the length that the call gives with it. A wrong one ends as a
//! `host-crash` inside the call, or goes unnoticed. The body in turn is trusted to keep to that length, which no type
//! enforces: the module `pointer` has the rules.

mod api;
mod entry;
mod failure;
mod handle;
mod line;
mod logged;
mod pointer;
mod process;
mod table;

pub use api::{Api, Pointee};
pub use entry::{Made, enter, enter_traced, is_traced};
pub use failure::{Failure, Status};
pub use handle::{Handle, Named, Object, Permanent, Ref};
pub use line::{Fields, Line, Logged, Slot};
pub use pointer::{Address, In, Out};
pub use process::{channel, contain, finish, install, refuse_to_start, runtime, setup, started_runtime};
pub use table::Table;
