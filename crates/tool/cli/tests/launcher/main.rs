//! The launcher as its users meet it, with the real programs that they use beside it.

mod ahead_of_time;
mod cache;
mod clients;
mod commands;
mod compiling;
mod coverage;
mod cuda;
mod damaged_launches;
mod devices;
mod efficiency;
mod formats;
mod gdb;
mod kernels;
mod observing;
mod odd_processes;
mod old_hosts;
mod opencl;
mod opencl_cache;
mod outputs;
mod own_code;
mod packages;
mod processes;
mod python;
mod released;
mod replay;
mod stacks;
#[path = "../support/mod.rs"]
mod support;
mod suppressions;
mod tutorial;
mod usage;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use support::{Program, Run, repository};

/// Makes findings without a kernel, so it builds and runs quickly.
static FAULTS: LazyLock<Program> = LazyLock::new(|| Program::named("faults.cpp"));

fn text_of(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

fn findings_in(path: impl AsRef<Path>) -> Vec<Value> {
    support::findings_of(&text_of(path))
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

/// Gives what it has printed.
#[track_caller]
fn succeeds(command: &mut Command) -> String {
    let run = Run::of(command);
    assert!(run.status.success(), "{command:?}\n{run}");
    run.stdout
}

/// Where LLVM, clang and the old C library are.
fn toolchain() -> PathBuf {
    succeeds(Command::new(repository().join("scripts/setup")).arg("--build")).trim().into()
}
