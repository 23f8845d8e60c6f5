//! What the condition of a branch says about integers.

use ir::edit::Definitions;
use ir::{Binary, Compare, Op, Value};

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

/// All that follows from a condition's being `holds`.
pub fn relations(definitions: &Definitions, condition: Value, holds: bool) -> Vec<Relation> {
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
