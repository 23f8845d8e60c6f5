//! Proves, for one launch, which bytes an access can touch.

use std::collections::BTreeMap;

use ir::{AccessId, Binary, Cast, Op, Value};

use super::addresses::{Ownership, Range};
use super::reader::{DEEPEST, OpenLoops, Reader};
use super::sum::{Digit, Sum};
use crate::Prepared;

/// Data-dependent indices are followed through this many operations.
const DEEPEST_MASK: u32 = 8;

/// A value is one of `lowest`, `lowest + step` and so on up to `highest`, as a signed number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// No value is less.
    pub lowest: i128,
    /// No value is greater.
    pub highest: i128,
    /// A power of two.
    pub step: i128,
}

impl Span {
    const FIXED: i128 = 1 << 64;

    fn below(end: i128) -> Span {
        Span { lowest: 0, highest: end - 1, step: 1 }
    }

    /// Its low bits, if all its values have the same ones above them.
    fn wrapped(self, end: i128) -> Option<Span> {
        let above = self.lowest & -end;
        let span = Span { lowest: self.lowest - above, highest: self.highest - above, step: self.step };
        (end.count_ones() == 1 && span.highest < end).then_some(span)
    }

    /// Of a choice between two values.
    fn combined(self, other: Span, lowest: fn(i128, i128) -> i128, highest: fn(i128, i128) -> i128) -> Span {
        Span { lowest: lowest(self.lowest, other.lowest), highest: highest(self.highest, other.highest), step: 1 }
    }

    fn plus(self, other: Span) -> Span {
        Span {
            lowest: self.lowest + other.lowest,
            highest: self.highest + other.highest,
            step: self.step.min(other.step),
        }
    }

    fn times(self, factor: i128) -> Option<Span> {
        let highest = self.highest - (self.highest - self.lowest) % self.step;
        let (a, b) = (self.lowest.checked_mul(factor)?, highest.checked_mul(factor)?);
        let step = (self.step << factor.trailing_zeros().min(32)).min(Span::FIXED);
        Some(Span { lowest: a.min(b), highest: a.max(b), step }).filter(|_| a.abs().max(b.abs()) < 1 << 100)
    }
}

impl Ownership {
    /// The addresses at which a load, a store or an atomic can begin. A variable's own address counts as zero.
    pub fn span(&self, prepared: &Prepared, access: AccessId, arguments: &[u8], range: Range) -> Option<Span> {
        let (function, &(block, address)) = (&prepared.kernel.functions[0], self.addresses.get(&access)?);
        let mut reader = Reader::new(self, function, arguments, range, OpenLoops::MayNotEnd);
        reader.learn_bounds(block);
        let plain = self.span_of(function, &mut reader, address, DEEPEST_MASK);
        reader.learn_envelopes(address, block);
        let has_learnt = !reader.enclosed.is_empty();
        let enclosed = has_learnt.then(|| self.span_of(function, &mut reader, address, DEEPEST_MASK)).flatten();
        plain.into_iter().chain(enclosed).min_by_key(|span| span.highest - span.lowest)
    }

    fn span_of(&self, function: &ir::Function, reader: &mut Reader, value: Value, depth: u32) -> Option<Span> {
        let bits = |value: Value| function.type_of(value).bits().min(64);
        let fits = |span: &Span| -(1 << (bits(value) - 1)) <= span.lowest && span.highest < 1 << (bits(value) - 1);
        if let Some(span) = reader.sum(value, DEEPEST).and_then(|sum| span_of_sum(reader, sum)).filter(fits) {
            return Some(span);
        }
        let depth = depth.checked_sub(1)?;
        let mut of = |value: Value| self.span_of(function, reader, value, depth);
        let constant = |value: Value| self.definitions.constant(value).map(i128::from);
        let half = 1 << (bits(value) - 1);
        let any = |span: Option<Span>| span.unwrap_or(Span { lowest: -half, highest: half - 1, step: 1 });
        let span = match *self.definitions.op(value)? {
            Op::Offset(a, b) | Op::Binary(Binary::Add, a, b) => of(a)?.plus(of(b)?),
            Op::Binary(Binary::Sub, a, b) => of(a)?.plus(of(b)?.times(-1)?),
            Op::Select(_, a, b) => of(a)?.combined(of(b)?, i128::min, i128::max),
            Op::Binary(Binary::SMin, a, b) => any(of(a)).combined(any(of(b)), i128::min, i128::min),
            Op::Binary(Binary::SMax, a, b) => any(of(a)).combined(any(of(b)), i128::max, i128::max),
            Op::Binary(Binary::UMin, a, b) => {
                let ends = [of(a), of(b)].into_iter().flatten().filter(|span| span.lowest >= 0);
                Span::below(ends.map(|span| span.highest).min()? + 1)
            }
            Op::Binary(Binary::Or | Binary::Xor, a, b) => {
                let both = Some(of(a)?.combined(of(b)?, i128::min, i128::max)).filter(|both| both.lowest >= 0)?;
                Span::below((both.highest as u128 + 1).next_power_of_two() as i128)
            }
            Op::Binary(Binary::Mul, a, b) => of(a)?.times(constant(b)?)?,
            Op::Binary(Binary::Shl, a, b) => {
                of(a)?.times(1 << constant(b).filter(|by| (0..bits(a).into()).contains(by))?)?
            }
            Op::Binary(Binary::And, a, mask) => {
                let end = constant(mask).filter(|mask| *mask >= 0)? + 1;
                of(a).and_then(|span| span.wrapped(end)).unwrap_or(Span::below(end))
            }
            Op::Binary(Binary::URem, _, by) => Span::below(constant(by).filter(|by| *by > 0)?),
            Op::Cast(Cast::ZeroExtend, a) => of(a).filter(|span| span.lowest >= 0).unwrap_or(Span::below(1 << bits(a))),
            Op::Cast(Cast::SignExtend | Cast::Truncate, a) => of(a)?,
            _ => return None,
        };
        Some(span).filter(fits)
    }
}

/// Parts of the sum that a branch has limited as a whole, such as a row plus an offset, count as that.
fn span_of_sum(reader: &Reader, Sum { constant, mut terms }: Sum) -> Option<Span> {
    let of_terms = |terms: &BTreeMap<Digit, i128>| {
        let mut each = terms.iter().map(|(digit, weight)| Span::below(reader.count(digit)).times(*weight));
        each.try_fold(Span { lowest: 0, highest: 0, step: Span::FIXED }, |all, term| Some(all.plus(term?)))
    };
    let mut span = Span { lowest: constant, highest: constant, step: Span::FIXED };
    let mut limits = Vec::from_iter(&reader.limits);
    limits.sort_by_key(|(part, _)| std::cmp::Reverse(part.len()));
    for (part, &(least, most)) in limits {
        let Some(factor) = part.first_key_value().and_then(|(digit, weight)| Some(terms.get(digit)? / weight)) else {
            continue;
        };
        if part.iter().all(|(digit, weight)| terms.get(digit).copied() == weight.checked_mul(factor)) {
            let free = of_terms(part)?;
            let lowest = free.lowest.max((least + free.step - 1) & -free.step);
            span = span.plus(Span { lowest, highest: free.highest.min(most).max(lowest), ..free }.times(factor)?);
            terms.retain(|digit, _| !part.contains_key(digit));
        }
    }
    Some(span.plus(of_terms(&terms)?))
}
