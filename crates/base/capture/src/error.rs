//! The ways in which a file is refused.

/// That of the format.
pub const VERSION: u32 = 1;

/// Why a file cannot be replayed.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It does not begin as one.
    #[error("not a launch that --capture has saved")]
    Foreign,
    /// It has that version.
    #[error("saved by a newer gpugrind, in version {0} of the format; this one reads up to version {VERSION}")]
    Newer(u32),
    /// In what way.
    #[error("the file is damaged: {0}")]
    Damaged(String),
    /// The address and the size of an allocation.
    #[error("there is no place at {0:#x} for its allocation of {1} bytes; the file is damaged, or memory is short")]
    NoPlace(u64, u64),
    /// Its size and the limit, in bytes.
    #[error("its launch has {0} bytes of memory, and the limit is {1}; --capture-limit raises it")]
    TooLarge(u64, u64),
}
