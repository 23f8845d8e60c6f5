//! Recognises loops that end by themselves, which need not listen for an interruption.

use ir::edit::Definitions;
use ir::{Binary, BlockId, Compare, Flow, Function, Op, Terminator, Type, Value};

/// Whether `latch` repeats a loop that counts up to a fixed 32-bit bound, which ends within seconds.
pub fn closes_counted_loop(function: &Function, definitions: &Definitions, flow: &Flow, latch: BlockId) -> bool {
    let Terminator::Jump(header) = function[latch].terminator else { return false };
    if header > latch {
        return false;
    }
    let body = &function.blocks[header.index()..=latch.index()];
    let changes = |value: Value| {
        let defines = |block: &ir::Block| {
            block.phis.iter().any(|phi| phi.result == value)
                || block.instructions.iter().any(|it| it.results.contains(&value))
        };
        body.iter().any(defines)
    };
    let counts = |value: Value| {
        function[header].phis.iter().any(|phi| {
            let Some(&(_, next)) = phi.incoming.iter().find(|(from, _)| *from == latch) else { return false };
            let steps = matches!(definitions.op(next), Some(Op::Binary(Binary::Add, a, b)) if *a == phi.result && definitions.op(*b) == Some(&Op::Constant(1)));
            steps && (value == phi.result || value == next)
        })
    };
    [header, flow.dominator(latch)].into_iter().any(|test| {
        let Terminator::Branch { condition, otherwise, .. } = function[test].terminator else { return false };
        let Some(&Op::Compare(Compare::SLt | Compare::ULt, counter, bound)) = definitions.op(condition) else {
            return false;
        };
        otherwise > latch && function.type_of(bound) == Type::I32 && !changes(bound) && counts(counter)
    })
}
