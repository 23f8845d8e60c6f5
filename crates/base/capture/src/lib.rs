//! The file that holds one saved launch. `docs/replay.md` describes its format.
//!
//! The driver writes the [`Launch`] and its parts, and the launcher adds the [`Host`]. A reader trusts nothing: the
//! checksums show damage, and [`Capture::read`] then holds every number against the others, so that whoever gets a
//! [`Capture`] can index and allocate by it. What only a kernel can tell, such as the kinds of its arguments, is the
//! replay's to check.
//!
//! These types are the format. A field may be added with a default; any other change needs a new [`VERSION`], and a way
//! to read the old one.

#![forbid(unsafe_code)]

mod error;
mod host;
mod launch;
mod parts;
mod read;
mod validate;

pub use error::{Error, VERSION};
pub use host::Host;
pub use launch::*;
pub use parts::{Writer, append_host};
pub use read::Capture;
