//! Devices, allocations, queues and events, with the checks on commands and on the host.
//!
//! The API crates translate calls into these terms, and an [`Engine`] runs the kernels. The module `schedule` says
//! when commands run and what orders them, and `watch` how the host is kept away from their memory.

pub mod binary;
mod command;
mod error;
mod guards;
pub mod image;
mod launch;
mod ledger;
mod maker;
mod memory;
mod operand;
mod pool;
mod process;
mod profile;
mod program;
mod region;
mod reservation;
mod restriction;
mod runtime;
mod schedule;
mod selection;
mod system;
mod trace;
mod transfer;
mod watch;
mod words;

pub use command::{Command, Restriction};
pub use error::{Cause, Error, contain};
pub use ledger::Physical;
pub use maker::tracing_commands;
pub use memory::Release;
pub use profile::Profile;
pub use protocol::activity::now;
pub use region::{Extent, Region};
pub use reservation::VIRTUAL_PAGE;
pub use runtime::Runtime;
pub use schedule::{Event, Order, Patience, Queue, Times};
use words::byte_count;
