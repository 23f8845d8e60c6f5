//! Builds test programs and runs them under the real launcher.

// Each test binary uses its own part of this.
#![allow(dead_code, unused_imports)]

mod build;
mod case;
mod gist;
pub mod replay;
mod run;
pub mod transcript;

use std::path::{Path, PathBuf};

pub use build::{ICPX, Program, user_cache};
pub use case::Case;
pub use gist::gists;
pub use run::{Run, findings_of, gpugrind, masked};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(3).unwrap()
}

/// The C and C++ programs in a directory of the repository.
pub fn sources_in(directory: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(repository().join(directory)).unwrap().map(|entry| entry.unwrap().path());
    let mut sources: Vec<_> =
        entries.filter(|path| path.extension().is_some_and(|end| end == "c" || end == "cpp")).collect();
    sources.sort();
    sources
}

pub fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

/// One that has the modules which the tests use.
pub fn python() -> &'static str {
    static CHOSEN: std::sync::LazyLock<Option<String>> =
        std::sync::LazyLock::new(|| std::env::var("GPUGRIND_TEST_PYTHON").ok());
    CHOSEN.as_deref().unwrap_or("/usr/bin/python3")
}
