//! Explains a set-up that does not work.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use quirks::dpcpp::{Form, LISTED_GPU, LISTER, WITHOUT_GPU};
use sys::x86::Vectors;

use crate::binary::{self, Binary};
use crate::cache::Cache;
use crate::carried::DRIVER;
use crate::driver::Driver;

enum Observation {
    Fine(String),
    Note(String),
    Problem(String),
}
use Observation::{Fine, Note, Problem};

/// Returns the exit status: 1 if there is a problem.
pub fn examine(program: Option<&Path>, out: &mut impl Write) -> Result<u8> {
    let mut observations = installation();
    observations.push(sycl_runtime()?);
    observations.extend(program.map(subject).unwrap_or_default());
    for observation in &observations {
        match observation {
            Fine(text) => writeln!(out, "ok       {text}")?,
            Note(text) => writeln!(out, "note     {text}")?,
            Problem(text) => writeln!(out, "problem  {text}")?,
        }
    }
    Ok(observations.iter().any(|observation| matches!(observation, Problem(_))).into())
}

fn installation() -> Vec<Observation> {
    let mut observations = vec![match Vectors::of_host() {
        Vectors::Avx512 => Fine("the processor has AVX-512".into()),
        Vectors::Avx2 => Fine("the processor has AVX2".into()),
        Vectors::Sse2 => Note("the processor has no AVX2, so kernels will be slow".into()),
    }];
    if !Path::new("/proc/self/maps").exists() {
        observations.push(Problem("/proc is not mounted, so reports cannot name the host's lines".into()));
    }
    match Cache::open() {
        Ok(cache) => {
            observations.extend(cache.refusals.iter().map(|refusal| Note(format!("the cache cannot be in {refusal}"))));
            let driver = cache.libraries().join(DRIVER);
            observations.push(match Driver::load(&cache) {
                Ok(_) => Fine(format!("the driver loads from {}", driver.display())),
                Err(reason) => Problem(format!("the driver does not load: {reason:#}")),
            });
        }
        Err(error) => observations.push(Problem(format!("{error:#}"))),
    }
    if let Ok(options) = std::env::var("GPUGRIND_OPTS") {
        observations.push(Note(format!("GPUGRIND_OPTS adds to every run: {options}")));
    }
    observations
}

fn sycl_runtime() -> Result<Observation> {
    let Some(lister) = binary::locate(LISTER.as_ref()) else {
        return Ok(Note(format!("{LISTER} is not on PATH, so no SYCL runtime was tried")));
    };
    let output =
        Command::new(std::env::current_exe()?).arg("--timeout=60").arg(&lister).env_remove("GPUGRIND_OPTS").output()?;
    let lister = lister.display();
    Ok(match String::from_utf8_lossy(&output.stdout).lines().find(|line| line.contains(LISTED_GPU)) {
        Some(device) => Fine(format!("{lister} sees {device}")),
        None => Problem(format!("{lister} sees no Level Zero GPU; {WITHOUT_GPU}")),
    })
}

/// Fails if one has no SPIR-V, since the runtime hands it over even where the program has plain SPIR-V too.
fn has_gpu_binaries(program: &Path) -> Result<bool> {
    Ok(!images::modules(&std::fs::read(program)?, Form::IntelGpu)?.is_empty())
}

fn subject(program: &Path) -> Vec<Observation> {
    let name = program.display();
    let Some(path) = binary::locate(program).or(program.exists().then(|| Path::new(".").join(program))) else {
        return vec![Problem(format!("{name} was not found"))];
    };
    if !binary::is_executable(&path) {
        return vec![Problem(format!("{name} is not executable"))];
    }
    let Some(binary) = Binary::inspect(&path) else {
        return vec![Note(format!("{name} is not a binary; what it starts is checked if it keeps the environment"))];
    };
    let mut observations = vec![match &binary {
        Binary { is_dynamic: false, .. } => Problem(format!("{name} is linked statically and cannot load a driver")),
        Binary { changes_user: true, .. } => {
            Problem(format!("{name} is set-user-ID or set-group-ID, and ignores gpugrind"))
        }
        Binary { targets, has_regions: true, .. } if targets.is_empty() => {
            match std::fs::read(&path).map_err(Into::into).and_then(|file| images::region_modules(&file)) {
                Ok(_) => Fine(format!("{name} holds OpenMP target regions, with their SPIR-V")),
                Err(error) => Problem(format!("{name}: {error:#}")),
            }
        }
        Binary { targets, .. } if targets.is_empty() => Note(format!("{name} holds no SYCL kernels of its own")),
        _ if binary.is_for_other_processors() => {
            Problem(format!("{name} holds no SPIR-V; build it with -fsycl-targets=spir64"))
        }
        _ => match has_gpu_binaries(&path) {
            Ok(true) => Fine(format!("{name} holds SYCL kernels that were compiled ahead of time, with their SPIR-V")),
            Ok(false) => Fine(format!("{name} holds SYCL kernels as SPIR-V")),
            Err(error) => Problem(format!("{name}: {error:#}")),
        },
    }];
    observations.push(match binary.has_debug_information {
        true => Fine(format!("{name} has debug information")),
        false => Note(format!("{name} has no debug information; with -g, reports show lines")),
    });
    let libraries = Command::new("ldd").arg(&path).output().map(|output| output.stdout).unwrap_or_default();
    for library in
        String::from_utf8_lossy(&libraries).lines().filter_map(|line| line.trim().strip_suffix(" => not found"))
    {
        observations.push(Problem(format!("{name} needs {library}; add its directory to LD_LIBRARY_PATH")));
    }
    observations
}
