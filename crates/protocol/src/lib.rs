//! What the launcher and the driver say to each other: settings down, findings up.

mod channel;
mod finding;
mod settings;
mod stack;

pub use channel::{count_launch, emit};
pub use finding::{Finding, Frame, Kind, Role, Severity, Stack, Trace};
pub use settings::{Address, Checks, Settings, settings};
pub use stack::HostStack;
