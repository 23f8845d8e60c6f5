//! What gpugrind does besides running programs.

mod devices;
mod doctor;
mod explain;
mod inspect;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::CommandFactory;

use crate::cache::Cache;
use crate::driver::Driver;
use crate::options::{Command, Options, Output};
use crate::output::{Outputs, TextGoesTo, read_text};

/// Returns the exit status.
pub fn execute(command: Command) -> Result<u8> {
    let mut text = Vec::new();
    let mut status = 0;
    match command {
        Command::Replay(options) => return crate::run::replay(&options),
        Command::Replayed { file } => return replayed(&file),
        Command::Report { files, output } => return merge(&files, &output),
        Command::Explain { kind } => text = kind.map_or_else(explain::list, explain::page).into_bytes(),
        Command::Devices { profile } => text = devices::show(profile.as_deref())?.into_bytes(),
        Command::Inspect { file, device } => status = inspect::show(&file, &device, &mut text)?,
        Command::Doctor { program } => status = doctor::examine(program.as_deref(), &mut text)?,
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Options::command(), "gpugrind", &mut text)
        }
        Command::Manual => clap_mangen::Man::new(Options::command()).render(&mut text)?,
    }
    match std::io::stdout().write_all(&text) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(status),
    }
}

/// The driver of this process reports to the launcher, as that of any program does.
fn replayed(file: &Path) -> Result<u8> {
    let name = || file.display().to_string();
    let refusal = Driver::load(&Cache::open()?)?.replay(&std::fs::read(file).with_context(name)?)?;
    refusal.map_or(Ok(0), |reason| Err(anyhow!(reason).context(name())))
}

fn merge(files: &[PathBuf], output: &Output) -> Result<u8> {
    // All are read first, since an output may replace one of them.
    let mut reports = Vec::new();
    for path in files {
        let text = read_text(path).with_context(|| format!("cannot read {}", path.display()))?;
        reports.extend(report::json::parse(&text).with_context(|| path.display().to_string())?);
    }
    let mut outputs = Outputs::open(output, None, TextGoesTo::StandardOutput, false)?;
    reports.iter_mut().for_each(|report| outputs.libraries.mark(report));
    outputs.publish(reports);
    let names: Vec<_> = files.iter().map(|path| path.to_string_lossy()).collect();
    Ok(outputs.finish(&names.join(" "), None, None))
}
