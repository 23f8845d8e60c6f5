//! What the launcher says while a compilation is long. A named pipe makes one last for ever.

use std::process::Command;

use crate::assert_has;
use crate::support::{Program, Run, gpugrind};

/// Runs `$1` so that the first dump of its first kernel goes into a pipe in the folder `$0`, which nobody reads.
const STUCK_IN_A_KERNEL: &str = r#"mkfifo "$0/$$-0.lifted.ir" && GPUGRIND_DUMP="$0" exec "$1" unsigned"#;

fn program() -> Program {
    Program::build(&crate::support::repository().join("tests/programs/opencl-overflow.c"), &[])
}

#[test]
fn a_timeout_names_the_kernel_that_is_being_compiled() {
    let (here, program) = (tempfile::tempdir().unwrap(), program());
    let run =
        Run::of(gpugrind().args(["--timeout=8", "sh", "-c", STUCK_IN_A_KERNEL]).arg(here.path()).arg(&program.path));
    assert_has(&run.stderr, "stopped by --timeout, while gpugrind had been compiling kernel `count` for ");
    assert_eq!(run.status.code(), Some(1), "{run}");
}

#[test]
fn the_line_of_progress_names_it_too() {
    let (here, program) = (tempfile::tempdir().unwrap(), program());
    let command = format!(
        "'{}' --timeout=11 sh -c '{STUCK_IN_A_KERNEL}' '{}' '{}'",
        env!("CARGO_BIN_EXE_gpugrind"),
        here.path().display(),
        program.path.display()
    );
    let run = Run::of(Command::new("script").args(["-qc", &command, "/dev/null"]).env("TERM", "xterm"));
    assert_has(&run.stdout, "0 kernels checked; compiling kernel `count` for ");
}

#[test]
fn a_compilation_that_has_ended_is_not_blamed() {
    let script = r#""$0" unsigned && sleep 60"#;
    let run = Run::of(gpugrind().args(["--timeout=8", "sh", "-c", script]).arg(&program().path));
    assert_has(&run.stderr, "stopped by --timeout after 8 s, outside any kernel");
    assert!(run.summary().ends_with("1 kernels checked"), "{run}");
}
