//! Call stacks of the host, captured raw and symbolised only for a finding.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Return addresses, from the innermost outwards. Cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HostStack(pub Arc<[usize]>);

impl HostStack {
    pub fn capture() -> HostStack {
        let mut addresses = [std::ptr::null_mut(); 64];
        // SAFETY: the buffer has as many slots as the call is told.
        let count = unsafe { libc::backtrace(addresses.as_mut_ptr(), addresses.len() as i32) };
        HostStack(addresses[..count as usize].iter().map(|address| *address as usize).collect())
    }
}
