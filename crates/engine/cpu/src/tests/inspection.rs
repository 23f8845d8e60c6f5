//! Inspections and verdicts against the [`Model`], over launches between which an index array changes.
//!
//! A launch is large enough to be inspected, but only its first and last group touch global memory, and all groups do
//! the same in local memory. So the model has two groups at most.

use engine::{MemoryKind, Place};
use fastrand::Rng;
use filetests::random::seeds;
use ir::{Order, Scope, Space};

use super::model::{Action, Event, Model};
use super::{Buffer, MEMORY, build, groups_of, parse, pick, races, run};
use crate::kernel::CpuKernel;

const GROUP_SIZE: u32 = 32;
const GROUPS: u32 = 4096;
const ROWS: u32 = 2 * GROUP_SIZE;
const STEPS: u32 = 4;
/// The array has a slot for each row, as many that nobody owns, and all of that again for a second iteration.
const SLOTS: u32 = 4 * ROWS;
const SKIP: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
enum Slot {
    /// From the work-item's row of the index array.
    Indexed,
    /// The row's number.
    Own,
    /// The very address of the step before.
    Same,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    slot: Slot,
    /// It goes to the second half of the slot only.
    is_half: bool,
    writes: bool,
    is_atomic: bool,
    /// What a condition that nobody can know beforehand turns out to be.
    guard: Option<bool>,
    /// It runs twice, the second time so many slots further.
    repeat: Option<u32>,
    follows_barrier: bool,
}

#[derive(Debug)]
struct Case {
    space: Space,
    slot_bytes: u32,
    steps: Vec<Step>,
}

impl Case {
    fn random(rng: &mut Rng) -> Case {
        let (space, slot_bytes) = (pick(rng, &[Space::Global, Space::Global, Space::Local]), pick(rng, &[2, 4, 8]));
        let step = |number: u32| Step {
            slot: pick(rng, &[Slot::Indexed, Slot::Indexed, Slot::Own, Slot::Same][..if number == 0 { 1 } else { 4 }]),
            is_half: rng.u8(..6) == 0,
            writes: number == 0 || rng.bool(),
            is_atomic: slot_bytes == 8 && rng.u8(..5) == 0,
            guard: pick(rng, &[None, None, None, Some(true), Some(false)]),
            repeat: pick(rng, &[None, None, None, Some(0), Some(2 * ROWS)]),
            follows_barrier: rng.u8(..4) == 0,
        };
        Case { space, slot_bytes, steps: (0..STEPS).map(step).collect() }
    }

    /// The offset within a slot, and the size.
    fn part(&self, step: Step) -> (u32, u32) {
        if step.is_half { (self.slot_bytes / 2, self.slot_bytes / 2) } else { (0, self.slot_bytes) }
    }

    /// Its parameters are the index array, the array, and a zero for each work-item. Gives the line of each step too.
    fn kernel(&self) -> (ir::Kernel, Vec<u32>) {
        let (array, takes_part, group_row) = match self.space {
            Space::Local => ("address var0", "eq %me %me", "add 0:i64 0:i64"),
            _ => ("argument 8", "or %is_first %is_last", "select %is_last 32:i64 0:i64"),
        };
        let mut text = format!(
            "parameter pointer offset=0\nparameter pointer offset=8\nparameter pointer offset=16
             var0: local size={} align=16\nfunction fn0\nb0:
             %indices: ptr = argument 0\n%array: ptr = {array}\n%zeros: ptr = argument 16
             %id: i64 = global_id 0\n%me: i64 = local_id 0\n%group: i64 = group_id 0
             %is_first: i1 = eq %group 0:i64\n%is_last: i1 = eq %group {}:i64\n%takes_part: i1 = {takes_part}
             %first_row: i64 = {group_row}\n%row: i64 = add %first_row %me\n%row_bytes: i64 = mul %row {}:i64
             %own: i64 = mul %id 4:i64\n%own_zero: ptr = offset %zeros %own
             %zero: i32 = load %own_zero align=4\n%same: i32 = mul %zero %zero\nstore %own_zero %same align=4\n",
            SLOTS * self.slot_bytes,
            GROUPS - 1,
            4 * STEPS
        );
        let (mut lines, mut source) = (Vec::new(), 0);
        for (n, step) in (0..).zip(&self.steps) {
            let ([guarded, inside, after], (within, bytes)) = ([1, 2, 3].map(|block| 3 * n + block), self.part(*step));
            if step.follows_barrier {
                text += "barrier work_group local global\n";
            }
            if !matches!(step.slot, Slot::Same) {
                source = n;
                let slot = if let Slot::Own = step.slot { "truncate %row" } else { &format!("load %entry{n} align=4") };
                text += &format!(
                    "%column{n}: i64 = add %row_bytes {}:i64\n%entry{n}: ptr = offset %indices %column{n}
                     %slot{n}: i32 = {slot}\n%has{n}: i1 = ne %slot{n} -1:i32\n%goes{n}: i1 = and %has{n} %takes_part
                     %wide{n}: i64 = zero_extend %slot{n}\n%bytes{n}: i64 = mul %wide{n} {}:i64
                     %start{n}: ptr = offset %array %bytes{n}\n",
                    4 * n,
                    self.slot_bytes
                );
            }
            let guard =
                step.guard.map_or("eq %me %me", |holds| if holds { "eq %zero 0:i32" } else { "ne %zero 0:i32" });
            text += &format!(
                "branch %goes{source} b{guarded} b{after}\nb{guarded}:\n%holds{n}: i1 = {guard}
                 branch %holds{n} b{inside} b{after}\nb{inside}:\n"
            );
            let mut exit = format!("jump b{after}");
            if let Some(slots) = step.repeat {
                exit = format!("branch %again{n} b{inside} b{after}");
                text += &format!(
                    "%turn{n}: i64 = phi b{guarded}: 0:i64 b{inside}: %next{n}\n%next{n}: i64 = add %turn{n} 1:i64
                     %again{n}: i1 = ult %next{n} 2:i64\n%further{n}: i64 = mul %turn{n} {}:i64\n",
                    slots * self.slot_bytes
                );
            }
            let further = if step.repeat.is_some() { format!("%further{n}") } else { "0:i64".into() };
            text += &format!("%in{n}: i64 = add {further} {within}:i64\n%at{n}: ptr = offset %start{source} %in{n}\n");
            text += &match (step.is_atomic, step.writes, 8 * bytes) {
                (true, _, bits) => format!("%old{n}: i{bits} = atomic add %at{n} 1:i{bits} scope=device\n"),
                (false, true, bits) => format!("store %at{n} 0:i{bits} align={bytes}\n"),
                (false, false, bits) => format!("%value{n}: i{bits} = load %at{n} align={bytes}\n"),
            };
            lines.push(text.lines().count() as u32);
            text += &format!("{exit}\nb{after}:\n");
        }
        (parse(&(text + "return\n")), lines)
    }

    fn model(&self, indices: &[u32], lines: &[u32]) -> Model {
        let mut events = Vec::new();
        for item in 0..if self.space == Space::Local { GROUP_SIZE } else { ROWS } {
            let mut slot = SKIP;
            for (number, (step, &line)) in self.steps.iter().zip(lines).enumerate() {
                let (mut add, group) =
                    (|action| events.push(Event { item, line, action, reads_from: None }), Scope::WorkGroup);
                if step.follows_barrier {
                    add(Action::Barrier { number, group, scope: group, local: true, global: true });
                }
                slot = match step.slot {
                    Slot::Indexed => indices[(item * STEPS) as usize + number],
                    Slot::Own => item,
                    Slot::Same => slot,
                };
                let (atomic, (within, bytes)) =
                    (step.is_atomic.then_some((Order::Relaxed, Scope::Device)), self.part(*step));
                for further in [0].into_iter().chain(step.repeat).filter(|_| slot != SKIP && step.guard != Some(false))
                {
                    let (first, writes) = ((slot + further) * self.slot_bytes + within, step.writes || step.is_atomic);
                    add(Action::Access { space: self.space, first, bytes, writes, atomic });
                }
            }
        }
        Model { group_size: GROUP_SIZE, sub_group_size: 16, events }
    }
}

#[derive(Clone, Copy, Debug)]
enum Writer {
    Kernel,
    Copy,
    Host,
}

impl Writer {
    fn write(self, copier: &CpuKernel, indices: &Buffer, words: &[u32]) {
        let source = Buffer::new(words.len(), words);
        let [to, from] = [indices, &source].map(|buffer| Place::Allocation(&buffer.0.allocation, 0));
        match self {
            Writer::Kernel => {
                assert!(run(copier, groups_of(1, words.len() as u32), &[indices, &source]).is_empty());
            }
            Writer::Copy => MEMORY.copy(to, from, 4 * words.len() as u64),
            Writer::Host => (0..).zip(words).for_each(|(at, word)| indices.0.data().write(4 * at, *word)),
        }
    }
}

const COPIER: &str = "parameter pointer offset=0\nparameter pointer offset=8\nfunction fn0\nb0:
    %to: ptr = argument 0\n%from: ptr = argument 8\n%id: i64 = global_id 0\n%bytes: i64 = mul %id 4:i64
    %target: ptr = offset %to %bytes\n%source: ptr = offset %from %bytes
    %word: i32 = load %source align=4\nstore %target %word align=4\nreturn";

#[test]
fn inspected_launches_agree_with_the_model() {
    let geometry = groups_of(GROUPS, GROUP_SIZE);
    let (copier, items) = (build(parse(COPIER), 16), (GROUPS * GROUP_SIZE) as usize);
    let zeros = Buffer::new(items, &vec![0; items]);
    // Launches that were cleared on new indices, and races that followed a cleared launch.
    let (mut inspected, mut relapses) = (0, 0);
    for seed in seeds(40) {
        let rng = &mut Rng::with_seed(seed);
        let (case, writer) = (Case::random(rng), pick(rng, &[Writer::Kernel, Writer::Copy, Writer::Host]));
        let (kernel, lines) = case.kernel();
        let kernel = build(kernel, pick(rng, &[1, 8, 16, 32]));
        let own = Vec::from_iter((0..ROWS * STEPS).map(|entry| entry / STEPS));
        let kind = if let Writer::Host = writer { MemoryKind::Shared } else { MemoryKind::Device };
        let (indices, array) = (Buffer::of_kind(kind, own.len(), &own), Buffer::new(512, &[0; 2 * SLOTS as usize]));
        let mut was_cleared = false;
        for round in 0..12 {
            let mut words = own.clone();
            for _ in 0..rng.u8(1..3) {
                let (unowned, anyones) = (ROWS + rng.u32(..3), rng.u32(..ROWS));
                words[rng.usize(..own.len())] = pick(rng, &[SKIP, unowned, unowned, anyones]);
            }
            writer.write(&copier, &indices, &words);
            let expected = case.model(&words, &lines).races();
            for is_new in [true, false] {
                let watched_for = kernel.watching.lock().in_all;
                let found = races(&run(&kernel, geometry, &[&indices, &array, &zeros]));
                let text = format!("seed {seed}, round {round}, {writer:?}: {found:?}, not {expected:?} in {case:#?}");
                assert!(found.is_subset(&expected), "false alarm at {text}");
                assert_eq!(found.is_empty(), expected.is_empty(), "miss at {text}");
                relapses += u32::from(was_cleared && !found.is_empty());
                was_cleared = kernel.watching.lock().in_all == watched_for;
                inspected += u32::from(was_cleared && is_new);
            }
        }
    }
    assert!(inspected > 100 && relapses > 20, "{inspected} inspected, {relapses} relapses");
}

/// Each work-item puts a number into its row, reads it back, and writes to the row of that number. A proof clears the
/// first write, but a slice that overlooked it would take the row's old number.
#[test]
fn an_index_that_the_launch_writes_is_not_inspected_by_its_old_value() {
    let text = "parameter pointer offset=0\nparameter pointer offset=8\nparameter pointer offset=16\nfunction fn0\nb0:
        %rows: ptr = argument 0\n%numbers: ptr = argument 8\n%column_at: ptr = argument 16
        %id: i64 = global_id 0\n%own: i64 = mul %id 4:i64\n%entry: ptr = offset %numbers %own
        %number: i32 = load %entry align=4\n%row_bytes: i64 = mul %id 8:i64\n%row: ptr = offset %rows %row_bytes
        store %row %number align=4
        %column: i64 = load %column_at align=8\n%within: i64 = and %column 1:i64\n%within_bytes: i64 = mul %within 4:i64
        %back: ptr = offset %row %within_bytes\n%target: i32 = load %back align=4
        %wide: i64 = sign_extend %target\n%target_bytes: i64 = mul %wide 8:i64\n%second: i64 = add %target_bytes 4:i64
        %at: ptr = offset %rows %second\n%me: i32 = truncate %id\nstore %at %me align=4\nreturn";
    let (kernel, items) = (build(parse(text), 16), GROUPS * GROUP_SIZE);
    let rows = Buffer::new(2 * items as usize, &Vec::from_iter((0..2 * items).map(|word| word / 2)));
    let numbers = Buffer::new(items as usize, &Vec::from_iter((0..items).map(|item| item.max(1))));
    assert!(
        !races(&run(&kernel, groups_of(GROUPS, GROUP_SIZE), &[&rows, &numbers, &Buffer::new(2, &[0, 0])])).is_empty()
    );
}
