//! Reads a launch's integers and addresses as sums, with what the branches before them say.
//!
//! The launch's range and arguments are known, so a value is followed back through its definitions until only constants
//! and digits are left: parts of the work-item's id, and counters of loops. The branches that dominate an access, and
//! the tests that repeat its loops, bound those digits.
//!
//! A sum equals its value only in the value's low bits, which survives adding, multiplying and truncating. Extending,
//! dividing and comparing need the number itself, so they first ask `exact` to show from the bounds that nothing has
//! wrapped. Whatever is not understood, such as a loaded index or a product of two ids, has no sum, and a test that is
//! not understood gives no bound. Either costs a proof, and the access is then checked as it runs.
//!
//! One thing is assumed: a loop without a known bound ends before its counter overflows. A race that takes such an
//! overflow can be missed.

use std::collections::BTreeMap;

use ir::{Binary, BlockId, Builtin, Cast, Compare, Function, Op, Terminator, Value};
use rustc_hash::FxHashMap;

use super::addresses::{Ownership, Range};
use super::sum::{Digit, Sum};

pub const DEEPEST: u32 = 40;

/// A branch that has been taken.
#[derive(Clone, Copy)]
struct Test {
    condition: Value,
    holds: bool,
    from: BlockId,
    instead: BlockId,
}

/// Reads values as sums, at one place in the kernel.
pub struct Reader<'a> {
    owner: &'a Ownership,
    function: &'a Function,
    arguments: &'a [u8],
    range: Range,
    /// What the branches before that place say: each digit is below its bound.
    bounds: BTreeMap<Digit, i128>,
    /// And the least and the most that some sums of digits can be.
    pub limits: BTreeMap<BTreeMap<Digit, i128>, (i128, i128)>,
    sums: FxHashMap<Value, Option<Sum>>,
}

impl<'a> Reader<'a> {
    pub fn new(owner: &'a Ownership, function: &'a Function, arguments: &'a [u8], range: Range) -> Reader<'a> {
        Reader {
            owner,
            function,
            arguments,
            range,
            bounds: BTreeMap::new(),
            limits: BTreeMap::new(),
            sums: FxHashMap::default(),
        }
    }

    /// A loop without a known bound is taken to end before its counter overflows.
    const UNBOUNDED: i128 = 1 << 62;

    pub fn count(&self, digit: &Digit) -> i128 {
        let natural = match digit {
            Digit::Id(axis) => {
                i128::from(self.range.group_size[usize::from(*axis)] * self.range.group_count[usize::from(*axis)])
            }
            Digit::Quotient(whole, by) => (self.count(whole) + by - 1) / by,
            Digit::Remainder(whole, by) => self.count(whole).min(*by),
            Digit::Iteration(_) => Self::UNBOUNDED,
        };
        self.bounds.get(digit).map_or(natural, |bound| natural.min(*bound))
    }

    pub fn follows_from(&self, digit: &Digit, known: &[Digit]) -> bool {
        let mut divisors = known.iter().flat_map(Digit::splits).filter(|(whole, _)| *whole == digit);
        known.contains(digit)
            || self.count(digit) <= 1
            || divisors.any(|(_, by)| digit.parts(by).iter().all(|part| self.follows_from(part, known)))
    }

    pub fn learn_bounds(&mut self, mut block: BlockId) {
        let flow = &self.owner.flow;
        let mut tests = Vec::new();
        for header in flow.loops_around(block) {
            let latch = flow.latches(header)[0];
            if let Some(test) = self.test_before(latch) {
                tests.push((test, Some(header)));
            }
        }
        while block.0 != 0 {
            tests.extend(self.test_before(block).map(|test| (test, None)));
            block = flow.dominator(block);
        }
        for (test, repeats) in tests.into_iter().rev() {
            self.assume(test, test.condition, test.holds, repeats);
            self.sums.clear();
        }
    }

    /// On the only edge into a block.
    fn test_before(&self, block: BlockId) -> Option<Test> {
        let [from] = self.owner.flow.predecessors[block.index()][..] else { return None };
        let Terminator::Branch { condition, then, otherwise } = self.function[from].terminator else { return None };
        Some(Test { condition, holds: then == block, from, instead: if then == block { otherwise } else { then } })
    }

    /// Whether each iteration of a loop takes a test, and is the last if that fails.
    fn ends_loop(&self, test: Test, header: BlockId) -> bool {
        let flow = &self.owner.flow;
        let before = |block: &BlockId| (*block != header).then(|| flow.dominator(*block));
        let mut on_every_way = std::iter::successors(flow.latches(header).first().copied(), before);
        !flow.is_in_loop(test.instead, header) && on_every_way.any(|block| block == test.from)
    }

    fn limit(&mut self, sum: &Sum, least: i128, most: i128) {
        if sum.terms.keys().all(|digit| self.count(digit) < Self::UNBOUNDED) {
            let known = self.limits.entry(sum.terms.clone()).or_insert((i128::MIN, i128::MAX));
            *known = (known.0.max(least - sum.constant), known.1.min(most - sum.constant));
        }
    }

    /// A condition for repeating the loop at `repeats` held one iteration ago.
    fn assume(&mut self, test: Test, condition: Value, holds: bool, repeats: Option<BlockId>) -> Option<()> {
        let definitions = &self.owner.definitions;
        let (low, high, strict, signed) = match (definitions.op(condition)?, holds) {
            (&Op::Binary(Binary::And, a, b), true) | (&Op::Binary(Binary::Or, a, b), false) => {
                self.assume(test, a, holds, repeats);
                return self.assume(test, b, holds, repeats);
            }
            (&Op::Select(a, b, no), true) if definitions.constant(no) == Some(0) => {
                self.assume(test, a, true, repeats);
                return self.assume(test, b, true, repeats);
            }
            (&Op::Select(a, yes, b), false) if definitions.constant(yes) == Some(-1) => {
                self.assume(test, a, false, repeats);
                return self.assume(test, b, false, repeats);
            }
            (&Op::Compare(kind @ (Compare::SLt | Compare::ULt | Compare::SLe | Compare::ULe), a, b), _) => {
                let strict = matches!(kind, Compare::SLt | Compare::ULt) == holds;
                let signed = matches!(kind, Compare::SLt | Compare::SLe);
                if holds { (a, b, strict, signed) } else { (b, a, strict, signed) }
            }
            (&Op::Compare(Compare::Eq, a, b), true) | (&Op::Compare(Compare::Ne, a, b), false) => (a, b, false, true),
            _ => return None,
        };
        let half = 1i128 << (self.function.type_of(low).bits().min(64) - 1);
        // To be below a number without a sign is to be above zero too.
        let may_be_negative = signed || repeats.is_none();
        let (low, high) = (self.exact(low, DEEPEST, may_be_negative)?, self.exact(high, DEEPEST, signed)?);
        let gap = i128::from(strict);
        match (low.fixed(), high.fixed()) {
            _ if repeats.is_some() => {}
            (Some(least), None) if signed || least >= 0 => self.limit(&high, least + gap, half),
            (None, Some(most)) => self.limit(&low, if signed { -half } else { 0 }, most - gap),
            _ => {}
        }
        let high = high.fixed()?;
        let room = high - low.constant - i128::from(strict);
        // A counter whose last step overflows passes the test again.
        let overflows = |digit: &Digit, weight: i128| {
            matches!(digit, Digit::Iteration(_)) && high - i128::from(strict) + weight >= half
        };
        // So does one that goes on counting when the test has failed.
        let runs_on = |digit: &Digit| matches!(digit, Digit::Iteration(header) if self.count(digit) >= Self::UNBOUNDED && !self.ends_loop(test, *header));
        if low.terms.iter().any(|(digit, weight)| *weight < 0 || overflows(digit, *weight) || runs_on(digit)) {
            return None;
        }
        for (digit, weight) in low.terms {
            let count = room.max(0) / weight + 1 + i128::from(repeats.is_some());
            if repeats.is_none_or(|header| digit == Digit::Iteration(header)) {
                let bound = self.bounds.entry(digit).or_insert(count);
                *bound = count.min(*bound);
            }
        }
        Some(())
    }

    /// A sum that equals the value as a number, not just in its low bits.
    fn exact(&mut self, value: Value, depth: u32, may_be_negative: bool) -> Option<Sum> {
        let (sum, half) = (self.sum(value, depth)?, 1i128 << (self.function.type_of(value).bits().min(64) - 1));
        let (mut lowest, mut highest) = (sum.constant, sum.constant);
        for (digit, weight) in
            sum.terms.iter().filter(|(digit, weight)| self.count(digit) < Self::UNBOUNDED || **weight < 0)
        {
            *(if *weight < 0 { &mut lowest } else { &mut highest }) += weight.checked_mul(self.count(digit) - 1)?;
        }
        (lowest >= if may_be_negative { -half } else { 0 } && highest < half).then_some(sum)
    }

    pub fn sum(&mut self, value: Value, depth: u32) -> Option<Sum> {
        if let Some(known) = self.sums.get(&value) {
            return known.clone();
        }
        let sum = self.read(value, depth.checked_sub(1)?);
        self.sums.insert(value, sum.clone());
        sum
    }

    fn read(&mut self, value: Value, depth: u32) -> Option<Sum> {
        if let Some(&(header, first, step)) = self.owner.counters.get(&value) {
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
            Op::Cast(kind @ (Cast::SignExtend | Cast::ZeroExtend), a) => self.exact(a, depth, kind == Cast::SignExtend),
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
        let (digit, _) = rest.terms.first_key_value().filter(|(digit, _)| !matches!(digit, Digit::Iteration(_)))?;
        let [high, low] = digit.parts(by).map(Sum::digit);
        (rest == Sum::digit(digit.clone())).then_some(())?;
        Some((quotient.plus(&high, 1)?, low))
    }
}
