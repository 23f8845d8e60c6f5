//! The limits of a GPU.

use std::ops::Deref;

use protocol::Limits;

/// One device, by the limits that it claims and enforces.
#[derive(Clone, Debug, Default)]
pub struct Profile(pub Limits);

impl Deref for Profile {
    type Target = Limits;

    fn deref(&self) -> &Limits {
        &self.0
    }
}
