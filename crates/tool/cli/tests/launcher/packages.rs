//! Each way to install gpugrind gives a launcher that works away from the checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Run, python, repository};
use crate::{FAULTS, assert_has, findings_in, succeeds, text_of};

fn assert_works(launcher: &Path) {
    let home = tempfile::tempdir().unwrap();
    let run = Run::of(
        Command::new(launcher).arg(&FAULTS.path).arg("overrun").env_clear().env("HOME", home.path()).current_dir(&home),
    );
    assert_has(&run.stderr, "error[out-of-bounds]");
}

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Laid out as a release on GitHub is.
static RELEASE: LazyLock<PathBuf> = LazyLock::new(|| {
    let server = Path::new(env!("CARGO_TARGET_TMPDIR")).join("server");
    let _ = fs::remove_dir_all(&server);
    let release = server.join(format!("owner/name/releases/download/v{VERSION}"));
    succeeds(Command::new(repository().join("scripts/package")).arg(&release).arg(env!("CARGO_BIN_EXE_gpugrind")));
    succeeds(Command::new("sh").args(["-c", "sha256sum gpugrind* >SHA256SUMS"]).current_dir(&release));
    release
});

fn assert_gives_credit(notices: &Path) {
    let notices = text_of(notices);
    let parts =
        ["\nLLVM\n", "\nclang", "\nlibclc\n", "LLVM Exceptions", "\nserde 1.", "\nlibm 0.", "Microsoft Corporation"];
    for part in parts {
        assert!(notices.contains(part), "`{part}` is not in the notices");
    }
}

#[test]
fn the_debian_package_installs_and_works() {
    // A root of its own, whose database knows the machine's packages, so that dependencies are checked.
    let root = tempfile::tempdir().unwrap();
    let database = root.path().join("var/lib/dpkg");
    fs::create_dir_all(&database).unwrap();
    fs::copy("/var/lib/dpkg/status", database.join("status")).unwrap();
    let mut dpkg = Command::new("dpkg");
    dpkg.arg("--root").arg(root.path()).args(["--force-not-root", "--force-bad-path", "--no-triggers"]);
    dpkg.args(["--log=/dev/null", "--path-include=*", "--install"]);
    succeeds(dpkg.arg(RELEASE.join(format!("gpugrind_{VERSION}_amd64.deb"))));
    assert_works(&root.path().join("usr/bin/gpugrind"));
    assert_gives_credit(&root.path().join("usr/share/doc/gpugrind/copyright"));
}

#[test]
fn the_wheel_installs_and_works() {
    let venv = tempfile::tempdir().unwrap();
    let wheel = RELEASE.join(format!("gpugrind-{VERSION}-py3-none-manylinux_2_28_x86_64.whl"));
    assert!(fs::metadata(&wheel).unwrap().len() < 100_000_000, "PyPI takes no larger file");
    succeeds(Command::new(python()).args(["-m", "venv"]).arg(venv.path()));
    succeeds(Command::new(venv.path().join("bin/pip")).args(["install", "--no-index"]).arg(wheel));
    assert_works(&venv.path().join("bin/gpugrind"));
    assert_gives_credit(&venv.path().join("share/doc/gpugrind/NOTICES"));
}

#[test]
fn the_action_installs_the_tarball_and_fails_its_step() {
    let scratch = tempfile::tempdir().unwrap();
    let mut step = Command::new(repository().join("scripts/action"));
    step.env("GITHUB_SERVER_URL", format!("file://{}", RELEASE.ancestors().nth(5).unwrap().display()));
    step.env("SOURCE_REPOSITORY", "owner/name").env("RUNNER_TEMP", scratch.path()).env("GITHUB_PATH", "path");
    step.env("CHECKED_COMMANDS", "true\n\"$FAULTS\" overrun").env("CHECKING_OPTIONS", "--json='a b'");
    let run = Run::of(step.env("FAULTS", &FAULTS.path).env("XDG_CACHE_HOME", scratch.path()).current_dir(&scratch));
    assert_eq!(run.status.code(), Some(1), "{run}");
    assert_eq!(findings_in(scratch.path().join("a b"))[0]["kind"], "out-of-bounds");
    let programs = PathBuf::from(text_of(scratch.path().join("path")).trim_end());
    assert_works(&programs.join("gpugrind"));
    assert_gives_credit(&programs.join("../share/doc/gpugrind/NOTICES"));
}

#[test]
fn the_manual_page_is_one() {
    let page = succeeds(Command::new("sh").args(["-c", r#""$0" manual | man -l -"#, env!("CARGO_BIN_EXE_gpugrind")]));
    assert_has(&page, "sarif");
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
