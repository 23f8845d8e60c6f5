//! What is kept of an event in order to judge its [`reuse`](super::reuse).

use std::sync::Arc;

use parking_lot::Mutex;
use protocol::HostStack;
use smallvec::SmallVec;

use super::ids::Submitted;
use super::lifetime::Lifetime;

/// Only an event that is held to the rules has them.
pub(super) struct Rules {
    pub lifetime: Arc<Lifetime>,
    pub log: Mutex<Log>,
}

#[derive(Default)]
pub(super) struct Log {
    /// Where it was last signalled, or told to be, unless a reset has followed.
    pub signalled: Option<HostStack>,
    /// The command that was told so.
    pub signaller: Option<Submitted>,
    /// A command that began to wait when the host knew that signal to be there, and so may have meant the next.
    pub early_waiter: Option<Submitted>,
    /// Where it was signalled before that, if no reset came between.
    pub signalled_before: Option<HostStack>,
    /// The last command that resets it.
    pub reset: Option<Submitted>,
    /// The last of each queue, for each use.
    pub users: SmallVec<[(Submitted, Use); 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Signal,
    Wait,
}

impl Rules {
    pub fn new(lifetime: Arc<Lifetime>) -> Rules {
        Rules { lifetime, log: Mutex::default() }
    }
}
