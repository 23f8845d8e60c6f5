//! Programs whose kernels the real `ocloc` has compiled for a GPU.

use std::process::Command;

use tempfile::TempDir;

use crate::assert_has;
use crate::support::{ICPX, Program, Run, gpugrind, repository, user_cache};

/// The linker would otherwise add the SPIR-V that the object file has too.
const FOR_GPU: &str = "-fsycl-targets=spir64_gen -fno-sycl-link-spirv";
const FOR_BOTH: &str = "-fsycl-targets=spir64_gen,spir64";
const APIS: [&str; 2] = ["--api=level-zero", "--api=opencl"];

/// Runs a tool in a directory, with `ocloc` on its path.
fn succeeds(command: &mut Command, directory: &TempDir) {
    let path = format!("{}:{}", user_cache().join("gpugrind-dev/ocloc").display(), std::env::var("PATH").unwrap());
    let run = Run::of(command.env("PATH", path).current_dir(directory));
    assert!(run.status.success(), "{run}");
}

fn icpx() -> Command {
    let (mut icpx, libraries) = (Command::new(&*ICPX), ICPX.parent().unwrap().with_file_name("lib"));
    icpx.args(["-fsycl", "-o", "app"]).arg(format!("-Wl,-rpath,{}", libraries.display()));
    icpx
}

fn linked(flags: &[&str], for_ocloc: &str) -> (Program, TempDir) {
    let directory = tempfile::tempdir().unwrap();
    std::fs::copy(Program::named("ahead-of-time-gpu.cpp").path, directory.path().join("app.o")).unwrap();
    let flags = flags.iter().flat_map(|flag| flag.split(' '));
    succeeds(icpx().arg("app.o").args(flags).args(["-Xsycl-target-backend=spir64_gen", for_ocloc]), &directory);
    (Program { directory: directory.path().into(), path: directory.path().join("app") }, directory)
}

fn is_checked(flags: &[&str], for_ocloc: &str) {
    let (program, _directory) = linked(flags, for_ocloc);
    for api in APIS {
        program.run(&[api], &[]).assert_silent();
        assert_eq!(program.run(&[api], &["bug"]).kinds(), ["out-of-bounds"], "{api}");
    }
    let listing = Run::of(gpugrind().arg("inspect").arg(&program.path));
    ["First\n", "Second\n", "\n2 kernels in "].iter().for_each(|part| assert_has(&listing.stdout, part));
    let doctor = Run::of(gpugrind().arg("doctor").arg(&program.path));
    assert!(listing.status.success() && doctor.status.success(), "{listing}\n{doctor}");
    assert_has(&doctor.stdout, "compiled ahead of time, with their SPIR-V");
}

#[test]
fn the_old_format_runs() {
    is_checked(&[FOR_GPU], "-device tgllp");
}

#[test]
fn a_zebin_for_each_kernel_runs() {
    is_checked(&[FOR_GPU, "-fsycl-device-code-split=per_kernel"], "-device tgllp --format zebin");
}

#[test]
fn archives_for_several_devices_run() {
    is_checked(&[FOR_GPU, "-fsycl-device-code-split=per_kernel"], "-device tgllp,dg1");
}

#[test]
fn compressed_images_for_both_targets_run() {
    is_checked(&[FOR_BOTH, "-fsycl-device-code-split=per_kernel", "--offload-compress"], "-device tgllp");
}

#[test]
fn without_its_spirv_all_say_how_to_rebuild() {
    let (program, _directory) = linked(&[FOR_GPU], "-device tgllp -exclude_ir");
    for api in APIS {
        let run = program.run(&[api], &[]);
        assert!(run.kinds().contains(&"unsupported"), "{run}");
        assert_has(&run.stderr, "build without ocloc's `-exclude_ir`");
    }
    for (command, status) in [("doctor", 1), ("inspect", 2)] {
        let run = Run::of(gpugrind().arg(command).arg(&program.path));
        assert_eq!(run.status.code(), Some(status), "{run}");
        assert_has(&run.to_string(), "build without ocloc's `-exclude_ir`");
    }
}

#[test]
fn a_program_for_one_named_gpu_needs_its_profile() {
    let directory = tempfile::tempdir().unwrap();
    let source = repository().join("tests/programs/ahead-of-time-gpu.cpp");
    succeeds(icpx().args(["-O2", "-fsycl-targets=intel_gpu_acm_g10"]).arg(source), &directory);
    let program = Program { directory: directory.path().into(), path: directory.path().join("app") };
    assert_has(&program.run(&[], &[]).stderr, "run only on that GPU; choose its profile with --device");
    program.run(&["--device=arc-a770"], &[]).assert_silent();
}

#[test]
fn a_binary_of_opencl_c_is_inspected_whole_and_refused_cut() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("k.cl"), "kernel void twice(global int* p) { p[get_global_id(0)] *= 2; }")
        .unwrap();
    let arguments = ["compile", "-file", "k.cl", "-device", "tgllp", "-output", "k.bin", "-output_no_suffix"];
    succeeds(Command::new("ocloc").args(arguments), &directory);
    let file = directory.path().join("k.bin");
    assert_has(&Run::of(gpugrind().arg("inspect").arg(&file)).stdout, "twice\n");
    std::fs::write(&file, &std::fs::read(&file).unwrap()[..200]).unwrap();
    assert_has(&Run::of(gpugrind().arg("inspect").arg(&file)).stderr, "cut short or damaged");
}
