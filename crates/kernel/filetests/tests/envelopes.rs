//! What is proven of an index that data leads around, against where the interpreter takes it.

use std::collections::BTreeSet;

use fastrand::Rng;
use gpugrind_filetests::{Writer, random};
use ir::interpret::{Argument, Buffer, Event};
use ir::{Binary, Builtin, Cast, Compare, Geometry, Kernel, Op, Phi, Terminator, Type, Value};
use passes::{Ownership, Range};

const ITEMS: u64 = 6;
const ROW: i64 = 8;
/// The words of the array, and the one at which the first row starts.
const WORDS: (usize, i64) = (256, 64);
/// The variables before it are indices.
const CURSOR: usize = 2;

/// Writes loops and branches that move two indices as a tape says, with one store somewhere among them.
struct Walk {
    w: Writer,
    rng: Rng,
    pointers: [Value; 2],
    first: Value,
    has_stored: bool,
}

impl Walk {
    fn kernel(seed: u64) -> Kernel {
        let mut w = Writer::new(2);
        let (pointers, id) = ([w.pointer(0), w.pointer(1)], w.id(Builtin::GlobalId(0)));
        let first = w.b().binary_with(Binary::Mul, id, ROW);
        let mut walk = Walk { w, rng: Rng::with_seed(seed), pointers, first, has_stored: false };
        walk.w.variables = vec![walk.bound(), walk.bound(), walk.w.int(0)];
        walk.repeat(2);
        walk.store();
        walk.w.finish()
    }

    /// Mostly an end of the work-item's row.
    fn bound(&mut self) -> Value {
        match self.rng.u8(..12) {
            0 => self.w.int(self.rng.choice([0, 20, -1, i32::MAX.into()]).unwrap()),
            _ => {
                let step = self.rng.choice([0, 0, 0, 1, 3, ROW - 1, ROW - 1, ROW, -1]).unwrap();
                self.w.b().binary_with(Binary::Add, self.first, step)
            }
        }
    }

    fn datum(&mut self) -> Value {
        let cursor = self.w.variables[CURSOR];
        self.w.variables[CURSOR] = self.w.b().binary_with(Binary::Add, cursor, 1);
        let address = self.w.element(self.pointers[1], cursor, 4, Cast::SignExtend);
        self.w.load(address, Type::I32)
    }

    fn chance(&mut self) -> Value {
        let datum = self.datum();
        self.w.b().compare_with(Compare::Ne, datum, 0)
    }

    /// Mostly one that keeps an index from going on in that direction.
    fn test(&mut self, index: usize, step: i64) -> Value {
        let own = self.w.variables[index];
        let other = if self.rng.u8(..5) == 0 { self.w.variables[1 - index] } else { self.bound() };
        let kinds = [Compare::SLt, Compare::SLt, Compare::SLt, Compare::ULt, Compare::SLe, Compare::ULe, Compare::Ne];
        let (low, high) = if (step > 0) == (self.rng.u8(..10) > 0) { (own, other) } else { (other, own) };
        self.w.b().compare(self.rng.choice(kinds).unwrap(), low, high)
    }

    fn store(&mut self) {
        if !std::mem::replace(&mut self.has_stored, true) {
            let index = self.w.variables[self.rng.usize(..CURSOR)];
            let index = self.w.b().binary_with(Binary::Add, index, WORDS.1 - self.rng.i64(0..2));
            let extend = self.rng.choice([Cast::SignExtend, Cast::ZeroExtend]).unwrap();
            let (address, one) = (self.w.element(self.pointers[0], index, 4, extend), self.w.int(1));
            self.w.store(address, one);
        }
    }

    fn assignment(&mut self) -> Value {
        use Binary::*;
        let [a, b] = [self.w.variables[0], self.w.variables[1]];
        let (own, bound) = (self.rng.choice([a, b]).unwrap(), self.bound());
        match self.rng.u8(..6) {
            0 => {
                let sum = self.w.b().binary(Add, a, b);
                let (halve, by) = self.rng.choice([(LShr, 1), (AShr, 1), (SDiv, 2), (UDiv, 2)]).unwrap();
                self.w.b().binary_with(halve, sum, by)
            }
            1 => self.w.b().binary(self.rng.choice([SMin, SMax, UMin]).unwrap(), own, bound),
            2 => {
                let chance = self.chance();
                self.w.b().value(Op::Select(chance, own, bound), Type::I32)
            }
            3 => {
                let place = self.w.b().binary(Sub, own, self.first);
                let (kind, by) = self
                    .rng
                    .choice([(Mul, 2), (Mul, -1), (Shl, 1), (Shl, 29), (And, 5), (Or, 1), (SRem, 5), (URem, 8)])
                    .unwrap();
                let moved = self.w.b().binary_with(kind, place, by);
                self.w.b().binary(Add, moved, self.first)
            }
            4 => {
                let datum = self.datum();
                self.w.b().binary(Add, datum, self.first)
            }
            _ => {
                let chance = self.chance();
                let step = self.w.b().cast(Cast::ZeroExtend, chance, Type::I32);
                self.w.b().binary(Add, own, step)
            }
        }
    }

    fn statement(&mut self, depth: u32) {
        match self.rng.u8(..8) {
            0..3 => self.store(),
            3 | 4 => self.w.variables[self.rng.usize(..CURSOR)] = self.assignment(),
            5 if depth > 0 => self.repeat(depth - 1),
            6 if depth > 0 => {
                let (index, step) = (self.rng.usize(..CURSOR), self.rng.i64(0..2));
                let (after, test) = (self.w.new_block(), self.test(index, step));
                self.w.unless(test, after);
                self.statement(depth - 1);
                self.w.fall_into(after);
            }
            _ => {}
        }
    }

    /// As unoptimised code has `a && b`.
    fn and(&mut self, a: Value, b: Value) -> Value {
        let (join, before, no) = (self.w.new_block(), self.w.b().block, self.w.b().constant(Type::BOOL, 0));
        self.w.unless(a, join);
        let incoming = vec![(before, no), (self.w.b().block, b)];
        self.w.fall_into(join);
        let function = self.w.b().function;
        let result = function.new_value(Type::BOOL);
        function[join].phis.push(Phi { result, incoming });
        result
    }

    /// It ends with the tape at the latest.
    fn repeat(&mut self, depth: u32) {
        let (index, step) = (self.rng.usize(..CURSOR), self.rng.choice([1, 1, -1, -1, 2, -3]).unwrap());
        let is_counted = step > 0 && self.rng.u8(..3) == 0;
        if is_counted {
            self.w.variables[index] = self.w.int(0);
        }
        let [header, exit] = [(); 2].map(|()| self.w.new_block());
        self.w.fall_into(header);
        let (counter, kind) = (self.w.variables[index], self.rng.choice([Compare::SLt, Compare::Ne]).unwrap());
        let test = match is_counted {
            true => self.w.b().compare_with(kind, counter, self.rng.i64(4..ROW + 3)),
            false => self.test(index, step),
        };
        let chance = self.chance();
        match self.rng.u8(..3) {
            0 => [test, chance].into_iter().for_each(|condition| self.w.unless(condition, exit)),
            form => {
                let both =
                    if form == 1 { self.w.b().binary(Binary::And, test, chance) } else { self.and(test, chance) };
                self.w.unless(both, exit);
            }
        }
        (0..2).for_each(|_| self.statement(depth));
        let own = self.w.variables[index];
        self.w.variables[index] = self.w.b().binary_with(Binary::Add, own, step);
        self.w.leave(Terminator::Jump(header));
        self.w.enter(exit);
    }
}

/// The words that a work-item writes, unless it leaves the array.
fn written(kernel: &Kernel, item: u64, rng: &mut Rng) -> Option<Vec<i128>> {
    let (length, odds) = (rng.usize(..40), rng.choice([3, 100]).unwrap());
    let datum = |at: usize| if at < length && rng.u8(..odds) > 0 { rng.i32(-2..10) | 1 } else { 0 };
    let tape = Vec::from_iter((0..80).map(datum).flat_map(i32::to_le_bytes));
    let mut arguments =
        [vec![0; 4 * WORDS.0], tape].map(|bytes| Argument::Buffer(Buffer { written: bytes.len(), bytes }));
    let records = ir::interpret::run(kernel, Geometry { offset: [item, 0, 0], ..Geometry::single(16) }, &mut arguments);
    let Argument::Buffer(array) = &arguments[0] else { unreachable!() };
    let words = (0..).zip(array.bytes.chunks(4)).filter(|(_, word)| word[0] == 1).map(|(at, _)| at);
    records.unwrap().iter().all(|record| record.event != Event::Refused).then(|| words.collect())
}

#[test]
fn an_index_stays_in_its_envelope_whatever_the_data() {
    let (mut spans, mut exclusive) = (0, 0);
    for seed in random::seeds(30).flat_map(|seed| 100 * seed..100 * (seed + 1)) {
        let (kernel, mut rng) = (Walk::kernel(seed), Rng::with_seed(seed));
        let prepared = passes::prepare(kernel.clone()).unwrap();
        let store = prepared.accesses.iter().position(ir::Access::writes).unwrap() as u32;
        let range = Range { group_size: [ITEMS, 1, 1], group_count: [1; 3], offset: [0; 3], sub_group_size: 16 };
        let ownership = Ownership::of(&prepared);
        let span = ownership.span(&prepared, store, &[0; 16], range).map(|it| it.lowest / 4..=it.highest / 4);
        let is_cleared = ownership.cleared(&prepared, &[store], &[0; 16], range, false)[0];
        let mut taken = BTreeSet::new();
        for item in (0..ITEMS).filter(|_| span.is_some() || is_cleared) {
            let mut own = BTreeSet::new();
            for words in (0..6).map(|_| written(&kernel, item, &mut rng)) {
                let stays = span.as_ref().is_some_and(|span| *span.start() >= 0 && *span.end() < WORDS.0 as i128);
                assert!(words.is_some() || !stays, "seed {seed} leaves {span:?}\n{}", prepared.kernel);
                own.extend(words.unwrap_or_default());
            }
            let is_inside = span.as_ref().is_none_or(|span| own.iter().all(|word| span.contains(word)));
            assert!(is_inside, "seed {seed}: {own:?} is not in {span:?}\n{}", prepared.kernel);
            assert!(!is_cleared || taken.is_disjoint(&own), "seed {seed} shares {own:?}\n{}", prepared.kernel);
            taken.extend(own);
        }
        let moves = taken.len() > ITEMS as usize;
        (spans, exclusive) = (spans + u32::from(moves && span.is_some()), exclusive + u32::from(moves && is_cleared));
    }
    assert!(spans > 300 && exclusive > 150, "{spans} spans, {exclusive} exclusive");
}
