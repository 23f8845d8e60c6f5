//! The launcher's part in findings that come from kernels.

use std::sync::LazyLock;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::assert_has;
use crate::processes::once_ready;
use crate::support::{Program, Run, gpugrind};

static LAUNCHES: LazyLock<Program> = LazyLock::new(|| Program::named("launches.cpp"));

#[test]
fn launches_are_counted_across_processes_and_crashes() {
    let script = ["--checks=none", "sh", "-c", "\"$0\" fine fine; \"$0\" fine killed fine"];
    let run = Run::of(gpugrind().args(script).arg(&LAUNCHES.path));
    assert_eq!(run.summary(), "0 errors, 0 warnings, 0 suppressed, 3 kernels checked");
}

#[test]
fn a_kernel_is_named_and_can_be_suppressed_by_that_name() {
    let run = LAUNCHES.run(&[], &["overrun", "overrun"]);
    assert_eq!(run.kinds(), ["out-of-bounds"], "{run}");
    assert_eq!((&run.findings[0]["kernel"], &run.findings[0]["count"]), (&"main::Overrun".into(), &4.into()));

    for (line, errors) in
        [("kernel:*Overrun", 0), ("kernel:Other", 1), ("src:launches.cpp:15", 0), ("...\nobj:launches", 0)]
    {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("{{\nname\ngpugrind:*\n{line}\n}}\n")).unwrap();
        let run = LAUNCHES.run(&["--suppressions", file.path().to_str().unwrap()], &["overrun"]);
        assert_eq!(run.findings.len(), errors, "{line}\n{run}");
    }
}

#[test]
fn an_interrupted_kernel_shows_where_it_spins() {
    let child = once_ready(gpugrind().arg(&LAUNCHES.path).arg("spins"));
    // The kernel has no way to say that it has started.
    std::thread::sleep(Duration::from_secs(3));
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    let run = Run::from(child.wait_with_output().unwrap());
    assert_has(&run.stderr, "error[deadlock]: stopped by SIGTERM");
    assert_has(&run.stderr, "launches.cpp:19");
    assert_eq!(run.summary(), "1 errors, 0 warnings, 0 suppressed, 1 kernels checked");
}
