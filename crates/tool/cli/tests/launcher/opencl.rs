//! OpenCL's own clients, and Oclgrind's options.

use crate::assert_has;
use crate::support::{Run, gpugrind, python, repository};

#[test]
fn clinfo_lists_the_device_without_an_error() {
    let run = Run::of(gpugrind().arg("clinfo"));
    assert_has(&run.stdout, "gpugrind GPU");
    assert!(!run.stdout.contains(": error "), "{run}");
    assert!(run.summary().starts_with("0 errors"), "{run}");
}

#[test]
fn unreadable_settings_end_the_process_and_absent_ones_are_the_defaults() {
    let run = Run::of(gpugrind().args(["env", r#"GPUGRIND_SETTINGS={"devices":"two"}"#, "clinfo", "--list"]));
    assert_eq!((run.status.code(), run.stdout.as_str()), (Some(2), ""), "{run}");
    assert_has(&run.stderr, "gpugrind: cannot read the settings in GPUGRIND_SETTINGS: invalid type");
    let run = Run::of(gpugrind().args(["--devices=2", "env", "-u", "GPUGRIND_SETTINGS", "clinfo", "--list"]));
    assert_eq!(run.stdout.matches("gpugrind GPU").count(), 1, "{run}");
}

#[test]
fn oclgrinds_options_set_the_limits() {
    let checks = ["--check-api", "--data-races", "--uninitialized", "--uniform-writes", "--max-errors", "5"];
    let limits =
        ["--max-wgsize", "128", "--compute-units", "3", "--global-mem-size", "4096000", "--constant-mem-size", "777"];
    let run = Run::of(gpugrind().args(checks).args(limits).args(["clinfo", "--raw"]));
    let words = run.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    for limit in
        ["MAX_WORK_GROUP_SIZE 128 ", "MAX_COMPUTE_UNITS 3 ", "GLOBAL_MEM_SIZE 4096000 ", "CONSTANT_BUFFER_SIZE 777 "]
    {
        assert_has(&words, limit);
    }
}

#[test]
fn pyopencl_computes_what_numpy_does() {
    let script = repository().join("tests/programs/pyopencl_arrays.py");
    let run = Run::of(gpugrind().arg(python()).arg(script).env("PYOPENCL_NO_CACHE", "1"));
    assert_eq!(run.stdout, "ok\n", "{run}");
    // Its scan reads global memory that another work-item wrote, behind a barrier that fences only local memory.
    let mut findings = run.stderr.lines().filter(|line| line.starts_with("error[") || line.starts_with("warning["));
    assert!(findings.all(|line| line.starts_with("error[data-race]") && line.contains("partial_scan_buffer")), "{run}");
}
