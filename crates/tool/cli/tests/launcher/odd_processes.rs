//! A faulty kernel does not end in a clean run, whatever its process lacks.

use std::process::Command;

use crate::support::{Program, Run};

#[test]
fn a_program_builds_without_a_free_descriptor() {
    let (program, cache) = (Program::named("odd-processes.c"), tempfile::tempdir().unwrap());
    let variables = [("XDG_CACHE_HOME", cache.path().to_str().unwrap())];
    let run = program.run_with(&[], &["no_descriptors_to_build"], &variables);
    assert_eq!((run.status.code(), run.kinds()), (Some(1), vec!["out-of-bounds"]), "{run}");
}

#[test]
fn without_the_preloaded_library_a_lost_kernel_is_an_error() {
    let program = Program::named("odd-processes.c");
    let run = Run::of(crate::support::gpugrind().args(["env", "-u", "LD_PRELOAD"]).arg(&program.path).arg("raw_exit"));
    crate::assert_has(&run.stderr, "error[unsupported]: a kernel was submitted but not checked");
    assert_eq!((run.status.code(), run.summary()), (Some(1), "1 errors, 0 warnings, 0 suppressed, 0 kernels checked"));
}

#[test]
fn no_limit_on_descriptors_lets_a_fault_pass() {
    let program = Program::named("odd-processes.c");
    for limit in 3..20 {
        let script = format!(r#"ulimit -n {limit}; exec "$0" --timeout=60 "$1" raw_exit"#);
        let run = Run::of(Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_gpugrind")]).arg(&program.path));
        let is_refused = run.stderr.contains("Too many open files") || run.stderr.contains("Error 24");
        assert!(!run.status.success() && (is_refused || run.stderr.contains("error[out-of-bounds]")), "{limit}: {run}");
    }
}
