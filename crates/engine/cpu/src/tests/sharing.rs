//! The race detector where many work-items share cells: whole gangs against the [`Model`], and groups on several
//! threads.

use engine::Geometry;
use fastrand::Rng;
use filetests::random::seeds;
use ir::{Scope, Space};

use super::model::{Action, Event, Model};
use super::{Buffer, build, groups_of, parse, pick, races, run};

const GROUP_SIZE: u32 = 32;
const ITEMS: u32 = 2 * GROUP_SIZE;
const BYTES: u32 = 2048;
const STEPS: usize = 7;

/// Each access takes its offset, or -1 for none, from a table that the kernel also writes, so that nothing is known of
/// it beforehand. Gives the line of each step too.
fn table_kernel(rng: &mut Rng, steps: &[Action]) -> (ir::Kernel, Vec<u32>) {
    let mut text = format!(
        "parameter pointer offset=0\nparameter pointer offset=8\nvar0: local size={BYTES} align=16\nfunction fn0\nb0:
          %table: ptr = argument 0\n%global: ptr = argument 8\n%local: ptr = address var0
          %id: i64 = global_id 0\n%own: i64 = mul %id {}:i64\n%row: ptr = offset %table %own\n",
        4 * STEPS
    );
    let (mut lines, mut blocks) = (Vec::new(), 0);
    for (n, step) in steps.iter().enumerate() {
        let Action::Access { space, bytes, writes, .. } = *step else {
            let is_narrow = matches!(step, Action::Barrier { group: Scope::SubGroup, .. });
            text += &format!("barrier {} local global\n", if is_narrow { "sub_group" } else { "work_group" });
            lines.push(0);
            continue;
        };
        let (base, size) = (if space == Space::Local { "local" } else { "global" }, bytes.min(pick(rng, &[4, 8])));
        text += &format!(
            "%entry{n}: ptr = offset %row {}:i64\n%offset{n}: i32 = load %entry{n} align=4
              store %entry{n} %offset{n} align=4\n%skips{n}: i1 = eq %offset{n} -1:i32
              branch %skips{n} b{after} b{inside}\nb{inside}:
              %wide{n}: i64 = zero_extend %offset{n}\n%at{n}: ptr = offset %{base} %wide{n}\n",
            4 * n,
            inside = blocks + 1,
            after = blocks + 2,
        );
        let elements = |each: &dyn Fn(u32) -> String| Vec::from_iter((0..bytes / size).map(each)).join(" ");
        text += &match writes {
            true => format!("store %at{n} {} align={size}\n", elements(&|_| format!("0:i{}", 8 * size))),
            false => format!("{} = load %at{n} align={size}\n", elements(&|at| format!("%v{n}_{at}: i{}", 8 * size))),
        };
        lines.push(text.lines().count() as u32);
        blocks += 2;
        text += &format!("jump b{blocks}\nb{blocks}:\n");
    }
    (parse(&(text + "return\n")), lines)
}

/// The offsets of one step for all work-items. Reads are shared far more often than writes, so many cases are clean.
fn random_offsets(rng: &mut Rng, bytes: u32, writes: bool, leader: u32) -> Vec<u32> {
    let (span, flip) = (pick(rng, &[1, 2, 8, 16, 32, 64]), pick(rng, &[0, 0, 0, 1, 8]));
    let pattern = if writes { pick(rng, &[0, 1, 1, 1, 5]) } else { rng.u8(..6) };
    let (is_near, lone) = (|item: u32| item / span == leader / span, leader ^ flip);
    let element = |item: u32| match pattern {
        0 => is_near(item).then_some(item ^ flip),
        1 => (item == lone).then_some(leader),
        2 => is_near(item).then_some(leader),
        3 => (is_near(item) && rng.bool()).then(|| leader ^ rng.u32(..2)),
        4 => (rng.u8(..16) == 0).then_some(leader),
        _ => None,
    };
    (0..ITEMS).map(element).map(|element| element.map_or(u32::MAX, |element| element * bytes)).collect()
}

#[test]
fn gangs_that_share_cells_agree_with_the_model() {
    let (mut racy, mut clean) = (0, 0);
    for seed in seeds(40) {
        let rng = &mut Rng::with_seed(seed);
        let (space, usual) = (pick(rng, &[Space::Local, Space::Global]), pick(rng, &[1, 4, 4, 8, 16]));
        let step = |number: usize| match rng.u8(..7) {
            0 | 1 if number + 1 < STEPS => {
                let group = pick(rng, &[Scope::SubGroup, Scope::WorkGroup]);
                Action::Barrier { number, group, scope: group, local: true, global: true }
            }
            kind => {
                let (bytes, writes) = (pick(rng, &[usual, usual, usual, 4]), kind == 2 || number + 1 == STEPS);
                Action::Access { space, first: 0, bytes, writes, atomic: None }
            }
        };
        let steps: Vec<Action> = (0..STEPS).map(step).collect();
        let (kernel, lines) = table_kernel(rng, &steps);
        let (kernel, sub_group_size) = (build(kernel, pick(rng, &[8, 16, 32])), pick(rng, &[8, 16]));
        let geometry =
            Geometry { group_count: [2, 1, 1], group_size: [GROUP_SIZE, 1, 1], ..Geometry::single(sub_group_size) };
        for round in 0..40 {
            let (mut table, mut events, leader) = (vec![0; STEPS * ITEMS as usize], Vec::new(), rng.u32(..ITEMS));
            for (number, (&step, &line)) in steps.iter().zip(&lines).enumerate() {
                let event = |item: u32, action: Action| Event { item, line, action, reads_from: None };
                let Action::Access { bytes, writes, .. } = step else {
                    events.extend((0..ITEMS).map(|item| event(item, step)));
                    continue;
                };
                for (item, first) in (0..).zip(random_offsets(rng, bytes, writes, leader)) {
                    table[item as usize * STEPS + number] = first;
                    let access = Action::Access { space, first, bytes, writes, atomic: None };
                    events.extend((first != u32::MAX).then(|| event(item, access)));
                }
            }
            let (table, global) = (Buffer::new(table.len(), &table), Buffer::new(512, &[0; BYTES as usize / 4]));
            let found = races(&run(&kernel, geometry, &[&table, &global]));
            let expected = Model { group_size: GROUP_SIZE, sub_group_size, events }.races();
            let case = format!("seed {seed}, round {round}: found {found:?}, expected {expected:?} in {steps:#?}");
            assert!(found.is_subset(&expected), "false alarm at {case}");
            assert_eq!(found.is_empty(), expected.is_empty(), "miss at {case}");
            *(if expected.is_empty() { &mut clean } else { &mut racy }) += 1;
        }
    }
    assert!(racy > 200 && clean > 200, "{racy} racy, {clean} clean");
}

/// Enough work-items for all threads, in groups of 32.
const MANY: usize = 1024 * 32;

/// Each work-item takes a ticket, and reads and writes the word of that number. All threads so work in one stripe.
#[test]
fn threads_that_share_a_stripe_miss_no_race() {
    let text = "parameter pointer offset=0\nparameter pointer offset=8\nparameter pointer offset=16\nfunction fn0\nb0:
        %counter: ptr = argument 0\n%words: ptr = argument 8\n%settings: ptr = argument 16
        %ticket: i32 = atomic add %counter 1:i32\n%twice: i32 = load %settings align=4
        %repeats: i1 = eq %ticket %twice\n%earlier: i32 = sub %ticket 16:i32
        %number: i32 = select %repeats %earlier %ticket\n%wide: i64 = zero_extend %number
        %bytes: i64 = mul %wide 4:i64\n%at: ptr = offset %words %bytes
        %old: i32 = load %at align=4\n%new: i32 = add %old 1:i32\nstore %at %new align=4\nreturn";
    let (kernel, mut rng) = (build(parse(text), 16), Rng::with_seed(0));
    for round in seeds(200) {
        let twice = if round % 4 == 0 { u32::MAX } else { rng.u32(16..MANY as u32) };
        let [counter, words, settings] = [&[0][..], &[0; MANY], &[twice]].map(|words| Buffer::new(words.len(), words));
        let found = races(&run(&kernel, groups_of(1024, 32), &[&counter, &words, &settings]));
        assert_eq!(found.is_empty(), twice == u32::MAX, "round {round}");
    }
}

/// Each group writes its words and takes a ticket. The last one then reads a word of every group.
fn last_group_kernel(release: &str, order: &str, acquire: &str) -> ir::Kernel {
    parse(&format!(
        "parameter pointer offset=0\nparameter pointer offset=8\nvar0: local size=4 align=4\nfunction fn0\nb0:
          %counter: ptr = argument 0\n%words: ptr = argument 8\n%shared: ptr = address var0
          %id: i64 = global_id 0\n%me: i64 = local_id 0\n%bytes: i64 = mul %id 4:i64
          %own: ptr = offset %words %bytes\nstore %own 1:i32 align=4
          barrier work_group local global\n{release}
          %leads: i1 = eq %me 0:i64\nbranch %leads b1 b2
        b1:\n%ticket: i32 = atomic add %counter 1:i32 order={order} scope=device\n{acquire}
          store %shared %ticket align=4\njump b2
        b2:\nbarrier work_group local global\n%taken: i32 = load %shared align=4
          %is_last: i1 = eq %taken 1023:i32\nbranch %is_last b3 b4
        b3:\n%group: i64 = phi b2: %me b3: %next\n%start: i64 = mul %group 128:i64
          %theirs: ptr = offset %words %start\n%word: i32 = load %theirs align=4
          %next: i64 = add %group 32:i64\n%goes_on: i1 = ult %next 1024:i64\nbranch %goes_on b3 b4
        b4:\nreturn"
    ))
}

#[test]
fn releases_and_acquires_order_groups_on_several_threads() {
    let (release, acquire) = ("fence order=release scope=device global", "fence order=acquire scope=device global");
    let barrier = "barrier work_group scope=device local global";
    for (before, order, after, is_ordered) in [
        ("", "acquire_release", "", true),
        (release, "relaxed", acquire, true),
        (barrier, "acquire", "", true),
        ("", "release", "", false),
        ("", "acquire", "", false),
        (release, "relaxed", "", false),
    ] {
        let kernel = build(last_group_kernel(before, order, after), 16);
        for _ in seeds(5) {
            let (counter, words) = (Buffer::new(1, &[0]), Buffer::new(MANY, &[]));
            let findings = run(&kernel, groups_of(1024, 32), &[&counter, &words]);
            assert_eq!(races(&findings).is_empty(), is_ordered, "`{before}`, {order}, `{after}`: {findings:#?}");
            assert_eq!(counter.words(), [1024]);
        }
    }
}
