//! Saved launches that are damaged, or that say what no run would.

use std::path::Path;

use capture::{Capture, Writer};
use serde_json::Value;

use crate::assert_has;
use crate::replay::captured;
use crate::support::Program;
use crate::support::replay::replay;

/// Copies a file with changes to its two descriptions, and with checksums that fit.
pub fn rewrite(from: &Path, to: &Path, change: impl FnOnce(&mut Value, &mut Value)) {
    let (file, mut copy) = (std::fs::read(from).unwrap(), Vec::new());
    let capture = Capture::read(&file, u64::MAX).unwrap();
    let (mut launch, mut host) = (serde_json::json!(capture.launch), serde_json::json!(capture.host));
    change(&mut launch, &mut host);
    let mut writer = Writer::new(&mut copy).unwrap();
    let parts = (0..).map_while(|part| capture.unpack(part).ok()).chain([launch.to_string().into_bytes()]);
    parts.for_each(|part| _ = writer.part(&part).unwrap());
    capture::append_host(&mut copy, &serde_json::from_value(host).unwrap()).unwrap();
    std::fs::write(to, copy).unwrap();
}

#[test]
fn damage_and_a_newer_version_are_named() {
    let (_, files, scratch) = captured(&Program::named("saved.cpp"), &[], "linked_list");
    let (whole, other) = (std::fs::read(&files[0]).unwrap(), scratch.path().join("other"));
    let with = |place: usize, byte: u8| [&whole[..place], &[byte], &whole[place + 1..]].concat();
    for (bytes, reason) in [
        (Vec::new(), "not a launch that --capture has saved"),
        (whole[..whole.len() / 2].to_vec(), "the file is damaged: it is cut short"),
        (whole[..whole.len() - 4].to_vec(), "the file is damaged: it is cut short"),
        (with(44, !whole[44]), "the file is damaged: part 0 fails its checksum"),
        (with(16, 2), "saved by a newer gpugrind, in version 2 of the format; this one reads up to version 1"),
    ] {
        std::fs::write(&other, bytes).unwrap();
        let run = replay(&other, &[]);
        assert_eq!((run.status.code(), run.stderr), (Some(2), format!("gpugrind: {}: {reason}\n", other.display())));
    }
}

#[test]
fn a_path_in_a_file_leads_to_nothing_here() {
    let (_, files, scratch) = captured(&Program::named("saved.cpp"), &[], "linked_list");
    let other = scratch.path().join("other");
    rewrite(&files[0], &other, |_, host| host["sources"] = serde_json::json!({}));
    let run = replay(&other, &[]);
    assert_has(&run.stderr, "saved.cpp:");
    assert!(run.kinds() == ["out-of-bounds"] && !run.stderr.contains("sums[i]"), "{run}");
}

fn numbers_in<'a>(value: &'a mut Value, numbers: &mut Vec<&'a mut Value>) {
    match value {
        Value::Number(_) | Value::Null => numbers.push(value),
        Value::Array(items) => items.iter_mut().for_each(|item| numbers_in(item, numbers)),
        Value::Object(fields) => fields.values_mut().for_each(|field| numbers_in(field, numbers)),
        _ => {}
    }
}

/// `GPUGRIND_TEST_ROUNDS` asks for a longer search.
#[test]
fn no_number_in_a_file_harms_the_replay() {
    let rounds = std::env::var("GPUGRIND_TEST_ROUNDS").map_or(25, |rounds| rounds.parse().unwrap());
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut below = |end: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % end
    };
    let cases = [
        ("saved.cpp", "linked_list"),
        ("saved.cpp", "half_written"),
        ("saved.cpp", "table"),
        ("within.cpp", "local_row"),
        ("efficiency.cpp", "square_tile"),
        ("opencl-sub-buffers.c", "chosen"),
        ("pool.cpp", "stale_block"),
        ("opencl-texels.c", "computed_texel"),
    ];
    for (name, case) in cases {
        let options = if name == "efficiency.cpp" { &["--launch-count=1"][..] } else { &[] };
        let (_, files, scratch) = captured(&Program::named(name), options, case);
        let other = scratch.path().join("other");
        for _ in 0..rounds {
            let mut shown = String::new();
            rewrite(&files[0], &other, |launch, _| {
                let mut numbers = Vec::new();
                numbers_in(launch, &mut numbers);
                for _ in 0..=below(2) {
                    let (place, like) = (below(numbers.len()), below(numbers.len()));
                    let [old, like] = [place, like].map(|it| numbers[it].as_u64().unwrap_or(0));
                    let near =
                        [0, 1, 255, like, old.wrapping_add(1), old.wrapping_sub(1), old << 1, old ^ 1 << below(64)];
                    *numbers[place] = near.get(below(10)).copied().unwrap_or(u64::MAX >> below(64)).into();
                }
                shown = launch.to_string();
            });
            let run = replay(&other, &["--timeout=2", "--capture-limit=1M"]);
            let is_ours = |kind: &&str| ["host-crash", "internal-error"].contains(kind);
            assert!(matches!(run.status.code(), Some(0..=2)) && !run.kinds().iter().any(is_ours), "{shown}\n{run}");
        }
    }
}
