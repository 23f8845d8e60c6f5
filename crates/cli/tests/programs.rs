//! Runs the cases that the programs in `tests/programs` declare. `docs/testing.md` describes the lines.

mod support;

use std::path::Path;

use libtest_mimic::{Arguments, Trial};
use support::{Program, repository, sources_in, stem};

fn main() {
    let mut trials = Vec::new();
    for source in sources_in("tests/programs") {
        for line in std::fs::read_to_string(&source).unwrap().lines() {
            for (prefix, is_silent) in [("// silent:", true), ("// reports:", false)] {
                trials.extend(
                    line.strip_prefix(prefix).map(|cases| declared(&source, cases, is_silent)).unwrap_or_default(),
                );
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// A word with two dashes is an option of gpugrind, one with a single dash a compiler flag, and any other a case.
fn declared(source: &Path, line: &str, is_silent: bool) -> Vec<Trial> {
    let (switches, mut cases): (Vec<&str>, Vec<&str>) = line.split_whitespace().partition(|word| word.starts_with('-'));
    if cases.is_empty() {
        cases.push("");
    }
    let trial = |case: &str| {
        let name = [stem(source), case].into_iter().chain(switches.iter().map(|word| word.trim_start_matches('-')));
        let name = name.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".");
        let (source, case, switches) = (source.to_owned(), case.to_owned(), switches.join(" "));
        Trial::test(name.clone(), move || {
            let (options, flags): (Vec<&str>, Vec<&str>) =
                switches.split_whitespace().partition(|word| word.starts_with("--"));
            let run = Program::build(&source, &flags).run(&options, &Vec::from_iter(case.split_whitespace()));
            if is_silent {
                run.assert_silent();
                return Ok(());
            }
            assert!(!run.findings.is_empty(), "no finding\n{run}");
            let snapshots = repository().join("tests/programs/reports");
            insta::with_settings!({snapshot_path => snapshots, prepend_module_to_snapshot => false, omit_expression => true}, {
                insta::assert_snapshot!(name, run.normalized());
            });
            Ok(())
        })
    };
    cases.into_iter().map(trial).collect()
}
