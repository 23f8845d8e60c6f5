//! Reports about calls from Python.

use std::fs;

use crate::assert_has;
use crate::support::{Run, gpugrind, python};

const SCRIPT: &str = "\
import ctypes
ze = ctypes.PyDLL('libze_loader.so.1')
def release():
    ze.zeContextDestroy(None)
ze.zeInit(0)
release()
";

#[test]
fn a_report_shows_the_lines_of_the_script() {
    let here = tempfile::tempdir().unwrap();
    fs::write(here.path().join("script.py"), SCRIPT).unwrap();
    let run = Run::of(gpugrind().args([python(), "script.py"]).current_dir(&here));
    assert_has(&run.stderr, "--> script.py:4");
    assert_has(&run.stderr, "`<module>` at script.py:6");
}

#[test]
fn a_program_that_is_an_installed_package_shows_its_own_lines() {
    let here = tempfile::tempdir().unwrap();
    fs::create_dir(here.path().join("site-packages")).unwrap();
    fs::write(here.path().join("site-packages/tool.py"), SCRIPT).unwrap();
    let run = Run::of(gpugrind().args([python(), "site-packages/tool.py"]).current_dir(&here));
    assert_has(&run.stderr, "`release` at site-packages/tool.py:4");
    assert_has(&run.stderr, "`<module>` at site-packages/tool.py:6");
}

#[test]
fn a_call_that_lets_go_of_the_lock_shows_them_too_beside_a_busy_thread() {
    let here = tempfile::tempdir().unwrap();
    let busy =
        "import threading; threading.Thread(target=lambda: [0 for _ in iter(int, 1) if 0], daemon=True).start(); ";
    fs::write(here.path().join("größe.py"), busy.to_owned() + &SCRIPT.replace("PyDLL", "CDLL")).unwrap();
    let run = Run::of(gpugrind().args([python(), "größe.py"]).current_dir(&here));
    assert_has(&run.stderr, "--> größe.py:4");
    assert_has(&run.stderr, "`<module>` at größe.py:6");
}
