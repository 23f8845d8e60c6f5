//! Compiles OpenCL C to LLVM's assembly, and leaves the source where reports can quote it.

mod cached;
mod external;
mod files;
mod line_directives;
mod options;

use std::fs;
use std::path::{Component, Path, PathBuf};

use files::{Files, digest, store};
use protocol::Settings;

const MOST_FILES_SEARCHED: usize = 4096;

const FIXED: [&str; 5] = [
    "-cl-kernel-arg-info",
    "-cl-std=CL1.2",
    // The compilers of GPUs only warn of these.
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
    "-D__OPENCL_VERSION__=300",
];
const INTEL_FUNCTIONS: &str = include_str!("intel.h");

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
    /// The compiler cannot run, or cannot be given this job.
    Unsupported(String),
}

/// The file that a program has read its source from, if that lies beside the program or in its working directory.
fn original(source: &str) -> Option<PathBuf> {
    let beside = std::env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
    let files =
        std::env::current_dir().into_iter().chain(beside).filter_map(|place| fs::read_dir(place).ok()).flatten();
    let is_same = |file: &PathBuf| {
        file.to_str().is_some()
            && file.extension().is_some_and(|end| end == "cl")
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
        let is_stored = || store(&copy, &lines).is_ok();
        if (name.is_none() || !named.is_file()) && !named.to_string_lossy().contains('=') && is_stored() {
            options.push(format!("-fdebug-prefix-map={}={}", named.display(), copy.display()));
        }
    }
    options
}

/// What comes before the source. clang has a switch for only some extensions and features.
fn prelude(features: &[&str], options: &[String]) -> String {
    let is_new = options.iter().any(|word| ["-cl-std=CL2.0", "-cl-std=CL3.0"].contains(&word.as_str()));
    let named = features.iter().filter(|name| is_new || name.starts_with("cl_"));
    String::from_iter(named.map(|name| format!("#ifndef {name}\n#define {name} 1\n#endif\n"))) + INTEL_FUNCTIONS
}

pub fn compile(job: &Job, settings: &Settings) -> Result<Compiled, Error> {
    let options = options::arguments(&format!("{} {}", job.options, settings.build_options)).map_err(Error::Option)?;
    let failure = |error| Error::Unsupported(format!("cannot compile OpenCL C: {error}"));
    // Only a process without a launcher has no cache, and then no report quotes the source later.
    let scratch;
    let directory = match &settings.cache_dir {
        Some(cache) => cache.as_path(),
        None => {
            scratch = tempfile::tempdir().map_err(failure)?;
            scratch.path()
        }
    };
    let mut files = Files::with_copies_in(directory);
    let source = original(job.source).unwrap_or_else(|| directory.join(format!("source-{}.cl", digest(job.source))));
    files.pass(&source, job.source);
    let headers = directory.join(digest(job.headers));
    for (name, text) in job.headers.iter().rev() {
        if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            let log = format!("gpugrind takes only plain relative paths as names of headers, not `{name}`");
            return Err(Error::Unsupported(log));
        }
        files.pass(&headers.join(name), text);
    }
    let prelude = prelude(job.features, &options);
    let prelude_file = directory.join(format!("prelude-{}.h", digest(&prelude)));
    files.pass(&prelude_file, &prelude);

    let mut arguments = Vec::from(FIXED.map(String::from));
    arguments.extend(["-include".into(), prelude_file.display().to_string(), format!("-I{}", headers.display())]);
    arguments.extend(options.into_iter().chain(quotable_copies(directory, &source, job.source)));
    arguments.extend(["-I.".into(), source.display().to_string()]);
    let extensions = String::from("-cl-ext=-all") + &String::from_iter(job.features.iter().map(|it| format!(",+{it}")));
    let output = match std::env::var_os("GPUGRIND_CLANG") {
        Some(program) => external::compile(program.as_ref(), &extensions, &arguments),
        None => cached::compile(&[arguments, vec![extensions]].concat(), &files, settings),
    };
    let clang::Output { log, assembly } = output.map_err(failure)?;
    let log = log.replace(&*source.to_string_lossy(), "<source>");
    match assembly {
        Some(assembly) => Ok(Compiled { assembly, log }),
        None if log.lines().any(|line| line.contains("error: ") && line.ends_with(" in asm")) => {
            Err(Error::Unsupported("gpugrind cannot run the GPU's own assembly language in a kernel".into()))
        }
        None => Err(Error::Source(log)),
    }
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
