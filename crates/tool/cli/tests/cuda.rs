//! Runs the test programs and the corpus on both engines, which have to agree. Without an NVIDIA GPU these tests are
//! ignored.

mod support;

use libtest_mimic::{Arguments, Completion, Trial};
use support::replay::assert_replays;
use support::{Case, Run, gists, gpugrind, repository};

const ENGINE: &str = "--engine=cuda";

/// What the GPU finds where it differs, for the reasons in `docs/cuda.md`.
const EXCEPTIONS: &[(&str, &[&str])] = &[
    ("esimd-memory.no_named_wait.num-threads=1", &["unsupported"]),
    ("races.broken_sequence", &[]),
    ("one-cause.one_barrier", &["data-race"]),
    ("one-cause.two_barriers", &["data-race", "data-race"]),
];

/// How the names of cases begin for which the GPU may say `unsupported`, for a lack of features or of memory.
const BEYOND_THE_GPU: &[&str] = &[
    "level-zero-ipc.",
    "root-groups.",
    "openmp.critical",
    "openmp.beside_critical",
    "level-zero-node.full_card",
    "frameworks.torch_segments",
    "forks.child_",
    "odd-processes.child_exits",
    "odd-processes.killed_child",
    "odd-processes.no_descriptors",
];

fn main() {
    let probe = Run::of(gpugrind().args([ENGINE, "true"])).stderr;
    let refusal = probe.strip_prefix("gpugrind: --engine=cuda cannot run: ").map(|reason| reason.trim().to_owned());
    let mut cases = Case::declared();
    cases.retain(|case| !case.switches.iter().any(|word| word.starts_with("--lanes") || word == "--assume-lockstep"));
    // What it computes depends on a lockstep that the GPU does not keep.
    cases.retain(|case| case.name != "one-cause.lockstep");
    cases.iter_mut().for_each(|case| case.switches.retain(|word| !word.starts_with("--num-threads")));
    cases.extend(Case::of_corpus());
    cases.push(Case::new(&repository().join("tests/programs/own-cuda-context.c"), "", &[], true));
    let trial = |prefix: &str, case: Case, test: fn(&Case) -> Completion| {
        let refusal = refusal.clone();
        Trial::ignorable_test(format!("{prefix}{}", case.name), move || {
            Ok(refusal.map_or_else(|| test(&case), Completion::ignored_with))
        })
    };
    let mut trials = Vec::from_iter(cases.into_iter().map(|case| trial("", case, engines_agree)));
    let (clean, faulty): (Vec<_>, Vec<_>) = Case::of_corpus().into_iter().partition(|case| case.is_silent);
    let covered = Case::declared().into_iter().filter(|case| case.name.starts_with("covered"));
    // In those, what a work-item runs depends on when the others do.
    let is_steady =
        |case: &Case| !["hash-insert", "look-back", "tree-refit", "bfs-"].iter().any(|it| case.name.contains(it));
    trials
        .extend(clean.into_iter().filter(is_steady).chain(covered).map(|case| trial("covered::", case, counts_agree)));
    trials.extend(faulty.into_iter().map(|case| trial("replayed::", case, each_replays_the_other)));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn counts_agree(case: &Case) -> Completion {
    let [gpu, cpu] = [ENGINE, "--engine=cpu"].map(|engine| {
        let file = tempfile::NamedTempFile::new().unwrap();
        case.run(&[engine, "--coverage", file.path().to_str().unwrap()]).assert_silent();
        std::fs::read_to_string(file).unwrap()
    });
    assert!(gpu == cpu && gpu.contains("\nDA:"), "on the GPU\n{gpu}\non the CPU\n{cpu}");
    Completion::Completed
}

fn each_replays_the_other(case: &Case) -> Completion {
    assert_replays(case, &[ENGINE], &[]);
    assert_replays(case, &[], &[ENGINE]);
    Completion::Completed
}

fn engines_agree(case: &Case) -> Completion {
    let gpu = case.run(&[ENGINE]);
    if let Some((_, kinds)) = EXCEPTIONS.iter().find(|(name, _)| *name == case.name) {
        assert_eq!(gpu.kinds(), *kinds, "{gpu}");
    } else if BEYOND_THE_GPU.iter().any(|start| case.name.starts_with(start)) && gpu.kinds().contains(&"unsupported") {
        assert!(gpu.kinds().iter().all(|kind| ["unsupported", "leak"].contains(kind)), "{gpu}");
    } else if case.is_silent {
        gpu.assert_silent();
    } else {
        let cpu = case.run(&[]);
        assert!(
            gpu.status == cpu.status && gists(&gpu, case) == gists(&cpu, case),
            "on the GPU\n{gpu}\non the CPU\n{cpu}"
        );
    }
    Completion::Completed
}
