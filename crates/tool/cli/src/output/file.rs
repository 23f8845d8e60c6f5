//! The files that options name.

use std::ffi::OsString;
use std::fs::{File, Permissions};
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::Access;
use tempfile::NamedTempFile;

const LARGEST_INPUT: u64 = 1 << 30;

/// A file name, in pieces between which the process id goes.
pub struct Name(Vec<Vec<u8>>);

impl Name {
    /// Expands `%q{VARIABLE}` and `%%`.
    pub fn new(pattern: &Path) -> Result<Name> {
        let (mut pieces, mut piece) = (Vec::new(), Vec::new());
        let mut rest = pattern.as_os_str().as_bytes();
        loop {
            rest = match rest {
                [] => break,
                [b'%', b'p', rest @ ..] => {
                    pieces.push(std::mem::take(&mut piece));
                    rest
                }
                [b'%', b'q', b'{', rest @ ..] => {
                    let context = |problem| format!("in the file name {}, {problem}", pattern.display());
                    let end =
                        rest.iter().position(|byte| *byte == b'}').context(context("`%q{` is not closed".into()))?;
                    let variable = String::from_utf8_lossy(&rest[..end]);
                    piece.extend(
                        std::env::var_os(&*variable).context(context(format!("{variable} is not set")))?.as_bytes(),
                    );
                    &rest[end + 1..]
                }
                [b'%', byte @ b'%', rest @ ..] | [byte, rest @ ..] => {
                    piece.push(*byte);
                    rest
                }
            };
        }
        pieces.push(piece);
        Ok(Name(pieces))
    }

    pub fn is_per_process(&self) -> bool {
        self.0.len() > 1
    }

    pub fn for_process(&self, pid: u32) -> PathBuf {
        OsString::from_vec(self.0.join(pid.to_string().as_bytes())).into()
    }
}

/// Opens a file for writing. A standard stream keeps its position and what it holds.
pub fn create(path: &Path) -> Result<File> {
    let file = match path.to_str() {
        Some("/dev/stdout") => std::io::stdout().as_fd().try_clone_to_owned().map(File::from),
        Some("/dev/stderr") => std::io::stderr().as_fd().try_clone_to_owned().map(File::from),
        _ => File::create(path),
    };
    file.with_context(|| format!("cannot write {}", path.display()))
}

/// The regular file that writing to a path would make or replace. There is none for a stream or a device.
fn target_of(path: &Path) -> Option<PathBuf> {
    const MOST_LINKS: usize = 40;
    if path.starts_with("/dev") && !path.starts_with("/dev/shm") || path.metadata().is_ok_and(|it| !it.is_file()) {
        return None;
    }
    let linked = |path: &PathBuf| Some(path.parent()?.join(path.read_link().ok()?));
    let end = std::iter::successors(std::path::absolute(path).ok(), linked).take(MOST_LINKS).last()?;
    Some(end.parent()?.canonicalize().ok()?.join(end.file_name()?))
}

/// Each path comes with its option.
pub fn ensure_distinct(paths: &[(&str, Option<PathBuf>)]) -> Result<()> {
    let files = Vec::from_iter(paths.iter().filter_map(|(option, path)| Some((option, target_of(path.as_ref()?)?))));
    for (number, (option, file)) in files.iter().enumerate() {
        if let Some((earlier, _)) = files[..number].iter().find(|(_, other)| other == file) {
            bail!("{earlier} and {option} both name {}; each format needs a file of its own", file.display());
        }
    }
    Ok(())
}

/// A file that is replaced whole or not at all. What it held stays until there is something to put in its place.
pub struct OutputFile {
    path: PathBuf,
    kind: Destination,
}

enum Destination {
    /// It gets only the final form.
    Stream(File),
    /// With the findings so far and their length, once there are any.
    Replaced { target: PathBuf, so_far: Option<(File, u64)> },
}

impl OutputFile {
    pub fn create(path: PathBuf) -> Result<OutputFile> {
        let is_protected = |target: &PathBuf| target.exists() && rustix::fs::access(target, Access::WRITE_OK).is_err();
        let kind = match target_of(&path).filter(|target| !is_protected(target) && draft_beside(target).is_ok()) {
            Some(target) => Destination::Replaced { target, so_far: None },
            None => Destination::Stream(create(&path)?),
        };
        Ok(OutputFile { path, kind })
    }

    /// A failure leaves only whole lines behind, and shows again in `complete`.
    pub fn append(&mut self, line: &str) {
        match &mut self.kind {
            Destination::Stream(_) => {}
            Destination::Replaced { so_far: Some((file, length)), .. } => {
                match file.write_all_at(line.as_bytes(), *length) {
                    Ok(()) => *length += line.len() as u64,
                    Err(_) => drop(file.set_len(*length)),
                }
            }
            Destination::Replaced { target, so_far } => {
                *so_far = replace(target, line).ok().map(|it| (it, line.len() as u64))
            }
        }
    }

    pub fn complete(self, text: &str) -> Result<()> {
        let written = match self.kind {
            Destination::Stream(mut stream) => stream.write_all(text.as_bytes()),
            Destination::Replaced { target, .. } => replace(&target, text).map(drop),
        };
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn draft_beside(target: &Path) -> std::io::Result<NamedTempFile> {
    let directory = target.parent().unwrap_or(target);
    tempfile::Builder::new().prefix(".gpugrind-").permissions(Permissions::from_mode(0o666)).tempfile_in(directory)
}

fn replace(target: &Path, text: &str) -> std::io::Result<File> {
    let mut draft = draft_beside(target)?;
    draft.write_all(text.as_bytes())?;
    if let Ok(old) = target.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    match draft.persist(target) {
        // A file that is mounted by itself, as into a container, cannot be renamed over.
        Err(refusal) if refusal.error.kind() == std::io::ErrorKind::ResourceBusy => {
            File::create(target).and_then(|mut file| file.write_all(text.as_bytes()).map(|()| file))
        }
        result => Ok(result?),
    }
}

/// Reads UTF-8, or UTF-16 with a byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    // A pipe does not say how long it is.
    let fits = file.metadata()?.len() <= LARGEST_INPUT
        && file.take(LARGEST_INPUT + 1).read_to_end(&mut bytes)? as u64 <= LARGEST_INPUT;
    ensure!(fits, "it is larger than 1 GiB");
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
