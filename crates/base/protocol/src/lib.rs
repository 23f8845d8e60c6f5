//! What the launcher and the driver say to each other: settings down, findings up.

pub mod activity;
mod channel;
pub mod debugger;
mod error;
mod finding;
pub mod inspection;
mod kind;
mod limits;
mod settings;
mod sink;
mod stack;

pub use channel::{Channel, Message};
pub use error::{Blame, Error};
pub use finding::{Extent, Finding, Frame, Role, Severity, Stack, Trace};
pub use kind::Kind;
pub use limits::{Limits, fitting_profiles};
pub use settings::{Address, Checks, EngineKind, Selection, Settings};
pub use sink::{Collector, Setup, Sink};
pub use stack::HostStack;
