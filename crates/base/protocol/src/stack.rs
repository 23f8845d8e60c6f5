//! Call stacks of the host, captured raw and symbolised only for a finding.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sys::unwind::Position;

/// Return addresses, from the innermost outwards, and then the places of any script's calls. Cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HostStack(pub Arc<[usize]>);

impl HostStack {
    /// The most frames that are kept.
    pub const DEPTH: usize = 192;

    /// This thread's stack, with the calls of a script if its interpreter is at work on this thread.
    #[inline(never)]
    pub fn capture() -> HostStack {
        let room = &mut [0; HostStack::DEPTH];
        let (addresses, places) = (Position::here().walk(room), quirks::interpreter::places());
        HostStack(if places.is_empty() { addresses.into() } else { [addresses, &places].concat().into() })
    }

    /// For calls that an interpreter may make while it is in no state to be asked.
    #[inline(never)]
    pub fn capture_native() -> HostStack {
        HostStack(Position::here().walk(&mut [0; HostStack::DEPTH]).into())
    }
}
