//! What LLVM refuses.

/// A message of LLVM's, or of a check in this crate. The caller knows whose fault it is.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);
