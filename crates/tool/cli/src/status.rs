//! The exit status that is the launcher's own.

/// gpugrind itself cannot do what was asked, as for a wrong option.
pub const TROUBLE: u8 = 2;
