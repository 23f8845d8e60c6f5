//! What the launcher and the driver say to each other: settings down, findings up.

mod channel;
mod finding;
mod kind;
mod settings;
mod signal;
mod stack;

pub use channel::{Message, count_launch, emit, errors_emitted, send};
pub use finding::{Extent, Finding, Frame, Role, Severity, Stack, Trace};
pub use kind::Kind;
pub use settings::{Address, Checks, Settings, settings};
pub use signal::{FATAL_SIGNALS, fatal_signal};
pub use stack::HostStack;
