//! Compiles with the clang that `GPUGRIND_CLANG` names. Nothing is cached, since it is not known what that reads.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

/// LLVM reads the assembly of its own and earlier versions. Before 15, pointers had types.
const VERSIONS: std::ops::RangeInclusive<u32> = 15..=22;
const FIXED: &str = "-xcl --target=spir64 -S -emit-llvm -o - -g -O1 -Xclang -disable-llvm-passes -fno-strict-aliasing \
                     -fno-color-diagnostics -fno-crash-diagnostics -fno-discard-value-names";

pub fn compile(program: &Path, extensions: &str, arguments: &[String]) -> io::Result<clang::Output> {
    let refusal =
        |why: &dyn std::fmt::Display| io::Error::other(format!("GPUGRIND_CLANG={}: {why}", program.display()));
    let run = |command: &mut Command| {
        command.env_remove("LD_PRELOAD").stdin(Stdio::null()).output().map_err(|error| refusal(&error))
    };
    let version = String::from_utf8_lossy(&run(Command::new(program).arg("-dumpversion"))?.stdout).into_owned();
    let version = version.split('.').next().and_then(|major| major.trim().parse().ok());
    let version = version.filter(|it| VERSIONS.contains(it)).ok_or_else(|| refusal(&"it is no clang from 15 to 22"))?;
    let mut command = Command::new(program);
    command.args(FIXED.split(' ')).args(["-Xclang", extensions]).args(arguments);
    if version < 17 {
        command.args(["-Xclang", "-opaque-pointers"]);
    }
    let output = run(&mut command)?;
    let [assembly, log] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    match output.status.code() {
        Some(code @ (0 | 1)) => Ok(clang::Output { log, assembly: (code == 0).then_some(assembly) }),
        _ => Err(refusal(&log)),
    }
}
