//! Barriers at which a work-item first arrives, and later waits.

use protocol::{Finding, Kind};

use crate::Rule;

pub(crate) const RULES: &[Rule] = &[ARRIVES_AGAIN, WAITS_UNARRIVED];

const HELP: &str = "arrivals and waits have to alternate, starting with an arrival; a GPU may hang";

/// A work-item arrives with no wait since its last arrival.
pub const ARRIVES_AGAIN: Rule = Rule::new("arrives_again", |_| {
    let message = "arrival at a split barrier before the last one has been waited for";
    Finding::error(Kind::BarrierDivergence, message).help(HELP).into()
});

/// A work-item waits with no arrival since its last wait.
pub const WAITS_UNARRIVED: Rule = Rule::new("waits_unarrived", |_| {
    Finding::error(Kind::BarrierDivergence, "wait at a split barrier with no arrival before it").help(HELP).into()
});
