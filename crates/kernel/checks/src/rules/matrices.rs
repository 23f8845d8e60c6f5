//! Matrices and blocks whose elements are spread over a sub-group.

use protocol::{Finding, Kind};

use crate::Rule;

pub(crate) const RULES: &[Rule] = &[UNEQUAL, SHORT_SUB_GROUP, OTHER_SUB_GROUP];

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

/// Takes the size of the sub-group, and the size that the operands of a product or a 2D block are laid out for.
pub const OTHER_SUB_GROUP: Rule = Rule::new("other_sub_group", |hit| {
    let [size, needed] = [0, 1].map(|index| hit.operands[index].bits);
    let message = format!("this operation needs a sub-group of {needed} work-items, but this one has {size}");
    let help = "require that sub-group size for the kernel, and make the work-group's size a multiple of it";
    Finding::error(Kind::BarrierDivergence, message).help(help).into()
});
