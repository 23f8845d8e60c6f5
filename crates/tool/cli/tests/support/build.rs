//! Compiled programs are kept in the user's cache, by content: a SYCL program takes ten seconds to build.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::{repository, stem};

/// A program, beside copies of its sources, so that reports made in its directory show only file names.
pub struct Program {
    pub directory: PathBuf,
    pub path: PathBuf,
}

pub fn user_cache() -> PathBuf {
    std::env::var_os("XDG_CACHE_HOME").map_or_else(|| std::env::home_dir().unwrap().join(".cache"), PathBuf::from)
}

/// The compiler on PATH, or else the one that `scripts/setup` installed.
pub static ICPX: LazyLock<PathBuf> = LazyLock::new(|| {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let directories = std::env::split_paths(&path).chain([user_cache().join("gpugrind-dev/dpcpp/bin")]);
    let found = directories.filter(|directory| directory.join("icpx").is_file()).find_map(|it| it.canonicalize().ok());
    found.expect("icpx is not on PATH; scripts/setup installs it").join("icpx")
});

impl Program {
    /// Builds `tests/programs/NAME`.
    pub fn named(name: &str) -> Program {
        Program::build(&repository().join("tests/programs").join(name), &[])
    }

    /// Builds with `-g -O0`, then the flags of the source's `// build:` lines, then `extra`.
    pub fn build(source: &Path, extra: &[&str]) -> Program {
        let mut files = Vec::new();
        collect(source, &mut files);
        let text = &files[0].1;
        let uses = |header: &str| files.iter().any(|(_, text)| text.contains(header));
        let name = source.file_name().unwrap().to_str().unwrap();
        let models = [("#include <sycl/", "-fsycl"), ("#pragma omp target", "-fiopenmp -fopenmp-targets=spir64")];
        let models = models.iter().filter(|(mark, _)| uses(mark)).flat_map(|(_, flags)| flags.split(' '));
        let models: Vec<String> = models.map(String::from).collect();
        let mut words: Vec<String> = if !models.is_empty() {
            let libraries = ICPX.parent().unwrap().with_file_name("lib");
            [vec![ICPX.display().to_string()], models, vec![format!("-Wl,-rpath,{}", libraries.display())]].concat()
        } else {
            vec![if name.ends_with(".c") { "cc" } else { "c++" }.into(), "-pthread".into()]
        };
        words.extend(["-g", "-O0", "-w", name, "-o", "building"].map(String::from));
        words.extend(uses("#include <level_zero/").then(|| "-lze_loader".to_owned()));
        let flags = text.lines().filter_map(|line| line.strip_prefix("// build:")).flat_map(str::split_whitespace);
        words.extend(flags.chain(extra.iter().copied()).map(String::from));
        // Where the loaders and MPI are, if not in the system's places.
        words.extend(std::env::var("GPUGRIND_TEST_LIBRARIES").map(|it| format!("-Wl,--enable-new-dtags,-rpath,{it}")));

        let bytes = words.iter().chain(files.iter().map(|(_, text)| text)).flat_map(|text| text.bytes().chain([0]));
        let key =
            bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        let directory = user_cache().join(format!("gpugrind-dev/programs/{}-{key:016x}", stem(source)));
        fs::create_dir_all(&directory).unwrap();
        let directory = directory.canonicalize().unwrap();
        let path = directory.join(stem(source));
        let lock = File::open(&directory).unwrap();
        lock.lock().unwrap();
        if !path.exists() {
            for (file, text) in &files {
                fs::write(directory.join(file.file_name().unwrap()), text).unwrap();
            }
            let output = Command::new(&words[0]).args(&words[1..]).current_dir(&directory).output().unwrap();
            assert!(output.status.success(), "{}\n{}", words.join(" "), String::from_utf8_lossy(&output.stderr));
            fs::rename(directory.join("building"), &path).unwrap();
        }
        Program { directory, path }
    }
}

pub fn is_sycl(source: &Path) -> bool {
    let mut files = Vec::new();
    collect(source, &mut files);
    files.iter().any(|(_, text)| text.contains("#include <sycl/"))
}

/// A source and the headers beside it that it includes.
fn collect(file: &Path, files: &mut Vec<(PathBuf, String)>) {
    if files.iter().all(|(known, _)| known != file) {
        let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        files.push((file.to_owned(), text.clone()));
        for header in text.lines().filter_map(|line| line.strip_prefix("#include \"")?.split('"').next()) {
            collect(&file.with_file_name(header), files);
        }
    }
}
