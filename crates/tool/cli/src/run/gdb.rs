//! Puts gdb between the launcher and the program.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::environment::Change;
use crate::binary;

/// The words that start gdb, and its own environment. The script there gives the program its `changes`, and shows the
/// second file of each of `sources` for the first.
pub fn around(
    program: &[OsString],
    changes: &[Change],
    sources: &[(&str, PathBuf)],
) -> Result<(Vec<OsString>, Vec<Change>)> {
    ensure!(binary::locate("gdb".as_ref()).is_some(), "--gdb needs gdb, which is not on PATH");
    let changes: Vec<_> =
        changes.iter().map(|(name, value)| (name, value.as_ref().map(|it| it.to_string_lossy()))).collect();
    let script = [include_str!("prepare_gdb.py"), quirks::dpcpp::GDB_SCRIPT].join("\n");
    let environment = vec![
        ("GPUGRIND_GDB_ENVIRONMENT", Some(serde_json::to_string(&changes)?.into())),
        ("GPUGRIND_GDB_LIBRARIES", Some(serde_json::to_string(&Vec::from_iter(quirks::sources_to_skip()))?.into())),
        ("GPUGRIND_GDB_SOURCES", Some(serde_json::to_string(sources)?.into())),
        ("GPUGRIND_GDB_SCRIPT", Some(script.into())),
    ];
    let words = ["gdb", "-q", "-iex", "python import os; exec(os.environ['GPUGRIND_GDB_SCRIPT'], {})", "--args"];
    Ok((words.into_iter().map(OsString::from).chain(program.iter().cloned()).collect(), environment))
}
