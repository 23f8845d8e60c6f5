//! Reports about calls from Python.

use std::fs;

use crate::assert_has;
use crate::support::{Run, gpugrind};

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
    let run = Run::of(gpugrind().args(["/usr/bin/python3", "script.py"]).current_dir(&here));
    assert_has(&run.stderr, "--> script.py:4");
    assert_has(&run.stderr, "`<module>` at script.py:6");
}
