//! Files that users of the released version have kept. `tests/released/README.md` says how they were made.

use std::path::PathBuf;

use protocol::{Limits, Settings};
use serde_json::Value;

use crate::support::{Run, gpugrind, repository};
use crate::{findings_in, text_of};

fn samples() -> PathBuf {
    repository().join("tests/released")
}

fn run(arguments: &[&str]) -> Run {
    Run::of(gpugrind().args(arguments).current_dir(samples()))
}

/// Whether `new` holds all that `old` does. It may have further fields.
fn keeps(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), _) => old.iter().all(|(name, old)| new.get(name).is_some_and(|new| keeps(old, new))),
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| keeps(old, new))
        }
        _ => old == new,
    }
}

#[test]
fn findings_open_whole_and_keep_their_fingerprints() {
    let scratch = tempfile::tempdir().unwrap();
    let [json, sarif] = ["json", "sarif"].map(|name| scratch.path().join(name).display().to_string());
    let run = run(&["report", "findings.jsonl", "--json", &json, "--sarif", &sarif]);
    assert_eq!(run.status.code(), Some(1), "{run}");
    let [old, new] = [findings_in(samples().join("findings.jsonl")), findings_in(&json)].map(Value::Array);
    assert!(keeps(&old, &new), "{old}\n{new}");

    let log: Value = serde_json::from_str(&text_of(&sarif)).unwrap();
    let line = |result: &Value| {
        let [kind, fingerprint] = [&result["ruleId"], &result["partialFingerprints"]["gpugrind/v1"]];
        format!("{} {}\n", kind.as_str().unwrap(), fingerprint.as_str().unwrap())
    };
    let lines: String = log["runs"][0]["results"].as_array().unwrap().iter().map(line).collect();
    assert_eq!(lines, text_of(samples().join("fingerprints.txt")));
}

#[test]
fn suppressions_still_match() {
    let run = run(&["report", "findings.jsonl", "--suppressions=known.supp", "--show-unused-suppressions"]);
    assert!(run.status.success() && !run.to_string().contains("unused"), "{run}");
    assert!(run.stdout.contains("ERROR SUMMARY: 0 errors, 0 warnings, 6 suppressed"), "{run}");
}

#[test]
fn a_saved_launch_gives_its_finding() {
    let run = run(&["replay", "version-1.launch"]);
    assert_eq!(run.status.code(), Some(1), "{run}");
    crate::assert_has(&run.stderr, "error[out-of-bounds]: write to `out[4]`, but `out` has 4 elements");
    crate::assert_has(&run.stderr, "clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros");
}

#[test]
fn a_profile_means_the_same() {
    let run = run(&["--device=profile.toml", "printenv", Settings::VARIABLE]);
    let settings: Settings = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run}"));
    let expected = Limits {
        name: "Our cluster's GPU".into(),
        local_memory: 48 << 10,
        global_memory: 2 << 30,
        largest_allocation: 1 << 20,
        largest_group: 256,
        sub_group_sizes: vec![8, 32],
        default_sub_group_size: 32,
        compute_units: 80,
        argument_bytes: 4096,
        fp16: false,
        fp64: false,
        ip_version: 12 << 22 | 60 << 14 | 7,
        ..Limits::default()
    };
    assert_eq!(settings.limits, expected);
}
