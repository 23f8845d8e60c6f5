//! Why a program or a kernel cannot be built.

/// The text is the build log.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The program's code is shown to break a rule.
    #[error("{0}")]
    Invalid(String),
    /// A gap of ours, or a failure that could be either the program's or ours.
    #[error("{0}")]
    Unsupported(String),
    /// A bug of ours.
    #[error("{0}")]
    Internal(String),
}

impl From<spirv::Error> for Error {
    fn from(error: spirv::Error) -> Self {
        match error {
            spirv::Error::Invalid(log) => Error::Invalid(log),
            spirv::Error::Unsupported(log) => Error::Unsupported(log),
        }
    }
}

/// For a step that fails only if we have built something wrong.
impl From<llvm::Error> for Error {
    fn from(error: llvm::Error) -> Self {
        Error::Internal(format!("LLVM failed: {error}"))
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub fn invalid<T>(problem: impl ToString) -> Result<T> {
    Err(Error::Invalid(problem.to_string()))
}

pub fn unsupported<T>(feature: impl std::fmt::Display) -> Result<T> {
    Err(Error::Unsupported(format!("{feature} is not supported")))
}

/// For code that does not fit together once we have translated it. Modules are not validated first, so the flaw may be
/// in the module or in the translation.
pub fn untranslatable<T>(problem: impl std::fmt::Display) -> Result<T> {
    Err(Error::Unsupported(format!("gpugrind cannot translate this code, which may be valid: {problem}")))
}

pub fn internal<T>(problem: impl ToString) -> Result<T> {
    Err(Error::Internal(problem.to_string()))
}
