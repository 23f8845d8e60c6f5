//! What can be shown of the CUDA engine without a GPU.

use std::process::Command;

use crate::support::{Program, Run, gpugrind, repository, sources_in, stem, user_cache};
use crate::{assert_has, text_of};

#[test]
fn without_a_gpu_the_engine_is_refused_before_the_program_starts() {
    let run = Run::of(gpugrind().args(["--engine=cuda", "echo", "started"]).env("CUDA_VISIBLE_DEVICES", ""));
    assert_eq!((run.status.code(), run.stdout.as_str(), run.stderr.lines().count()), (Some(2), "", 1), "{run}");
    assert_has(&run.stderr, "gpugrind: --engine=cuda cannot run: ");
    assert_eq!(run.stderr.contains("built without its `cuda` feature"), !cfg!(feature = "cuda"), "{run}");
}

#[test]
fn options_of_the_cpu_engine_are_refused() {
    for (option, name) in [("--lanes=1", "--lanes"), ("--assume-lockstep", "--assume-lockstep")] {
        let run = Run::of(gpugrind().args(["--engine=cuda", option, "true"]));
        assert_eq!((run.status.code(), run.stderr), (Some(2), format!("gpugrind: {name} needs --engine=cpu\n")));
    }
}

/// Has `ptxas` assemble both variants of each of a program's kernels, and gives all their text.
fn assembled(program: &Program) -> String {
    let dumps = tempfile::tempdir().unwrap();
    let run = Run::of(gpugrind().arg("inspect").arg(&program.path).env("GPUGRIND_DUMP", dumps.path()));
    assert!(run.status.success(), "{run}");
    let files = std::fs::read_dir(dumps.path()).unwrap().map(|entry| entry.unwrap().path());
    let assemble = |file: std::path::PathBuf| {
        let mut ptxas = Command::new(user_cache().join("gpugrind-dev/ptxas/nvidia/cuda_nvcc/bin/ptxas"));
        let run = Run::of(ptxas.args(["-arch=sm_90", "-O0", "-o", "/dev/null"]).arg(&file));
        assert!(run.status.success(), "{}\n{run}", program.path.display());
        text_of(file)
    };
    files.filter(|file| file.extension().is_some_and(|end| end == "ptx")).map(assemble).collect()
}

#[test]
#[cfg_attr(not(feature = "cuda"), ignore = "built without the CUDA engine")]
fn ptxas_accepts_the_corpus() {
    let sources = sources_in("tests/corpus").into_iter().filter(|source| stem(source).starts_with("clean--"));
    let all: String = sources.map(|source| assembled(&Program::build(&source, &[]))).collect();
    ["shfl.sync", "atom.", "membar.gl", ".target sm_70", ".target sm_90"]
        .iter()
        .for_each(|part| assert!(all.contains(part), "no {part}"));
}

#[test]
#[cfg_attr(not(feature = "cuda"), ignore = "built without the CUDA engine")]
fn ptxas_accepts_calls_services_and_diverging_barriers() {
    let programs =
        ["kernel-faults.cpp", "images.cpp", "races.cpp"].map(|name| repository().join("tests/programs").join(name));
    let all: String = programs.iter().map(|source| assembled(&Program::build(source, &[]))).collect();
    ["function1", "gg_decode", "barrier.red", "vote.sync"]
        .iter()
        .for_each(|part| assert!(all.contains(part), "no {part}"));
}
