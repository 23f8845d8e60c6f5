//! Proves, for one launch, which bytes an access can touch.

use ir::{Binary, Cast, Op, Value};

use super::reader::{DEEPEST, Reader};
use super::{Ownership, Range};
use crate::{AccessId, Prepared};

/// Data-dependent indices are followed through this many operations.
const DEEPEST_MASK: u32 = 8;

/// A value is one of `lowest`, `lowest + step` and so on up to `highest`, as a signed number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub lowest: i128,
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

    fn plus(self, other: Span) -> Span {
        Span {
            lowest: self.lowest + other.lowest,
            highest: self.highest + other.highest,
            step: self.step.min(other.step),
        }
    }

    fn times(self, factor: i128) -> Option<Span> {
        let (a, b) = (self.lowest.checked_mul(factor)?, self.highest.checked_mul(factor)?);
        let step = (self.step << factor.trailing_zeros().min(32)).min(Span::FIXED);
        Some(Span { lowest: a.min(b), highest: a.max(b), step }).filter(|_| a.abs().max(b.abs()) < 1 << 100)
    }
}

impl Ownership {
    /// The addresses at which a load, a store or an atomic can begin. A variable's own address counts as zero.
    pub fn span(&self, prepared: &Prepared, access: AccessId, arguments: &[u8], range: Range) -> Option<Span> {
        let (function, &(block, address)) = (&prepared.kernel.functions[0], self.addresses.get(&access)?);
        let mut reader = Reader::new(self, function, arguments, range);
        reader.learn_bounds(block);
        self.span_of(function, &mut reader, address, DEEPEST_MASK)
    }

    fn span_of(&self, function: &ir::Function, reader: &mut Reader, value: Value, depth: u32) -> Option<Span> {
        let bits = |value: Value| function.type_of(value).bits().min(64);
        let fits = |span: &Span| -(1 << (bits(value) - 1)) <= span.lowest && span.highest < 1 << (bits(value) - 1);
        let of_sum = reader.sum(value, DEEPEST).and_then(|sum| {
            let mut terms = sum.terms.iter().map(|(digit, weight)| {
                let (all, floor) = (Span::below(reader.count(digit)), reader.floors.get(digit).copied().unwrap_or(0));
                Span { lowest: floor.min(all.highest), ..all }.times(*weight)
            });
            let constant = Span { lowest: sum.constant, highest: sum.constant, step: Span::FIXED };
            terms.try_fold(constant, |all, term| Some(all.plus(term?)))
        });
        if let Some(span) = of_sum.filter(fits) {
            return Some(span);
        }
        let depth = depth.checked_sub(1)?;
        let mut of = |value: Value| self.span_of(function, reader, value, depth);
        let constant = |value: Value| self.definitions.constant(value).map(i128::from);
        let span = match *self.definitions.op(value)? {
            Op::Offset(a, b) | Op::Binary(Binary::Add, a, b) => of(a)?.plus(of(b)?),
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
