//! Recognises `old = *p; while (!compare_exchange(p, old, f(old)))`, where a stale first read does no harm.

use ir::edit::Definitions;
use ir::{AtomicKind, Cast, Function, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The results of loads that a compare-exchange of the same address takes as its expected value.
pub fn exchange_seeds(function: &Function) -> FxHashSet<Value> {
    let definitions = Definitions::of(function);
    let phis: FxHashMap<Value, &ir::Phi> =
        function.blocks.iter().flat_map(|block| &block.phis).map(|phi| (phi.result, phi)).collect();
    let mut seeds = FxHashSet::default();
    for instruction in function.instructions() {
        let Op::Atomic(exchange @ ir::Atomic { kind: AtomicKind::CompareExchange(_), .. }) = &instruction.op else {
            continue;
        };
        let (mut waiting, mut seen) = (vec![exchange.operands[1]], FxHashSet::default());
        while let Some(value) = waiting.pop() {
            match definitions.op(value) {
                _ if !seen.insert(value) => {}
                Some(Op::Load { address, .. }) if same(&definitions, *address, exchange.address, 8) => {
                    seeds.insert(value);
                }
                Some(Op::Cast(Cast::Bits, input)) => waiting.push(*input),
                Some(Op::Select(_, a, b)) => waiting.extend([a, b]),
                _ => waiting.extend(phis.get(&value).iter().flat_map(|phi| &phi.incoming).map(|(_, input)| input)),
            }
        }
    }
    seeds
}

/// Whether two values are computed alike. Unoptimised code computes an address again for each use.
fn same(definitions: &Definitions, a: Value, b: Value, depth: u32) -> bool {
    let alike = || {
        let (first, mut second) = (definitions.op(a)?, definitions.op(b)?.clone());
        let (mine, theirs) = (first.operands(), second.operands());
        second.operands_mut().into_iter().zip(&mine).for_each(|(theirs, mine)| *theirs = *mine);
        Some(*first == second && mine.iter().zip(theirs).all(|(a, b)| same(definitions, *a, b, depth - 1)))
    };
    a == b || depth > 0 && alike() == Some(true)
}
