//! How a call ends.

use protocol::{Finding, Kind};
use runtime::Cause;

use crate::abi::Code;

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// Any end but success. The finding's message is to follow the function's name.
pub struct Failure {
    code: Code,
    finding: Option<Box<Finding>>,
}

impl Failure {
    pub fn with(code: Code, finding: Finding) -> Failure {
        Failure { code, finding: Some(Box::new(finding)) }
    }

    pub fn misuse(code: Code, message: impl Into<String>) -> Failure {
        Failure::with(code, Finding::error(Kind::ApiMisuse, message))
    }

    pub fn unsupported() -> Failure {
        Failure::with(Code::ErrorUnsupportedFeature, Finding::error(Kind::Unsupported, "gpugrind lacks this function"))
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
            Cause::NullPointer => Code::ErrorInvalidNullPointer,
            Cause::InvalidArgument => Code::ErrorInvalidArgument,
            Cause::InvalidSize => Code::ErrorUnsupportedSize,
            Cause::InvalidAlignment => Code::ErrorUnsupportedAlignment,
            Cause::InvalidGroupSize => Code::ErrorInvalidGroupSizeDimension,
            Cause::Overlap => Code::ErrorOverlappingRegions,
            Cause::OutOfMemory | Cause::OutOfResources => Code::ErrorOutOfDeviceMemory,
            Cause::Deadlock => Code::ErrorDeviceLost,
        })
    }
}

pub fn require(condition: bool, code: Code, message: impl FnOnce() -> String) -> Result {
    if condition { Ok(()) } else { Err(Failure::misuse(code, message())) }
}

/// Every entry point runs its body through this.
pub fn enter(function: &'static str, body: impl FnOnce() -> Result) -> Code {
    let run = || {
        let Err(Failure { code, finding }) = body() else { return Code::Success };
        if let Some(finding) = finding {
            runtime::report_failed_call(function, &code.name(), *finding);
        }
        code
    };
    runtime::contain(function, run).unwrap_or(Code::ErrorUnknown)
}
