//! Each way to install gpugrind gives a launcher that works away from the checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Run, repository};
use crate::{FAULTS, assert_has};

#[track_caller]
fn succeeds(command: &mut Command) -> String {
    let run = Run::of(command);
    assert!(run.status.success(), "{command:?}\n{run}");
    run.stdout
}

fn assert_works(launcher: &Path) {
    let home = tempfile::tempdir().unwrap();
    let run = Run::of(
        Command::new(launcher).arg(&FAULTS.path).arg("overrun").env_clear().env("HOME", home.path()).current_dir(&home),
    );
    assert_has(&run.stderr, "error[out-of-bounds]");
}

#[test]
fn the_debian_package_and_the_wheel_install_and_work() {
    let scratch = tempfile::tempdir().unwrap();
    let path = |name: &str| scratch.path().join(name);
    succeeds(
        Command::new(repository().join("scripts/package")).arg(scratch.path()).arg(env!("CARGO_BIN_EXE_gpugrind")),
    );
    let version = env!("CARGO_PKG_VERSION");

    // A root of its own, whose database knows the machine's packages, so that dependencies are checked.
    let database = path("root/var/lib/dpkg");
    fs::create_dir_all(&database).unwrap();
    fs::copy("/var/lib/dpkg/status", database.join("status")).unwrap();
    let mut dpkg = Command::new("dpkg");
    dpkg.arg("--root").arg(path("root")).args([
        "--force-not-root",
        "--force-bad-path",
        "--no-triggers",
        "--log=/dev/null",
    ]);
    succeeds(dpkg.args(["--path-include=*", "--install"]).arg(path(&format!("gpugrind_{version}_amd64.deb"))));
    assert_works(&path("root/usr/bin/gpugrind"));
    assert_has(&succeeds(Command::new("man").arg("-l").arg(path("root/usr/share/man/man1/gpugrind.1.gz"))), "sarif");

    succeeds(Command::new("/usr/bin/python3").args(["-m", "venv"]).arg(path("venv")));
    let wheel = path(&format!("gpugrind-{version}-py3-none-linux_x86_64.whl"));
    succeeds(Command::new(path("venv/bin/pip")).args(["install", "--no-index"]).arg(wheel));
    assert_works(&path("venv/bin/gpugrind"));
}

#[test]
#[ignore = "builds everything again"]
fn cargo_installs_from_git() {
    let scratch = tempfile::tempdir().unwrap();
    let source = scratch.path().join("source");
    // The working tree, which need not be committed or be a clone at all.
    let script = r#"mkdir "$1" && cd "$1" && git init -q && git --work-tree="$0" add -A &&
        git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm test"#;
    succeeds(Command::new("sh").args(["-c", script]).arg(repository()).arg(&source));
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["install", "--locked", "--git", &format!("file://{}", source.display()), "--root"]).arg(scratch.path());
    succeeds(cargo.arg("gpugrind").env_remove("CARGO_TARGET_DIR").current_dir(&scratch));
    fs::remove_dir_all(source).unwrap();
    assert_works(&scratch.path().join("bin/gpugrind"));
}
