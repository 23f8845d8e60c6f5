//! Makes a saved launch stand in for a program.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use capture::{Capture, Error};
use protocol::{Checks, Settings};
use report::Frame;
use tempfile::TempDir;

use crate::options::Run;
use crate::profiles;

/// What a file may hold beside the memory: its code, and its two descriptions.
const MOST_OTHER_BYTES: u64 = 3 << 30;

pub struct Saved {
    /// They start the process that runs it.
    pub words: Vec<OsString>,
    /// Those of the run that saved it, as far as the file has them.
    pub settings: Settings,
    pub stacks: Vec<Vec<Frame>>,
    sources: &'static BTreeMap<String, String>,
}

/// The sources as files, for gdb.
pub struct Copies {
    /// Each path that the launch names, with its copy.
    pub paths: Vec<(&'static str, PathBuf)>,
    _directory: TempDir,
}

impl Saved {
    /// From then on, reports quote the file's sources.
    pub fn open(options: &Run) -> Result<Saved> {
        ensure!(options.program.len() == 1, "replay takes one file");
        let path = Path::new(&options.program[0]);
        Saved::read(path, options.capture_limit).with_context(|| path.display().to_string())
    }

    fn read(path: &Path, most_bytes: u64) -> Result<Saved> {
        let file = path.metadata()?;
        ensure!(!file.is_dir(), "it is a directory; name one of the files that --capture has put there");
        ensure!(file.is_file(), "not a regular file");
        // Each byte may have one that says which of its bits are written.
        let is_small = file.len() <= 2 * most_bytes + MOST_OTHER_BYTES;
        ensure!(
            is_small,
            "it is too large for a launch with {most_bytes} bytes of memory; --capture-limit raises that"
        );
        let host = Capture::read(&std::fs::read(path)?, most_bytes)?.host;
        let settings = Settings {
            checks: if host.checks.is_empty() { Checks::ALL } else { host.checks.parse().map_err(Error::Damaged)? },
            group_order: host.group_order.parse().map_err(Error::Damaged)?,
            assumes_lockstep: host.assume_lockstep,
            limits: profiles::parse("its profile".as_ref(), &host.profile)
                .map_err(|it| Error::Damaged(it.to_string()))?,
            ..Settings::default()
        };
        let stacks = serde_json::from_value(host.stacks.into()).map_err(|it| Error::Damaged(it.to_string()))?;
        let words = vec![std::env::current_exe()?.into(), "replayed".into(), "--".into(), path.into()];
        Ok(Saved { words, settings, stacks, sources: report::sources::use_only(host.sources) })
    }

    pub fn copy_sources(&self) -> Result<Copies> {
        let (directory, mut paths) = (tempfile::tempdir()?, Vec::new());
        for (number, (path, text)) in self.sources.iter().enumerate() {
            let own = directory.path().join(number.to_string());
            let copy = own.join(Path::new(path).file_name().unwrap_or("source".as_ref()));
            std::fs::create_dir(own).and_then(|()| std::fs::write(&copy, text)).context("cannot unpack its sources")?;
            paths.push((path.as_str(), copy));
        }
        Ok(Copies { paths, _directory: directory })
    }
}
