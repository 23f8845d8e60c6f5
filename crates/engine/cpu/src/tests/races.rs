//! The race detector, with all its shortcuts, against the plain [`Model`]: no miss and no false alarm.

use std::collections::{BTreeMap, BTreeSet};

use engine::Geometry;
use fastrand::Rng;
use filetests::Writer;
use filetests::random::seeds;
use ir::{AtomicKind, Binary, Builtin, Cast, Combine, Compare, Fence, Op, Order, Scope, Space, Type, Value};
use protocol::{Finding, GroupOrder, Kind};
use smallvec::smallvec;

use super::model::{Action, Event, Model};
use super::{Buffer, build, groups_of, line_of, pick, run};

const GROUP_SIZE: u32 = 12;
const ITEMS: u32 = 2 * GROUP_SIZE;
const WORDS: u32 = 64;
const STEPS: usize = 7;

/// Straight code whose accesses take their element, or -1 for none, from a table. One kernel so runs many programs.
/// Atomics add one to a counter and log what they saw, which shows the order that they had.
fn table_kernel(steps: &[Action]) -> ir::Kernel {
    let mut w = Writer::new(3);
    let ([table, global, log], local) =
        ([0, 1, 2].map(|parameter| w.pointer(parameter)), w.array(Space::Local, (4 * WORDS).into()));
    let item = w.id(Builtin::GlobalId(0));
    for (number, step) in steps.iter().enumerate() {
        w.next_line();
        let Action::Access { space, bytes, writes, atomic, .. } = *step else {
            w.b().effect(match *step {
                Action::Barrier { group, scope, local, global, .. } => {
                    Op::Barrier { group, fence: Fence { order: Order::AcquireRelease, scope, local, global } }
                }
                Action::Fence(order, scope) => Op::Fence(Fence { order, scope, local: true, global: true }),
                Action::Access { .. } => unreachable!(),
            });
            continue;
        };
        let row = w.b().binary_with(Binary::Add, item, (number as u32 * ITEMS).into());
        let (entry, skip) = (w.element(table, row, 4, Cast::ZeroExtend), w.new_block());
        let index = w.load(entry, Type::I32);
        let takes_part = w.b().compare_with(Compare::Ne, index, -1);
        w.unless(takes_part, skip);
        let address =
            w.element(if space == Space::Local { local } else { global }, index, bytes.into(), Cast::ZeroExtend);
        if let Some((order, scope)) = atomic {
            let (kind, operands) = if writes {
                (AtomicKind::Update(Combine::Add), smallvec![w.int(1)])
            } else {
                (AtomicKind::Load, smallvec![])
            };
            let seen = w.b().value(Op::Atomic(ir::Atomic { kind, address, operands, order, scope }), Type::I32);
            let record = w.element(log, row, 4, Cast::ZeroExtend);
            w.store(record, seen);
        } else {
            plain_access(&mut w, address, bytes, writes);
        }
        w.fall_into(skip);
    }
    w.finish()
}

/// A write stores zero, which leaves a counter that has not been used as it is.
fn plain_access(w: &mut Writer, address: Value, bytes: u32, writes: bool) {
    let ty = Type::Int(8 * bytes as u16);
    if writes {
        let zero = w.b().constant(ty, 0);
        w.store(address, zero);
    } else {
        w.load(address, ty);
    }
}

fn random_step(rng: &mut Rng, number: usize, synchronises: bool, space: Space) -> Action {
    let scope = pick(rng, &[Scope::SubGroup, Scope::WorkGroup, Scope::Device, Scope::Device]);
    let order = if synchronises {
        pick(rng, &[Order::Relaxed, Order::Acquire, Order::Release, Order::AcquireRelease])
    } else {
        Order::Relaxed
    };
    match rng.u32(..10) {
        0 | 1 => {
            // With release and acquire, the detector lets a barrier pass on knowledge of all memory.
            let [local, global] =
                if synchronises { [true; 2] } else { pick(rng, &[[true; 2], [true; 2], [true, false], [false, true]]) };
            let group = pick(rng, &[Scope::SubGroup, Scope::WorkGroup]);
            Action::Barrier { number, group, scope: if synchronises { scope.max(group) } else { group }, local, global }
        }
        2 if synchronises => Action::Fence(order, scope),
        kind if kind < if synchronises { 6 } else { 4 } => {
            let space = if synchronises && rng.u8(..3) > 0 { Space::Global } else { space };
            Action::Access { space, first: 0, bytes: 4, writes: rng.u32(..4) > 0, atomic: Some((order, scope)) }
        }
        _ => Action::Access { space, first: 0, bytes: pick(rng, &[4, 4, 4, 1, 8]), writes: rng.bool(), atomic: None },
    }
}

/// Where atomics order accesses, they have the first words to themselves, so that their log stays readable.
fn random_table(rng: &mut Rng, steps: &[Action], synchronises: bool) -> Vec<u32> {
    let actors: Vec<u32> = (0..rng.u32(2..6)).map(|_| rng.u32(..ITEMS)).collect();
    let dense = !synchronises && rng.u32(..3) == 0;
    let mut entry = |step: &Action, item: u32, shift: u32| match *step {
        Action::Access { bytes, .. } if dense => (item + shift) * 4 / bytes.min(4),
        Action::Access { bytes, atomic, .. } if actors.contains(&item) && rng.u32(..3) > 0 => {
            let first = if synchronises && atomic.is_none() { 8 } else { 0 };
            (first + rng.u32(..8)) / bytes
        }
        _ => u32::MAX,
    };
    let shifts = steps.iter().zip(actors.iter().cycle());
    shifts
        .flat_map(|(step, actor)| (0..ITEMS).map(|item| entry(step, item, actor % 4 / 3)).collect::<Vec<_>>())
        .collect()
}

fn model(steps: &[Action], table: &[u32], log: &[u32], sub_group_size: u32, synchronises: bool) -> Model {
    let (mut events, mut seen, mut updates) = (Vec::new(), Vec::new(), BTreeMap::new());
    for (row, &index) in table.iter().enumerate() {
        let mut action = steps[row / ITEMS as usize];
        if let Action::Access { space, first, bytes, writes, atomic } = &mut action {
            if index == u32::MAX {
                continue;
            }
            *first = index * *bytes;
            if atomic.is_some() && synchronises {
                let counter = (index, (*space == Space::Local).then_some(row as u32 % ITEMS / GROUP_SIZE));
                seen.push((events.len(), (counter, log[row])));
                updates.extend(writes.then_some(((counter, log[row].wrapping_add(1)), events.len())));
            }
        }
        events.push(Event { item: row as u32 % ITEMS, line: row as u32 / ITEMS + 2, action, reads_from: None });
    }
    seen.into_iter().for_each(|(event, value)| events[event].reads_from = updates.get(&value).copied());
    Model { group_size: GROUP_SIZE, sub_group_size, events }
}

fn racing_lines(findings: &[Finding]) -> BTreeSet<(u32, u32)> {
    let lines = |finding: &Finding| [0, 1].map(|side| line_of(&finding.stacks[side]));
    findings
        .iter()
        .filter(|finding| finding.kind == Kind::DataRace)
        .map(lines)
        .map(|[a, b]| (a.min(b), a.max(b)))
        .collect()
}

#[test]
fn the_detector_agrees_with_the_model() {
    let (mut racy, mut ordered_by_atomics, mut clean) = (0, 0, 0);
    for seed in seeds(60) {
        let (mut rng, synchronises) = (Rng::with_seed(seed), seed % 2 == 1);
        let space = pick(&mut rng, &[Space::Local, Space::Global]);
        let steps: Vec<Action> = (0..STEPS).map(|number| random_step(&mut rng, number, synchronises, space)).collect();
        let mut kernel = build(table_kernel(&steps), pick(&mut rng, &[1, 8, 16]));
        kernel.group_order = pick(&mut rng, &[GroupOrder::Forward, GroupOrder::Reverse]);
        let (sub_group_size, group_size) = (pick(&mut rng, &[4, 8, 8]), [GROUP_SIZE, 1, 1]);
        let geometry = Geometry { group_count: [2, 1, 1], group_size, ..Geometry::single(sub_group_size) };
        for round in 0..80 {
            let entries = random_table(&mut rng, &steps, synchronises);
            let [table, global, log] =
                [&entries[..], &[0; WORDS as usize], &entries].map(|words| Buffer::new(words.len(), words));
            let found = racing_lines(&run(&kernel, geometry, &[&table, &global, &log]));
            let expected = model(&steps, &entries, &log.words(), sub_group_size, synchronises).races();
            let case = format!("seed {seed}, round {round}: found {found:?}, expected {expected:?} in {steps:#?}");
            assert!(found.is_subset(&expected), "false alarm at {case}");
            assert_eq!(found.is_empty(), expected.is_empty(), "miss at {case}");
            *(if expected.is_empty() { &mut clean } else { &mut racy }) += 1;
            ordered_by_atomics += usize::from(
                synchronises && model(&steps, &entries, &log.words(), sub_group_size, false).races() != expected,
            );
        }
    }
    assert!(
        racy > 500 && clean > 500 && ordered_by_atomics > 20,
        "{racy} racy, {clean} clean, {ordered_by_atomics} ordered"
    );
}

/// An index made of ids, as real kernels have them, and its value for each work-item.
fn random_index(rng: &mut Rng, w: &mut Writer, geometry: Geometry) -> (Value, Vec<u32>) {
    let (size, items) = (geometry.group_size[0], 0..geometry.global_size()[0] as u32);
    let (mut index, mut values) = (w.int(0), vec![0; items.len()]);
    let split = pick(rng, &[8, 64, 100]);
    type OfItemAndSize = fn(u32, u32) -> u32;
    let ids: [(Builtin, OfItemAndSize); 3] = [
        (Builtin::GlobalId(0), |item, _| item),
        (Builtin::LocalId(0), |item, size| item % size),
        (Builtin::GroupId(0), |item, size| item / size),
    ];
    let recipes: [&[(usize, Binary)]; 4] = [
        &[(0, Binary::Add)],
        &[(1, Binary::Add), (2, Binary::Add)],
        &[(0, Binary::URem), (0, Binary::SDiv)],
        &[(1, Binary::SRem), (1, Binary::UDiv), (2, Binary::Add)],
    ];
    let mut weight = pick(rng, &[1, 1, 2]);
    for &(id, kind) in pick(rng, &recipes) {
        let digit = |item: u32| match (kind, ids[id].1(item, size)) {
            (Binary::Add, whole) => whole,
            (Binary::URem | Binary::SRem, whole) => whole % split,
            (_, whole) => whole / split,
        };
        let whole = w.id(ids[id].0);
        let part = w.b().binary_with(kind, whole, if kind == Binary::Add { 0 } else { split.into() });
        let term = w.b().binary_with(Binary::Mul, part, weight.into());
        index = w.b().binary(Binary::Add, index, term);
        items.clone().for_each(|item| values[item as usize] += digit(item) * weight);
        weight = weight * (items.clone().map(digit).max().unwrap() + 1) + pick(rng, &[1, 1, 2, 0]) - 1;
    }
    (index, values)
}

/// Accesses whose addresses seem to belong to one work-item each are not watched at all.
#[test]
fn proofs_of_ownership_hide_no_race() {
    let geometry = groups_of(32, 128);
    let mut outcomes = BTreeSet::new();
    for seed in seeds(60) {
        let (mut rng, mut w) = (Rng::with_seed(seed), Writer::new(1));
        let (array, (index, values)) = (w.pointer(0), random_index(&mut rng, &mut w, geometry));
        let (limit, shift) = (pick(&mut rng, &[4096, 4096, 4000, 50]), pick(&mut rng, &[0, 0, 1]));
        let (item, skip) = (w.id(Builtin::GlobalId(0)), w.new_block());
        let takes_part = w.b().compare_with(Compare::SLt, item, limit as i64);
        w.unless(takes_part, skip);
        let address = w.element(array, index, 4, Cast::SignExtend);
        let beside = w.b().offset_by(address, 4 * i64::from(shift));
        plain_access(&mut w, beside, 4, false);
        plain_access(&mut w, address, 4, true);
        w.fall_into(skip);
        let written: BTreeSet<u32> = values[..limit].iter().copied().collect();
        let races = written.len() < limit || shift > 0 && written.iter().any(|word| written.contains(&(word + shift)));
        let buffer = Buffer::new(*values.iter().max().unwrap() as usize + 2, &[]);
        assert_eq!(!racing_lines(&run(&build(w.finish(), 16), geometry, &[&buffer])).is_empty(), races, "seed {seed}");
        outcomes.insert(races);
    }
    assert_eq!(outcomes.len(), 2);
}
