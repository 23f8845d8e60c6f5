//! The limits of a GPU.

use std::ops::Deref;

use protocol::{Finding, Limits};

#[derive(Clone, Debug, Default)]
pub struct Profile(pub Limits);

impl Deref for Profile {
    type Target = Limits;

    fn deref(&self) -> &Limits {
        &self.0
    }
}

/// Adds to a finding about a limit which of the built-in profiles `fits` accepts.
pub(crate) fn with_fitting_profiles(mut finding: Finding, fits: impl Fn(&Limits) -> bool) -> Finding {
    finding.notes.extend(protocol::fitting_profiles(&protocol::settings().profiles, fits));
    finding
}
