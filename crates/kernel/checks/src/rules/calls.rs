//! Calls through pointers that lead to no function.

use protocol::{Finding, Kind};

use crate::Rule;

pub(crate) const RULES: &[Rule] = &[NULL, WILD];

/// The pointer is zero.
pub const NULL: Rule = Rule {
    is_on: |checks| checks.memory,
    ..Rule::new("null_call", |_| {
        let message = "call through a null function pointer";
        Finding::error(Kind::NullPointer, message).into()
    })
};

/// The pointer holds no function of the call's type.
pub const WILD: Rule = Rule {
    is_on: |checks| checks.memory,
    ..Rule::new("wild_call", |_| {
        let message = "call through a pointer to no device function of this type";
        Finding::error(Kind::InaccessibleMemory, message).into()
    })
};
