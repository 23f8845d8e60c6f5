//! Compiles OpenCL C to LLVM assembly, with a clang that is found at run time.
//!
//! clang only parses and lowers. None of its passes runs, since they would remove the faults that are to be found, and
//! options that allow fast arithmetic change no code. A result is kept under a hash of the source, the arguments and
//! the compiler, together with a hash of the files that clang read, so an edited header is noticed.

use std::fs;
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, OnceLock};

use protocol::Settings;
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::Xxh3;

use crate::line_directives;

/// LLVM reads the assembly of its own and earlier versions. Before 15, pointers had types.
const VERSIONS: std::ops::RangeInclusive<u32> = 15..=22;
const MOST_FILES_SEARCHED: usize = 4096;
const MISSING: &str = "OpenCL C needs clang 15 or later, and none was found: install one, as with \
                       `apt install clang-19`, or name one in GPUGRIND_CLANG";

/// No pass runs, so that every fault stays. At `-O0` an `inline` function would have no body.
const FIXED: &[&str] = &[
    "-xcl",
    "--target=spir64",
    "-S",
    "-emit-llvm",
    "-g",
    "-O1",
    "-Xclang",
    "-disable-llvm-passes",
    "-cl-kernel-arg-info",
    "-fno-strict-aliasing",
    "-fno-color-diagnostics",
    "-fno-crash-diagnostics",
    "-fno-discard-value-names",
    "-cl-std=CL1.2",
    // The compilers of GPUs only warn of these.
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
    "-D__OPENCL_VERSION__=300",
];
const INTEL_FUNCTIONS: &str = include_str!("intel.h");
const PASSED: &[&str] =
    &["-w", "-cl-uniform-work-group-size", "-cl-single-precision-constant", "-cl-fp32-correctly-rounded-divide-sqrt"];
/// They allow an optimisation, or ask for what is done anyway.
const IGNORED: &[&str] = &[
    "-g",
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-denorms-are-zero",
    "-cl-unsafe-math-optimizations",
    "-cl-kernel-arg-info",
    "-cl-no-subgroup-ifp",
    "-O0",
    "-O1",
    "-O2",
    "-O3",
];

pub struct Job<'a> {
    pub source: &'a str,
    pub options: &'a str,
    /// Names and texts.
    pub headers: &'a [(String, String)],
    /// The device's extensions and optional features.
    pub features: &'a [&'a str],
}

pub struct Compiled {
    pub assembly: String,
    pub log: String,
}

/// Each holds the build log.
pub enum Error {
    Option(String),
    Source(String),
    /// There is no clang, it cannot run, or it cannot be given this job.
    Unsupported(String),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        Error::Unsupported(format!("cannot run clang: {error}"))
    }
}

fn find() -> Option<&'static Path> {
    static CLANG: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let mut names = VERSIONS.rev().map(|version| format!("clang-{version}")).chain(["clang".into()]);
        std::env::var_os("GPUGRIND_CLANG").map(PathBuf::from).or_else(|| names.find_map(|name| which::which(name).ok()))
    });
    CLANG.as_deref()
}

/// What makes a clang write pointers without types.
fn pointer_options(clang: &Path) -> Result<&'static [&'static str], Error> {
    static VERSION: OnceLock<Option<u32>> = OnceLock::new();
    let ask = || {
        let output =
            Command::new(clang).arg("-dumpversion").env_remove("LD_PRELOAD").stdin(Stdio::null()).output().ok()?;
        String::from_utf8_lossy(&output.stdout).split('.').next()?.trim().parse().ok()
    };
    let named = || clang.file_name()?.to_str()?.strip_prefix("clang-")?.parse().ok();
    match *VERSION.get_or_init(|| named().or_else(ask)) {
        Some(15 | 16) => Ok(&["-Xclang", "-opaque-pointers"]),
        Some(17..) => Ok(&[]),
        _ => Err(Error::Unsupported(MISSING.into())),
    }
}

fn arguments(options: &str, settings: &Settings) -> Result<Vec<String>, Error> {
    let options = format!("{options} {}", settings.build_options);
    let words =
        shlex::split(&options).ok_or_else(|| Error::Option("a quotation in the options is not closed".into()))?;
    let (mut words, mut arguments) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let is_one_of = |prefixes: &[&str]| prefixes.iter().any(|prefix| word.starts_with(prefix));
        match word.as_str() {
            "-D" | "-I" | "-U" | "-include" => {
                let value = words.next().ok_or_else(|| Error::Option(format!("the option `{word}` needs a value")))?;
                arguments.extend([word, value]);
            }
            "-cl-fast-relaxed-math" => arguments.push("-D__FAST_RELAXED_MATH__=1".into()),
            "-cl-finite-math-only" => {}
            "-cl-std=CL1.0" | "-cl-std=CL1.1" | "-cl-std=CL1.2" | "-cl-std=CL2.0" | "-cl-std=CL3.0" => {
                arguments.push(word)
            }
            known if PASSED.contains(&known) || is_one_of(&["-D", "-I", "-U", "-W"]) => arguments.push(word),
            known if IGNORED.contains(&known) || is_one_of(&["-cl-intel-", "-ze-"]) => {}
            _ => return Err(Error::Option(format!("`{word}` is not a build option"))),
        }
    }
    Ok(arguments)
}

fn digest(value: impl Hash) -> String {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Writes a file somewhere below `directory`. Other threads and processes see all of it or none.
fn store(directory: &Path, path: &Path, text: &str) -> io::Result<()> {
    let mut draft = NamedTempFile::new_in(directory)?;
    draft.write_all(text.as_bytes())?;
    Ok(draft.persist(path).map(drop)?)
}

/// A digest of the files that a compilation has read, which are listed as for `make`.
fn inputs_digest(rule: &str) -> String {
    let rule = rule.replace("\\\n", " ").replace("\\ ", "\0");
    digest(rule.split_whitespace().skip(1).map(|file| fs::read(file.replace('\0', " ")).ok()).collect::<Vec<_>>())
}

/// The file that a program has read its source from, if that lies beside the program or in its working directory.
fn original(source: &str) -> Option<PathBuf> {
    let beside = std::env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
    let files =
        std::env::current_dir().into_iter().chain(beside).filter_map(|place| fs::read_dir(place).ok()).flatten();
    let is_same = |file: &PathBuf| {
        file.extension().is_some_and(|end| end == "cl")
            && fs::metadata(file).is_ok_and(|file| file.len() == source.len() as u64)
            && fs::read(file).is_ok_and(|text| text == source.as_bytes())
    };
    files.take(MOST_FILES_SEARCHED).filter_map(|file| Some(file.ok()?.path())).find(is_same)
}

/// Stores the files that `#line` names and that are not here, and gives the options that make debug information say so.
fn quotable_copies(directory: &Path, source: &Path, text: &str) -> Vec<String> {
    let (copies, mut options) = (directory.join(format!("source-{}", digest(text))), Vec::new());
    for (name, lines) in line_directives::files_in(text) {
        let named = name.as_ref().map_or(source, Path::new);
        let parts = named.components().filter(|part| matches!(part, Component::Normal(_)));
        let copy = copies.join(if name.is_some() { PathBuf::from_iter(parts) } else { "source.cl".into() });
        let is_stored = || fs::create_dir_all(copy.parent()?).and_then(|()| store(directory, &copy, &lines)).ok();
        if (name.is_none() || !named.is_file()) && !named.to_string_lossy().contains('=') && is_stored().is_some() {
            options.push(format!("-fdebug-prefix-map={}={}", named.display(), copy.display()));
        }
    }
    options
}

pub fn compile(job: &Job, settings: &Settings) -> Result<Compiled, Error> {
    let mut arguments = arguments(job.options, settings)?;
    let clang = find().ok_or_else(|| Error::Unsupported(MISSING.into()))?;
    // Only a process without a launcher has no cache, and then no report quotes the source later.
    let scratch;
    let directory = match &settings.cache_dir {
        Some(cache) => cache.as_path(),
        None => {
            scratch = tempfile::tempdir()?;
            scratch.path()
        }
    };
    fs::create_dir_all(directory)?;
    // Reports quote the source from this file.
    let source = original(job.source).unwrap_or_else(|| directory.join(format!("source-{}.cl", digest(job.source))));
    if !source.exists() {
        store(directory, &source, job.source)?;
    }
    arguments.extend(quotable_copies(directory, &source, job.source));
    let headers = directory.join(digest(job.headers));
    for (name, text) in job.headers.iter().rev() {
        let is_inside =
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        if !is_inside {
            return Err(Error::Unsupported(format!(
                "gpugrind takes only plain relative paths as names of headers, not `{name}`"
            )));
        }
        let file = headers.join(name);
        fs::create_dir_all(file.parent().unwrap_or(&headers))?;
        store(directory, &file, text)?;
    }
    arguments.insert(0, format!("-I{}", headers.display()));
    let features: String = job.features.iter().map(|feature| format!(",+{feature}")).collect();
    arguments.extend(["-I.".into(), "-Xclang".into(), format!("-cl-ext=-all{features}")]);
    // clang has a switch for only some of them, and which those are differs between its versions.
    let is_new = arguments.iter().any(|word| ["-cl-std=CL2.0", "-cl-std=CL3.0"].contains(&word.as_str()));
    let named = job.features.iter().filter(|name| is_new || name.starts_with("cl_"));
    let macros: String = named.map(|name| format!("#ifndef {name}\n#define {name} 1\n#endif\n")).collect();
    let prelude = macros + INTEL_FUNCTIONS;
    let prelude_file = directory.join(format!("prelude-{}.h", digest(&prelude)));
    if !prelude_file.exists() {
        store(directory, &prelude_file, &prelude)?;
    }
    arguments.splice(..0, ["-include".into(), prelude_file.to_string_lossy().into_owned()]);

    let place = job.source.contains("include").then(|| std::env::current_dir().ok());
    let version = fs::metadata(clang).and_then(|file| file.modified()).ok();
    let cached =
        directory.join(digest((&source, job.source, &arguments, place, clang, version))).with_extension("clang");
    if let Ok(text) = fs::read_to_string(&cached)
        && let [rule, inputs, log, assembly] = text.splitn(4, '\x01').collect::<Vec<_>>()[..]
        && inputs_digest(rule) == inputs
    {
        return Ok(Compiled { assembly: assembly.into(), log: log.into() });
    }

    let rule_file = NamedTempFile::new_in(directory)?.into_temp_path();
    let mut command = Command::new(clang);
    command.args(pointer_options(clang)?);
    command.args(FIXED).args(arguments).args(["-o", "-", "-MMD", "-MF"]).arg(&rule_file).arg(&source);
    let output = command.env_remove("LD_PRELOAD").stdin(Stdio::null()).output()?;
    let rule = fs::read_to_string(&rule_file).unwrap_or_default();
    let log = String::from_utf8_lossy(&output.stderr).replace(&*source.to_string_lossy(), "<source>");
    if !output.status.success() {
        if log.lines().any(|line| line.contains("error: ") && line.ends_with(" in asm")) {
            return Err(Error::Unsupported("gpugrind cannot run the GPU's own assembly language in a kernel".into()));
        }
        return Err(if output.status.code() == Some(1) { Error::Source(log) } else { Error::Unsupported(log) });
    }
    let assembly = String::from_utf8_lossy(&output.stdout).into_owned();
    _ = store(directory, &cached, &[&*rule, &inputs_digest(&rule), &log.replace('\x01', " "), &assembly].join("\x01"));
    Ok(Compiled { assembly, log })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_a_cache_no_file_is_left() {
        let job = Job { source: "kernel void nothing() {}", options: "", headers: &[], features: &[] };
        let Ok(Compiled { assembly, .. }) = compile(&job, &Settings::default()) else { panic!("it does not compile") };
        let source = assembly.lines().find_map(|line| line.strip_prefix("source_filename = ")).unwrap();
        let directory = Path::new(source.trim_matches('"')).parent().unwrap();
        assert!(directory.starts_with(std::env::temp_dir()) && !directory.exists(), "{source}");
    }
}
