//! Shared memory that an engine keeps on its device between the host's accesses.
//!
//! The engine shuts the host's pages over bytes that it has taken, whatever the runtime allows there. The runtime sees
//! the faults and system calls that follow, and has the bytes fetched.

use std::ops::Range;

use crate::{Allocation, HostAccess};

/// What the runtime tells such an engine about the host. Ranges are addresses, and may stick out of their allocation.
/// A signal handler may call each of these but [`Migration::allow`].
pub trait Migration {
    /// The host's accesses are seen from now on. Until then nothing moves.
    fn allow(&self);

    /// Why an access faults, as far as that is the engine's doing.
    fn absence(&self, allocation: &Allocation, addresses: Range<u64>, write: bool) -> Absence;

    /// Brings the bytes back for an access, after any launch that is using them.
    fn fetch(&self, allocation: &Allocation, addresses: Range<u64>, write: bool);

    /// The same, and nothing of the allocation is taken again until as many calls of [`Migration::release`].
    fn hold(&self, allocation: &Allocation, addresses: Range<u64>, write: bool);

    /// Ends a [`Migration::hold`].
    fn release(&self, allocation: &Allocation);

    /// Brings an allocation back for good, or else all that there are now.
    fn keep_on_host(&self, allocation: Option<&Allocation>);

    /// As [`Engine::set_host_access`](crate::Engine::set_host_access) for some pages, until that is called again or
    /// their bytes move. Returns whether it succeeded, or nothing if the allocation is not one that moves.
    fn set_page_access(&self, allocation: &Allocation, pages: Range<u64>, access: HostAccess) -> Option<bool>;
}

/// Whether an access has to wait for bytes from the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    /// It does not.
    None,
    /// That is all that keeps it back.
    Alone,
    /// It does, and the runtime has shut the allocation too.
    WhileShut,
}
