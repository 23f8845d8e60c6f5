//! Finds the integers that only make addresses, which have a check of their own.

use ir::{Binary, Cast, Function, Op, Site, Value};
use smallvec::{SmallVec, smallvec};

/// Walks back from all that is used. A step in an address passes that on only to what is not summed into it.
pub fn beyond_addresses(function: &Function, sites: &[Site]) -> Vec<bool> {
    let count = function.types.len();
    // Each input comes with whether it is passed on linearly.
    let mut inputs: Vec<SmallVec<[(Value, bool); 3]>> = vec![smallvec![]; count];
    let mut waiting = Vec::new();
    for block in &function.blocks {
        for phi in &block.phis {
            inputs[phi.result.index()].extend(phi.incoming.iter().map(|(_, value)| (*value, true)));
        }
        for instruction in &block.instructions {
            let operands = instruction.op.operands().into_iter();
            match instruction.op {
                Op::Probe(..) => {}
                Op::Site(site, _) if sites[site as usize].kind.only_observes() => {}
                Op::Offset(pointer, bytes) => waiting.extend([(pointer, true), (bytes, false)]),
                ref op if op.is_pure() => inputs[instruction.results[0].index()]
                    .extend(operands.enumerate().map(|(position, value)| (value, is_linear(op, position)))),
                _ => waiting.extend(operands.map(|value| (value, true))),
            }
        }
        waiting.extend(block.terminator.operands().iter().map(|value| (*value, true)));
    }
    let mut known: Vec<Option<bool>> = vec![None; count];
    while let Some((value, is_beyond)) = waiting.pop() {
        if known[value.index()] < Some(is_beyond) {
            known[value.index()] = Some(is_beyond);
            waiting.extend(inputs[value.index()].iter().map(|&(input, is_linear)| (input, is_beyond || !is_linear)));
        }
    }
    known.into_iter().map(|it| it == Some(true)).collect()
}

fn is_linear(op: &Op, position: usize) -> bool {
    match op {
        Op::Binary(Binary::Add | Binary::Sub | Binary::Mul, ..) | Op::Cast(Cast::SignExtend | Cast::ZeroExtend, _) => {
            true
        }
        Op::Binary(Binary::Shl, ..) => position == 0,
        Op::Select(..) => position > 0,
        _ => false,
    }
}
