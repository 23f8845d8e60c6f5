//! What the condition of a branch says about integers.

use ir::edit::Definitions;
use ir::{Binary, BlockId, Compare, Flow, Function, Op, Terminator, Value};

/// `low` is less than `high`, or at most that.
#[derive(Clone, Copy)]
pub struct Inequality {
    pub low: Value,
    pub high: Value,
    pub strict: bool,
    pub signed: bool,
}

#[derive(Clone, Copy)]
pub enum Relation {
    Below(Inequality),
    Differ(Value, Value),
}

impl Relation {
    pub fn sides(self) -> [Value; 2] {
        let (Relation::Below(Inequality { low: a, high: b, .. }) | Relation::Differ(a, b)) = self;
        [a, b]
    }
}

/// Conditions are followed through this many `and`s and `or`s.
const DEEPEST: u32 = 8;

/// The branches of a function.
#[derive(Clone, Copy)]
pub struct Conditions<'a> {
    pub function: &'a Function,
    pub definitions: &'a Definitions,
    pub flow: &'a Flow,
}

impl Conditions<'_> {
    /// All that holds on the way from a block to one of its successors.
    pub fn on_edge(self, from: BlockId, to: BlockId) -> Vec<Relation> {
        let Some((condition, holds)) = self.test(from, to) else { return Vec::new() };
        let tests = self.short_circuit(from, condition, holds).unwrap_or(vec![(condition, holds)]);
        tests.into_iter().flat_map(|(condition, holds)| relations(self.definitions, condition, holds)).collect()
    }

    fn test(self, from: BlockId, to: BlockId) -> Option<(Value, bool)> {
        let Terminator::Branch { condition, then, otherwise } = self.function[from].terminator else { return None };
        (then != otherwise).then_some((condition, then == to))
    }

    /// Unoptimised code has a phi for `a && b`, which only one way into its block can make true.
    fn short_circuit(self, block: BlockId, condition: Value, holds: bool) -> Option<Vec<(Value, bool)>> {
        let phi =
            self.function[block].phis.iter().find(|phi| phi.result == condition && !self.flow.is_header(block))?;
        let may_give =
            |(_, input): &&(BlockId, Value)| self.definitions.constant(*input).is_none_or(|it| (it != 0) == holds);
        let [&(mut way, last)] = Vec::from_iter(phi.incoming.iter().filter(may_give))[..] else { return None };
        let mut tests = vec![(last, holds)];
        while let [before] = self.flow.predecessors[way.index()][..]
            && way != self.flow.dominator(block)
        {
            tests.extend(self.test(before, way));
            way = before;
        }
        tests.reverse();
        Some(tests)
    }
}

/// All that follows from a condition's being `holds`.
fn relations(definitions: &Definitions, condition: Value, holds: bool) -> Vec<Relation> {
    let (mut found, mut left) = (Vec::new(), vec![(condition, DEEPEST)]);
    while let Some((condition, depth)) = left.pop() {
        let mut both =
            |a: Value, b: Value| left.extend([b, a].into_iter().filter(|_| depth > 0).map(|it| (it, depth - 1)));
        match (definitions.op(condition), holds) {
            (Some(&Op::Binary(Binary::And, a, b)), true) | (Some(&Op::Binary(Binary::Or, a, b)), false) => both(a, b),
            (Some(&Op::Select(a, b, no)), true) if definitions.constant(no) == Some(0) => both(a, b),
            (Some(&Op::Select(a, yes, b)), false) if definitions.constant(yes) == Some(-1) => both(a, b),
            (Some(&Op::Compare(kind @ (Compare::SLt | Compare::ULt | Compare::SLe | Compare::ULe), a, b)), _) => {
                let strict = matches!(kind, Compare::SLt | Compare::ULt) == holds;
                let signed = matches!(kind, Compare::SLt | Compare::SLe);
                let (low, high) = if holds { (a, b) } else { (b, a) };
                found.push(Relation::Below(Inequality { low, high, strict, signed }));
            }
            (Some(&Op::Compare(Compare::Eq, a, b)), true) | (Some(&Op::Compare(Compare::Ne, a, b)), false) => {
                let at_most = |(low, high)| Relation::Below(Inequality { low, high, strict: false, signed: true });
                found.extend([(a, b), (b, a)].map(at_most));
            }
            (Some(&Op::Compare(Compare::Eq | Compare::Ne, a, b)), _) => found.push(Relation::Differ(a, b)),
            _ => {}
        }
    }
    found
}
