//! The files of one build: those that the program has passed as text, in front of the host's.

use std::collections::BTreeMap;
use std::fs;
use std::hash::Hash;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use clang::Entry;

const LARGEST_HEADER: u64 = 256 << 20;

/// The `identity` of an entry that is not the host's starts with this.
const NO_DEVICE: u64 = u64::MAX - 1;

#[derive(Hash)]
pub struct Files<'a> {
    copies: &'a Path,
    passed: BTreeMap<PathBuf, String>,
}

impl Files<'_> {
    /// What is passed for a path in that directory also goes there, for reports to quote. The build does without it.
    pub fn with_copies_in(copies: &Path) -> Files<'_> {
        Files { copies, passed: BTreeMap::new() }
    }

    pub fn pass(&mut self, path: &Path, text: &str) {
        if path.starts_with(self.copies) {
            let _ = store(path, text);
        }
        self.passed.insert(path.into(), text.into());
    }

    pub fn find(&self, path: &Path) -> io::Result<Entry> {
        let on_disk = fs::metadata(path);
        let identity = |file: &fs::Metadata| [file.dev(), file.ino()];
        let Some((number, (own, text))) = self.passed.iter().enumerate().find(|(_, (own, _))| own.starts_with(path))
        else {
            let file = on_disk?;
            // A device or a pipe may never end.
            if !file.is_dir() && (!file.is_file() || file.len() > LARGEST_HEADER) {
                return Err(io::Error::from_raw_os_error(if file.is_file() { libc::EFBIG } else { libc::ENOTSUP }));
            }
            return Ok(Entry {
                identity: identity(&file),
                text: (!file.is_dir()).then(|| fs::read(path)).transpose()?,
            });
        };
        let made_up = [NO_DEVICE, (number as u64) << 32 | path.components().count() as u64];
        let identity = on_disk.as_ref().map_or(made_up, identity);
        Ok(Entry { identity, text: (own == path).then(|| text.clone().into()) })
    }
}

/// A name for something that is stored by its content.
pub fn digest(value: impl Hash) -> String {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    value.hash(&mut hasher);
    format!("{:016x}", std::hash::Hasher::finish(&hasher))
}

/// Other threads and processes see all of the file or none.
pub fn store(path: &Path, text: &str) -> io::Result<()> {
    if fs::read(path).is_ok_and(|stored| stored == text.as_bytes()) {
        return Ok(());
    }
    let directory = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(directory)?;
    cache::write_whole(directory, path, text.as_bytes())
}
