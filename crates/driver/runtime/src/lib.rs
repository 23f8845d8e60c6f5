//! Devices, allocations, queues and events, with the checks on commands and on the host.
//!
//! The API crates translate calls into these terms, and an [`Engine`](engine::Engine) runs the kernels. A [`Runtime`]
//! is given its engine, its settings and its sink, and knows nothing of C.
//!
//! A [`Command`] is checked three times. When it is made, a launch has to fit its device. When it is submitted, a copy
//! has to stay in its memory. When it runs, what it has touched is compared with the commands that nothing orders it
//! with. The module `schedule` says when commands run and what orders them, `memory` who may free what, and `watch` how
//! the host is kept away from their memory.
//!
//! A fault is reported and then made harmless where that can be done, so that one run shows many: a copy that is too
//! long is cut short, and a wrong free is left out. An [`Error`] only tells the API which code to return.

mod argument;
pub mod binary;
mod capture;
mod command;
mod download;
mod error;
mod gaps;
mod guards;
pub mod image;
mod ipc;
mod launch;
mod ledger;
mod maker;
mod memory;
mod node;
mod operand;
mod pool;
mod process;
mod profile;
mod program;
mod refusal;
mod region;
mod reservation;
mod residency;
mod restriction;
mod runtime;
mod schedule;
mod selection;
mod sub_buffer;
mod system;
mod trace;
mod transfer;
mod undecided;
mod watch;
mod words;

pub use argument::Misfit;
pub use command::{Command, Purpose, Restriction};
pub use error::{Cause, Error, contain};
pub use launch::{Attempt, Dispatch};
pub use ledger::Physical;
pub use maker::tracing_commands;
pub use memory::Release;
pub use node::{Node, Seat};
pub use profile::{Profile, Topology, caller, caller_answers_for_rules};
pub use protocol::activity::now;
pub use region::{Extent, Region};
pub use reservation::VIRTUAL_PAGE;
pub use residency::IndirectAccess;
pub use runtime::Runtime;
pub use schedule::{Event, Lifetime, Order, Patience, Queue, SharedEvents, Submitted, Times};
pub use sys::sharing::Ticket;
use words::byte_count;
