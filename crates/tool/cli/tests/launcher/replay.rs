//! Which launches `--capture` saves, and what `gpugrind replay` can do with one.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::assert_has;
use crate::support::replay::{files_in, replay};
use crate::support::{Program, Run, gpugrind, repository, transcript};

pub fn captured(program: &Program, options: &[&str], case: &str) -> (Run, Vec<PathBuf>, TempDir) {
    let scratch = tempfile::tempdir().unwrap();
    let directory = scratch.path().join("not yet/there");
    let run = program.run(&[&["--capture", directory.to_str().unwrap()], options].concat(), &[case]);
    (run, files_in(&directory), scratch)
}

#[test]
fn only_the_first_launch_with_a_finding_is_saved_as_it_was_before() {
    let (run, files, _scratch) = captured(&Program::named("saved.cpp"), &[], "late_overrun");
    let [file] = &files[..] else { panic!("{files:?}\n{run}") };
    assert_has(&run.stderr, &format!("gpugrind replay '{}'", file.display()));
    assert!(file.ends_with("advance-1.launch") && file.metadata().unwrap().permissions().mode() & 0o077 == 0);
    let again = replay(file, &[]);
    assert_has(&again.stderr, "error[out-of-bounds]: write to `cells[64]`, but `cells` has 64 elements");
    assert_eq!(
        (again.status.code(), again.summary()),
        (Some(1), "1 errors, 0 warnings, 0 suppressed, 1 kernels checked")
    );
    assert_eq!(again.findings[0]["stacks"], run.findings[0]["stacks"]);
    assert_eq!(again.findings[0]["id"], run.findings[0]["id"]);
}

#[test]
fn a_clean_or_suppressed_launch_is_not_saved() {
    let (program, known) = (Program::named("saved.cpp"), tempfile::NamedTempFile::new().unwrap());
    let entries = program.run(&["--gen-suppressions"], &["late_overrun"]).stderr;
    std::fs::write(&known, &entries[entries.find("\n{\n").unwrap()..entries.find("\n}\n").unwrap() + 3]).unwrap();
    for (options, case) in [(&[][..], "steps"), (&["--suppressions", known.path().to_str().unwrap()], "late_overrun")] {
        let (run, files, _scratch) = captured(&program, options, case);
        assert!(files.is_empty() && run.status.success(), "{run}");
        assert_has(&run.stderr, "note: --capture has saved nothing");
    }
}

#[test]
fn the_filters_choose_launches_and_a_replay_may_have_other_checks() {
    let options = ["--checks=none", "--include-kernels=advance", "--launch-skip=63", "--launch-count=2"];
    let (run, files, _scratch) = captured(&Program::named("saved.cpp"), &options, "late_overrun");
    let [clean, faulty] = &files[..] else { panic!("{files:?}\n{run}") };
    assert_eq!(replay(clean, &[]).stderr, "ERROR SUMMARY: 0 errors, 0 warnings, 0 suppressed, 1 kernels checked\n");
    assert_eq!(replay(faulty, &[]).kinds(), ["out-of-bounds"]);

    let (_, files, _scratch) = captured(&Program::named("efficiency.cpp"), &["--launch-count=1"], "square_tile");
    assert_eq!(replay(&files[0], &["--checks=efficiency"]).kinds(), ["bank-conflict"]);
    assert_eq!(replay(&files[0], &["--local-mem-size=512"]).kinds(), ["resource-limit"]);
    assert_has(replay(&files[0], &["--coverage=k.info"]).summary(), "kernel lines run");
}

#[test]
fn a_replay_has_the_sources_when_the_program_is_gone() {
    let scratch = tempfile::tempdir().unwrap();
    let built = Program::build(&repository().join("tests/programs/saved.cpp"), &[]);
    // Its debug information names files in the directory that it was built in, and those of the copy are changed.
    let (_, files, _saved) = captured(&built, &[], "linked_list");
    let moved = scratch.path().join("moved");
    crate::damaged_launches::rewrite(&files[0], &moved, |_, host| {
        let text = host["sources"]
            .as_object_mut()
            .unwrap()
            .values_mut()
            .find(|it| it.as_str().unwrap().contains("struct Node"));
        let text = text.unwrap();
        *text = text.as_str().unwrap().replace("node->values[i];", "node->values[i];  // carried").into();
    });
    assert_has(&replay(&moved, &[]).stderr, "node->values[i];  // carried");

    let mut command = gpugrind();
    command.args(["replay", "--gdb", "--timeout=300"]).arg(&moved);
    let expected = ["error[out-of-bounds]…", "work-item: global id [32,0,0]…", "…// carried", "$1 = 33", "$2 = 64"];
    let session = transcript::record(command, "set width 0\nrun\nprint node->count\nprint head->count\ncontinue\n");
    transcript::assert_shows(&session, expected.map(String::from));
}

#[test]
fn a_launch_beyond_the_limit_is_refused() {
    let program = Program::named("saved.cpp");
    let (run, files, _scratch) = captured(&program, &["--capture-limit=100"], "half_written");
    assert!(files.is_empty() && run.kinds() == ["uninitialized", "unsupported"], "{run}");
    assert_has(&run.stderr, "a launch is not captured: it can reach 512 bytes of memory, and the limit is 100");

    let (_, files, _scratch) = captured(&program, &["--capture-limit=512"], "half_written");
    let run = replay(&files[0], &["--capture-limit=511"]);
    assert_eq!(run.status.code(), Some(2));
    assert_has(&run.stderr, "its launch has 512 bytes of memory, and the limit is 511; --capture-limit raises it");
}

#[test]
fn a_directory_that_cannot_be_made_is_refused_before_the_run() {
    let run = Run::of(gpugrind().args(["--capture=/dev/null/launches", "echo", "started"]));
    assert_eq!((run.status.code(), run.stdout.as_str()), (Some(2), ""));
    assert_has(&run.stderr, "gpugrind: cannot save launches in /dev/null/launches");
}
