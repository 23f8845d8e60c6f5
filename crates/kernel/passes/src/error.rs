//! Why a kernel does not compile.

/// Neither kind is the fault of the program.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A gap in gpugrind, which it names.
    #[error("{0}")]
    Unsupported(String),
    /// A bug in gpugrind.
    #[error("a fault in gpugrind's compiler: {0}")]
    Internal(String),
}
