//! Proves that a kernel's barriers cannot diverge.

use ir::{Builtin, Flow, Function, Op, Scope, Site};

use crate::flow::divergence;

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
    let is_source = |op: &Op| match op {
        Op::Builtin(Builtin::GlobalId(_) | Builtin::LocalId(_) | Builtin::SubGroupLocalId) => true,
        Op::Builtin(Builtin::SubGroupId | Builtin::SubGroupSize) => group > Scope::SubGroup,
        _ => !op.is_pure(),
    };
    let function = &functions[0];
    let (_, schedule) = divergence(function, &Flow::of(function), is_source);
    function.block_ids().all(|block| schedule.runs_all_lanes(block) || !gathers(&function[block]))
}
