//! Encloses an index that depends on data between two sums of the work-item's id.
//!
//! An insertion sort, a heap or a search within a work-item's own row goes wherever the data leads it, but its tests
//! keep it in that row. This is the analysis of intervals (Cousot and Cousot, 1977), with sums for their ends. A value
//! has the envelope of its operation, cut by the branches on the way to its use. A loop's phi starts with that of its
//! first value. An end that one iteration moves is widened, and what then holds is narrowed once. A phi that
//! only takes short steps, such as the length of a list, also stays near its start in a loop that has a bound.
//!
//! Values are signed numbers. An operation that may wrap has the envelope of its whole type, so nothing is assumed.

use ir::{Binary, BlockId, Cast, Op, Phi, Value};
use rustc_hash::FxHashMap;

use super::addresses::Guard;
use super::reader::{DEEPEST, LARGEST_OPAQUE, Reader};
use super::sum::{Digit, Sum};
use crate::conditions::{Inequality, Relation};

/// Values that are looked at for one address.
const MOST_STEPS: u32 = 600;
/// An address is taken apart this far.
const DEEPEST_PART: u32 = 8;

#[derive(Clone, PartialEq)]
struct Envelope {
    low: Sum,
    high: Sum,
}

impl Envelope {
    fn between(low: i128, high: i128) -> Envelope {
        Envelope { low: Sum::of(low), high: Sum::of(high) }
    }

    fn plus(self, other: &Envelope, factor: i128) -> Option<Envelope> {
        let (low, high) = if factor < 0 { (&other.high, &other.low) } else { (&other.low, &other.high) };
        Some(Envelope { low: self.low.plus(low, factor)?, high: self.high.plus(high, factor)? })
    }

    fn times(&self, factor: i128) -> Option<Envelope> {
        Envelope::between(0, 0).plus(self, factor)
    }
}

/// Where a value is used: in a block, or on the edge from it to a phi's.
#[derive(Clone, Copy)]
struct Use {
    block: BlockId,
    bound_for: Option<BlockId>,
}

struct Encloser<'a> {
    ids: Reader<'a>,
    /// For the phis of the loops that are being gone round.
    assumed: Vec<(Value, Envelope)>,
    /// What is known of loops at some blocks.
    places: FxHashMap<BlockId, Reader<'a>>,
    steps: u32,
}

impl Reader<'_> {
    /// Makes digits of the parts of an address that have no sum, or one that grows without a known end.
    pub fn learn_envelopes(&mut self, address: Value, block: BlockId) {
        let (assumed, places) = Default::default();
        let mut encloser = Encloser { ids: self.of_ids(), assumed, places, steps: MOST_STEPS };
        self.enclose_parts(&mut encloser, address, Use { block, bound_for: None }, DEEPEST_PART);
    }

    fn enclose_parts(&mut self, encloser: &mut Encloser, value: Value, at: Use, depth: u32) {
        let is_open = |reader: &Reader, sum: &Sum| sum.terms.keys().any(|digit| reader.is_open(digit));
        if depth == 0 || self.sum(value, DEEPEST).is_some_and(|sum| !is_open(self, &sum)) {
            return;
        }
        let parts = match self.owner.definitions.op(value) {
            Some(&(Op::Offset(a, b) | Op::Binary(_, a, b))) => vec![a, b],
            Some(&Op::Cast(_, a)) => vec![a],
            _ => Vec::new(),
        };
        parts.into_iter().for_each(|part| self.enclose_parts(encloser, part, at, depth - 1));
        // An envelope has no stride, which a longer step may owe its proof to.
        let sum = self.sum(value, DEEPEST);
        let walks = |sum: Sum| sum.terms.iter().any(|(digit, weight)| self.is_open(digit) && weight.abs() == 1);
        if sum.is_none_or(walks)
            && let Some(sum) = encloser.as_digit(value, at)
        {
            self.enclosed.insert(value, sum);
            self.read_afresh();
        }
    }
}

impl Encloser<'_> {
    fn as_digit(&mut self, value: Value, at: Use) -> Option<Sum> {
        let Envelope { low, high } = self.of(value, at);
        let count = self.ends(&high.plus(&low, -1)?).1.max(0) + 1;
        let is_whole_type = count >= 1 << self.bits(value);
        low.plus(&Sum::digit(Digit::Opaque(value, count)), 1).filter(|_| count <= LARGEST_OPAQUE && !is_whole_type)
    }

    fn bits(&self, value: Value) -> u32 {
        self.ids.function.type_of(value).bits().min(64)
    }

    fn whole_type(&self, value: Value) -> Envelope {
        let half = 1 << (self.bits(value) - 1);
        Envelope::between(-half, half - 1)
    }

    /// The least and the most that a sum is for any work-item.
    fn ends(&self, sum: &Sum) -> (i128, i128) {
        sum.terms.iter().fold((sum.constant, sum.constant), |(least, most), (digit, weight)| {
            let reach = weight.saturating_mul(self.ids.count(digit) - 1);
            (least.saturating_add(reach.min(0)), most.saturating_add(reach.max(0)))
        })
    }

    /// The least that `a - b` can be.
    fn lead(&self, a: &Sum, b: &Sum) -> i128 {
        a.clone().plus(b, -1).map_or(i128::MIN, |difference| self.ends(&difference).0)
    }

    fn leads(&self, a: &Sum, b: &Sum) -> (i128, i128) {
        (self.lead(a, b), self.lead(b, a))
    }

    fn fits(&self, envelope: &Envelope, value: Value) -> bool {
        let whole = self.whole_type(value);
        self.ends(&envelope.low).0 >= whole.low.constant && self.ends(&envelope.high).1 <= whole.high.constant
    }

    fn is_natural(&self, envelope: &Envelope) -> bool {
        self.ends(&envelope.low).0 >= 0
    }

    /// One that holds both.
    fn join(&self, a: Envelope, b: Envelope) -> Envelope {
        let low = match self.leads(&a.low, &b.low) {
            (0.., _) => b.low,
            (_, 0..) => a.low,
            _ => Sum::of(self.ends(&a.low).0.min(self.ends(&b.low).0)),
        };
        let high = match self.leads(&a.high, &b.high) {
            (0.., _) => a.high,
            (_, 0..) => b.high,
            _ => Sum::of(self.ends(&a.high).1.max(self.ends(&b.high).1)),
        };
        Envelope { low, high }
    }

    /// For a value that is in both. Of two ends that cross, the one that tells work-items apart is worth more.
    fn meet(&self, a: Envelope, b: Envelope) -> Envelope {
        let tighter = |a: Sum, b: Sum, leads: (i128, i128)| match leads {
            (0.., _) => a,
            (_, 0..) => b,
            _ => std::cmp::max_by_key(b, a, |sum| sum.terms.len()),
        };
        let (lows, highs) = (self.leads(&a.low, &b.low), self.leads(&b.high, &a.high));
        Envelope { low: tighter(a.low, b.low, lows), high: tighter(a.high, b.high, highs) }
    }

    fn of(&mut self, value: Value, at: Use) -> Envelope {
        let whole = self.whole_type(value);
        if self.steps == 0 || self.ids.function.type_of(value).bits() > 64 {
            return whole;
        }
        self.steps -= 1;
        if let Some(sum) = self.ids.exact(value, DEEPEST, true) {
            return Envelope { low: sum.clone(), high: sum };
        }
        let mut envelope = self.as_defined(value, at).filter(|it| self.fits(it, value)).unwrap_or(whole);
        let (owner, flow) = (self.ids.owner, &self.ids.owner.flow);
        let is_passed = |guard: &&Guard| {
            (guard.from, Some(guard.to)) == (at.block, at.bound_for)
                || flow.predecessors[guard.to.index()].len() == 1 && flow.dominates(guard.to, at.block)
        };
        for guard in owner.guards.get(&value).into_iter().flatten().filter(is_passed) {
            envelope = self.guarded(value, envelope, guard);
        }
        envelope
    }

    fn guarded(&mut self, value: Value, own: Envelope, guard: &Guard) -> Envelope {
        let [low, high] = guard.relation.sides();
        let other = self.of(if value == low { high } else { low }, Use { block: guard.from, bound_for: None });
        let Relation::Below(Inequality { strict, signed, .. }) = guard.relation else {
            let is_excluded = |end: &Sum| i128::from(*end == other.low && *end == other.high);
            let (up, down) = (is_excluded(&own.low), is_excluded(&own.high));
            return Envelope { low: own.low.shifted(up), high: own.high.shifted(-down) };
        };
        let (gap, whole) = (i128::from(strict), self.whole_type(value));
        let allowed = match (value == low, signed) {
            (true, _) if signed || self.is_natural(&other) => {
                Envelope { low: if signed { whole.low } else { Sum::of(0) }, high: other.high.shifted(-gap) }
            }
            (false, _) if signed || self.is_natural(&own) => Envelope { low: other.low.shifted(gap), ..whole },
            _ => whole,
        };
        self.meet(own, allowed)
    }

    /// It may not fit the value's type.
    fn as_defined(&mut self, value: Value, at: Use) -> Option<Envelope> {
        let (owner, function) = (self.ids.owner, self.ids.function);
        if let Some(&(block, number)) = owner.phis.get(&value) {
            let assumed = self.assumed.iter().rfind(|(phi, _)| *phi == value).map(|(_, it)| it.clone());
            let phi = &function[block].phis[number];
            return match (assumed.or_else(|| self.of_phi(phi, block)), self.by_steps(phi, block, at)) {
                (Some(always), Some(so_far)) => Some(self.meet(always, so_far)),
                (always, so_far) => always.or(so_far),
            };
        }
        match *owner.definitions.op(value)? {
            Op::Cast(Cast::SignExtend | Cast::Truncate, a) => Some(self.of(a, at)),
            Op::Cast(Cast::ZeroExtend, a) => {
                let (narrow, any) = (self.of(a, at), Envelope::between(0, (1 << self.bits(a)) - 1));
                Some(if self.is_natural(&narrow) { narrow } else { any })
            }
            Op::Select(_, a, b) => {
                let (a, b) = (self.of(a, at), self.of(b, at));
                Some(self.join(a, b))
            }
            Op::Offset(a, b) => self.binary(Binary::Add, a, b, at),
            Op::Binary(kind, a, b) if !function.type_of(value).is_float() => self.binary(kind, a, b, at),
            _ => None,
        }
    }

    fn binary(&mut self, kind: Binary, a: Value, b: Value, at: Use) -> Option<Envelope> {
        let (left, right) = (self.of(a, at), self.of(b, at));
        let fixed = |it: &Envelope| it.low.fixed().filter(|_| it.low == it.high);
        let power = fixed(&right).filter(|count| (0..self.bits(a).into()).contains(count)).map(|count| 1 << count);
        let are_natural = self.is_natural(&left) && self.is_natural(&right);
        match kind {
            Binary::Add => left.plus(&right, 1),
            Binary::Sub => left.plus(&right, -1),
            Binary::Mul => fixed(&right).map_or_else(|| right.times(fixed(&left)?), |factor| left.times(factor)),
            Binary::Shl => left.times(power?),
            Binary::LShr | Binary::AShr if are_natural => self.divided(&left, power?),
            Binary::UDiv | Binary::SDiv if are_natural => self.divided(&left, fixed(&right)?),
            Binary::SRem | Binary::URem if let Some(by @ 1..) = fixed(&right) => {
                let may_be_negative = kind == Binary::SRem && !self.is_natural(&left);
                Some(Envelope::between(if may_be_negative { 1 - by } else { 0 }, by - 1))
            }
            Binary::And if self.is_natural(&right) => Some(Envelope { low: Sum::of(0), ..right }),
            // An `or` adds at most what either side has.
            Binary::Or if are_natural => Some(Envelope { high: left.high.plus(&right.high, 1)?, ..left }),
            Binary::SMin | Binary::UMin if are_natural || kind == Binary::SMin => {
                Some(Envelope { high: self.meet(left.clone(), right.clone()).high, ..self.join(left, right) })
            }
            Binary::UMin if self.is_natural(&right) => Some(Envelope { low: Sum::of(0), ..right }),
            Binary::SMax => {
                Some(Envelope { low: self.meet(left.clone(), right.clone()).low, ..self.join(left, right) })
            }
            _ => None,
        }
    }

    /// Of a value that is not negative.
    fn divided(&self, envelope: &Envelope, by: i128) -> Option<Envelope> {
        let end = |sum: &Sum, extreme: i128| match sum.terms.values().all(|weight| weight % by == 0) {
            true => Sum {
                constant: sum.constant.div_euclid(by),
                terms: sum.terms.iter().map(|(digit, weight)| (digit.clone(), weight / by)).collect(),
            },
            false => Sum::of(extreme.div_euclid(by)),
        };
        let Envelope { low, high } = Some(envelope).filter(|_| by > 0)?;
        Some(Envelope { low: end(low, self.ends(low).0), high: end(high, self.ends(high).1) })
    }

    /// Of the inputs that come round a loop, or of the others.
    fn of_inputs(&mut self, phi: &Phi, block: BlockId, repeating: bool) -> Option<Envelope> {
        let inputs = phi.incoming.iter().filter(|(from, _)| (*from >= block) == repeating);
        let each = Vec::from_iter(inputs.map(|&(from, it)| self.of(it, Use { block: from, bound_for: Some(block) })));
        each.into_iter().reduce(|a, b| self.join(a, b))
    }

    /// By how far a loop's phi can have moved in the iterations before a use.
    fn by_steps(&mut self, phi: &Phi, header: BlockId, at: Use) -> Option<Envelope> {
        let &(_, next) = phi.incoming.iter().find(|(from, _)| *from >= header)?;
        let (least, most) = self.step_to(next, phi.result, DEEPEST_PART)?;
        let place = self.places.entry(at.block).or_insert_with(|| {
            let mut place = self.ids.of_ids();
            place.learn_bounds(at.block);
            place
        });
        let iteration = Some(Digit::Iteration(header)).filter(|digit| !place.is_open(digit))?;
        let passed = place.count(&iteration) - 1;
        let moved = self.of_inputs(phi, header, false)?.plus(&Envelope::between(least.min(0), most.max(0)), passed);
        moved.filter(|it| self.fits(it, phi.result))
    }

    /// The least and the most that constants add to `start` on the way to a value.
    fn step_to(&mut self, value: Value, start: Value, depth: u32) -> Option<(i128, i128)> {
        if value == start {
            return Some((0, 0));
        }
        let (owner, depth) = (self.ids.owner, depth.checked_sub(1)?);
        self.steps = self.steps.checked_sub(1)?;
        let choices = match (owner.phis.get(&value), owner.definitions.op(value)) {
            (Some(&(block, number)), _) if !owner.flow.is_header(block) => {
                Vec::from_iter(self.ids.function[block].phis[number].incoming.iter().map(|(_, input)| *input))
            }
            (_, Some(&Op::Select(_, a, b))) => vec![a, b],
            (_, Some(&(Op::Binary(Binary::Add, a, b) | Op::Offset(a, b)))) => {
                let (least, most) = self.step_to(a, start, depth)?;
                let is_flag =
                    matches!(owner.definitions.op(b), Some(&Op::Cast(Cast::ZeroExtend, it)) if self.bits(it) == 1);
                let fixed = self.ids.exact(b, DEEPEST, true).and_then(|sum| sum.fixed());
                return if is_flag { Some((least, most + 1)) } else { Some((least + fixed?, most + fixed?)) };
            }
            _ => return None,
        };
        let each: Option<Vec<_>> = choices.into_iter().map(|it| self.step_to(it, start, depth)).collect();
        each?.into_iter().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    fn of_phi(&mut self, phi: &Phi, block: BlockId) -> Option<Envelope> {
        let (first, whole) = (self.of_inputs(phi, block, false)?, self.whole_type(phi.result));
        let mut held = first.clone();
        while self.steps > 0 {
            self.assumed.push((phi.result, held.clone()));
            let next = self.of_inputs(phi, block, true);
            self.assumed.pop();
            let Some(next) = next else { return Some(first) };
            let keeps_low = held.low == whole.low || self.lead(&next.low, &held.low) >= 0;
            let keeps_high = held.high == whole.high || self.lead(&held.high, &next.high) >= 0;
            if keeps_low && keeps_high {
                return Some(self.meet(self.join(first, next), held));
            }
            // Zero is tried first, since a test without a sign says nothing of what may be negative.
            let floor = if self.is_natural(&held) && held.low != Sum::of(0) { Sum::of(0) } else { whole.low.clone() };
            held.low = if keeps_low { held.low } else { floor };
            held.high = if keeps_high { held.high } else { whole.high.clone() };
        }
        None
    }
}
