//! Where the driver is unpacked, and when it is not trusted.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use crate::assert_has;
use crate::support::{Run, gpugrind};

/// A home and a temporary directory of its own.
struct User(TempDir);

impl User {
    fn new() -> User {
        let user = User(tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir().unwrap());
        for name in ["home", "tmp"] {
            fs::create_dir(user.path(name)).unwrap();
            set_mode(&user.path(name), 0o755);
        }
        user
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn run(&self, command: &mut Command) -> Run {
        Run::of(command.env_remove("XDG_CACHE_HOME").env("HOME", self.path("home")).env("TMPDIR", self.path("tmp")))
    }

    fn driver(&self) -> PathBuf {
        let run = self.run(gpugrind().args(["printenv", "ZE_ENABLE_ALT_DRIVERS"]));
        assert!(run.status.success(), "{run}");
        run.stdout.trim().into()
    }
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
fn it_is_private_and_unpacked_once() {
    let user = User::new();
    let driver = user.driver();
    for path in driver.ancestors().take_while(|path| *path != user.path("home")) {
        assert_eq!(path.metadata().unwrap().mode() & 0o077, 0, "{}", path.display());
    }
    let changed = || driver.metadata().map(|file| (file.ino(), file.ctime(), file.ctime_nsec())).unwrap();
    let before = changed();
    assert_eq!((user.driver(), changed()), (driver.clone(), before));
}

#[test]
fn what_was_changed_or_could_have_been_is_replaced() {
    let user = User::new();
    let driver = user.driver();
    let original = fs::read(&driver).unwrap();
    fs::write(&driver, vec![0; original.len()]).unwrap();
    assert!(fs::read(user.driver()).unwrap() == original);

    let kernels = driver.parent().unwrap().with_file_name("kernels");
    fs::write(kernels.join("planted"), "").unwrap();
    set_mode(&kernels, 0o777);
    set_mode(&driver, 0o666);
    assert_eq!(user.driver().metadata().unwrap().mode() & 0o077, 0);
    assert!(!kernels.join("planted").exists());
}

#[test]
fn a_home_that_is_open_to_others_or_unusable_is_passed_over() {
    let user = User::new();
    set_mode(&user.path("home"), 0o777);
    assert!(user.driver().starts_with(user.path("tmp")));
    assert_has(&user.run(gpugrind().arg("doctor")).stdout, "other users can write to");

    // A file in the way stops root too, which a read-only mode does not.
    set_mode(&user.path("home"), 0o755);
    fs::remove_dir_all(user.path("home/.cache")).unwrap();
    fs::write(user.path("home/.cache"), "").unwrap();
    assert!(user.driver().starts_with(user.path("tmp")));
}

#[test]
fn old_builds_go_unless_they_are_running() {
    let user = User::new();
    let builds: Vec<PathBuf> = (0..6).map(|age| user.path(&format!("home/.cache/gpugrind/{age:024}"))).collect();
    for (age, build) in builds.iter().enumerate() {
        std::os::unix::fs::DirBuilderExt::mode(&mut fs::DirBuilder::new(), 0o700)
            .recursive(true)
            .create(build)
            .unwrap();
        File::open(build).unwrap().set_modified(SystemTime::now() - Duration::from_secs(100 * age as u64)).unwrap();
    }
    let running = File::open(&builds[5]).unwrap();
    running.lock_shared().unwrap();
    user.driver();
    assert_eq!(builds.iter().map(|build| build.exists()).collect::<Vec<_>>(), [true, true, true, false, false, true]);
}

#[test]
fn a_place_without_room_is_named() {
    // The limit on file size stands in for full disks.
    let user = User::new();
    let script = ["-c", "ulimit -f 100; exec \"$0\" doctor", env!("CARGO_BIN_EXE_gpugrind")];
    assert_has(&user.run(Command::new("sh").args(script)).stdout, "cannot write libze_loader.so.1: File too large");
}
