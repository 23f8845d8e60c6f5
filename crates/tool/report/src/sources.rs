//! The texts of source files: this machine's, or those that a saved launch carries.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use crate::{Frame, paths};

const LARGEST_SOURCE: u64 = 64 << 20;

/// A launcher replays one file, and every format has to quote from that.
static CARRIED: OnceLock<BTreeMap<String, String>> = OnceLock::new();

/// From now on these are the only files, so a path in a saved launch leads to nothing on this machine.
pub fn use_only(texts: BTreeMap<String, String>) -> &'static BTreeMap<String, String> {
    CARRIED.get_or_init(|| texts)
}

pub(crate) fn read(path: &str) -> Option<String> {
    if let Some(carried) = CARRIED.get() {
        return carried.get(path).cloned();
    }
    std::fs::metadata(path).ok().filter(|file| file.is_file() && file.len() <= LARGEST_SOURCE)?;
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into())
}

/// Those of some files that can be read and are not the system's, as [`use_only`] takes them.
pub fn to_carry<'a>(files: impl IntoIterator<Item = &'a String>) -> BTreeMap<String, String> {
    let is_carried = |path: &String| !Frame { file: Some(path.clone()), ..Frame::default() }.is_systems();
    let paths = std::collections::BTreeSet::from_iter(files).into_iter().map(|path| paths::normalized(path));
    paths.filter(is_carried).filter_map(|path| Some((path.clone(), read(&path)?))).collect()
}
