//! The types and conventions of the C interface.

mod api;
mod constants;
mod info;
mod lists;
mod structs;

pub(crate) use api::object;
pub use api::{Failure, In, Notify, OpenCl, Out, Result, set_dispatch_table};
pub use constants::*;
pub use ffi::{Address, Handle, Ref, Status, require};
pub use info::{Info, NameVersion, Room, version};
pub use lists::{AnswerList, Properties, triple};
pub use structs::{ImageDesc, ImageFormat};
