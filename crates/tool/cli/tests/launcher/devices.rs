//! Device profiles, and looking at kernels without running them.

use std::path::Path;

use crate::support::{Program, Run, gpugrind};

fn with_file(content: &[u8], arguments: &[&str]) -> Run {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("file"), content).unwrap();
    Run::of(gpugrind().args(arguments).current_dir(&directory))
}

fn inspect(path: &Path) -> Run {
    Run::of(gpugrind().arg("inspect").arg(path))
}

#[test]
fn the_manual_has_the_table_of_profiles() {
    let table = Run::of(gpugrind().arg("devices")).stdout;
    assert!(table.contains("arc-a770") && include_str!("../../../../../docs/devices.md").contains(&table), "{table}");
}

#[test]
fn a_file_sets_the_limits_that_a_program_meets() {
    let program = Program::named("observed.cpp");
    let profile = "\u{feff}# mine\r\nlocal_mem_size = \"48 kB\"\r\n";
    let run = with_file(profile.as_bytes(), &["--device", "file", program.path.to_str().unwrap(), "large_tile"]);
    assert!(run.stderr.contains("needs 80000 bytes of local memory, but the device has 49152"), "{run}");
}

#[test]
fn a_mistyped_profile_is_refused_with_its_line() {
    for (line, complaint) in [
        ("local_mem_sise = 1", "unknown field `local_mem_sise`, expected one of `name`, `local_mem_size`"),
        ("local_mem_size = \"lots\"", "a size such as"),
        ("max_work_group_size = 2048", "from 1 to 1024"),
        ("sub_group_sizes = [12]", "some of 1, 2, 4"),
        ("default_sub_group_size = 4", "one of [8, 16, 32]"),
        ("fp64 = \"no\"", "expected a boolean"),
        ("fp64 false", "`=`"),
    ] {
        let run = with_file(format!("name = \"mine\"\n\n{line}\n").as_bytes(), &["--device=file", "true"]);
        let is_explained =
            run.stderr.starts_with(&format!("gpugrind: file:3: in `{line}`")) && run.stderr.contains(complaint);
        assert!(is_explained && run.status.code() == Some(2), "{run}");
    }
    assert!(with_file(b"", &["--device=a770", "true"]).stderr.contains("nor one of default, iris-xe, arc-a770"));
}

#[test]
fn inspect_lists_the_kernels_of_a_program() {
    let run = inspect(&Program::named("observed.cpp").path);
    let kernel = |name: &str| run.stdout.split("\n\n").find(|it| it.starts_with(&format!("{name}\n"))).unwrap();
    assert!(run.status.success(), "{run}");
    for fact in
        ["out (pointer)", "{16, 4, 1} required", "32 required, at most 2 in", "local memory     256 bytes", "barriers"]
    {
        assert!(kernel("Shaped").contains(fact), "{fact}\n{run}");
    }
    assert!(kernel("main::Doubles").ends_with("fp64\n  fits profiles    default, arc-b580, max-1550"), "{run}");
}

#[test]
fn inspect_survives_damaged_modules() {
    let program = std::fs::read(Program::named("observed.cpp").path).unwrap();
    let magic = [3, 2, 0x23, 7];
    let starts: Vec<_> = (0..program.len() - 4).filter(|at| program[*at..*at + 4] == magic).collect();
    let module = starts
        .windows(2)
        .map(|ends| &program[ends[0]..ends[1]])
        .filter(|it| it.len() > 50_000)
        .min_by_key(|it| it.len());
    let module = module.unwrap();
    let mut seed = 7u64;
    let mut random = |below: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % below
    };
    for round in 0..24 {
        let mut damaged = module.to_vec();
        match round % 4 {
            0 => damaged.truncate(random(module.len())),
            _ => (0..1 + round).for_each(|_| damaged[random(module.len())] = random(256) as u8),
        }
        let run = with_file(&damaged, &["inspect", "file"]);
        assert!(matches!(run.status.code(), Some(0 | 2)) && !run.stderr.contains("panicked"), "round {round}\n{run}");
    }
    assert!(with_file(&program[..9999], &["inspect", "file"]).stderr.contains("neither SPIR-V nor a whole executable"));
}
