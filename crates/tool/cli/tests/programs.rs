//! Runs the cases that the programs in `tests/programs` declare. `docs/internals/testing.md` describes the lines.

mod support;

use libtest_mimic::{Arguments, Trial};
use support::{Case, repository};

fn main() {
    libtest_mimic::run(&Arguments::from_args(), Case::declared().into_iter().map(trial).collect()).exit();
}

fn trial(case: Case) -> Trial {
    Trial::test(case.name.clone(), move || {
        let run = case.run(&[]);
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
