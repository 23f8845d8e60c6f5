//! Completes the launches that the driver has saved, with what only the launcher knows.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use capture::Host;
use protocol::{Capturing, Draft, Settings};
use report::Frame;
use rustix::fs::Access;
use tempfile::TempPath;

use crate::profiles;

const LONGEST_NAME: usize = 40;

/// Fails early, before a long run, if nothing can be saved there.
pub fn prepare(directory: &Path, most_bytes: u64) -> Result<Capturing> {
    let make = || {
        std::fs::create_dir_all(directory)?;
        rustix::fs::access(directory, Access::WRITE_OK | Access::EXEC_OK)?;
        let directory = directory.canonicalize()?;
        ensure!(directory.to_str().is_some(), "its path is not valid UTF-8");
        Ok(Capturing { directory, most_bytes })
    };
    make().with_context(|| format!("cannot save launches in {}", directory.display()))
}

/// Gives the file its last part and its name. It returns a note that says how to replay it.
pub fn complete(settings: &Settings, program: &str, draft: &Draft, stacks: Vec<Vec<Frame>>) -> Result<String> {
    let directory = &settings.capturing.as_ref().context("the run has no --capture")?.directory;
    let unfinished = TempPath::try_from_path(directory.join(draft.file.file_name().context("it has no name")?))?;
    let host = Host {
        gpugrind: env!("CARGO_PKG_VERSION").into(),
        program: program.into(),
        profile: profiles::written(&settings.limits),
        checks: settings.checks.names().join(","),
        group_order: settings.group_order.to_string(),
        assume_lockstep: settings.assumes_lockstep,
        sources: report::sources::to_carry(stacks.iter().flatten().flat_map(|frame| &frame.file).chain(&draft.sources)),
        stacks: stacks.iter().map(serde_json::to_value).collect::<Result<_, _>>()?,
    };
    capture::append_host(File::options().append(true).open(&unfinished)?, &host)?;
    let path = give_name(unfinished, directory, &stem(&draft.kernel, program))?;
    let shown = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(&path);
    let shown = if shown.as_os_str().as_encoded_bytes().starts_with(b"-") { &path } else { shown };
    Ok(format!("the launch is saved; to run it alone: gpugrind replay {}", shlex::try_quote(&shown.to_string_lossy())?))
}

/// The kernel's name if that is a plain one, and otherwise the program's.
fn stem(kernel: &str, program: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
    let readable = report::names::readable(kernel);
    let last = readable.split('<').next().and_then(|name| name.rsplit("::").next()).unwrap_or_default();
    let is_named = !last.is_empty() && last.chars().all(is_plain) && !quirks::is_system_function(&readable);
    let name = if is_named { last } else { program.rsplit('/').next().unwrap_or_default() };
    name.chars().map(|letter| if is_plain(letter) { letter } else { '_' }).take(LONGEST_NAME).collect()
}

/// It takes the first number that is free, so what earlier runs have saved stays.
fn give_name(mut unfinished: TempPath, directory: &Path, stem: &str) -> Result<PathBuf> {
    let mut number = 1;
    loop {
        let path = directory.join(format!("{stem}-{number}.launch"));
        match unfinished.persist_noclobber(&path) {
            Err(refusal) if refusal.error.kind() == ErrorKind::AlreadyExists => {
                (unfinished, number) = (refusal.path, number + 1)
            }
            result => return Ok(result.map(|()| path)?),
        }
    }
}
