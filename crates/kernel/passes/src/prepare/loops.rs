//! Recognises loops that end by themselves, which need not listen for an interruption.

use ir::edit::Definitions;
use ir::{Binary, BlockId, Flow, Function, Op, Terminator, Type, Value};

use crate::conditions::{Conditions, Inequality, Relation};

/// Whether `latch` repeats a loop that counts up or down to a fixed 32-bit bound, which ends within seconds.
pub fn closes_counted_loop(function: &Function, definitions: &Definitions, flow: &Flow, latch: BlockId) -> bool {
    let Terminator::Jump(header) = function[latch].terminator else { return false };
    if header > latch {
        return false;
    }
    let body = &function.blocks[header.index()..=latch.index()];
    let is_inside = |value: Value| {
        let defines = |block: &ir::Block| {
            block.phis.iter().any(|phi| phi.result == value)
                || block.instructions.iter().any(|it| it.results.contains(&value))
        };
        body.iter().any(defines)
    };
    // Unoptimised code works out a bound such as `first + 8` in each iteration.
    let changes = |value: Value| match definitions.op(value) {
        Some(&Op::Binary(_, a, b)) => is_inside(a) || is_inside(b),
        _ => is_inside(value),
    };
    let counts = |value: Value, step: i64| {
        function[header].phis.iter().any(|phi| {
            let Some(&(_, next)) = phi.incoming.iter().find(|(from, _)| *from == latch) else { return false };
            let Some(&Op::Binary(Binary::Add, own, by)) = definitions.op(next) else { return false };
            own == phi.result && definitions.constant(by) == Some(step) && (value == phi.result || value == next)
        })
    };
    let ends_in_time = |relation: Relation| {
        let Relation::Below(Inequality { low, high, strict: true, .. }) = relation else { return false };
        function.type_of(low) == Type::I32 && (counts(low, 1) && !changes(high) || counts(high, -1) && !changes(low))
    };
    let before = |block: &BlockId| (*block != header).then(|| flow.dominator(*block));
    std::iter::successors(Some(latch), before).any(|test| {
        let Terminator::Branch { then, otherwise, .. } = function[test].terminator else { return false };
        let (stays, leaves) = (then.min(otherwise), then.max(otherwise));
        let conditions = Conditions { function, definitions, flow };
        stays <= latch && leaves > latch && conditions.on_edge(test, stays).into_iter().any(ends_in_time)
    })
}
