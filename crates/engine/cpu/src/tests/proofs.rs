//! What is proven of an address before a launch, against every value that it takes.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use filetests::Writer;
use filetests::random::seeds;
use ir::{Binary, Builtin, Cast, Compare, Terminator, Type, Value};
use passes::{Ownership, Range};

const GROUP_SIZE: i32 = 32;
const GROUPS: i32 = 6;
const ITEMS: i32 = GROUPS * GROUP_SIZE;
const SUB_GROUP_SIZE: i32 = 16;
/// A loop that wraps may never end, and what is proven has to hold for its start too.
const MOST_ITERATIONS: usize = 12;

#[derive(Clone)]
enum Term {
    Constant(i32),
    Id(Builtin),
    Counter,
    Binary(Binary, Box<Term>, Box<Term>),
    /// Cut to that many bits, and extended again.
    Narrowed(u16, Cast, Box<Term>),
}

impl Term {
    fn random(rng: &mut Rng, depth: u32) -> Term {
        use Binary::*;
        let constant = |rng: &mut Rng, choices: &[i32]| Term::Constant(*rng.choice(choices).unwrap());
        if depth == 0 || rng.u8(..5) == 0 {
            let of_group = rng.choice([Builtin::GlobalId(0), Builtin::LocalId(0), Builtin::GroupId(0)]).unwrap();
            let of_sub_group = rng.choice([Builtin::SubGroupId, Builtin::SubGroupLocalId]).unwrap();
            return match rng.u8(..8) {
                0 | 1 => Term::Counter,
                2 => Term::Id(of_sub_group),
                _ => Term::Id(of_group),
            };
        }
        if rng.u8(..12) == 0 {
            return Term::random(rng, depth - 1).wrapped(rng);
        }
        let kind =
            rng.choice([Add, Add, Add, Sub, Or, Or, Xor, SMin, SMax, UMin, Mul, Shl, LShr, And, URem, SDiv]).unwrap();
        let right = match kind {
            Add | Sub | Or | Xor | SMin | SMax | UMin if rng.u8(..3) > 0 => Term::random(rng, depth - 1),
            Add | Sub | Or | Xor | SMin | SMax | UMin => constant(rng, &[1, 3, 40, -32, i32::MAX - 50]),
            Mul => constant(rng, &[2, 5, 32, -1, 1 << 26]),
            Shl | LShr => constant(rng, &[1, 3, 5]),
            And => constant(rng, &[7, 31, 255, 24, -8, i32::MAX]),
            _ => constant(rng, &[3, 8, 32]),
        };
        Term::Binary(kind, Term::random(rng, depth - 1).into(), right.into())
    }

    /// One of the ways to keep only its low bits.
    fn wrapped(self, rng: &mut Rng) -> Term {
        let with =
            |kind: Binary, term: Term, constant: i32| Term::Binary(kind, term.into(), Term::Constant(constant).into());
        let (bits, extend) =
            (rng.choice([8, 8, 16]).unwrap(), rng.choice([Cast::ZeroExtend, Cast::SignExtend]).unwrap());
        match rng.u8(..4) {
            0 => with(Binary::LShr, with(Binary::Shl, self, 24), 24),
            1 => with(Binary::Mul, self, 1 << 23),
            _ => Term::Narrowed(bits, extend, self.into()),
        }
    }

    fn write(&self, w: &mut Writer) -> Value {
        match self {
            Term::Constant(value) => w.int((*value).into()),
            Term::Id(builtin) => w.id(*builtin),
            Term::Counter => w.variables[0],
            Term::Binary(kind, a, b) => {
                let (a, b) = (a.write(w), b.write(w));
                w.b().binary(*kind, a, b)
            }
            Term::Narrowed(bits, extend, whole) => {
                let whole = whole.write(w);
                let narrow = w.b().resize(whole, Type::Int(*bits));
                w.b().cast(*extend, narrow, Type::I32)
            }
        }
    }

    fn value(&self, item: i32, counter: i32) -> i32 {
        let (kind, a, b) = match self {
            Term::Constant(value) => return *value,
            Term::Id(Builtin::LocalId(_)) => return item % GROUP_SIZE,
            Term::Id(Builtin::GroupId(_)) => return item / GROUP_SIZE,
            Term::Id(Builtin::SubGroupId) => return item % GROUP_SIZE / SUB_GROUP_SIZE,
            Term::Id(Builtin::SubGroupLocalId) => return item % SUB_GROUP_SIZE,
            Term::Id(_) => return item,
            Term::Narrowed(bits, extend, whole) => {
                let (unused, whole) = (32 - bits, whole.value(item, counter));
                let mask = if *extend == Cast::SignExtend { -1 } else { (1 << bits) - 1 };
                return whole << unused >> unused & mask;
            }
            Term::Counter => return counter,
            Term::Binary(kind, a, b) => (kind, a.value(item, counter), b.value(item, counter)),
        };
        match kind {
            Binary::Add => a.wrapping_add(b),
            Binary::Sub => a.wrapping_sub(b),
            Binary::Or => a | b,
            Binary::Xor => a ^ b,
            Binary::SMin => a.min(b),
            Binary::SMax => a.max(b),
            Binary::UMin => (a as u32).min(b as u32) as i32,
            Binary::And => a & b,
            Binary::Mul => a.wrapping_mul(b),
            Binary::Shl => a << b,
            Binary::LShr => (a as u32 >> b) as i32,
            Binary::URem => (a as u32 % b as u32) as i32,
            _ => a / b,
        }
    }
}

/// `term <test> bound`
struct Test {
    term: Term,
    kind: Compare,
    bound: i32,
}

impl Test {
    fn holds(&self, item: i32, counter: i32) -> bool {
        let value = self.term.value(item, counter);
        match self.kind {
            Compare::SLt => value < self.bound,
            Compare::ULt => (value as u32) < self.bound as u32,
            kind => (value == self.bound) == (kind == Compare::Eq),
        }
    }
}

/// `for (k = start; end; k += step) if (guard == takes) array[index] = k + array[read] + …`
struct Loop {
    start: Term,
    end: Test,
    /// The bound of `end` comes from memory, so no proof knows it.
    is_open: bool,
    step: i32,
    /// The step is added in 64 bits.
    widens: bool,
    guard: Test,
    takes: bool,
    index: Term,
    reads: Vec<Term>,
}

impl Loop {
    /// A short one from zero, with any index.
    fn counting(rng: &mut Rng) -> Loop {
        let (mut index, term) = (Term::random(rng, 3), Term::random(rng, 2));
        if rng.bool() {
            let row = Term::Binary(Binary::Mul, term.clone().into(), Term::Constant(rng.i32(-2..9)).into());
            index = Term::Binary(Binary::Add, row.into(), Term::random(rng, 1).into());
        }
        let (kind, bound) =
            (rng.choice([Compare::SLt, Compare::ULt, Compare::Eq]).unwrap(), rng.choice([-3, 0, 4, 40]).unwrap());
        let end =
            Test { term: Term::Counter, kind: rng.choice([Compare::SLt, Compare::Ne]).unwrap(), bound: rng.i32(1..9) };
        let (start, guard) = (Term::Constant(0), Test { term, kind, bound });
        Loop {
            start,
            end,
            is_open: false,
            step: rng.i32(1..4),
            widens: false,
            guard,
            takes: rng.bool(),
            index,
            reads: Vec::new(),
        }
    }

    /// One that writes an element of its own, and reads some that are near it or in other fields.
    fn updating(rng: &mut Rng) -> Loop {
        let with = |kind: Binary, a: Term, b: Term| Term::Binary(kind, a.into(), b.into());
        let scaled = |term: Term, by: i32| with(Binary::Mul, term, Term::Constant(by));
        let (fields, row) = (rng.choice([1, 1, 3, 4, 8]).unwrap(), rng.choice([0, 1, 32, ITEMS, ITEMS, 200]).unwrap());
        let (mask, bins) = (Term::Constant(rng.choice([3, 7]).unwrap()), rng.choice([4, 8]).unwrap());
        let bin = with(Binary::And, with(Binary::Xor, Term::random(rng, 1), Term::Counter), mask);
        let own = match rng.u8(..4) {
            0 => with(Binary::Add, scaled(Term::Id(Builtin::GlobalId(0)), bins), bin),
            _ => with(Binary::Add, Term::Id(Builtin::GlobalId(0)), scaled(Term::Counter, row)),
        };
        let field = |rng: &mut Rng, element: Term| {
            with(
                rng.choice([Binary::Add, Binary::Or]).unwrap(),
                scaled(element, fields),
                Term::Constant(rng.i32(0..fields)),
            )
        };
        let read = |rng: &mut Rng| {
            let shift = rng.choice([0, 0, 1, row, -row, 2 * row + 1, 16 * ITEMS]).unwrap();
            let near = with(Binary::Add, own.clone(), Term::Constant(shift));
            let element = if rng.u8(..3) == 0 { Term::random(rng, 2) } else { near };
            field(rng, element)
        };
        let reads = (0..rng.u8(1..3)).map(|_| read(rng)).collect();
        Loop { reads, index: field(rng, own), ..Loop::counting(rng) }
    }

    /// One that strides over the launch. Its index, its test or its counter may wrap.
    fn striding(rng: &mut Rng) -> Loop {
        let [index, term] =
            [2, 4].map(|odds| if rng.u8(..odds) == 0 { Term::Counter.wrapped(rng) } else { Term::Counter });
        let (kind, bound) =
            (rng.choice([Compare::SLt, Compare::ULt]).unwrap(), rng.choice([100, 250, 1000, i32::MAX, -1]).unwrap());
        Loop {
            start: Term::Id(Builtin::GlobalId(0)),
            end: Test { term, kind, bound },
            is_open: rng.bool(),
            step: rng.choice([ITEMS, ITEMS, ITEMS, 256, ITEMS << 8, (1 << 30) + 8]).unwrap(),
            widens: rng.bool(),
            guard: Test { term: Term::random(rng, 1), kind: Compare::Eq, bound: 4 },
            takes: false,
            index,
            reads: Vec::new(),
        }
    }

    /// Its last access is the store.
    fn kernel(&self) -> ir::Kernel {
        let mut w = Writer::new(2);
        let (array, size) = (w.pointer(0), w.pointer(1));
        let end = if self.is_open { w.load(size, Type::I32) } else { w.int(self.end.bound.into()) };
        w.variables = vec![self.start.write(&mut w)];
        let [header, body, latch, exit] = [(); 4].map(|()| w.new_block());
        w.fall_into(header);
        let (counter, tested) = (w.variables[0], self.end.term.write(&mut w));
        let goes_on = w.b().compare(self.end.kind, tested, end);
        w.unless(goes_on, exit);
        let guarded = self.guard.term.write(&mut w);
        let (then, otherwise) = if self.takes { (body, latch) } else { (latch, body) };
        let condition = w.b().compare_with(self.guard.kind, guarded, self.guard.bound.into());
        w.leave(Terminator::Branch { condition, then, otherwise });
        w.enter(body);
        let index = self.index.write(&mut w);
        let address = w.element(array, index, 4, Cast::SignExtend);
        let add_read = |sum: Value, read: &Term| {
            let index = read.write(&mut w);
            let address = w.element(array, index, 4, Cast::SignExtend);
            let value = w.load(address, Type::I32);
            w.b().binary(Binary::Add, sum, value)
        };
        let sum = self.reads.iter().fold(counter, add_read);
        w.store(address, sum);
        w.fall_into(latch);
        let wide = w.b().cast(Cast::SignExtend, counter, if self.widens { Type::I64 } else { Type::I32 });
        let next = w.b().binary_with(Binary::Add, wide, self.step.into());
        w.variables[0] = w.b().resize(next, Type::I32);
        w.leave(Terminator::Jump(header));
        w.enter(exit);
        w.finish()
    }

    /// The work-item and the offset of each access at an index.
    fn accesses(&self, index: &Term) -> Vec<(i32, i128)> {
        let of_item = |item: i32| {
            let counters = std::iter::successors(Some(self.start.value(item, 0)), |k| Some(k.wrapping_add(self.step)));
            let counters = counters.take(MOST_ITERATIONS).take_while(move |k| self.end.holds(item, *k));
            let taken = counters.filter(move |k| self.guard.holds(item, *k) == self.takes);
            taken.map(move |k| (item, 4 * i128::from(index.value(item, k))))
        };
        (0..ITEMS).flat_map(of_item).collect()
    }

    /// Checks what is proven, and gives whether there was a span, and one owner for each of several accesses.
    fn check(&self, seed: u64) -> [bool; 2] {
        let (prepared, arguments, accesses) =
            (passes::prepare(self.kernel()).unwrap(), [0; 16], self.accesses(&self.index));
        let (group_size, group_count) = ([GROUP_SIZE as u64, 1, 1], [GROUPS as u64, 1, 1]);
        let range = Range { group_size, group_count, offset: [0; 3], sub_group_size: SUB_GROUP_SIZE as u64 };
        let (ownership, store) = (Ownership::of(&prepared), prepared.accesses.len() as u32 - 1);
        let span = ownership.span(&prepared, store, &arguments, range);
        if let Some(span) = span {
            let has = |at: &i128| (span.lowest..=span.highest).contains(at) && (at - span.lowest) % span.step == 0;
            assert!(accesses.iter().all(|(_, at)| has(at)), "seed {seed}: {span:?}\n{}", prepared.kernel);
        }
        let to_array = |id: &u32| prepared.accesses[*id as usize].roots == prepared.accesses[store as usize].roots;
        let all = Vec::from_iter((0..=store).filter(to_array));
        let cleared = ownership.cleared(&prepared, &all, &arguments, range, false);
        let mut writers = BTreeMap::<i128, BTreeSet<i32>>::new();
        accesses.iter().for_each(|(item, at)| _ = writers.entry(*at).or_default().insert(*item));
        let races = |index: &Term| {
            let is_foreign =
                |(item, at): &(i32, i128)| writers.get(at).is_some_and(|all| all.iter().any(|it| it != item));
            self.accesses(index).iter().any(is_foreign)
        };
        let (is_exclusive, indices) = (cleared[all.len() - 1], self.reads.iter().chain([&self.index]));
        assert_eq!(all.len(), self.reads.len() + 1);
        for (index, is_cleared) in indices.zip(cleared) {
            assert!(!((is_cleared || is_exclusive) && races(index)), "seed {seed}\n{}", prepared.kernel);
        }
        [span.is_some(), is_exclusive && accesses.len() > 1]
    }
}

#[test]
fn proofs_hold_for_every_work_item() {
    let all = seeds(60).flat_map(|seed| 200 * seed..200 * (seed + 1));
    let proofs = Vec::from_iter(all.map(|seed| Loop::counting(&mut Rng::with_seed(seed)).check(seed)));
    let [spans, exclusive] = [0, 1].map(|kind| proofs.iter().filter(|proven| proven[kind]).count());
    assert!(spans > 3000 && exclusive > 150, "{spans} spans, {exclusive} exclusive");
}

#[test]
fn a_stride_over_the_launch_has_one_owner_unless_something_wraps() {
    let mut ordinary = 0;
    for seed in seeds(60).flat_map(|seed| 40 * seed..40 * (seed + 1)) {
        let it = Loop::striding(&mut Rng::with_seed(seed));
        let [_, is_exclusive] = it.check(seed);
        let is_plain = matches!((&it.index, &it.end.term), (Term::Counter, Term::Counter));
        if is_plain && it.step == ITEMS && it.accesses(&it.index).len() > 1 {
            assert!(is_exclusive, "seed {seed} has lost its proof\n{}", it.kernel());
            ordinary += 1;
        }
    }
    assert!(ordinary > 100, "{ordinary}");
}

#[test]
fn updates_in_place_are_cleared_only_if_nobody_reads_what_another_writes() {
    let all = seeds(60).flat_map(|seed| 100 * seed..100 * (seed + 1));
    let cleared = all.filter(|seed| Loop::updating(&mut Rng::with_seed(*seed)).check(*seed)[1]).count();
    assert!(cleared > 600, "{cleared}");
}
