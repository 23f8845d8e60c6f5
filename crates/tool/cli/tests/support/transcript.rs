//! What a user would see on a terminal.

use std::io::{Read, Seek, Write};
use std::process::Command;

use regex_lite::Regex;

use super::Run;

/// Runs a command on `input`. Both of its streams end up in `stdout`, without gdb's prompts.
pub fn record(mut command: Command, input: &str) -> Run {
    let (mut typed, mut shown) = (tempfile::tempfile().unwrap(), tempfile::tempfile().unwrap());
    typed.write_all(input.as_bytes()).and_then(|()| typed.rewind()).unwrap();
    let run = Run::of(command.stdin(typed).stdout(shown.try_clone().unwrap()).stderr(shown.try_clone().unwrap()));
    let mut stdout = String::new();
    shown.rewind().and_then(|()| shown.read_to_string(&mut stdout)).unwrap();
    Run { stdout: stdout.replace("(gdb) ", ""), ..run }
}

/// The lines are there in this order, among others. `…` stands for any text.
#[track_caller]
pub fn assert_shows(run: &Run, expected: impl IntoIterator<Item = String>) {
    let mut lines = run.stdout.lines();
    for line in expected.into_iter().filter(|line| line != "…") {
        let pattern = Regex::new(&format!("^{}$", regex_lite::escape(&line).replace('…', ".*"))).unwrap();
        assert!(lines.any(|shown| pattern.is_match(shown.trim_end())), "missing: {line}\n{run}");
    }
}
