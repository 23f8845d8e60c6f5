//! How a call ends.

use protocol::{Finding, Kind};
use runtime::Cause;

use crate::abi::*;
use crate::callbacks;

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// Any end but success. The finding's message is to follow the function's name.
pub struct Failure {
    pub code: Code,
    finding: Option<Box<Finding>>,
}

impl Failure {
    pub fn report(self, function: &str) -> Code {
        if let Some(finding) = self.finding {
            runtime::report_failed_call(function, self.code.name(), *finding);
        }
        self.code
    }
}

impl Code {
    pub fn with(self, finding: Finding) -> Failure {
        Failure { code: self, finding: Some(Box::new(finding)) }
    }

    pub fn because(self, message: impl Into<String>) -> Failure {
        self.with(Finding::error(Kind::ApiMisuse, message))
    }

    pub fn lacking(self, feature: &str) -> Failure {
        self.with(Finding::error(Kind::Unsupported, format!("gpugrind lacks {feature}")))
    }
}

/// An answer that is no finding, or whose finding has been made.
impl From<Code> for Failure {
    fn from(code: Code) -> Failure {
        Failure { code, finding: None }
    }
}

impl From<runtime::Error> for Failure {
    fn from(error: runtime::Error) -> Failure {
        Failure::from(match error.0 {
            Cause::NullPointer | Cause::InvalidArgument | Cause::InvalidAlignment => CL_INVALID_VALUE,
            Cause::InvalidSize => CL_INVALID_BUFFER_SIZE,
            Cause::InvalidGroupSize => CL_INVALID_WORK_GROUP_SIZE,
            Cause::Overlap => CL_MEM_COPY_OVERLAP,
            Cause::OutOfMemory => CL_MEM_OBJECT_ALLOCATION_FAILURE,
            Cause::OutOfResources | Cause::Deadlock => CL_OUT_OF_RESOURCES,
        })
    }
}

/// Leaves the function with a code and an `api-misuse` finding, unless the condition holds.
macro_rules! require {
    ($condition:expr, $code:expr, $($message:tt)+) => {
        if !$condition {
            return Err($code.because(format!($($message)+)));
        }
    };
}
pub(crate) use require;

/// Every entry point runs its body through this.
pub fn enter<T>(function: &'static str, body: impl FnOnce() -> Result<T>) -> std::result::Result<T, Code> {
    let run = || {
        let result = body().map_err(|failure| failure.report(function));
        callbacks::run_due();
        result
    };
    runtime::contain(function, run).unwrap_or(Err(CL_OUT_OF_HOST_MEMORY))
}
