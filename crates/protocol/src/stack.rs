//! Call stacks of the host, captured raw and symbolised only for a finding.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use unwind::Position;

/// Return addresses, from the innermost outwards. Cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HostStack(pub Arc<[usize]>);

impl HostStack {
    /// The most frames that are kept.
    pub const DEPTH: usize = 64;

    #[inline(never)]
    pub fn capture() -> HostStack {
        HostStack(Position::here().walk(&mut [0; HostStack::DEPTH]).into())
    }
}
