//! Joint matrices, whose elements are spread over a sub-group.

use protocol::{Finding, Kind};

use crate::Rule;

pub(crate) const RULES: &[Rule] = &[UNEQUAL, SHORT_SUB_GROUP];

/// A work-item gives a load or a store other arguments than the first of its sub-group does.
pub const UNEQUAL: Rule = Rule::new("unequal_matrix", |_| {
    let message = "the work-items of a sub-group give a joint_matrix load or store different arguments";
    let help = "the sub-group moves one matrix together, so its pointer and stride must not depend on the work-item";
    Finding::error(Kind::BarrierDivergence, message).help(help).into()
});

/// The sub-group has too few work-items to hold a matrix.
pub const SHORT_SUB_GROUP: Rule = Rule::new("short_sub_group", |_| {
    let message = "this sub-group lacks some of the work-items that share a joint_matrix";
    let help = "make the work-group's size a multiple of the sub-group's";
    Finding::error(Kind::BarrierDivergence, message).help(help).into()
});
