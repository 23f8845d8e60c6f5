//! Sessions in real gdb.

use crate::support::{Program, Run, gpugrind, transcript};

/// In `commands` and `expected`, a word in capitals stands for the line of the source that ends with it.
#[track_caller]
fn session(options: &[&str], case: &str, commands: &str, expected: &[&str]) -> Run {
    let program = Program::named("debugged.cpp");
    let source = std::fs::read_to_string(program.directory.join("debugged.cpp")).unwrap();
    let marks = source.lines().zip(1..).filter_map(|(line, number)| Some((line.split_once("  // ")?.1, number)));
    let placed = |text: &str| {
        marks.clone().fold(text.to_owned(), |text, (mark, n)| text.replace(mark, &format!("debugged.cpp:{n}")))
    };
    let mut command = gpugrind();
    command.args(["--gdb", "--timeout=300"]).args(options).args(["./debugged", case]).current_dir(&program.directory);
    let run = transcript::record(command, &format!("set width 0\n{}\n", placed(commands).replace("; ", "\n")));
    transcript::assert_shows(&run, expected.iter().map(|line| placed(line)));
    run
}

#[test]
fn breakpoints_steps_and_variables() {
    for api in ["--api=level-zero", "--api=opencl"] {
        let run = session(
            &[api],
            "sums",
            "break FIRST if i == 5; run; info work-item; next; print sum; print weights; print in[i + 1]; print index[0]; \
             break LOOP if k == 1; continue; step; print value; bt; next; print scaled; delete; \
             tbreak LAST if $global_id() == 9; continue; print sum; print k; continue",
            &[
                "work-item: global id [5,0,0], local id [5,0,0], group id [0,0,0]",
                "…for (int k = 0; k < 2; k++) {",
                "$1 = 105",
                "$2 = {scale = 2, offsets = {3, 4}}",
                "$3 = 106",
                "$4 = 5",
                "$5 = 1",
                "#0  weigh (value=1, …",
                "#1  …operator() …LOOP",
                "$6 = 2",
                "$7 = 119",
                "No symbol \"k\" in current context.",
                "ok",
                "ERROR SUMMARY: 0 errors, 0 warnings, 0 suppressed, 1 kernels checked",
            ],
        );
        assert!(run.status.success() && !run.stdout.contains("SIG"), "{run}");
    }
}

#[test]
fn stepping_over_a_barrier_stays_in_the_work_item() {
    session(
        &[],
        "tiles",
        "break BARRIER if own == 2 && $group_id() == 1; run; print shared[own]; next; print own; print tile[7]; info work-item",
        &["$1 = 110", "$2 = 2", "$3 = 115", "work-item: global id [10,0,0], local id [2,0,0], group id [1,0,0]"],
    );
}

#[test]
fn opencl_c_is_debugged_by_the_kernels_name() {
    let program = Program::named("debugged-opencl.c");
    let mut command = gpugrind();
    command.args(["--gdb", "--timeout=300"]).arg(&program.path);
    let commands = "break mirror_tile\nset width 0\nrun\ndelete\nbreak 9 if own == 2\ncontinue\nprint tile\nprint pair\nprint *data\nbt\n";
    let expected = [
        "…mirror_tile (data=…, bias=3)…",
        "$1 = {3, 4, 5, 6, 7, 8, 9, 10}",
        "$2 = {weights = {1.5, 2}, kind = 1}",
        "$3 = 10",
        "#0  mirror_tile (data=…, bias=3)…",
    ];
    transcript::assert_shows(&transcript::record(command, commands), expected.map(String::from));
}

#[test]
fn a_finding_selects_the_frame_at_fault() {
    let expected = [
        "error[out-of-bounds]: write to `out[32]`, but `out` has 32 elements",
        "work-item: global id [31,0,0], …",
        "…operator() …LAST",
        "$1 = 32",
        "ok",
    ];
    assert_eq!(session(&[], "overrun", "run; print i + shift; continue", &expected).status.code(), Some(1));
    session(&[], "host_read", "run; print shift", &["error[inaccessible-memory]…", "…main …HOST", "$1 = 0"]);
    session(&[], "crash", "run; print shift", &["error[host-crash]…", "…main …CRASH", "$1 = 0"]);
}
