//! Compiles every kernel of some SPIR-V files to machine code, with all checks: `compile FILE...`.

use std::process::ExitCode;
use std::time::Instant;

use codegen_cpu::{Layout, Target, Variant};
use front::{Module, Program};

fn compile(path: &str, target: &Target) -> Result<(), Box<dyn std::error::Error>> {
    let module = Module { bytes: std::fs::read(path)?.into(), specializations: Vec::new() };
    let program = Program::from_spirv(vec![module])?;
    for name in program.kernel_names() {
        let start = Instant::now();
        let prepared = passes::prepare(program.kernel(&name)?)?;
        let lanes = prepared.kernel.required_sub_group_size.unwrap_or(16);
        let layout =
            Layout { lanes, sub_group_size: lanes, full_sub_groups: false, rows: true, whole: false, narrow: true };
        let variant =
            Variant { layout, checks: protocol::Checks::ALL, tracked_loads: Some(vec![true; prepared.accesses.len()]) };
        let object = codegen_cpu::compile(&prepared, &variant, target)?.object;
        println!("{path}: {} ms, {} bytes", start.elapsed().as_millis(), object.len());
    }
    Ok(())
}

fn main() -> ExitCode {
    // The code never runs, so any address will do for a routine.
    let target = Target::host(|_| Some(1));
    let mut status = ExitCode::SUCCESS;
    for path in std::env::args().skip(1) {
        if let Err(error) = compile(&path, &target) {
            eprintln!("{path}: {error}");
            status = ExitCode::FAILURE;
        }
    }
    status
}
