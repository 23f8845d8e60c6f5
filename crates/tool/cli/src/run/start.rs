//! Starts the program, or says in one line why not.

use std::ffi::OsString;
use std::fmt;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use sys::signal::relay::Relay;

use super::environment::Change;
use crate::binary;

#[derive(Debug)]
pub struct CannotStart {
    program: PathBuf,
    cause: std::io::Error,
}

pub fn start(words: &[OsString], environment: Vec<Change>, signals: &Relay) -> Result<Child, CannotStart> {
    let failure = |cause| CannotStart { program: PathBuf::from(&words[0]), cause };
    // The C library would hand such a file to the shell.
    if binary::locate(words[0].as_ref()).is_some_and(|path| binary::is_executable(&path) && is_data(&path)) {
        return Err(failure(std::io::Error::from_raw_os_error(libc::ENOEXEC)));
    }
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    for (name, value) in environment {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    let restore_signals = signals.restorer();
    let prepare = move || {
        restore_signals();
        // Nobody would hear of the program's findings.
        Ok(rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?)
    };
    // SAFETY: the closure only makes system calls.
    unsafe { command.pre_exec(prepare) }.spawn().map_err(failure)
}

/// Whether a file is neither a script nor a program for this machine.
fn is_data(path: &Path) -> bool {
    let mut head = [0; 64];
    let Ok(length) = std::fs::File::open(path).and_then(|mut file| std::io::Read::read(&mut file, &mut head)) else {
        return false;
    };
    let is_program = head.starts_with(b"\x7fELF") && matches!(head[16], 2 | 3) && length == head.len();
    head[..length].contains(&0) && !head.starts_with(b"#!") && !is_program
}

impl CannotStart {
    /// As a shell has it.
    pub fn status(&self) -> u8 {
        if self.cause.kind() == ErrorKind::NotFound { 127 } else { 126 }
    }
}

impl fmt::Display for CannotStart {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let program = self.program.display();
        write!(out, "cannot run {program}: ")?;
        match self.cause.kind() {
            ErrorKind::NotFound if binary::locate(&self.program).is_some() => {
                out.write_str("its interpreter was not found")
            }
            ErrorKind::NotFound if self.program.is_file() => {
                write!(out, "not found on PATH; did you mean ./{program}?")
            }
            ErrorKind::NotFound => out.write_str("program not found (no such file)"),
            _ if self.program.is_dir() => out.write_str("it is a directory"),
            ErrorKind::PermissionDenied => out.write_str("not executable (permission denied)"),
            _ if self.cause.raw_os_error() == Some(libc::ENOEXEC) => {
                out.write_str("not an executable for this machine")
            }
            _ => self.cause.fmt(out),
        }
    }
}

impl std::error::Error for CannotStart {}
