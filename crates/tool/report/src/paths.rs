//! How to show a path.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Without `.` and `..`, which compilers leave in.
pub fn normalized(path: &str) -> String {
    let mut clean = PathBuf::new();
    for component in Path::new(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if clean.file_name().is_some() => drop(clean.pop()),
            other => clean.push(other),
        }
    }
    // Going up from a symbolic link leads elsewhere.
    if path.contains("..") && !clean.exists() {
        clean = Path::new(path).canonicalize().unwrap_or(clean);
    }
    clean.to_string_lossy().into_owned()
}

/// Relative to the working directory, if it lies there. Source that came from a string has only a name, or
/// the one that its `#line` gives.
pub fn shown(path: &str) -> &str {
    if let Some((_, stored)) = path.split_once("/kernels/source-").filter(|(cache, _)| cache.contains("/gpugrind")) {
        return stored.split_once('/').map_or(file_name(path), |(_, named)| named);
    }
    static HERE: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| std::env::current_dir().ok().filter(|here| here.parent().is_some()));
    HERE.as_deref().and_then(|here| Path::new(path).strip_prefix(here).ok()?.to_str()).unwrap_or(path)
}
