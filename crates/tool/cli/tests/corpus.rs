//! Runs the realistic programs in `tests/corpus`.
//!
//! `KIND--what.cpp` holds one fault, run by the argument `bug`, and its fixed twin, run by none. A finding of KIND
//! has to point at every line marked `// FAULT:`, and the twin has to stay silent. `clean--what.cpp` has only a twin.

mod support;

use std::collections::BTreeSet;
use std::path::Path;

use libtest_mimic::{Arguments, Trial};
use serde_json::Value;
use support::{Program, sources_in, stem};

fn main() {
    let mut trials = Vec::new();
    for source in sources_in("tests/corpus") {
        let mut add = |part: &str, check: fn(&Path)| {
            let source = source.clone();
            trials.push(Trial::test(format!("{}.{part}", stem(&source)), move || {
                check(&source);
                Ok(())
            }));
        };
        if !stem(&source).starts_with("clean--") {
            add("fault", fault_is_found);
        }
        add("twin.O2", |source| twin_is_silent(source, &["-O2"]));
        add("twin.O0", |source| twin_is_silent(source, &[]));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn twin_is_silent(source: &Path, flags: &[&str]) {
    let run = Program::build(source, flags).run(&[], &[]);
    run.assert_silent();
    assert!(!run.summary().ends_with(" 0 kernels checked"), "{run}");
}

fn fault_is_found(source: &Path) {
    let kind = stem(source).split("--").next().unwrap();
    let run = Program::build(source, &[]).run(&[], &["bug"]);
    let text = std::fs::read_to_string(source).unwrap();
    let marked: BTreeSet<u64> =
        text.lines().zip(1..).filter(|(line, _)| line.contains("// FAULT:")).map(|it| it.1).collect();
    let is_own =
        |frame: &&Value| frame["file"].as_str().and_then(|file| Path::new(file).file_name()) == source.file_name();
    let stacks =
        run.findings.iter().filter(|finding| finding["kind"] == kind).flat_map(|it| it["stacks"].as_array().unwrap());
    let named: BTreeSet<u64> =
        stacks.filter_map(|stack| stack["frames"].as_array()?.iter().find(is_own)?["line"].as_u64()).collect();
    assert!(!marked.is_empty() && marked.is_subset(&named), "{kind} points at lines {named:?}, not {marked:?}\n{run}");
    assert!(!run.kinds().contains(&"deadlock") || kind == "deadlock", "the run never ended\n{run}");
    assert_eq!(run.status.success(), kind == "leak", "{run}");
}
