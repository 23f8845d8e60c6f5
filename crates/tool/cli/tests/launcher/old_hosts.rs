//! The executable and what it carries need glibc 2.28 and nothing else.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use object::Endianness;
use object::read::elf::{Dyn, ElfFile64};

use crate::support::{ICPX, Program, Run, gpugrind, repository};
use crate::{assert_has, succeeds, toolchain};

fn carried() -> [PathBuf; 2] {
    let libraries = Run::of(gpugrind().args(["sh", "-c", r#"printf %s "$ZEL_LIBRARY_PATH""#])).stdout;
    ["libze_loader.so.1", "libgpugrind_preload.so"].map(|name| Path::new(&libraries).join(name))
}

/// Intel's processors ignore the prefix 0x66 of this call, and AMD's jump to a 16-bit address.
#[test]
fn no_call_for_a_thread_local_variable_depends_on_the_processors_maker() {
    let (load, call) = ([0x66, 0x48, 0x8d, 0x3d], [0x66, 0x48, 0x67, 0xe8]);
    let driver = fs::read(&carried()[0]).unwrap();
    let lookups = Vec::from_iter(driver.windows(12).filter(|code| code.starts_with(&load)));
    assert!(!lookups.is_empty() && !lookups.iter().any(|code| code.ends_with(&call)));
}

#[test]
fn nothing_is_needed_but_the_c_library() {
    for path in carried().into_iter().chain([env!("CARGO_BIN_EXE_gpugrind").into()]) {
        let (bytes, order) = (fs::read(&path).unwrap(), Endianness::Little);
        let sections = *ElfFile64::<Endianness>::parse(&*bytes).unwrap().elf_section_table();
        let (entries, strings) = sections.dynamic(order, &*bytes).unwrap().unwrap();
        let strings = sections.strings(order, &*bytes, strings).unwrap();
        for entry in entries.iter().filter(|entry| entry.is_string(order)) {
            let name = str::from_utf8(entry.string(order, strings).unwrap()).unwrap();
            let allowed = ["libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "ld-linux-x86-64.so.2"];
            assert!(allowed.contains(&name) || path.ends_with(name), "{} names {name}", path.display());
        }
    }
}

#[test]
fn on_the_oldest_c_library_math_gives_the_same_bits_and_a_fault_is_found() {
    let toolchain = toolchain();
    let old = toolchain.join("x86_64-conda-linux-gnu/sysroot/lib64");
    let (scratch, loader) = (tempfile::tempdir().unwrap(), old.join("ld-linux-x86-64.so.2"));
    let (source, program) = (repository().join("tests/programs/any-host.c"), scratch.path().join("program"));
    let mut gcc = Command::new(toolchain.join("bin/x86_64-conda-linux-gnu-gcc"));
    gcc.arg(&source).args(["-g", "-w", "-idirafter/usr/include", "-o"]).arg(&program);
    // The machine's own loader for OpenCL may need a newer C library.
    let opencl = ICPX.parent().unwrap().with_file_name("lib");
    gcc.arg(opencl.join("libOpenCL.so")).arg(format!("-Wl,-rpath,{}", opencl.display()));
    gcc.arg(format!("-Wl,--dynamic-linker,{},--disable-new-dtags,-rpath,{}", loader.display(), old.display()));
    succeeds(&mut gcc);

    // No clang on a PATH, and no kernel in a cache.
    let mut launcher = Command::new(&loader);
    launcher.arg("--library-path").arg(&old).args([env!("CARGO_BIN_EXE_gpugrind"), "--code=tuned"]).arg(&program);
    let run = Run::of(launcher.env_clear().env("HOME", scratch.path()));
    let here = Program::named("any-host.c").run(&["--code=quick"], &[]);
    assert_eq!(run.stdout.split_once('\n'), Some(("2.28", here.stdout.split_once('\n').unwrap().1)), "{run}");
    assert_has(&run.stderr, "error[out-of-bounds]: write to `out[64]`");
}
