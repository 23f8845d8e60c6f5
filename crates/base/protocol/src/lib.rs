//! What the launcher and the driver say to each other: settings down, findings up.
//!
//! [`Settings`] go down as JSON in a variable of the environment, so they reach every process that the program starts.
//! A [`Finding`] goes up through a [`Channel`] as soon as it is made, with raw addresses for the host's stacks. The
//! launcher does the rest, so a crash loses no finding, and no debug information is read in the program's process.
//!
//! Both ends come from one build, so these forms may change freely. Only [`Kind`], [`Severity`], [`Role`] and
//! [`Extent`] also appear in saved reports. A process that clears its environment is not checked, and one that can
//! reach neither the launcher's socket nor its [`Board`] prints only headlines.

pub mod activity;
mod board;
mod channel;
mod costs;
pub mod coverage;
pub mod debugger;
mod draft;
mod error;
mod finding;
mod group_order;
pub mod inspection;
mod kind;
mod limits;
mod settings;
mod sink;
mod stack;
mod tie;

pub use board::{Board, Count, Counters};
pub use channel::{Answer, Channel, Message};
pub use costs::Costs;
pub use draft::Draft;
pub use error::{Blame, Error};
pub use finding::{Extent, Finding, Frame, KernelMarks, Memory, Role, Severity, Stack, Trace, Variable};
pub use group_order::GroupOrder;
pub use kind::Kind;
pub use limits::{Limits, fitting_profiles};
pub use settings::{Address, Capturing, Checks, CodeKind, EngineKind, Selection, Settings, Timing};
pub use sink::{Collector, Compilation, Reaction, Remark, Setup, Sink};
pub use stack::HostStack;
pub use tie::{Cause, Tie};
