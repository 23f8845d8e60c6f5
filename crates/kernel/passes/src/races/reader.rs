//! Reads a launch's integers and addresses as sums.
//!
//! The launch's range and arguments are known, so a value is followed back through its definitions until only constants
//! and digits are left: parts of the work-item's id, and counters of loops. [`super::branches`] bounds those digits.
//!
//! A sum equals its value only in the value's low bits, which survives adding, multiplying and truncating. Extending,
//! dividing and comparing need the number itself, so they first ask `exact` to show from the bounds that nothing has
//! wrapped. Whatever is not understood, such as a loaded index or a product of two ids, has no sum until a mask or an
//! [envelope](super::envelope) makes it a digit of its own. Without one, the access is checked as it runs.
//!
//! A loop whose bound is not known is *open*, and anything that grows in it may wrap. Proofs of bounds assume nothing
//! more. Proofs of ownership assume that such a loop ends before its slowest counter has gone [`FURTHEST`], and that an
//! index of 32 bits does not wrap in it if it is signed or takes short steps. So a narrowed or shifted counter has no
//! sum, and a plain or scaled one has.

use std::collections::BTreeMap;

use ir::{Binary, BlockId, Builtin, Cast, Function, Op, Value};
use rustc_hash::FxHashMap;

use super::addresses::{Counter, Ownership, Range};
use super::sum::{Digit, Sum};

pub const DEEPEST: u32 = 40;
const DEEPEST_PROMISE: u32 = 8;
pub const LARGEST_OPAQUE: i128 = 1 << 24;

/// Half of what 32 bits with a sign hold, which leaves room for the counter's start and for its neighbours.
const FURTHEST: i128 = 1 << 30;
/// A step that is longer than this for each work-item of the launch gets far in little time, so it counts as this long.
const LONGEST_STEP_OF_AN_ITEM: i128 = 64;

/// What is assumed of a loop without a known bound.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OpenLoops {
    MayNotEnd,
    /// As this module's method says.
    EndInTime,
    /// Only for a [guess](Reader::guess).
    Ignored,
}

/// Reads values as sums, at one place in the kernel.
pub struct Reader<'a> {
    pub owner: &'a Ownership,
    pub function: &'a Function,
    arguments: &'a [u8],
    range: Range,
    open_loops: OpenLoops,
    /// By header: how often an open loop is taken to run.
    iterations: FxHashMap<BlockId, i128>,
    /// What the branches before that place say: each digit is below its bound.
    pub bounds: BTreeMap<Digit, i128>,
    /// And the least and the most that some sums of digits can be.
    pub limits: BTreeMap<BTreeMap<Digit, i128>, (i128, i128)>,
    /// What stands for values that have no useful sum of their own.
    pub enclosed: FxHashMap<Value, Sum>,
    sums: FxHashMap<Value, Option<Sum>>,
}

impl<'a> Reader<'a> {
    pub fn new(
        owner: &'a Ownership,
        function: &'a Function,
        arguments: &'a [u8],
        range: Range,
        open_loops: OpenLoops,
    ) -> Reader<'a> {
        Reader {
            owner,
            function,
            arguments,
            range,
            open_loops,
            iterations: FxHashMap::default(),
            bounds: BTreeMap::new(),
            limits: BTreeMap::new(),
            enclosed: FxHashMap::default(),
            sums: FxHashMap::default(),
        }
    }

    /// One that knows only what holds for a work-item throughout its run.
    pub fn of_ids(&self) -> Reader<'a> {
        let bounds = self.bounds.clone().into_iter().filter(|(digit, _)| digit.is_of_id()).collect();
        Reader { bounds, ..Reader::new(self.owner, self.function, self.arguments, self.range, OpenLoops::MayNotEnd) }
    }

    /// The count of an open loop's iterations.
    const UNBOUNDED: i128 = 1 << 62;

    pub fn count(&self, digit: &Digit) -> i128 {
        let natural = match digit {
            Digit::Id(axis) => {
                i128::from(self.range.group_size[usize::from(*axis)] * self.range.group_count[usize::from(*axis)])
            }
            Digit::Quotient(whole, by) => (self.count(whole) + by - 1) / by,
            Digit::Remainder(whole, by) => self.count(whole).min(*by),
            Digit::Iteration(_) => Self::UNBOUNDED,
            Digit::Opaque(_, count) => *count,
        };
        self.bounds.get(digit).map_or(natural, |bound| natural.min(*bound))
    }

    /// Forgets what has been read, after a change to what is known.
    pub fn read_afresh(&mut self) {
        self.sums.clear();
    }

    /// Whether a digit counts the iterations of a loop without a known bound.
    pub fn is_open(&self, digit: &Digit) -> bool {
        self.count(digit) >= Self::UNBOUNDED
    }

    fn longest_step(&self) -> i128 {
        LONGEST_STEP_OF_AN_ITEM * i128::from(self.range.items().max(1))
    }

    /// How often a loop without a known bound can run before its slowest counter has gone [`FURTHEST`].
    fn iterations_in_time(&mut self, header: BlockId) -> i128 {
        if let Some(known) = self.iterations.get(&header) {
            return *known;
        }
        // A step may depend on the loop's own counter.
        self.iterations.insert(header, Self::UNBOUNDED);
        let counters = self.owner.counters.values().filter(|counter| counter.header == header);
        let steps = Vec::from_iter(counters.filter_map(|counter| self.sum(counter.step, DEEPEST)?.fixed()));
        let slowest = steps.into_iter().map(i128::abs).filter(|step| *step > 0).min().unwrap_or(1);
        let count = (FURTHEST / slowest.min(self.longest_step())).max(2);
        self.iterations.insert(header, count);
        count
    }

    /// Whether all values of a sum fit the signed type of `value`. With `at_start`, only how far open loops can take
    /// it down counts, and not how far up.
    fn fits(&mut self, sum: &Sum, value: Value, may_be_negative: bool, at_start: bool) -> bool {
        let half = 1i128 << (self.function.type_of(value).bits().min(64) - 1);
        let (mut lowest, mut highest) = (sum.constant, sum.constant);
        for (digit, weight) in &sum.terms {
            let count = match *digit {
                _ if !self.is_open(digit) => self.count(digit),
                _ if at_start && *weight > 0 => 1,
                Digit::Iteration(header) if self.open_loops == OpenLoops::EndInTime => self.iterations_in_time(header),
                _ => return false,
            };
            let end = if *weight < 0 { &mut lowest } else { &mut highest };
            *end = end.saturating_add(weight.saturating_mul(count - 1));
        }
        lowest >= if may_be_negative { -half } else { 0 } && highest < half
    }

    /// A sum that equals the value as a number, not just in its low bits.
    pub fn exact(&mut self, value: Value, depth: u32, may_be_negative: bool) -> Option<Sum> {
        let sum = self.sum(value, depth)?;
        self.fits(&sum, value, may_be_negative, self.open_loops == OpenLoops::Ignored).then_some(sum)
    }

    /// What [`Reader::exact`] would give if no open loop ever made anything wrap. It proves nothing.
    pub fn guess(&mut self, value: Value, may_be_negative: bool) -> Option<Sum> {
        let usual = std::mem::replace(&mut self.open_loops, OpenLoops::Ignored);
        self.read_afresh();
        let sum = self.exact(value, DEEPEST, may_be_negative);
        self.open_loops = usual;
        self.read_afresh();
        sum
    }

    /// An index of 32 bits may grow faster than its loop's counter, if its steps are short or it must not overflow.
    fn extended(&mut self, value: Value, depth: u32, is_signed: bool) -> Option<Sum> {
        self.exact(value, depth, is_signed).or_else(|| {
            let sum = self.sum(value, depth).filter(|_| self.open_loops == OpenLoops::EndInTime)?;
            let is_short = |(digit, weight): (&Digit, &i128)| !self.is_open(digit) || *weight <= self.longest_step();
            let is_slow = self.function.type_of(value).bits() >= 32 && sum.terms.iter().all(is_short);
            (self.fits(&sum, value, is_signed, true) && (is_slow || self.is_promised(value, DEEPEST_PROMISE)))
                .then_some(sum)
        })
    }

    /// Whether each operation on the way to a value either cannot wrap, or is promised not to.
    fn is_promised(&mut self, value: Value, depth: u32) -> bool {
        if self.exact(value, DEEPEST, true).is_some() {
            return true;
        }
        let promised = &self.function.no_signed_wrap;
        let parts = match (self.owner.counters.get(&value), self.owner.definitions.op(value)) {
            (Some(counter), _) if promised.contains(&counter.next) => [counter.first, counter.step],
            // An `or` has a sum only if nothing carries.
            (_, Some(&Op::Binary(kind, a, b))) if promised.contains(&value) || kind == Binary::Or => [a, b],
            _ => return false,
        };
        depth > 0 && parts.into_iter().all(|part| self.is_promised(part, depth - 1))
    }

    pub fn sum(&mut self, value: Value, depth: u32) -> Option<Sum> {
        if let Some(known) = self.sums.get(&value) {
            return known.clone();
        }
        if let Some(enclosed) = self.enclosed.get(&value) {
            return Some(enclosed.clone());
        }
        let sum = self.read(value, depth.checked_sub(1)?).or_else(|| self.opaque(value));
        self.sums.insert(value, sum.clone());
        sum
    }

    /// For a value that is masked or narrow, such as the number of a bin. Proofs of bounds have finer ways.
    fn opaque(&self, value: Value) -> Option<Sum> {
        let definitions = &self.owner.definitions;
        let positive = |value: Value| definitions.constant(value).filter(|bits| *bits > 0).map(i128::from);
        let count = match *definitions.op(value).filter(|_| self.open_loops != OpenLoops::MayNotEnd)? {
            Op::Binary(Binary::And, _, mask) => positive(mask)? + 1,
            Op::Binary(Binary::URem, _, by) => positive(by)?,
            Op::Binary(Binary::UMin, _, most) => positive(most)? + 1,
            Op::Cast(Cast::ZeroExtend, narrow) => 1 << self.function.type_of(narrow).bits().min(64),
            _ => return None,
        };
        (count <= LARGEST_OPAQUE).then(|| Sum::digit(Digit::Opaque(value, count)))
    }

    fn read(&mut self, value: Value, depth: u32) -> Option<Sum> {
        if let Some(&Counter { header, first, step, .. }) = self.owner.counters.get(&value) {
            let step = self.sum(step, depth)?.fixed()?;
            return self.sum(first, depth)?.plus(&Sum::digit(Digit::Iteration(header)), step);
        }
        let ty = Some(self.function.type_of(value)).filter(|ty| !ty.is_float() && ty.bits() <= 64)?;
        match *self.owner.definitions.op(value)? {
            Op::Constant(bits) => Some(Sum::of(bits)),
            Op::Argument(offset) => {
                let bytes = self.arguments.get(offset as usize..(offset + ty.bytes()) as usize)?;
                let unused = 64 - ty.bits();
                Some(Sum::of(
                    bytes.iter().rev().fold(0i64, |all, byte| all << 8 | i64::from(*byte)) << unused >> unused,
                ))
            }
            // Accesses that are compared start from the same variable.
            Op::Symbol(_) => Some(Sum::of(0)),
            Op::Builtin(builtin) => self.builtin(builtin),
            Op::Cast(Cast::Truncate | Cast::PtrToInt | Cast::IntToPtr, a) => self.sum(a, depth),
            Op::Cast(kind @ (Cast::SignExtend | Cast::ZeroExtend), a) => {
                self.extended(a, depth, kind == Cast::SignExtend)
            }
            Op::Offset(a, b) => self.binary(Binary::Add, a, b, depth),
            Op::Binary(kind, a, b) => self.binary(kind, a, b, depth),
            _ => None,
        }
    }

    fn builtin(&self, builtin: Builtin) -> Option<Sum> {
        let Range { group_size, group_count, offset, sub_group_size } = self.range;
        let id = |axis: u8| Sum::digit(Digit::Id(axis));
        let flat = group_size[1] * group_size[2] == 1;
        match builtin {
            Builtin::GlobalId(axis) => Sum::of(offset[usize::from(axis)]).plus(&id(axis), 1),
            Builtin::LocalId(axis) => Some(self.divide(&id(axis), group_size[usize::from(axis)].into())?.1),
            Builtin::GroupId(axis) => Some(self.divide(&id(axis), group_size[usize::from(axis)].into())?.0),
            Builtin::LocalSize(axis) | Builtin::FullLocalSize(axis) => Some(Sum::of(group_size[usize::from(axis)])),
            Builtin::GroupCount(axis) => Some(Sum::of(group_count[usize::from(axis)])),
            Builtin::GlobalSize(axis) => Some(Sum::of(group_size[usize::from(axis)] * group_count[usize::from(axis)])),
            Builtin::GlobalOffset(axis) => Some(Sum::of(offset[usize::from(axis)])),
            Builtin::SubGroupMaxSize => Some(Sum::of(sub_group_size)),
            Builtin::SubGroupSize if flat && group_size[0] % sub_group_size == 0 => Some(Sum::of(sub_group_size)),
            Builtin::SubGroupCount if flat => Some(Sum::of(group_size[0].div_ceil(sub_group_size))),
            Builtin::SubGroupId | Builtin::SubGroupLocalId if flat => {
                let (quotient, remainder) = self.divide(&self.builtin(Builtin::LocalId(0))?, sub_group_size.into())?;
                Some(if builtin == Builtin::SubGroupId { quotient } else { remainder })
            }
            _ => None,
        }
    }

    fn binary(&mut self, kind: Binary, a: Value, b: Value, depth: u32) -> Option<Sum> {
        let right = self.sum(b, depth)?;
        let bits = self.function.type_of(a).bits();
        let power = || right.fixed().filter(|count| (0..bits.into()).contains(count)).map(|count| 1 << count);
        match kind {
            Binary::Add => self.sum(a, depth)?.plus(&right, 1),
            Binary::Sub => self.sum(a, depth)?.plus(&right, -1),
            Binary::Shl => Sum::of(0).plus(&self.sum(a, depth)?, power()?),
            Binary::Mul => {
                let left = self.sum(a, depth)?;
                let (sum, factor) =
                    if let Some(factor) = right.fixed() { (&left, factor) } else { (&right, left.fixed()?) };
                Sum::of(0).plus(sum, factor)
            }
            Binary::Or => {
                let left = self.sum(a, depth)?;
                (self.fits_below(&left, &right) || self.fits_below(&right, &left)).then_some(())?;
                left.plus(&right, 1)
            }
            _ => {
                let left = self.exact(a, depth, false)?;
                let divisor = self.exact(b, depth, false).and_then(|divisor| divisor.fixed());
                let block =
                    || right.fixed().map(|mask| mask + 1).filter(|block| *block > 0 && block & (block - 1) == 0);
                match kind {
                    Binary::UDiv | Binary::SDiv => Some(self.divide(&left, divisor?)?.0),
                    Binary::URem | Binary::SRem => Some(self.divide(&left, divisor?)?.1),
                    Binary::LShr | Binary::AShr => Some(self.divide(&left, power()?)?.0),
                    Binary::And if let Some(block) = block() => Some(self.divide(&left, block)?.1),
                    Binary::And => {
                        // A mask that clears only low bits, or keeps all that the value can have above them.
                        let mask = right.fixed()?;
                        let (step, top) = (mask & -mask, mask | (mask - 1));
                        let (quotient, _) = self.divide(&left, step)?;
                        let fits = top == -1 || top & (top + 1) == 0 && self.divide(&left, top + 1)?.0 == Sum::of(0);
                        Sum::of(0).plus(&quotient, step).filter(|_| fits)
                    }
                    _ => None,
                }
            }
        }
    }

    /// Whether `low` has only bits below those that `high` can have.
    fn fits_below(&self, low: &Sum, high: &Sum) -> bool {
        let Some(highest) = self.highest(low).filter(|_| low.constant >= 0) else { return false };
        let step = (highest as u128 + 1).next_power_of_two() as i128;
        highest < Self::UNBOUNDED / 2 && high.terms.values().chain([&high.constant]).all(|weight| weight % step == 0)
    }

    /// Of a sum that has no negative weight.
    fn highest(&self, sum: &Sum) -> Option<i128> {
        let reach =
            |(digit, weight): (&Digit, &i128)| weight.checked_mul(self.count(digit) - 1).filter(|_| *weight > 0);
        sum.terms.iter().map(reach).try_fold(sum.constant, |all, more| all.checked_add(more?))
    }

    /// The quotient and remainder of a sum that is not negative.
    fn divide(&self, sum: &Sum, by: i128) -> Option<(Sum, Sum)> {
        let by = Some(by).filter(|by| *by > 0)?;
        let (whole, rest): (BTreeMap<_, _>, BTreeMap<_, _>) =
            sum.terms.clone().into_iter().partition(|(_, weight)| weight % by == 0);
        let quotient = Sum {
            constant: sum.constant / by,
            terms: whole.into_iter().map(|(digit, weight)| (digit, weight / by)).collect(),
        };
        let rest = Sum { constant: sum.constant % by, terms: rest };
        if self.highest(&rest)? < by && rest.constant >= 0 {
            return Some((quotient, rest));
        }
        let (digit, _) = rest.terms.first_key_value().filter(|(digit, _)| digit.is_of_id())?;
        let [high, low] = digit.parts(by).map(Sum::digit);
        (rest == Sum::digit(digit.clone())).then_some(())?;
        Some((quotient.plus(&high, 1)?, low))
    }
}
