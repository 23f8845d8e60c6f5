//! Errors that say whose they are.
//!
//! The code that fails knows who is to blame, and says so in the error's type. That alone decides the kind of the
//! finding, so nothing on the way up has to read a message.

use std::fmt;

use crate::finding::Finding;
use crate::kind::Kind;

/// Whose an error is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// The checked program breaks a rule.
    Program,
    /// The program asks for more than the device has.
    Limit,
    /// The program may well be right, and gpugrind cannot do what it asks. Also for a case that could be either.
    Gap,
    /// gpugrind has broken a rule of its own.
    Bug,
}

impl Blame {
    /// An error to hand up to whoever knows where to report it.
    pub fn error(self, message: impl Into<String>) -> Error {
        Error { blame: self, message: message.into() }
    }

    /// A finding of the kind that goes with this blame. That for a bug says how to report it.
    pub fn finding(self, message: impl Into<String>) -> Finding {
        match self {
            Blame::Program => Finding::error(Kind::ApiMisuse, message),
            Blame::Limit => Finding::error(Kind::ResourceLimit, message),
            Blame::Gap => Finding::error(Kind::Unsupported, message),
            Blame::Bug => Finding::error(Kind::InternalError, message)
                .note("this is a bug in gpugrind, not in the program")
                .note("please send gpugrind's maintainers this report and the output of `gpugrind --version`"),
        }
    }
}

/// A failure that has not been reported yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Decides the kind of its finding.
    pub blame: Blame,
    /// What went wrong, for people only.
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Error> for Finding {
    fn from(error: Error) -> Finding {
        error.blame.finding(error.message)
    }
}
