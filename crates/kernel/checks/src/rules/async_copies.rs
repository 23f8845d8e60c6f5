//! OpenCL's asynchronous copies, which a work-group makes and waits for together.

use protocol::{Finding, Kind};

use crate::Rule;

pub(crate) const RULES: &[Rule] = &[UNEQUAL_COPY, UNEQUAL_WAIT, NULL_EVENT, UNWAITED];

/// A work-item gives a copy other arguments than the first of its group does.
pub const UNEQUAL_COPY: Rule = Rule::new("unequal_copy", |_| {
    let message = "the work-items of a group give an asynchronous copy different arguments";
    let help = "the group makes one copy together, so its pointers, count and stride must not depend on the work-item";
    Finding::error(Kind::BarrierDivergence, message).help(help).into()
});

/// A work-item waits for other events than the first of its group does.
pub const UNEQUAL_WAIT: Rule = Rule::new("unequal_wait", |_| {
    let message = "the work-items of a group wait for different asynchronous copies";
    let help = "the group waits together, so its events must not depend on the work-item";
    Finding::error(Kind::BarrierDivergence, message).help(help).into()
});

/// A work-item waits for an event that is zero.
pub const NULL_EVENT: Rule = Rule::new("null_event", |_| {
    let message = "wait for an event that no asynchronous copy has returned";
    let help = "keep the event that the copy returns, and wait only if a copy has been started";
    Finding::error(Kind::ApiMisuse, message).help(help).into()
});

/// A work-item ends without having waited for the copy at which the probe points.
pub const UNWAITED: Rule = Rule::new("unwaited_copy", |_| {
    let message = "the kernel ends without waiting for this asynchronous copy";
    let help = "wait for the event that it returns; a barrier does not finish a copy";
    Finding::error(Kind::ApiMisuse, message).help(help).into()
});
