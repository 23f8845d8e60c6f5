//! The least and the greatest value of each integer, so that a rule can leave out a probe that no work-item could hit.
//!
//! This is interval analysis in one pass over ordered blocks. A value gets a range where it is defined, and the
//! comparisons of the branches that lead to a block narrow it there. What comes round a loop is known only by those
//! comparisons, and by the direction in which a counter steps.
//!
//! Arithmetic that promises not to wrap is taken at its word. Where it breaks it, that is the first fault, and only a
//! later one that follows from it can be missed.

use ir::edit::Definitions;
use ir::{Binary, BlockId, Builtin, Cast, Compare, Flow, Function, Op, Phi, Terminator, Type, Value};
use rustc_hash::FxHashMap;

/// A condition is taken apart through this many levels of `and`, `or` and `not`.
const DEEPEST_CONDITION: u32 = 6;
/// Later comparisons of a value are forgotten, so that time stays linear.
const MOST_FACTS: usize = 16;

/// What holds for every launch that a variant serves.
#[derive(Clone, Copy, Debug, Default)]
pub struct Assumptions {
    /// No global id or size is greater.
    pub most_items: Option<u64>,
    /// No work-group is larger along any axis.
    pub group_size: Option<[u32; 3]>,
    /// Every sub-group has just that many work-items.
    pub full_sub_group: Option<u32>,
}

impl Assumptions {
    fn range_of(self, builtin: Builtin) -> Option<Range> {
        let most_in_group = i128::from(ir::Geometry::MOST_ITEMS_IN_GROUP);
        let along = |axis: u8| self.group_size.map_or(most_in_group, |size| size[usize::from(axis)].into());
        let sub_group =
            self.full_sub_group.map_or(Range { lowest: 1, highest: most_in_group }, |size| Range::only(size.into()));
        Some(match builtin {
            Builtin::GlobalId(_) | Builtin::GlobalOffset(_) | Builtin::GlobalSize(_) => {
                Range::up_to(self.most_items?.into())
            }
            Builtin::GroupId(_) | Builtin::GroupCount(_) => Range::up_to(self.most_items?.into()),
            Builtin::LocalId(axis) => Range::up_to(along(axis) - 1),
            Builtin::LocalSize(axis) | Builtin::FullLocalSize(axis) => Range { lowest: 1, highest: along(axis) },
            Builtin::SubGroupSize | Builtin::SubGroupMaxSize => sub_group,
            Builtin::SubGroupLocalId => Range::up_to(sub_group.highest - 1),
            Builtin::Dimensions | Builtin::SubGroupId | Builtin::SubGroupCount => Range::up_to(most_in_group),
        })
    }
}

/// Signed numbers from one to another. It may be empty, in code that never runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// None is less.
    pub lowest: i128,
    /// None is greater.
    pub highest: i128,
}

impl Range {
    /// All that a signed integer of that type can hold. Those of more than 64 bits are not followed.
    pub fn of(ty: Type) -> Range {
        let lowest = i128::MIN >> (128 - ty.bits().min(128));
        Range { lowest, highest: !lowest }
    }

    /// Just that number.
    pub fn only(number: i128) -> Range {
        Range { lowest: number, highest: number }
    }

    /// Whether it has that number.
    pub fn contains(self, number: i128) -> bool {
        (self.lowest..=self.highest).contains(&number)
    }

    /// Whether the type can hold all of it.
    pub fn fits(self, ty: Type) -> bool {
        self.within(Range::of(ty)) == self
    }

    /// Of the exact results, if the operation is a sum, a difference, a product or a shift to the left.
    pub fn exact(kind: Binary, a: Range, b: Range) -> Option<Range> {
        match kind {
            Binary::Add => Some(a.corners(b, i128::saturating_add)),
            Binary::Sub => Some(a.corners(b, i128::saturating_sub)),
            Binary::Mul => Some(a.corners(b, i128::saturating_mul)),
            Binary::Shl if b.is_below(64) => Some(a.corners(b, |a, b| a.saturating_mul(1 << b))),
            _ => None,
        }
    }

    fn up_to(highest: i128) -> Range {
        Range { lowest: 0, highest }
    }

    fn is_below(self, end: i128) -> bool {
        (0..end).contains(&self.lowest) && (0..end).contains(&self.highest)
    }

    /// For an operation that is monotonic in each operand.
    fn corners(self, other: Range, operation: impl Fn(i128, i128) -> i128) -> Range {
        let with = |a| [other.lowest, other.highest].map(|b| Range::only(operation(a, b)));
        let ([a, b], [c, d]) = (with(self.lowest), with(self.highest));
        a.hull(b).hull(c).hull(d)
    }

    fn hull(self, other: Range) -> Range {
        Range { lowest: self.lowest.min(other.lowest), highest: self.highest.max(other.highest) }
    }

    fn within(self, other: Range) -> Range {
        Range { lowest: self.lowest.max(other.lowest), highest: self.highest.min(other.highest) }
    }

    /// The same bits as unsigned numbers.
    fn unsigned(self, ty: Type) -> Range {
        if self.lowest >= 0 { self } else { Range::up_to(2 * Range::of(ty).highest + 1) }
    }
}

/// `low < high` or `low <= high`, by `kind`, in the blocks that `from` dominates.
#[derive(Clone, Copy)]
struct Fact {
    from: BlockId,
    kind: Compare,
    low: Value,
    high: Value,
}

pub struct Ranges {
    /// Where each value is defined.
    defined: Vec<Range>,
    facts: FxHashMap<Value, Vec<Fact>>,
}

impl Ranges {
    pub fn of(function: &Function, definitions: &Definitions, flow: &Flow, assumptions: Assumptions) -> Ranges {
        let defined = function.types.iter().map(|ty| Range::of(*ty)).collect();
        let mut ranges = Ranges { defined, facts: FxHashMap::default() };
        for block in function.block_ids() {
            if let [from] = flow.predecessors[block.index()][..]
                && let Terminator::Branch { condition, then, .. } = function[from].terminator
            {
                ranges.learn(definitions, block, condition, block == then, DEEPEST_CONDITION);
            }
        }
        let is_followed = |value: Value| matches!(function.type_of(value), Type::Int(..=64));
        for block in function.block_ids() {
            for phi in function[block].phis.iter().filter(|phi| is_followed(phi.result)) {
                ranges.defined[phi.result.index()] = ranges.of_phi(function, definitions, flow, phi);
            }
            for instruction in &function[block].instructions {
                let [result] = instruction.results[..] else { continue };
                let (ty, of) = (function.type_of(result), |value| ranges.at(flow, value, block));
                if is_followed(result)
                    && instruction.op.operands().into_iter().all(is_followed)
                    && let Some(range) = of_op(function, &instruction.op, ty, assumptions, of)
                    && (range.fits(ty) || function.no_signed_wrap.contains(&result))
                {
                    ranges.defined[result.index()] = range.within(Range::of(ty));
                }
            }
        }
        ranges
    }

    /// What a value can be while that block runs.
    pub fn at(&self, flow: &Flow, value: Value, block: BlockId) -> Range {
        let mut range = self.defined[value.index()];
        if range.lowest == range.highest {
            return range;
        }
        for fact in self.facts.get(&value).into_iter().flatten().filter(|fact| flow.dominates(fact.from, block)) {
            let gap = i128::from(matches!(fact.kind, Compare::SLt | Compare::ULt));
            let (low, high) = (self.defined[fact.low.index()], self.defined[fact.high.index()]);
            range = range.within(match (fact.kind, fact.low == value) {
                (Compare::SLt | Compare::SLe, true) => Range { highest: high.highest.saturating_sub(gap), ..range },
                (Compare::SLt | Compare::SLe, false) => Range { lowest: low.lowest.saturating_add(gap), ..range },
                (_, true) if high.lowest >= 0 => Range::up_to(high.highest - gap),
                _ => range,
            });
        }
        range
    }

    fn learn(&mut self, definitions: &Definitions, from: BlockId, condition: Value, holds: bool, depth: u32) {
        let is = |value: Value, truth: bool| definitions.constant(value) == Some(-i64::from(truth));
        let parts: &[(Value, bool)] = match definitions.op(condition) {
            Some(&Op::Compare(kind, a, b)) => return self.learn_comparison(from, kind, a, b, holds),
            Some(&Op::Binary(Binary::And, a, b)) if holds => &[(a, true), (b, true)],
            Some(&Op::Binary(Binary::Or, a, b)) if !holds => &[(a, false), (b, false)],
            Some(&Op::Binary(Binary::Xor, a, b)) if is(b, true) => &[(a, !holds)],
            Some(&Op::Select(a, b, c)) if is(c, !holds) => &[(a, true), (b, holds)],
            Some(&Op::Select(a, b, c)) if is(b, !holds) => &[(a, false), (c, holds)],
            _ => &[],
        };
        for &(part, holds) in parts.iter().filter(|_| depth > 0) {
            self.learn(definitions, from, part, holds, depth - 1);
        }
    }

    fn learn_comparison(&mut self, from: BlockId, kind: Compare, a: Value, b: Value, holds: bool) {
        let opposite = match kind {
            Compare::SLt => Compare::SLe,
            Compare::SLe => Compare::SLt,
            Compare::ULt => Compare::ULe,
            Compare::ULe => Compare::ULt,
            _ => return,
        };
        let (kind, low, high) = if holds { (kind, a, b) } else { (opposite, b, a) };
        for value in [a, b] {
            let facts = self.facts.entry(value).or_default();
            facts.extend((facts.len() < MOST_FACTS).then_some(Fact { from, kind, low, high }));
        }
    }

    /// The start of a counter that is not negative, and that a loop only ever shifts to the right or divides.
    fn halved_from(&self, definitions: &Definitions, flow: &Flow, phi: &Phi) -> Option<Range> {
        use Binary::{AShr, LShr, SDiv, UDiv};
        let [(from, first), (_, next)] = phi.incoming[..] else { return None };
        let &Op::Binary(AShr | LShr | SDiv | UDiv, counter, by) = definitions.op(next)? else { return None };
        let falls = counter == phi.result && definitions.constant(by)? > 0;
        Some(self.at(flow, first, from)).filter(|first| falls && first.lowest >= 0)
    }

    fn of_phi(&self, function: &Function, definitions: &Definitions, flow: &Flow, phi: &Phi) -> Range {
        let of_input = |&(from, value): &(BlockId, Value)| {
            let range = self.at(flow, value, from);
            // A counter that only rises sets no new lowest, and one that only falls no new highest.
            match definitions.op(value) {
                Some(&Op::Binary(Binary::Add, counter, step))
                    if counter == phi.result && function.no_signed_wrap.contains(&value) =>
                {
                    match definitions.constant(step) {
                        Some(0..) => Range { lowest: i128::MAX, ..range },
                        Some(_) => Range { highest: i128::MIN, ..range },
                        None => range,
                    }
                }
                _ => range,
            }
        };
        if let Some(first) = self.halved_from(definitions, flow, phi) {
            return Range::up_to(first.highest);
        }
        let all = Range::of(function.type_of(phi.result));
        phi.incoming.iter().map(of_input).reduce(Range::hull).unwrap_or(all)
    }
}

/// The result before it wraps to its type.
fn of_op(
    function: &Function,
    op: &Op,
    ty: Type,
    assumptions: Assumptions,
    of: impl Fn(Value) -> Range,
) -> Option<Range> {
    Some(match *op {
        Op::Constant(number) => Range::only(number.into()),
        Op::Builtin(builtin) => return assumptions.range_of(builtin),
        Op::Compare(kind, a, b) if never_holds(kind, function.type_of(a), of(a), of(b)) => Range::only(0),
        Op::Cast(Cast::SignExtend | Cast::Truncate, a) => of(a),
        Op::Cast(Cast::ZeroExtend, a) => of(a).unsigned(function.type_of(a)),
        Op::Select(_, a, b) => of(a).hull(of(b)),
        Op::Binary(kind, a, b) => return of_binary(kind, ty, of(a), of(b)),
        _ => return None,
    })
}

fn never_holds(kind: Compare, ty: Type, a: Range, b: Range) -> bool {
    match kind {
        Compare::SLt => a.lowest >= b.highest,
        Compare::SLe => a.lowest > b.highest,
        Compare::ULt => a.unsigned(ty).lowest >= b.unsigned(ty).highest,
        Compare::ULe => a.unsigned(ty).lowest > b.unsigned(ty).highest,
        _ => false,
    }
}

fn of_binary(kind: Binary, ty: Type, a: Range, b: Range) -> Option<Range> {
    let (is_count, is_divisor) = (b.is_below(ty.bits().into()), b.lowest > 0 && b.highest > 0);
    let count = if is_count { b } else { Range::up_to(i128::from(ty.bits()) - 1) };
    Some(match kind {
        Binary::Shl if !is_count => return None,
        Binary::AShr => a.corners(count, |a, b| a >> b),
        Binary::LShr => a.unsigned(ty).corners(count, |a, b| a >> b),
        Binary::SDiv if is_divisor => a.corners(b, |a, b| a / b),
        Binary::UDiv if is_divisor => a.unsigned(ty).corners(b, |a, b| a / b),
        Binary::SRem if is_divisor => {
            Range { lowest: 1 - b.highest, highest: b.highest - 1 }.within(a.hull(Range::only(0)))
        }
        Binary::URem if is_divisor => Range::up_to(b.highest - 1),
        Binary::And | Binary::UMin => Range::up_to(a.unsigned(ty).highest.min(b.unsigned(ty).highest)),
        Binary::Or | Binary::Xor if a.lowest.min(b.lowest) >= 0 => {
            Range::up_to((1 << (128 - a.highest.max(b.highest).max(0).leading_zeros())) - 1)
        }
        Binary::SMin => a.corners(b, i128::min),
        Binary::SMax => a.corners(b, i128::max),
        _ => return Range::exact(kind, a, b),
    })
}
