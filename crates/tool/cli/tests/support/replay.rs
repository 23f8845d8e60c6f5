//! Captures a case, and holds the replays against the run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Case, Run, findings_of, gists, gpugrind};

/// They take a second party, or keep a kernel from running.
const BEYOND_A_LAUNCH: &[&str] = &["command-race", "host-race", "resource-limit", "api-misuse", "unsupported"];
/// These come at the end of a run.
const OF_EFFICIENCY: &[&str] = &["uncoalesced", "bank-conflict", "idle-lanes"];
/// One cannot open a file, and the other waits for a command.
const NOT_ALIKE: &[&str] = &["odd-processes.no_descriptors", "opencl-waiting.other_queue"];

pub fn files_in(directory: &Path) -> Vec<PathBuf> {
    let mut files = Vec::from_iter(std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()));
    files.sort();
    files
}

/// In a directory that has nothing of the program.
pub fn replay(file: &Path, options: &[&str]) -> Run {
    let elsewhere = tempfile::tempdir().unwrap();
    let mut command = gpugrind();
    command.arg("replay").arg(file).args(["--timeout=120", "--json=found"]).args(options);
    let run = Run::of(command.current_dir(&elsewhere));
    let lines = std::fs::read_to_string(elsewhere.path().join("found")).unwrap_or_default();
    Run { findings: findings_of(&lines), ..run }
}

/// Later launches add to a finding's count, and to the places that are folded into it.
fn of_first_launch(run: &mut Run) {
    for finding in &mut run.findings {
        finding["count"] = Value::Null;
        finding["stacks"].as_array_mut().unwrap().retain(|stack| stack["folded"].is_null());
    }
}

/// The replays have the findings that the kernels had in the run, and no others.
pub fn assert_replays(case: &Case, of_run: &[&str], of_replay: &[&str]) {
    let saved = tempfile::tempdir().unwrap();
    let mut run = case.run(&[of_run, &["--capture", saved.path().to_str().unwrap()]].concat());
    let (mut again, mut shown) = (BTreeSet::new(), String::new());
    for (number, file) in files_in(saved.path()).iter().enumerate() {
        if let Some(seeds) = std::env::var_os("GPUGRIND_FUZZ_SEEDS") {
            std::fs::copy(file, Path::new(&seeds).join(format!("launch/{}-{number}.whole", case.name))).unwrap();
        }
        let mut replay = replay(file, of_replay);
        assert!(matches!(replay.status.code(), Some(0 | 1)), "{replay}");
        of_first_launch(&mut replay);
        again.extend(gists(&replay, case));
        shown += &replay.to_string();
    }
    of_first_launch(&mut run);
    let all = gists(&run, case);
    let is_of = |finding: &Value, kinds: &[&str]| kinds.iter().any(|kind| finding["kind"] == *kind);
    run.findings.retain(|it| !it["kernel"].is_null() && !is_of(it, BEYOND_A_LAUNCH) && !is_of(it, OF_EFFICIENCY));
    let are_alike = again.is_subset(&all) && again.is_superset(&gists(&run, case));
    assert_eq!(are_alike, !NOT_ALIKE.contains(&case.name.as_str()), "the run\n{run}\nthe replays\n{shown}");
}
