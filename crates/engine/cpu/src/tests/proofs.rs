//! What is proven of an address before a launch, against every value that it takes.

use std::collections::BTreeMap;

use fastrand::Rng;
use filetests::Writer;
use filetests::random::seeds;
use ir::{Binary, Builtin, Cast, Compare, Terminator, Value};
use passes::{Ownership, Range};

const GROUP_SIZE: i32 = 32;
const GROUPS: i32 = 6;

#[derive(Clone)]
enum Term {
    Constant(i32),
    Id(Builtin),
    Counter,
    Binary(Binary, Box<Term>, Box<Term>),
}

impl Term {
    fn random(rng: &mut Rng, depth: u32) -> Term {
        use Binary::*;
        let constant = |rng: &mut Rng, choices: &[i32]| Term::Constant(*rng.choice(choices).unwrap());
        if depth == 0 || rng.u8(..5) == 0 {
            let id = rng.choice([Builtin::GlobalId(0), Builtin::LocalId(0), Builtin::GroupId(0)]).unwrap();
            return if rng.u8(..4) == 0 { Term::Counter } else { Term::Id(id) };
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

    fn write(&self, w: &mut Writer) -> Value {
        match self {
            Term::Constant(value) => w.int((*value).into()),
            Term::Id(builtin) => w.id(*builtin),
            Term::Counter => w.variables[0],
            Term::Binary(kind, a, b) => {
                let (a, b) = (a.write(w), b.write(w));
                w.b().binary(*kind, a, b)
            }
        }
    }

    fn value(&self, item: i32, counter: i32) -> i32 {
        let (kind, a, b) = match self {
            Term::Constant(value) => return *value,
            Term::Id(Builtin::LocalId(_)) => return item % GROUP_SIZE,
            Term::Id(Builtin::GroupId(_)) => return item / GROUP_SIZE,
            Term::Id(_) => return item,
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

/// `for (k = 0; k < end; k += step) if (guard <test> bound) array[index] = k`
#[test]
fn proofs_hold_for_every_work_item() {
    let (mut spans, mut exclusive) = (0, 0);
    for seed in seeds(60).flat_map(|seed| 200 * seed..200 * (seed + 1)) {
        let (rng, mut w) = (&mut Rng::with_seed(seed), Writer::new(1));
        let (mut index, guard, end, step) = (Term::random(rng, 3), Term::random(rng, 2), rng.i32(1..9), rng.i32(1..4));
        if rng.bool() {
            let row = Term::Binary(Binary::Mul, guard.clone().into(), Term::Constant(rng.i32(-2..9)).into());
            index = Term::Binary(Binary::Add, row.into(), Term::random(rng, 1).into());
        }
        let (test, bound) =
            (rng.choice([Compare::SLt, Compare::ULt, Compare::Eq]).unwrap(), rng.choice([-3, 0, 4, 40]).unwrap());
        let (array, holds) = (w.pointer(0), rng.bool());
        w.variables = vec![w.int(0)];
        let [header, body, latch, exit] = [(); 4].map(|()| w.new_block());
        w.fall_into(header);
        let counter = w.variables[0];
        let goes_on = w.b().compare_with(Compare::SLt, counter, end.into());
        w.unless(goes_on, exit);
        let guarded = guard.write(&mut w);
        let (then, otherwise) = if holds { (body, latch) } else { (latch, body) };
        let condition = w.b().compare_with(test, guarded, bound.into());
        w.leave(Terminator::Branch { condition, then, otherwise });
        w.enter(body);
        let written = index.write(&mut w);
        let address = w.element(array, written, 4, Cast::SignExtend);
        w.store(address, counter);
        w.fall_into(latch);
        w.variables[0] = w.b().binary_with(Binary::Add, counter, step.into());
        w.leave(Terminator::Jump(header));
        w.enter(exit);

        let passes = |value: i32| match test {
            Compare::SLt => value < bound,
            Compare::ULt => (value as u32) < bound as u32,
            _ => value == bound,
        };
        let all = (0..GROUPS * GROUP_SIZE).flat_map(|item| (0..end).step_by(step as usize).map(move |k| (item, k)));
        let accesses = all.filter(|(item, k)| passes(guard.value(*item, *k)) == holds);
        let accesses: Vec<(i32, i128)> =
            accesses.map(|(item, k)| (item, 4 * i128::from(index.value(item, k)))).collect();
        let (prepared, arguments) = (passes::prepare(w.finish()).unwrap(), [0; 8]);
        let (group_size, group_count) = ([GROUP_SIZE as u64, 1, 1], [GROUPS as u64, 1, 1]);
        let (ownership, range) =
            (Ownership::of(&prepared), Range { group_size, group_count, offset: [0; 3], sub_group_size: 16 });
        if let Some(span) = ownership.span(&prepared, 0, &arguments, range) {
            let has = |at: &i128| (span.lowest..=span.highest).contains(at) && (at - span.lowest) % span.step == 0;
            assert!(accesses.iter().all(|(_, at)| has(at)), "seed {seed}: {span:?}\n{}", prepared.kernel);
            spans += 1;
        }
        if ownership.is_exclusive(&prepared, &[0], &arguments, range, false) {
            let mut owners = BTreeMap::new();
            assert!(
                accesses.iter().all(|(item, at)| owners.entry(at).or_insert(item) == &item),
                "seed {seed}\n{}",
                prepared.kernel
            );
            exclusive += usize::from(accesses.len() > 1);
        }
    }
    assert!(spans > 3000 && exclusive > 300, "{spans} spans, {exclusive} exclusive");
}
