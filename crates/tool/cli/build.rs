//! Builds the libraries that the launcher carries, since `cargo install` installs only binaries.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use toolchain::{Result, Toolchain};
use xxhash_rust::xxh3::xxh3_64;

/// Each library's package, and the variable through which the launcher finds its file.
const LIBRARIES: [(&str, &str); 2] = [("gpugrind-driver", "DRIVER_FILE"), ("gpugrind-preload", "PRELOAD_FILE")];

fn main() -> Result {
    let toolchain = Toolchain::find()?;
    toolchain.link_for_old_hosts("bins")?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut id = String::new();
    for ((_, variable), file) in LIBRARIES.iter().zip(build(&out, &toolchain)?) {
        println!("cargo::rustc-env={variable}={}", file.display());
        // The cache knows the directories of other builds by the length of their names.
        id += &format!("{:012x}", xxh3_64(&fs::read(file)?) >> 16);
    }
    println!("cargo::rustc-env=BUILD_ID={id}");
    Ok(())
}

fn build(out: &Path, toolchain: &Toolchain) -> Result<Vec<PathBuf>> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
    let has_cuda = cfg!(feature = "cuda");
    // The outer cargo holds the lock of its own directory. Beside its profiles, one build serves them all.
    let directory = out.ancestors().find(|up| up.ends_with("build")).and_then(|build| build.ancestors().nth(2));
    let directory = directory.ok_or("OUT_DIR is not in cargo's build directory")?;
    let directory = directory.join(if has_cuda { "carried" } else { "carried-without-cuda" });
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--release", "--locked", "--target-dir"]).arg(&directory).current_dir(&workspace);
    cargo.env("CARGO_BUILD_BUILD_DIR", &directory).env_remove("CARGO_BUILD_TARGET");
    // A wrapper such as a linter is meant for the outer build, and would make this one start over.
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
    // Code in C has to see the headers of the old C library.
    cargo.env("CC", toolchain.gnu("gcc"));
    cargo.args((!has_cuda).then_some("--no-default-features"));
    for (package, _) in LIBRARIES {
        cargo.args(["--package", package]);
    }
    if !cargo.status()?.success() {
        return Err("the driver did not build".into());
    }

    let mut inputs = vec![workspace.join("Cargo.toml"), workspace.join("Cargo.lock")];
    for floor in fs::read_dir(workspace.join("crates"))? {
        inputs.extend(fs::read_dir(floor?.path())?.flatten().map(|entry| entry.path().join("Cargo.toml")));
    }
    inputs.retain(|input| input.exists());
    let mut files = Vec::new();
    for (package, _) in LIBRARIES {
        let file = directory.join(format!("release/lib{}.so", package.replace('-', "_")));
        let rule = fs::read_to_string(file.with_extension("d"))?.replace("\\ ", "\0");
        inputs.extend(rule.split_whitespace().skip(1).map(|source| source.replace('\0', " ").into()));
        files.push(file);
    }
    for input in inputs {
        println!("cargo::rerun-if-changed={}", input.display());
    }
    Ok(files)
}
