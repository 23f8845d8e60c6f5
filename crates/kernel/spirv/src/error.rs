//! What is wrong with a module.

/// Why a module cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// It breaks a rule of SPIR-V.
    #[error("{0}")]
    Invalid(String),
    /// It may be right, and is beyond this reader.
    #[error("{0}")]
    Unsupported(String),
}

/// The outcome of reading something that a module may have got wrong.
pub type Result<T> = std::result::Result<T, Error>;
