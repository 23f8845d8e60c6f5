//! Compiled source, prepared kernels and machine code on disk, by content.
//!
//! An entry appears by a rename, so concurrent runs see all of it or none, and starts with a checksum, so a damaged one
//! is made again. The launcher provides a folder that only this user can write, one for each build of gpugrind,
//! and keeps its size within bounds.

use std::fs;
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use protocol::Settings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

/// A hash of all that an entry depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key(u128);

impl Key {
    /// The key of something that also depends on `more`.
    #[must_use]
    pub fn with(self, more: &impl Hash) -> Key {
        let mut hasher = Xxh3Default::new();
        hasher.write_u128(self.0);
        more.hash(&mut hasher);
        Key(hasher.digest128())
    }

    fn path_in(self, folder: &Path) -> PathBuf {
        folder.join(format!("{:032x}", self.0))
    }
}

/// The entry for a key, which is made and stored if there is none. Errors are not kept. While the compiler's steps are
/// being dumped, the cache is left out, so that they all run.
pub fn get_or_make<T: Serialize + DeserializeOwned, E>(
    settings: &Settings,
    key: Key,
    make: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    match folder(settings) {
        Some(folder) => get_or_make_in(folder, key, make),
        None => make(),
    }
}

/// The entry for a key, if there is one.
pub fn get<T: DeserializeOwned>(settings: &Settings, key: Key) -> Option<T> {
    read(&key.path_in(folder(settings)?), key)
}

/// Stores the entry for a key, in place of any that there is.
pub fn replace(settings: &Settings, key: Key, value: &impl Serialize) {
    let _ = folder(settings).map(|folder| write(folder, &key.path_in(folder), key, value));
}

fn folder(settings: &Settings) -> Option<&Path> {
    settings.cache_dir.as_deref().filter(|_| std::env::var_os("GPUGRIND_DUMP").is_none())
}

fn get_or_make_in<T: Serialize + DeserializeOwned, E>(
    folder: &Path,
    key: Key,
    make: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    let path = key.path_in(folder);
    if let Some(known) = read(&path, key) {
        return Ok(known);
    }
    let made = make()?;
    // Without room or permission, the kernel is compiled again next time.
    let _ = write(folder, &path, key, &made);
    Ok(made)
}

fn read<T: DeserializeOwned>(path: &Path, key: Key) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    let (checksum, content) = bytes.split_first_chunk()?;
    (u128::from_le_bytes(*checksum) == xxh3_128(content) ^ key.0).then(|| postcard::from_bytes(content).ok())?
}

fn write(folder: &Path, path: &Path, key: Key, value: &impl Serialize) -> io::Result<()> {
    let content = postcard::to_stdvec(value).map_err(io::Error::other)?;
    write_whole(folder, path, &[&(xxh3_128(&content) ^ key.0).to_le_bytes()[..], &content].concat())
}

/// Writes a file in that folder, so that other threads and processes see all of it or none.
pub fn write_whole(folder: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = NamedTempFile::new_in(folder)?;
    draft.write_all(bytes)?;
    Ok(draft.persist(path).map(drop)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_entry_is_made_again() {
        let folder = tempfile::tempdir().unwrap();
        let key = Key::default().with(&"kernel");
        let get = |fresh: u32| get_or_make_in(folder.path(), key, || Ok::<_, ()>(vec![fresh; 100])).unwrap()[0];
        assert_eq!((get(1), get(2)), (1, 1));

        let entry = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
        let mut bytes = fs::read(&entry).unwrap();
        bytes[40] ^= 1;
        fs::write(&entry, &bytes).unwrap();
        assert_eq!((get(3), get(4)), (3, 3));
    }
}
