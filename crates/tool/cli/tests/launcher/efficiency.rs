//! What `--checks=efficiency` takes from the device profile and from the whole run.

use crate::assert_has;
use crate::support::{Program, Run};

fn judged(case: &str, profile: &str, more: &[&str]) -> Run {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, profile).unwrap();
    let options = ["--checks=efficiency", "--device", file.path().to_str().unwrap()];
    Program::named("efficiency.cpp").run(&[&options, more].concat(), &[case])
}

#[test]
fn the_profile_has_the_cache_line_and_the_banks() {
    let run = judged("columns", "global_mem_cache_line_size = 128\ndefault_sub_group_size = 32", &[]);
    assert_has(&run.stderr, "the write to `cells` uses 3% of the cache lines");
    assert_has(&run.stderr, "a sub-group of 32 fetches 32 lines of 128 bytes, where 1 would do");
    assert_has(&judged("square_tile", "local_mem_banks = 32", &[]).stderr, "8-way bank conflict in the read of `tile`");
    let run = judged("columns", "local_mem_banks = 12", &[]);
    assert_has(&run.stderr, "in `local_mem_banks = 12`: expected a power of two from 2 to 64");
}

#[test]
fn its_warnings_fail_a_run_only_on_request() {
    assert!(judged("columns", "", &[]).status.success());
    assert_eq!(judged("columns", "", &["--fail-on-warnings"]).status.code(), Some(1));
}

#[test]
fn what_cannot_be_judged_is_named() {
    let run = judged("columns", "", &["--lanes=4"]);
    assert_eq!(run.kinds(), ["unsupported"]);
    assert_has(&run.stderr, "efficiency is not judged while --lanes is less than a sub-group");
}
