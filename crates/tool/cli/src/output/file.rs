//! The files that options name.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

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

/// A file that holds the findings so far during a run, and their final form after it.
pub struct OutputFile {
    path: PathBuf,
    file: File,
    /// A stream gets only the final form.
    is_rewritable: bool,
    length: u64,
}

impl OutputFile {
    pub fn create(path: PathBuf) -> Result<OutputFile> {
        let file = create(&path)?;
        let is_rewritable =
            file.metadata()?.is_file() && !path.starts_with("/dev/stdout") && !path.starts_with("/dev/stderr");
        Ok(OutputFile { path, file, is_rewritable, length: 0 })
    }

    /// A failure leaves only whole lines behind, and shows again in `complete`.
    pub fn append(&mut self, line: &str) {
        if self.is_rewritable {
            match self.file.write_all_at(line.as_bytes(), self.length) {
                Ok(()) => self.length += line.len() as u64,
                Err(_) => drop(self.file.set_len(self.length)),
            }
        }
    }

    pub fn complete(mut self, text: &str) -> Result<()> {
        let written =
            if self.is_rewritable { self.rewrite(text.as_bytes()) } else { self.file.write_all(text.as_bytes()) };
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// Grows the file first, so that a full disk leaves the old text whole.
    fn rewrite(&mut self, text: &[u8]) -> std::io::Result<()> {
        let (over, beyond) = text.split_at(text.len().min(self.length as usize));
        self.file.write_all_at(beyond, self.length).inspect_err(|_| drop(self.file.set_len(self.length)))?;
        self.file.write_all_at(over, 0)?;
        self.file.set_len(text.len() as u64)
    }
}

/// Reads UTF-8, or UTF-16 with a byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LARGEST_INPUT + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= LARGEST_INPUT, "it is larger than 1 GiB");
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
