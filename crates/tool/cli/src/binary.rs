//! What an executable or library says about how it was built.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use object::{Object, ObjectSection, ReadCache};
use quirks::dpcpp::{BUNDLE_PREFIX, Form};
use quirks::libomptarget;

pub struct Binary {
    pub targets: Vec<String>,
    /// Whether it has OpenMP's `target` regions.
    pub has_regions: bool,
    pub has_debug_information: bool,
    pub is_dynamic: bool,
    pub changes_user: bool,
}

impl Binary {
    /// Nothing if it is not an object file.
    pub fn inspect(path: &Path) -> Option<Binary> {
        let mode = path.metadata().ok().filter(|file| file.is_file())?.mode();
        let cache = ReadCache::new(File::open(path).ok()?);
        let file = object::File::parse(&cache).ok()?;
        let targets =
            file.sections().filter_map(|section| Some(section.name().ok()?.strip_prefix(BUNDLE_PREFIX)?.to_owned()));
        Some(Binary {
            targets: targets.collect(),
            has_regions: file
                .sections()
                .any(|it| it.name().is_ok_and(|it| it.starts_with(libomptarget::BUNDLE_PREFIX))),
            has_debug_information: file.has_debug_symbols() || file.gnu_debuglink().is_ok_and(|link| link.is_some()),
            is_dynamic: file.section_by_name(".interp").is_some(),
            changes_user: mode & 0o6000 != 0,
        })
    }

    /// Whether it has kernels, but only for processors that are no Intel GPU.
    pub fn is_for_other_processors(&self) -> bool {
        !self.targets.is_empty() && self.targets.iter().all(|target| Form::of_target(target) == Form::Foreign)
    }
}

/// The SPIR-V of a file's kernels.
pub fn modules_in(path: &Path) -> Result<Vec<Vec<u8>>> {
    ensure!(path.metadata()?.is_file(), "not a file");
    let bytes = std::fs::read(path)?;
    if images::is_image(&bytes) {
        return Ok(vec![images::module(&bytes)?]);
    }
    let Some(binary) = Binary::inspect(path) else { bail!("neither SPIR-V nor a whole executable or library") };
    ensure!(!binary.targets.is_empty() || binary.has_regions, "it holds no SYCL kernels of its own");
    ensure!(!binary.is_for_other_processors(), "it holds no SPIR-V; build it with -fsycl-targets=spir64");
    // A program with both has the same kernels in each.
    let plain = images::modules(&bytes, Form::Spirv)?;
    let sycl = if plain.is_empty() { images::modules(&bytes, Form::IntelGpu)? } else { plain };
    Ok([sycl, images::region_modules(&bytes)?].concat())
}

/// The file that starting `program` would run.
pub fn locate(program: &Path) -> Option<PathBuf> {
    if program.as_os_str().as_encoded_bytes().contains(&b'/') {
        return program.exists().then(|| program.to_owned());
    }
    which::which(program).ok()
}

pub fn is_executable(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}
