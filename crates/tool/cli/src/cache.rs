//! The private directory that holds this build's libraries and compiled kernels.
//!
//! Code is loaded from here, so nothing is used that another user could have written.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::StatVfsMountFlags;

use crate::carried::{self, BUILD_ID};

const OTHER_BUILDS_KEPT: usize = 3;
const KERNEL_BYTES_KEPT: u64 = 1 << 30;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// An unpacked library has this modification time, which any later write changes.
const STAMP: Duration = Duration::from_secs(1_000_000_000);

pub struct Cache {
    directory: PathBuf,
    /// Why better places were passed over.
    pub refusals: Vec<String>,
    /// Keeps other builds from pruning this one while it runs.
    _lock: File,
}

impl Cache {
    pub fn open() -> Result<Cache> {
        let mut refusals = Vec::new();
        for root in roots() {
            match prepare(&root) {
                Ok((directory, _lock)) => return Ok(Cache { directory, refusals, _lock }),
                Err(error) => refusals.push(format!("{}: {error:#}", root.display())),
            }
        }
        bail!("found no place to unpack the driver; point XDG_CACHE_HOME at one\n  {}", refusals.join("\n  "))
    }

    pub fn libraries(&self) -> PathBuf {
        self.directory.join("lib")
    }

    pub fn kernels(&self) -> PathBuf {
        self.directory.join("kernels")
    }
}

fn roots() -> Vec<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let own =
        variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME").filter(|home| home.is_dir())?.join(".cache")));
    let shared = variable("TMPDIR").into_iter().chain(["/tmp", "/var/tmp", "/dev/shm"].map(PathBuf::from));
    let name = format!("gpugrind-{}", rustix::process::geteuid().as_raw());
    own.map(|own| own.join("gpugrind")).into_iter().chain(shared.map(|shared| shared.join(&name))).collect()
}

fn prepare(root: &Path) -> Result<(PathBuf, File)> {
    let root = private_root(root)?;
    let directory = root.join(BUILD_ID);
    // One launcher unpacks or prunes at a time. Some network file systems have no locks, and renaming is enough.
    let turn = File::open(&root)?;
    let _ = turn.lock();
    for directory in [&directory, &directory.join("lib"), &directory.join("kernels")] {
        private_directory(directory)?;
    }
    let lock = File::open(&directory)?;
    let _ = lock.lock_shared();
    let mut is_due = lock.metadata()?.modified()?.elapsed().is_ok_and(|unused| unused > DAY);
    // OpenCL's loaders read the driver's path from this file.
    let vendor = format!("{}\n", directory.join("lib").join(carried::DRIVER).display());
    for (name, bytes) in carried::libraries().into_iter().chain([("gpugrind.icd", vendor.as_bytes())]) {
        let path = directory.join("lib").join(name);
        if !fs::symlink_metadata(&path).is_ok_and(|file| is_intact(&file, bytes)) {
            unpack(&path, bytes).with_context(|| format!("cannot write {name}"))?;
            is_due = true;
        }
    }
    let link = directory.join("lib").join(carried::DRIVER_LINK);
    let is_linked = || fs::read_link(&link).is_ok_and(|target| target == Path::new(carried::DRIVER));
    if !is_linked() {
        let _ = fs::remove_file(&link);
        let made = std::os::unix::fs::symlink(carried::DRIVER, &link);
        // Without locks, another launcher may have been quicker.
        if !is_linked() {
            made.with_context(|| format!("cannot write {}", carried::DRIVER_LINK))?;
        }
    }
    if is_due && lock.set_modified(SystemTime::now()).is_ok() {
        prune_builds(&root);
        prune_kernels(&directory.join("kernels"));
    }
    Ok((directory, lock))
}

fn private_root(root: &Path) -> Result<PathBuf> {
    DirBuilder::new().recursive(true).mode(0o700).create(root)?;
    let user = rustix::process::geteuid().as_raw();
    ensure!(fs::symlink_metadata(root)?.uid() == user, "it belongs to another user");
    let root = root.canonicalize()?;
    ensure!(is_private(&root.metadata()?), "other users can write there");
    for above in root.ancestors().skip(1) {
        let directory = above.metadata()?;
        let is_sticky = directory.mode() & 0o1000 != 0;
        let is_own_group = directory.gid() == user && rustix::process::getegid().as_raw() == user;
        let others_write = directory.mode() & if is_own_group { 0o002 } else { 0o022 } != 0;
        let is_safe = [0, user].contains(&directory.uid()) && (is_sticky || !others_write);
        ensure!(is_safe, "other users can write to {}", above.display());
    }
    let has_separator = root.as_os_str().as_bytes().iter().any(|byte| b" :;,$".contains(byte));
    ensure!(!has_separator, "the dynamic loader cannot take a path with a space or one of `:;,$`");
    ensure!(root.to_str().is_some(), "its path is not valid UTF-8");
    ensure!(!rustix::fs::statvfs(&root)?.f_flag.contains(StatVfsMountFlags::NOEXEC), "it is mounted noexec");
    Ok(root)
}

/// Makes the directory, or makes it anew if its contents cannot be trusted.
fn private_directory(path: &Path) -> Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() && is_private(&found) => return Ok(()),
        Ok(found) if found.is_dir() => fs::remove_dir_all(path)?,
        Ok(_) => fs::remove_file(path)?,
        Err(_) => {}
    }
    Ok(DirBuilder::new().recursive(true).mode(0o700).create(path)?)
}

fn is_private(file: &Metadata) -> bool {
    file.uid() == rustix::process::geteuid().as_raw() && file.mode() & 0o022 == 0
}

fn is_intact(file: &Metadata, bytes: &[u8]) -> bool {
    file.is_file() && is_private(file) && file.len() == bytes.len() as u64 && file.mtime() == STAMP.as_secs() as i64
}

fn unpack(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().context("no directory")?)?;
    file.as_file_mut().write_all(bytes)?;
    file.as_file().set_modified(SystemTime::UNIX_EPOCH + STAMP)?;
    file.persist(path)?;
    Ok(())
}

fn prune_builds(root: &Path) {
    let is_other_build = |path: &Path| {
        let name = path.file_name().unwrap_or_default().as_bytes();
        name.len() == BUILD_ID.len() && name.iter().all(u8::is_ascii_hexdigit) && name != BUILD_ID.as_bytes()
    };
    for (path, _) in newest_first(root).into_iter().filter(|(path, _)| is_other_build(path)).skip(OTHER_BUILDS_KEPT) {
        if File::open(&path).is_ok_and(|build| build.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(path);
        }
    }
}

fn prune_kernels(directory: &Path) {
    let mut bytes = 0;
    for (path, file) in newest_first(directory) {
        bytes += file.len();
        if bytes > KERNEL_BYTES_KEPT {
            let _ = fs::remove_file(path);
        }
    }
}

fn newest_first(directory: &Path) -> Vec<(PathBuf, Metadata)> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut entries: Vec<_> = entries.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?))).collect();
    entries.sort_by_key(|(_, file)| std::cmp::Reverse(file.modified().ok()));
    entries
}
