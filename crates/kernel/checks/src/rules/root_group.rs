//! Barriers for all work-items of a launch.

use protocol::{Finding, Kind};

use crate::Rule;

pub(crate) const RULES: &[Rule] = &[TOO_LARGE];

/// The launch has several work-groups.
pub const TOO_LARGE: Rule = Rule::new("large_root_group", |_| {
    let message =
        "a barrier for the root group of several work-groups, but the device promises to run only one at a time";
    let help = "launch no more work-groups than the kernel's max_num_work_groups, and give it use_root_sync";
    Finding::error(Kind::ResourceLimit, message).help(help).into()
});
