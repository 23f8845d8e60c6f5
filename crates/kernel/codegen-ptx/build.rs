//! Compiles the code that runs beside kernels on the GPU to bitcode.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const COMMON: &str = "--target=nvptx64-nvidia-cuda -march=sm_70 --cuda-feature=+ptx70 -nogpulib -O2 -Wall -emit-llvm";
const FOR_CPP: &str = "-c -std=c++23 -ffreestanding -fno-exceptions -fno-strict-aliasing -fno-convergent-functions \
                       -Werror -Wno-deprecated-volatile";
const FOR_OPENCL: &str = "-c -cl-std=CL1.2 -Xclang -mlink-builtin-bitcode -Xclang";

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed=device");
    println!("cargo::rerun-if-changed=src/abi.rs");
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    let prefix = PathBuf::from(env::var("LLVM_SYS_221_PREFIX").unwrap_or("/usr/lib/llvm-22".into()));
    let (clang, libclc) = (prefix.join("bin/clang"), Path::new("/usr/lib/clc/nvptx64--.bc"));
    if let Some(missing) = [&clang, libclc].into_iter().find(|path| !path.exists()) {
        let choice = "install clang-22 and libclc-22, or leave the engine out with `-p gpugrind --no-default-features`";
        println!("cargo::error=the CUDA engine needs {}: {choice}", missing.display());
        return Ok(());
    }
    fs::write(out.join("abi.hpp"), fs::read_to_string("src/abi.rs")?.lines().filter_map(in_cpp).collect::<String>())?;
    let run = |command: &mut Command, name: &str| {
        let output = command.args(COMMON.split(' ')).arg("-o").arg(out.join(name)).output()?;
        let log = String::from_utf8_lossy(&output.stderr);
        Ok::<_, Box<dyn Error>>(output.status.success().then_some(()).ok_or_else(|| log.into_owned())?)
    };
    run(Command::new(&clang).args(FOR_CPP.split(' ')).arg("-I").arg(&out).arg("device/runtime.cpp"), "runtime.bc")?;
    run(Command::new(&clang).args(FOR_OPENCL.split(' ')).arg(libclc).arg("device/math.cl"), "math.bc")
}

/// One line of `abi.rs`.
fn in_cpp(line: &str) -> Option<String> {
    let Some(item) = line.trim().strip_prefix("pub ") else { return (line == "}").then(|| "};\n".into()) };
    let Some((name, rest)) = item.trim_end_matches(',').split_once(": ") else { return Some(format!("{item}\n")) };
    Some(match (name.strip_prefix("const "), rest.trim_matches(['[', ']']).split_once("; ")) {
        (Some(name), _) => format!("constexpr {}\n", rest.replacen(' ', &format!(" {name} "), 1)),
        (_, Some((element, length))) => format!("{element} {name}[{length}];\n"),
        _ => format!("{rest} {name};\n"),
    })
}
