//! Compiles the code that runs beside kernels on the GPU to bitcode. Without clang or libclc that stays empty, and
//! gpugrind is built without its CUDA engine.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const COMMON: &str = "--target=nvptx64-nvidia-cuda -march=sm_70 --cuda-feature=+ptx70 -nogpulib -O2 -Wall -emit-llvm -c";

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed=device");
    println!("cargo::rerun-if-changed=src/abi.rs");
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    let prefix = PathBuf::from(env::var("LLVM_SYS_221_PREFIX").unwrap_or("/usr/lib/llvm-22".into()));
    let (clang, libclc) = (prefix.join("bin/clang"), Path::new("/usr/lib/clc/nvptx64--.bc"));
    if let Some(missing) = [&clang, libclc].into_iter().find(|path| !path.exists()) {
        println!("cargo::warning={} is missing, so there will be no CUDA engine", missing.display());
        println!("cargo::rerun-if-changed={}", missing.display());
        return Ok(["runtime.bc", "math.bc"].iter().try_for_each(|name| fs::write(out.join(name), ""))?);
    }
    fs::write(out.join("abi.hpp"), fs::read_to_string("src/abi.rs")?.lines().filter_map(in_cpp).collect::<String>())?;
    let compile = |source: &str, flags: &str, path: &Path, name: &str| {
        let mut command = Command::new(&clang);
        command.args(COMMON.split(' ')).args(flags.split(' ')).arg(path).arg(source).arg("-o").arg(out.join(name));
        let output = command.output()?;
        let log = String::from_utf8_lossy(&output.stderr);
        Ok::<_, Box<dyn Error>>(output.status.success().then_some(()).ok_or_else(|| log.into_owned())?)
    };
    let flags = "-std=c++23 -Wno-deprecated-volatile -ffreestanding -fno-exceptions -fno-strict-aliasing -fno-convergent-functions -Werror -I";
    compile("device/runtime.cpp", flags, &out, "runtime.bc")?;
    compile("device/math.cl", "-cl-std=CL1.2 -Xclang -mlink-builtin-bitcode -Xclang", libclc, "math.bc")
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
