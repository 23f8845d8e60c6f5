//! Why a kernel does not compile.

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Unsupported(String),
    #[error("a fault in gpugrind's compiler: {0}")]
    Internal(String),
}
