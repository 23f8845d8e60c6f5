//! What a launch whose work-items wait has to know about the rest of the program.

use std::sync::Arc;

use protocol::HostStack;

use crate::Allocation;

/// The runtime's side of one launch. Any thread of the engine may ask.
pub trait Surroundings: Sync {
    /// How many of the launch's work-groups the device that the program sees runs at once.
    fn resident_groups(&self) -> u64;

    /// Whether something outside the launch can still change what it polls. An engine asks while all of its running
    /// work-items are idle, and lets each of them poll again before it asks anew.
    fn outlook(&self, polled: &Polled) -> Outlook;
}

/// The global memory that a launch may be waiting on.
#[derive(Clone, Debug, Default)]
pub struct Polled {
    /// Those behind its arguments and variables.
    pub allocations: Vec<Arc<Allocation>>,
    /// Whether it also polls through pointers that it loads or computes.
    pub anywhere: bool,
}

/// What will become of a launch that cannot go on by itself.
#[derive(Clone, Debug)]
pub enum Outlook {
    /// It may yet be released.
    Open,
    /// Nothing is left that could release it.
    Hopeless,
    /// On a GPU the command that was submitted there could run beside it, and release it.
    KeepsCommandBack(HostStack),
    /// On a GPU the thread that runs it would go on, and could release it.
    KeepsHostBack,
}

/// For a launch with no program around it.
pub struct Alone;

impl Surroundings for Alone {
    fn resident_groups(&self) -> u64 {
        1
    }

    fn outlook(&self, _: &Polled) -> Outlook {
        Outlook::Hopeless
    }
}
