//! Which values differ among some work-items, and where those part ways.

use ir::{Flow, Function, Op, Value};

use super::Schedule;

/// `is_source` tells the operations that can differ though their operands do not. The first result is by value.
pub fn divergence(function: &Function, flow: &Flow, is_source: impl Fn(&Op) -> bool) -> (Vec<bool>, Schedule) {
    let mut differs = vec![false; function.types.len()];
    loop {
        let schedule = Schedule::of(function, flow, |value| !differs[value.index()]);
        let before = differs.clone();
        for id in function.block_ids() {
            for phi in &function[id].phis {
                let varies = |(from, value): &(_, Value)| differs[value.index()] || schedule.merges(*from, id);
                differs[phi.result.index()] = phi.incoming.iter().any(varies) || differs[phi.result.index()];
            }
            for instruction in &function[id].instructions {
                let varies = is_source(&instruction.op)
                    || instruction.op.operands().iter().any(|operand| differs[operand.index()]);
                instruction.results.iter().for_each(|result| differs[result.index()] |= varies);
            }
        }
        if differs == before {
            return (differs, schedule);
        }
    }
}
