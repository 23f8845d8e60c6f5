//! Test runners and MPI, above and below the launcher.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Program, Run, gpugrind, python};
use crate::{FAULTS, assert_has, findings_in};

fn cmake_project(options: &[&str]) -> TempDir {
    let project = tempfile::tempdir().unwrap();
    let mut text = "cmake_minimum_required(VERSION 3.19)\nproject(p NONE)\ninclude(CTest)\n".to_owned();
    for (name, case) in [("a", "overrun"), ("b", "overrun"), ("c", "race"), ("d", "leak"), ("e", "")] {
        text += &format!("add_test(NAME {name} COMMAND \"{}\" {case})\n", FAULTS.path.display());
    }
    fs::write(project.path().join("CMakeLists.txt"), text).unwrap();
    let run = Run::of(Command::new("cmake").arg(".").args(options).current_dir(&project));
    assert!(run.status.success(), "{run}");
    project
}

#[test]
fn parallel_ctest_gives_one_result() {
    let project = cmake_project(&[]);
    let run = Run::of(gpugrind().args(["ctest", "-j4"]).current_dir(&project));
    assert_has(&run.stdout, "100% tests passed");
    assert_eq!(run.status.code(), Some(1));
    assert!(run.summary().starts_with("2 errors, 1 warnings"), "{run}");
    assert_has(&run.stderr, "happened 2 times in all, in process ");
}

#[test]
fn ctest_memcheck_counts_the_defects() {
    let command = format!("-DMEMORYCHECK_COMMAND={}", env!("CARGO_BIN_EXE_gpugrind"));
    for (parser, counts) in [
        ("CudaSanitizer", &["Finding out-of-bounds - 2", "Finding host-race - 1", "Finding leak - 1"][..]),
        ("Valgrind", &["IPW - 3", "Memory Leak - 1"]),
    ] {
        let project = cmake_project(&[&command, &format!("-DMEMORYCHECK_TYPE={parser}")]);
        let run = Run::of(Command::new("ctest").args(["-T", "memcheck"]).current_dir(&project));
        assert_has(&run.stdout, "3 tests failed out of 5");
        counts.iter().for_each(|count| assert_has(&run.stdout, count));
    }
}

#[test]
fn mpi_ranks_are_merged_and_named() {
    let json = tempfile::NamedTempFile::new().unwrap();
    let mut command = gpugrind();
    command.arg("--json").arg(json.path()).args(["mpirun", "--oversubscribe", "--mca", "plm", "isolated", "-n", "3"]);
    command.args(rustix::process::geteuid().is_root().then_some("--allow-run-as-root"));
    let run = Run::of(command.arg(&FAULTS.path).arg("overrun"));
    assert_has(&run.stderr, "= note: in rank ");
    let [finding] = &findings_in(json.path())[..] else { panic!("{run}") };
    let mut ranks: Vec<_> =
        finding["processes"].as_array().unwrap().iter().filter_map(|it| it["rank"].as_u64()).collect();
    ranks.sort();
    assert_eq!(ranks, [0, 1, 2]);
}

#[test]
fn mpi_ranks_on_tiles_write_to_each_other() {
    let (program, json) = (Program::named("ranks.cpp"), tempfile::NamedTempFile::new().unwrap());
    let run = |case: &str| {
        let mut command = gpugrind();
        command.args(["--device=max-1550", "--devices=2", "--json"]).arg(json.path());
        command.args(["mpirun", "--oversubscribe", "--mca", "plm", "isolated", "-n", "2"]);
        command.args(rustix::process::geteuid().is_root().then_some("--allow-run-as-root"));
        command.args(["sh", "-c", "ZE_AFFINITY_MASK=$OMPI_COMM_WORLD_LOCAL_RANK exec \"$@\"", "sh"]);
        let run = Run::of(command.arg(&program.path).arg(case));
        for line in ["rank 0: tile 0, 400 bytes, 100 right", "rank 1: tile 1, 400 bytes, 100 right"] {
            assert!(run.stdout.contains(line), "{run}");
        }
        run
    };
    let correct = run("correct");
    assert!(correct.status.success() && findings_in(json.path()).is_empty(), "{correct}");
    let faulty = run("overrun");
    let [finding] = &findings_in(json.path())[..] else { panic!("{faulty}") };
    assert!(finding["kind"] == "out-of-bounds" && finding["processes"][0]["rank"] == 1, "{faulty}");
}

#[test]
fn pytest_workers_are_merged() {
    let here = tempfile::tempdir().unwrap();
    let test = "import os, subprocess, pytest\n\
                @pytest.mark.parametrize('case', ['overrun', 'race'] * 3)\n\
                def test(case): subprocess.run([os.environ['FAULTS'], case], check=True, capture_output=True)\n";
    fs::write(here.path().join("test_gpu.py"), test).unwrap();
    let mut command = gpugrind();
    command.args(["--json=out", python(), "-m", "pytest", "-n", "2"]).env("FAULTS", &FAULTS.path);
    assert_has(&Run::of(command.current_dir(&here)).stdout, "6 passed");
    assert_eq!(
        findings_in(here.path().join("out")).iter().map(|it| it["count"].as_u64()).collect::<Vec<_>>(),
        [Some(3); 2]
    );
}

#[test]
fn a_library_that_python_loads_is_checked() {
    let library = Program::named("loaded-privately.cpp").path;
    for (checks, frees, errors) in [("--checks=all", "2", 1), ("--checks=all", "1", 0), ("--checks=none", "1", 0)] {
        let script = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).allocate_and_free(int(sys.argv[2])); print('ok')";
        let run = Run::of(gpugrind().args([checks, python(), "-c", script]).arg(&library).arg(frees));
        assert_eq!((run.status.code(), run.stdout.as_str()), (Some(errors), "ok\n"), "{run}");
        assert_eq!(run.stderr.matches("--> ").count(), errors as usize, "{run}");
    }
}
