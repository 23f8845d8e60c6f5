//! Bounds the digits of an address by the branches that dominate it, and by the tests that repeat its loops.
//!
//! A loop's own test is read by induction. Its bound is guessed as if nothing wrapped, and kept if under that bound
//! nothing does, up to the iteration in which the test fails. A test that is not understood gives no bound.

use ir::{BlockId, Terminator, Value};

use super::reader::{DEEPEST, Reader};
use super::sum::{Digit, Sum};
use crate::conditions::{Conditions, Inequality, Relation};

/// A branch that has been taken.
#[derive(Clone, Copy)]
struct Test {
    from: BlockId,
    to: BlockId,
    instead: BlockId,
}

impl Reader<'_> {
    pub fn learn_bounds(&mut self, mut block: BlockId) {
        let flow = &self.owner.flow;
        let conditions = Conditions { function: self.function, definitions: &self.owner.definitions, flow };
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
            for relation in conditions.on_edge(test.from, test.to) {
                self.assume(test, relation, repeats);
            }
            self.read_afresh();
        }
    }

    /// On the only edge into a block.
    fn test_before(&self, block: BlockId) -> Option<Test> {
        let [from] = self.owner.flow.predecessors[block.index()][..] else { return None };
        let Terminator::Branch { then, otherwise, .. } = self.function[from].terminator else { return None };
        Some(Test { from, to: block, instead: if then == block { otherwise } else { then } })
    }

    /// Whether each iteration of a loop takes a test, and is the last if that fails.
    fn ends_loop(&self, test: Test, header: BlockId) -> bool {
        let flow = &self.owner.flow;
        let before = |block: &BlockId| (*block != header).then(|| flow.dominator(*block));
        let mut on_every_way = std::iter::successors(flow.latches(header).first().copied(), before);
        !flow.is_in_loop(test.instead, header) && on_every_way.any(|block| block == test.from)
    }

    fn limit(&mut self, sum: &Sum, least: i128, most: i128) {
        if sum.terms.keys().all(|digit| !self.is_open(digit)) {
            let known = self.limits.entry(sum.terms.clone()).or_insert((i128::MIN, i128::MAX));
            *known = (known.0.max(least - sum.constant), known.1.min(most - sum.constant));
        }
    }

    /// A condition for repeating the loop at `repeats` held one iteration ago.
    fn assume(&mut self, test: Test, relation: Relation, repeats: Option<BlockId>) -> Option<()> {
        let inequality @ Inequality { low, high, strict, signed } = match relation {
            Relation::Below(inequality) => inequality,
            Relation::Differ(a, b) => {
                let is_counter = |(low, high): &(Value, Value)| self.counts_up_to(test, *low, *high).is_some();
                let (low, high) = [(a, b), (b, a)].into_iter().find(is_counter)?;
                Inequality { low, high, strict: true, signed: true }
            }
        };
        self.bound_loop(test, inequality);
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
        if low.terms.iter().any(|(digit, weight)| *weight < 0 || self.is_open(digit)) {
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

    /// Whether a loop goes on while `low` differs from `high`, and `low` gets there from below without passing it.
    fn counts_up_to(&mut self, test: Test, low: Value, high: Value) -> Option<()> {
        let (end, counter) = (self.exact(high, DEEPEST, true)?.fixed()?, self.guess(low, true)?);
        let (digit @ &Digit::Iteration(header), &step) = counter.terms.first_key_value()? else { return None };
        let room = end - counter.constant;
        let arrives = counter.terms.len() == 1 && step > 0 && room >= 0 && room % step == 0;
        (arrives && self.ends_loop(test, header)).then_some(())?;
        self.bound_loop(test, Inequality { low, high, strict: true, signed: true });
        (!self.is_open(digit)).then_some(())
    }

    /// Bounds the open loop that a test ends, if there is one.
    fn bound_loop(&mut self, test: Test, Inequality { low, high, strict, signed }: Inequality) -> Option<()> {
        let header = self.owner.flow.innermost_loop(test.from).filter(|header| self.ends_loop(test, *header))?;
        let digit = Some(Digit::Iteration(header)).filter(|digit| self.is_open(digit))?;
        let (end, counter) = (self.exact(high, DEEPEST, signed)?.fixed()?, self.guess(low, true)?);
        let step = *counter.terms.get(&digit).filter(|_| counter.terms.values().all(|weight| *weight > 0))?;
        let passes = (end - counter.constant - i128::from(strict)).max(0) / step + 1;
        self.bounds.insert(digit.clone(), passes + 1);
        if self.exact(low, DEEPEST, true) != Some(counter) {
            self.bounds.remove(&digit);
            self.read_afresh();
        }
        Some(())
    }
}
