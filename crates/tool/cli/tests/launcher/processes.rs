//! Many processes, signals, and programs that end badly.

use std::io::{BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::support::{Run, gpugrind};
use crate::{FAULTS, assert_has, findings_in};

#[test]
fn repeats_are_one_finding_whose_counts_add_up() {
    let run = FAULTS.run(&[], &["overrun", "race", "overrun", "overrun"]);
    assert_eq!(run.kinds(), ["out-of-bounds", "host-race"]);
    assert_eq!(run.findings[0]["count"], 3);
    assert_eq!(run.stderr.matches("error[out-of-bounds]").count(), 1);
    assert_has(&FAULTS.run(&[], &["overrun"; 3]).stderr, "out-of-bounds at faults.cpp:12 happened 3 times in all");
}

#[test]
fn findings_beyond_the_limit_are_counted() {
    let run = FAULTS.run(&["--max-findings=1"], &["overrun", "race", "race", "leak"]);
    assert_eq!(run.kinds(), ["out-of-bounds"]);
    assert!(run.summary().starts_with("2 errors, 1 warnings"), "{run}");
    assert_has(&run.stderr, "2 more findings");
}

#[test]
fn a_killed_program_keeps_its_findings() {
    let run = FAULTS.run(&[], &["overrun", "overrun", "killed"]);
    assert_eq!(run.status.signal(), Some(libc::SIGKILL));
    assert_eq!((run.findings.len(), &run.findings[0]["count"]), (1, &2.into()));
    assert_has(&run.stderr, "killed by SIGKILL");
    assert!(run.summary().starts_with("1 errors"));
}

#[test]
fn closed_descriptors_and_forks_lose_nothing() {
    let run = FAULTS.run(&[], &["closes", "overrun", "forks"]);
    assert_eq!(run.kinds(), ["out-of-bounds", "host-crash"]);
    assert_has(&run.stderr, &format!("in process {} (faults)", run.findings[1]["processes"][0]["pid"]));
}

#[test]
fn a_crash_before_the_driver_loads_is_a_finding() {
    let run = Run::of(gpugrind().args(["sh", "-c", "kill -SEGV $$"]));
    assert_eq!(run.status.signal(), Some(libc::SIGSEGV));
    assert_has(&run.stderr, "error[host-crash]: the program died of SIGSEGV");
}

pub fn once_ready(command: &mut Command) -> Child {
    let mut child = command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap())
        .lines()
        .find(|line| line.as_ref().unwrap() == "ready")
        .unwrap()
        .unwrap();
    child
}

#[test]
fn signals_reach_the_program_and_the_summary_follows() {
    for (signal, send) in [
        (Signal::TERM, kill_process as fn(_, _) -> _),
        (Signal::TERM, kill_process_group),
        (Signal::USR1, kill_process),
    ] {
        let child = once_ready(gpugrind().arg(&FAULTS.path).args(["overrun", "hangs"]));
        send(Pid::from_child(&child), signal).unwrap();
        let run = Run::from(child.wait_with_output().unwrap());
        assert_eq!(run.status.signal(), Some(signal.as_raw()), "{run}");
        assert!(run.summary().starts_with("1 errors"), "{run}");
    }
}

#[test]
fn a_killed_launcher_leaves_its_findings_and_no_program() {
    let json = tempfile::NamedTempFile::new().unwrap();
    let mut child = once_ready(gpugrind().arg("--json").arg(json.path()).arg(&FAULTS.path).args(["overrun", "hangs"]));
    child.kill().unwrap();
    // The pipe ends only when the program has; after its sleep it would print more.
    assert_eq!(child.wait_with_output().unwrap().stdout, b"");
    assert_eq!(findings_in(json.path()).len(), 1);
}

#[test]
fn a_timeout_ends_a_program_without_a_gpu_and_its_children() {
    let run = Run::of(gpugrind().args(["--timeout=0.2", "sh", "-c", "(sleep 30; echo survived); echo survived"]));
    assert_eq!((run.status.code(), run.stdout.as_str()), (Some(1), ""));
    assert_has(&run.stderr, "error[deadlock]");
}

#[test]
fn a_full_disk_is_named_and_the_text_survives() {
    for option in ["--json=/dev/full", "--log-file=/dev/full", "--html=/dev/full"] {
        let run = Run::of(gpugrind().arg(option).arg(&FAULTS.path).arg("leak"));
        assert_eq!(run.status.code(), Some(2), "{run}");
        assert_has(&run.stderr, "No space left on device");
        assert_has(&run.stderr, "warning[leak]");
        assert!(run.summary().starts_with("0 errors, 1 warnings"));
    }
}
