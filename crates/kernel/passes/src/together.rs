//! Proves that a kernel's barriers cannot diverge.

use ir::{Builtin, Flow, Function, Op, Scope, Site};

use crate::flow::{Schedule, divergence};

/// Whether each barrier and group algorithm of a `group` is reached by all of its work-items or by none.
/// The functions have closed loops.
pub fn gathers_whole_groups(functions: &[Function], sites: &[Site], group: Scope) -> bool {
    let gathers = |block: &ir::Block| {
        let gathers = |op: &Op| matches!(op, Op::Site(site, _) if sites[*site as usize].kind.gathers() == Some(group));
        block.instructions.iter().any(|instruction| gathers(&instruction.op))
    };
    if functions[1..].iter().flat_map(|function| &function.blocks).any(gathers) {
        return false;
    }
    let (function, schedule) = (&functions[0], schedule_of(&functions[0], group));
    function.block_ids().all(|block| schedule.runs_all_lanes(block) || !gathers(&function[block]))
}

/// Where the work-items of a `group` part ways, in an entry function that has closed loops.
pub fn schedule_of(function: &Function, group: Scope) -> Schedule {
    let is_source = |op: &Op| match op {
        Op::Builtin(Builtin::GlobalId(_) | Builtin::LocalId(_) | Builtin::SubGroupLocalId) => true,
        Op::Builtin(Builtin::SubGroupId | Builtin::SubGroupSize) => group > Scope::SubGroup,
        _ => !op.is_pure(),
    };
    divergence(function, &Flow::of(function), is_source).1
}
