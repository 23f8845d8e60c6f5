//! How a call fails: with a code for the program, and mostly a finding for the user.

use protocol::{Blame, Finding, HostStack, Kind, Role, Severity};
use runtime::Cause;

use crate::process::{runtime, setup};

/// The codes that an API's functions return.
pub trait Status: Copy + PartialEq {
    /// For a body that succeeds.
    const SUCCESS: Self;
    /// For a body that panics.
    const PANIC: Self;
    /// For a pointer that is needed and null.
    const NULL_POINTER: Self;

    /// The code for a failure in the runtime.
    fn of(cause: Cause) -> Self;

    /// As C spells it.
    fn name(self) -> String;

    /// Its name and number, as the call log has them.
    fn logged(self) -> String;

    /// Whether the call log shows where a call with this code was made.
    fn is_error(self) -> bool {
        self != Self::SUCCESS
    }

    /// Whether it turns down what another device or program might accept, so that programs try and see.
    fn is_refusal(self) -> bool;

    /// A failure with a finding, whose message is to follow the function's name.
    fn with(self, finding: Finding) -> Failure<Self> {
        Failure { code: self, finding: Some(Box::new(finding)) }
    }

    /// A failure that is the program's fault.
    fn because(self, message: impl Into<String>) -> Failure<Self> {
        self.with(Blame::Program.finding(message))
    }

    /// A failure for a gap in gpugrind. `feature` is to follow "gpugrind lacks".
    fn lacking(self, feature: &str) -> Failure<Self> {
        self.with(Blame::Gap.finding(format!("gpugrind lacks {feature}")))
    }
}

/// Any end of a call but success.
pub struct Failure<C> {
    /// What the program is told.
    pub code: C,
    finding: Option<Box<Finding>>,
}

impl<C: Status> Failure<C> {
    /// Emits its finding, if it has one, as that of the current call to `function`.
    pub fn report(self, function: &str) -> C {
        let (code, finding) = self.into_finding(function);
        match finding {
            Some(finding) if may_be_a_trial(code, &finding) => runtime().decline(finding),
            Some(finding) => setup().sink.emit(finding),
            None => {}
        }
        code
    }

    /// The code, and the finding as that of the current call to `function`.
    pub fn into_finding(self, function: &str) -> (C, Option<Finding>) {
        let place = |finding: Box<Finding>| {
            let mut finding =
                finding.at(Role::Call, HostStack::capture(), format!("this returns {}", self.code.name()));
            finding.stacks.rotate_right(1);
            finding.message = format!("{function}: {}", finding.message);
            Finding { discriminator: Some(function.into()), ..finding }
        };
        (self.code, self.finding.map(place))
    }
}

fn may_be_a_trial(code: impl Status, finding: &Finding) -> bool {
    let is_refused = finding.kind == Kind::ResourceLimit || finding.kind == Kind::ApiMisuse && code.is_refusal();
    is_refused && finding.severity == Severity::Error
}

/// An answer that is no finding, or whose finding has been made.
impl<C: Status> From<C> for Failure<C> {
    fn from(code: C) -> Failure<C> {
        Failure { code, finding: None }
    }
}

impl<C: Status> From<runtime::Error> for Failure<C> {
    fn from(error: runtime::Error) -> Failure<C> {
        C::of(error.0).into()
    }
}

/// Leaves the function with a code and an `api-misuse` finding, unless the condition holds.
#[macro_export]
macro_rules! require {
    ($condition:expr, $code:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Status::because($code, format!($($message)+)));
        }
    };
}
