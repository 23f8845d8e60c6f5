//! Finds the accesses that depend on nothing that differs between work-groups. In local memory, one group shows all
//! their races.

use ir::{Builtin, Flow, Op, Root, SiteKind};

use crate::Prepared;
use crate::flow::{Schedule, divergence};

/// This is divergence analysis with whole groups in the place of lanes.
pub fn of_accesses(prepared: &Prepared) -> Vec<bool> {
    let function = &prepared.kernel.functions[0];
    let flow = Flow::of(function);
    let (differs, schedule) = divergence(function, &flow, |op| is_source(prepared, op));
    let mut same = vec![false; prepared.accesses.len()];
    if prepared.needs.clocks || prepared.kernel.functions.len() > 1 {
        return same;
    }
    for id in function.block_ids() {
        // A value that leaves a loop after a varying number of iterations has no phi here, so loops count too.
        let steady = schedule.runs_all_lanes(id) && !after_varying_loop(&flow, &schedule, id);
        for instruction in &function[id].instructions {
            let Op::Site(site, operands) = &instruction.op else { continue };
            match &prepared.sites[*site as usize].kind {
                SiteKind::Load(access) | SiteKind::Store(access) | SiteKind::Atomic(access) => {
                    same[*access as usize] = steady && !differs[operands[1].index()];
                }
                kind if kind.gathers().is_some() && !schedule.runs_all_lanes(id) => return vec![false; same.len()],
                _ => {}
            }
        }
    }
    same
}

fn after_varying_loop(flow: &Flow, schedule: &Schedule, mut block: ir::BlockId) -> bool {
    while block.0 != 0 {
        block = flow.dominator(block);
        if flow.is_header(block) && !schedule.runs_all_lanes(block) {
            return true;
        }
    }
    false
}

fn is_source(prepared: &Prepared, op: &Op) -> bool {
    match op {
        Op::Builtin(builtin) => matches!(builtin, Builtin::GlobalId(_) | Builtin::GroupId(_)),
        Op::Site(site, _) => match prepared.sites[*site as usize].kind {
            SiteKind::Load(access) => prepared.accesses[access as usize].fixed_root() != Some(Root::ArgumentBlock),
            _ => true,
        },
        _ => !op.is_pure(),
    }
}
