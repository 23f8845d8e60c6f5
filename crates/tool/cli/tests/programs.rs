//! Runs the cases that the programs in `tests/programs` declare. `docs/internals/testing.md` describes the lines.

mod support;

use libtest_mimic::{Arguments, Trial};
use support::{Case, repository};

fn main() {
    let trials = |code| Case::declared().into_iter().map(move |case| trial(case, code));
    let replays = Case::declared().into_iter().filter(|case| !case.is_silent).map(replayed);
    let all = ["tuned", "quick"].into_iter().flat_map(trials).chain(replays);
    libtest_mimic::run(&Arguments::from_args(), all.collect()).exit();
}

fn replayed(case: Case) -> Trial {
    Trial::test(format!("replayed::{}", case.name), move || {
        support::replay::assert_replays(&case, &[], &[]);
        Ok(())
    })
}

/// Both kinds of code have to give the same report.
fn trial(case: Case, code: &'static str) -> Trial {
    Trial::test(format!("{code}::{}", case.name), move || {
        let run = case.run(&[&format!("--code={code}")]);
        if case.is_silent {
            run.assert_silent();
            return Ok(());
        }
        assert!(!run.findings.is_empty(), "no finding\n{run}");
        let snapshots = repository().join("tests/programs/reports");
        insta::with_settings!({snapshot_path => snapshots, prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(case.name, run.normalized());
        });
        Ok(())
    })
}
