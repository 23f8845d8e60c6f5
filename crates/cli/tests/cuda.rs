//! Runs the test programs and the corpus on both engines, which have to agree. Without an NVIDIA GPU these tests are
//! ignored.

mod support;

use std::collections::BTreeSet;

use libtest_mimic::{Arguments, Trial};
use serde_json::Value;
use support::{Case, Run, gpugrind, sources_in, stem};

const ENGINE: &str = "--engine=cuda";

fn main() {
    let probe = Run::of(gpugrind().args([ENGINE, "true"]));
    let is_refused = probe.stderr.starts_with("gpugrind: --engine=cuda cannot run");
    if is_refused {
        eprint!("{}", probe.stderr);
    }
    let mut cases = Case::declared();
    cases.retain(|case| !case.switches.iter().any(|word| word.starts_with("--lanes") || word.starts_with("--num-threads")));
    for source in sources_in("tests/corpus") {
        cases.extend([Case::new(&source, "", &[], true), Case::new(&source, "", &["-O2"], true)]);
        cases.extend((!stem(&source).starts_with("clean--")).then(|| Case::new(&source, "bug", &[], false)));
    }
    let trial = |case: Case| {
        Trial::test(case.name.clone(), move || {
            engines_agree(&case);
            Ok(())
        })
        .with_ignored_flag(is_refused)
    };
    libtest_mimic::run(&Arguments::from_args(), cases.into_iter().map(trial).collect()).exit();
}

fn engines_agree(case: &Case) {
    let gpu = case.run(&[ENGINE]);
    if case.is_silent {
        return gpu.assert_silent();
    }
    let cpu = case.run(&[]);
    assert!(gpu.status == cpu.status && gists(&gpu, case) == gists(&cpu, case), "on the GPU\n{gpu}\non the CPU\n{cpu}");
}

/// What must not depend on the order in which work-items run. Of a race, either access may come first.
fn gists(run: &Run, case: &Case) -> BTreeSet<(String, BTreeSet<u64>)> {
    let is_own = |frame: &&Value| frame["file"].as_str().is_some_and(|file| file.contains(stem(&case.source)));
    let gist = |finding: &Value| {
        let fields: &[&str] = match finding["kind"].as_str().unwrap() {
            "data-race" | "stack-overflow" => &["kind", "severity"],
            "assertion" | "barrier-divergence" | "deadlock" | "uninitialized" => &["kind", "severity", "message"],
            _ => &["kind", "severity", "message", "count"],
        };
        let words: Vec<String> = fields.iter().map(|field| finding[field].to_string()).collect();
        let line = |stack: &Value| stack["frames"].as_array()?.iter().find(is_own)?["line"].as_u64();
        (support::masked(&words.join(" ")), finding["stacks"].as_array().unwrap().iter().filter_map(line).collect())
    };
    run.findings.iter().map(gist).collect()
}
