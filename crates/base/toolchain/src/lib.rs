//! For build scripts: the toolchain from conda-forge, which `scripts/setup` installs.
//!
//! It has static libraries of LLVM, clang and the C++ runtime, and the headers and libraries of glibc 2.28. What is
//! linked against those needs nothing newer, whichever machine has built it.

use std::error::Error;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

/// What a build script gives.
pub type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const TRIPLE: &str = "x86_64-conda-linux-gnu";

/// The directory that it is installed in.
pub struct Toolchain(PathBuf);

impl Toolchain {
    /// Installs it first if it is missing, since `cargo install --git` gives no chance to run a script.
    pub fn find() -> Result<Toolchain> {
        let setup = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../scripts/setup");
        println!("cargo::rerun-if-env-changed=GPUGRIND_TOOLCHAIN");
        // Build scripts run side by side.
        let turn = File::open(&setup)?;
        let _ = turn.lock();
        let prefix = PathBuf::from(output_of(Command::new(&setup).arg("--build"))?);
        println!("cargo::rerun-if-changed={}", prefix.join(".complete").display());
        Ok(Toolchain(prefix))
    }

    /// A file or a directory in it.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.join(relative)
    }

    /// One of the GNU tools that compile for the old C library, such as `g++`.
    pub fn gnu(&self, tool: &str) -> PathBuf {
        self.path(&format!("bin/{TRIPLE}-{tool}"))
    }

    /// libclc's bitcode for NVIDIA's GPUs, if it could be had.
    pub fn libclc(&self) -> Option<PathBuf> {
        Some(self.path("libclc/usr/lib/clc/nvptx64--.bc")).filter(|file| file.exists())
    }

    /// Links LLVM, and all that it needs, into whatever uses the crate that is being built.
    pub fn link_llvm(&self) -> Result {
        let names = output_of(Command::new(self.path("bin/llvm-config")).args(["--link-static", "--libnames"]))?;
        let archives = names.split_whitespace().chain(["libz.a", "libzstd.a"]);
        link_archives(archives.map(|name| self.path("lib").join(name)).chain([self.of_gcc("libstdc++.a")?]))
    }

    /// Links the package's executables or its shared library against the old C library, and against nothing else.
    /// `targets` is `bins` or `cdylib`.
    pub fn link_for_old_hosts(&self, targets: &str) -> Result {
        let (root, shims) = (self.path(&format!("{TRIPLE}/sysroot")), out_directory("shims")?);
        // Rust asks for the shared unwinder by this name.
        let unwinder = [self.of_gcc("libgcc_eh.a")?, self.of_gcc("libgcc.a")?];
        fs::write(shims.join("libgcc_s.so"), format!("GROUP({:?} {:?})", unwinder[0], unwinder[1]))?;
        let libraries = root.join("usr/lib64");
        for (option, path) in [("--sysroot=", &root), ("-B", &libraries), ("-L", &shims), ("-L", &libraries)] {
            println!("cargo::rustc-link-arg-{targets}={option}{}", path.display());
        }
        Ok(())
    }

    fn of_gcc(&self, file: &str) -> Result<PathBuf> {
        Ok(output_of(Command::new(self.gnu("g++")).arg(format!("-print-file-name={file}")))?.into())
    }
}

/// Links static libraries into whatever uses the crate that is being built. Each may need those after it.
pub fn link_archives(archives: impl IntoIterator<Item = PathBuf>) -> Result {
    // Where they lie there are shared libraries too, which the linker must not find.
    let directory = out_directory("archives")?;
    println!("cargo::rustc-link-search=native={}", directory.display());
    for archive in archives {
        let name = archive.file_name().ok_or("an archive has no name")?;
        std::os::unix::fs::symlink(&archive, directory.join(name))?;
        println!("cargo::rustc-link-lib=static:-bundle,+verbatim={}", name.display());
    }
    Ok(())
}

/// What a command prints. If it fails, the error has its complaints.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if !output.status.success() {
        io::Write::write_all(&mut io::stderr(), &output.stderr)?;
        return Err(format!("{} has failed", command.get_program().display()).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

/// An empty one.
fn out_directory(name: &str) -> Result<PathBuf> {
    let directory = PathBuf::from(env::var("OUT_DIR")?).join(name);
    let _ = fs::remove_dir_all(&directory);
    fs::create_dir(&directory)?;
    Ok(directory)
}
