//! Room after each local array for the writes that overrun it.
//!
//! A GPU hands local memory out in whole kilobytes, so a small overrun works there, and real programs live with such.
//! It is still reported, but what it writes can be read back, so that the program's answer stays the GPU's.

use ir::Access;

use super::Worker;
use super::storage::SLACK_BYTES;
use super::view::{Owner, View};

impl Worker<'_> {
    /// The bytes of an access that starts `beyond` the end of a local array, if it is to be made.
    pub(super) fn slack_view(&mut self, local: usize, access: &Access, beyond: u64, bytes: u64) -> Option<View> {
        beyond.checked_add(bytes).filter(|end| *end <= SLACK_BYTES as u64)?;
        if self.slack_is_of != Some(self.number) {
            if !access.writes() {
                return None;
            }
            self.slack_is_of = Some(self.number);
            self.storage.slack().fill(0);
        }
        let own = View::flat(Owner::Slack, self.storage.slack().slice(local * SLACK_BYTES, SLACK_BYTES), None);
        Some(View { offset: beyond as usize, size: bytes as usize, ..own })
    }
}
