//! Options, exit statuses, and the help that gpugrind gives.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::{Program, Run, gpugrind};
use crate::{FAULTS, assert_has, text_of};

#[test]
fn the_status_is_the_programs_unless_it_succeeded_with_errors() {
    for (options, arguments, status) in [
        (&[][..], &["overrun"][..], 1),
        (&["--error-exitcode", "7"], &["overrun"], 7),
        (&["--error-exitcode=0"], &["overrun"], 0),
        (&["--error-exitcode=7"], &["overrun", "fails"], 3),
        (&[], &["leak"], 0),
        (&["--checks=memory"], &["race"], 0),
        (&["--checks=races,uninitialized"], &["race"], 1),
    ] {
        let run = FAULTS.run(options, arguments);
        assert_eq!(run.status.code(), Some(status), "{options:?} {arguments:?}\n{run}");
    }
}

#[test]
fn the_command_line_wins_over_the_variable() {
    let run = |variable, options: &[&str]| {
        Run::of(gpugrind().env("GPUGRIND_OPTS", variable).args(options).arg(&FAULTS.path).arg("overrun"))
    };
    assert_eq!(run("--error-exitcode '5'", &[]).status.code(), Some(5));
    assert_eq!(run("--error-exitcode=5", &["--error-exitcode=6"]).status.code(), Some(6));
    for (wrong, reason) in [("--bogus", "--bogus"), ("stray", "`stray` is not an option"), ("'", "not closed")] {
        let run = run(wrong, &[]);
        assert_eq!(run.status.code(), Some(2));
        assert_has(&run.stderr, "GPUGRIND_OPTS");
        assert_has(&run.stderr, reason);
    }
}

#[test]
fn what_follows_the_program_is_its_own() {
    let run = Run::of(gpugrind().args(["echo", "--json=x", "report", "--", "--help"]));
    assert_eq!(run.stdout, "--json=x report -- --help\n");
    assert_has(&run.stderr, "no kernel was checked: no process loaded the GPU driver");
    assert_eq!(run.summary(), "0 errors, 0 warnings, 0 suppressed, 0 kernels checked");
}

#[test]
fn a_wrong_option_stops_before_the_program_runs() {
    let options =
        ["--checks=memroy", "--devices=0", "--timeout=-1", "--local-mem-size=1X", "--lanes=3", "--json=/no/dir/f"];
    let options = options.into_iter().chain(["--sub-group-size=4", "--group-order=random:x"]);
    for option in options.chain(["--log-file=/no/dir/%p", "--log-file=%q{NOT_SET}", "--suppressions=/no/file"]) {
        let run = Run::of(gpugrind().args([option, "echo", "ran"]));
        assert_eq!((run.status.code(), run.stdout.as_str()), (Some(2), ""), "{option}");
    }
}

#[test]
fn a_program_that_cannot_start_gets_one_line() {
    let here = tempfile::tempdir().unwrap();
    for (name, content, mode) in [("plain", "", 0o644), ("orphan", "#!/no/shell\n", 0o755), ("data", "\0\0", 0o755)] {
        fs::write(here.path().join(name), content).unwrap();
        fs::set_permissions(here.path().join(name), fs::Permissions::from_mode(mode)).unwrap();
    }
    for (program, status, reason) in [
        ("./absent", 127, "program not found (no such file)"),
        ("plain", 127, "not found on PATH; did you mean ./plain?"),
        ("./plain", 126, "not executable (permission denied)"),
        ("./orphan", 127, "its interpreter was not found"),
        ("./data", 126, "not an executable for this machine"),
        ("/", 126, "it is a directory"),
    ] {
        let run = Run::of(gpugrind().arg(program).current_dir(&here));
        assert_eq!(
            (run.status.code(), run.stderr),
            (Some(status), format!("gpugrind: cannot run {program}: {reason}\n"))
        );
    }
}

#[test]
fn a_log_file_takes_all_the_text() {
    let here = tempfile::tempdir().unwrap();
    let script = ["sh", "-c", "echo $$; exec \"$0\" overrun >/dev/null"];
    let run = Run::of(
        gpugrind().arg("--log-file=%q{JOB}.%p%%").env("JOB", "j").args(script).arg(&FAULTS.path).current_dir(&here),
    );
    assert_eq!(run.stderr, "");
    let log = text_of(here.path().join(format!("j.{}%", run.stdout.trim())));
    assert!(log.starts_with("error[out-of-bounds]") && log.ends_with("0 kernels checked\n"), "{log}");
}

#[test]
fn a_terminal_gets_colour_and_progress() {
    let command = format!("'{}' '{}' overrun naps", env!("CARGO_BIN_EXE_gpugrind"), FAULTS.path.display());
    let run = Run::of(
        Command::new("script").args(["-qc", &command, "/dev/null"]).env("TERM", "xterm").env_remove("NO_COLOR"),
    );
    assert_has(&run.stdout, "\x1b[91merror[out-of-bounds]");
    assert_has(&run.stdout, "gpugrind: after 0:05, ");
}

#[test]
fn kernels_without_spirv_are_unsupported() {
    let program = Program::named("ahead-of-time.cpp");
    let run = program.run(&[], &[]);
    assert_eq!(run.kinds(), ["unsupported"], "{run}");
    assert_has(&run.stderr, "-fsycl-targets=spir64");

    let doctor = Run::of(gpugrind().arg("doctor").arg(&program.path));
    assert_eq!(doctor.status.code(), Some(1));
    assert_has(&doctor.stdout, "holds no SPIR-V");
}

#[test]
fn the_doctor_passes_a_working_set_up() {
    let run = Run::of(gpugrind().arg("doctor").arg(&FAULTS.path));
    assert!(run.status.success(), "{run}");
    assert_has(&run.stdout, "ok       the driver loads");
    assert_has(&run.stdout, "has debug information");
}

#[test]
fn kinds_are_explained() {
    assert_has(&Run::of(gpugrind().arg("explain")).stdout, "\ndata-race  ");
    assert_has(&Run::of(gpugrind().args(["explain", "data-race"])).stdout, "barrier");
    assert_has(&Run::of(gpugrind().args(["explain", "data-rase"])).stderr, "similar value exists: 'data-race'");
}

#[test]
fn bash_completes_options() {
    let script = r#"eval "$("$0" completions bash)"; COMP_WORDS=(gpugrind --sar); COMP_CWORD=1
        _gpugrind gpugrind --sar gpugrind; echo "${COMPREPLY[@]}""#;
    assert_eq!(Run::of(Command::new("bash").args(["-c", script, env!("CARGO_BIN_EXE_gpugrind")])).stdout, "--sarif\n");
}
