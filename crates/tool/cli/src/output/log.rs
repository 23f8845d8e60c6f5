//! The text for people.

use std::collections::HashSet;
use std::fs::File;
use std::io::{IsTerminal, Write};
use std::path::Path;

use anstream::AutoStream;
use anyhow::{Context, Result};
use clap::ColorChoice;

use super::file::{self, Name};

#[derive(Clone, Copy)]
pub enum TextGoesTo {
    StandardError,
    StandardOutput,
}

pub struct Log {
    /// Where text goes, unless each process has its file.
    stream: File,
    per_process: Option<Name>,
    /// The processes whose files have been started.
    started: HashSet<u32>,
    main_process: u32,
    color: ColorChoice,
    has_failed: bool,
}

impl Log {
    pub fn open(name: Option<Name>, default: TextGoesTo, color: ColorChoice) -> Result<Log> {
        let main_process = std::process::id();
        let standard = match default {
            TextGoesTo::StandardError => Path::new("/dev/stderr"),
            TextGoesTo::StandardOutput => Path::new("/dev/stdout"),
        };
        let (stream, per_process) = match name {
            Some(name) if name.is_per_process() => {
                let path = name.for_process(main_process);
                let directory = path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
                rustix::fs::access(directory, rustix::fs::Access::WRITE_OK)
                    .with_context(|| format!("cannot write to {}", directory.display()))?;
                (file::create(standard)?, Some(name))
            }
            Some(name) => (file::create(&name.for_process(main_process))?, None),
            None => (file::create(standard)?, None),
        };
        Ok(Log { stream, per_process, started: HashSet::new(), main_process, color, has_failed: false })
    }

    pub(super) fn set_main_process(&mut self, pid: u32) {
        self.main_process = pid;
    }

    pub(super) fn has_failed(&self) -> bool {
        self.has_failed
    }

    pub fn is_terminal(&self) -> bool {
        self.per_process.is_none() && self.stream.is_terminal()
    }

    pub fn note(&mut self, text: &str) {
        self.write(&format!("\x1b[1mnote:\x1b[0m {text}\n"));
    }

    /// Says what could not be written, which the exit status is to show.
    pub fn fail(&mut self, text: &str) {
        self.write(&format!("gpugrind: {text}\n"));
        self.has_failed = true;
    }

    pub fn write(&mut self, text: &str) {
        self.write_for(None, text);
    }

    /// Text that cannot be written goes to standard error.
    pub fn write_for(&mut self, process: Option<u32>, text: &str) {
        let Err(error) = self.try_write(process.unwrap_or(self.main_process), text) else { return };
        // A reader that has seen enough, such as `head`, is no failure.
        if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) {
            return;
        }
        if !std::mem::replace(&mut self.has_failed, true) {
            let _ = writeln!(std::io::stderr(), "gpugrind: cannot write the log: {error:#}");
        }
        let _ = anstream::stderr().write_all(text.as_bytes());
    }

    fn try_write(&mut self, pid: u32, text: &str) -> Result<()> {
        let own = match &self.per_process {
            Some(name) if self.started.insert(pid) => Some(file::create(&name.for_process(pid))?),
            Some(name) => Some(File::options().append(true).open(name.for_process(pid))?),
            None => None,
        };
        let mut stream = own.as_ref().unwrap_or(&self.stream);
        let has_color = match self.color {
            ColorChoice::Auto => AutoStream::choice(stream) != anstream::ColorChoice::Never,
            choice => choice == ColorChoice::Always,
        };
        let text = if has_color { text.to_owned() } else { anstream::adapter::strip_str(text).to_string() };
        // One write, so that the program's own output cannot land inside a report.
        Ok(stream.write_all(text.as_bytes())?)
    }
}
