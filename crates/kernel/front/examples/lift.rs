//! Lifts every kernel of some SPIR-V files: `lift [--print] FILE...`. Shows the time and the size of each, or all of it.

use std::process::ExitCode;
use std::time::Instant;

use gpugrind_front::{Module, Program};

fn lift(path: &str, print: bool) -> Result<(), Box<dyn std::error::Error>> {
    let program =
        Program::from_spirv(vec![Module { bytes: std::fs::read(path)?.into(), specializations: Vec::new() }])?;
    for name in program.kernel_names() {
        let start = Instant::now();
        let kernel = program.kernel(&name)?;
        let time = start.elapsed();
        let instructions: usize = kernel.functions.iter().map(|function| function.instructions().count()).sum();
        let frames =
            kernel.functions.iter().flat_map(|function| &function.frame).map(|id| &kernel.variables[id.index()]);
        let frames: Vec<_> = frames.map(|variable| (variable.name.as_deref().unwrap_or("?"), variable.size)).collect();
        println!(
            "{path}: {time:.1?}, {instructions} instructions, in memory {frames:?}, pointers {:?}",
            kernel.pointer_names
        );
        if print {
            println!("{kernel}");
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let (flags, paths): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|argument| argument == "--print");
    let mut status = ExitCode::SUCCESS;
    for path in paths {
        if let Err(error) = lift(&path, !flags.is_empty()) {
            eprintln!("{path}: {error}");
            status = ExitCode::FAILURE;
        }
    }
    status
}
