//! Why a call fails, in terms that each API has a code for.

use std::panic::{AssertUnwindSafe, catch_unwind};

use protocol::{Blame, HostStack, Role, Sink};

/// Chooses the code that the program gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// An end of a transfer is null.
    NullPointer,
    /// Whatever has no cause of its own.
    InvalidArgument,
    /// An allocation of no bytes.
    InvalidSize,
    /// One that is not a power of two.
    InvalidAlignment,
    /// The kernel or the device does not allow it.
    InvalidGroupSize,
    /// The ends of a copy share bytes.
    Overlap,
    /// The device's profile or the engine has no room.
    OutOfMemory,
    /// A launch needs more of the device than it has.
    OutOfResources,
    /// A wait that would never end.
    Deadlock,
}

/// A failure whose finding, if it deserves one, has been made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(pub Cause);

/// Turns a panic into an `internal-error`, so that it does not reach the program. All ways into the driver lead here.
pub fn contain<T>(sink: &dyn Sink, place: &str, work: impl FnOnce() -> T) -> Option<T> {
    let _visit = sys::fork::Visit::begin();
    let report = |panic: Box<dyn std::any::Any + Send>| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let message = format!("gpugrind failed in {place}: {}", text.unwrap_or("a panic"));
        sink.emit(Blame::Bug.finding(message).at(Role::Call, HostStack::capture(), "in this call"));
    };
    catch_unwind(AssertUnwindSafe(work)).map_err(report).ok()
}
