//! What the launcher itself can tell about a run that went wrong.

use std::process::ExitStatus;
use std::time::Duration;

use protocol::{Finding, Kind, Limits, Settings, Timing};
use quirks::dpcpp::{self, Form, Lack};
use report::{Report, Stack};

use crate::binary::Binary;

pub const KILLED: &str =
    "the program was killed by SIGKILL, which often means that memory ran out; the findings until then are kept";

pub const ALONE: &str = "a replay has no host and no other command, which in the program may have ended a wait";

pub const NOTHING_CAPTURED: &str = "--capture has saved nothing: it takes a launch within its limit that has a finding \
    by itself, or that the filters choose";

pub fn ahead_of_time(program: &str) -> Option<Finding> {
    let targets = Binary::inspect(program.as_ref()).filter(Binary::is_for_other_processors)?.targets.join(", ");
    let name = program.rsplit('/').next().unwrap_or(program);
    let message = format!(
        "`{name}` was built ahead of time for {targets} and holds no SPIR-V; build it with -fsycl-targets=spir64"
    );
    Some(Finding::error(Kind::Unsupported, message).help("spir64 can stand beside other targets, separated by a comma"))
}

/// For a program that could not report its own crash.
pub fn crash(signal: i32) -> Option<Finding> {
    let finding = Finding::error(Kind::HostCrash, format!("the program died of {}", sys::signal::fatal_name(signal)?));
    Some(
        finding.note("there is no stack, because the crash came before the driver was loaded or went past its handler"),
    )
}

/// A run that has lost kernels must not pass for a clean one.
pub fn never_ran(launches: u64) -> Finding {
    let kernels = if launches == 1 { "a kernel was".into() } else { format!("{launches} kernels were") };
    Finding::error(Kind::Unsupported, format!("{kernels} submitted but not checked to the end"))
        .note("a process was killed, ended by a raw system call or in a signal handler, or outlives the program")
        .help("wait for a process's kernels before it ends")
}

/// The SYCL runtime holds a kernel against some of the device's limits itself, and throws before the driver hears.
pub fn with_fitting_profiles(mut crash: Finding) -> Finding {
    let Some(lack) = Lack::in_message(&crash.message) else { return crash };
    let fits = |limits: &Limits| match lack {
        Lack::MatrixUnits => limits.has_matrix_units(),
        Lack::SubGroupSize(size) => limits.sub_group_sizes.contains(&size),
        Lack::Fp64 => limits.fp64,
        Lack::Fp16 => limits.fp16,
    };
    crash.notes.extend(protocol::fitting_profiles(&crate::profiles::built_in().unwrap_or_default(), fits));
    crash
}

/// The SYCL runtime leaves out the images that name another architecture than the device's.
pub fn with_choice_of_gpu(crash: Finding, program: &str) -> Finding {
    let is_for_gpu = |binary: Binary| binary.targets.iter().any(|target| Form::of_target(target) == Form::IntelGpu);
    match dpcpp::on_missing_image(&crash.message) {
        Some(help) if Binary::inspect(program.as_ref()).is_some_and(is_for_gpu) => crash.help(help),
        _ => crash,
    }
}

/// `compilation` is what was being compiled then, and for how long.
fn outside_kernels(compilation: Option<(String, Duration)>) -> String {
    compilation.map_or("outside any kernel".to_owned(), |(subject, time)| {
        format!("while gpugrind had been compiling {subject} for {:.1} s", time.as_secs_f64())
    })
}

/// For a checked process that has noticed it by itself.
pub fn timed_out_in_process(compilation: Option<(String, Duration)>) -> Finding {
    Finding::error(Kind::Deadlock, format!("stopped by --timeout, {}", outside_kernels(compilation)))
}

pub fn timed_out(timeout: Duration, compilation: Option<(String, Duration)>) -> Finding {
    let (seconds, place) = (timeout.as_secs_f64(), outside_kernels(compilation));
    let message = format!("the program was stopped by --timeout after {seconds} s, {place}");
    Finding::error(Kind::Deadlock, message)
}

/// As many as a program may launch to try a device out.
pub const FEW_KERNELS: u64 = 3;

/// For a program that may have looked at the device and declined it.
pub fn other_devices(settings: &Settings) -> String {
    let others = settings.profiles.iter().filter(|(_, it)| it.has_matrix_units() && it.name != settings.limits.name);
    let options: Vec<_> = others.map(|(name, _)| format!("--device={name}")).collect();
    format!(
        "if the program declined this GPU, try one that answers as Intel's drivers do ({}), or another --api",
        options.join(", ")
    )
}

/// For a run that has failed, perhaps because a missing wait went wrong.
pub fn other_timing(settings: &Settings, errors: &[Kind]) -> Option<&'static str> {
    let has_race = [Kind::CommandRace, Kind::HostRace, Kind::UseAfterFree].iter().any(|kind| errors.contains(kind));
    (has_race && settings.timing == Timing::Late).then_some(
        "the program failed after a fault of order, which a GPU may hide; with --run-commands=at-once it may get further",
    )
}

/// For a run that has failed, perhaps because it took unwritten words for results.
pub fn after_download(settings: &Settings, copy: &Report) -> String {
    let place = copy.stacks.first().and_then(Stack::nearest).map_or("unknown code".into(), ToString::to_string);
    let more = if settings.checks.downloads { "" } else { "; --checks=all,downloads shows more" };
    format!("the program failed after a copy had given it bytes that were never written, in {place}{more}")
}

pub fn why_no_kernel(
    binary: Option<&Binary>,
    has_loaded_driver: bool,
    status: ExitStatus,
    errors: &[Kind],
) -> &'static str {
    match binary {
        _ if errors.contains(&Kind::InternalError) => "gpugrind failed before the first launch",
        _ if errors.contains(&Kind::Unsupported) => "the program needs something that gpugrind does not support",
        _ if (has_loaded_driver && !status.success()) || errors.contains(&Kind::HostCrash) => {
            "the program failed before its first launch"
        }
        Some(binary) if binary.has_regions => {
            "the program's target regions were not reached, or ran on the host; with OMP_TARGET_OFFLOAD=mandatory the \
             runtime stops instead of falling back"
        }
        _ if has_loaded_driver => "the program loaded the driver, but launched no kernel on its GPU",
        Some(binary) if binary.changes_user => "a set-user-ID or set-group-ID program ignores gpugrind's libraries",
        Some(binary) if !binary.is_dynamic => "the program is linked statically, so it cannot load gpugrind's driver",
        _ if status.code() == Some(127) => {
            "the program did not start; if a library is missing, add its directory to LD_LIBRARY_PATH"
        }
        Some(binary) if !binary.targets.is_empty() => {
            "the program has SYCL kernels but never loaded the driver; it may have ended early, or its runtime has no \
             Level Zero adapter (try `gpugrind doctor PROGRAM`)"
        }
        _ => {
            "no process loaded the GPU driver; the program may not use one, or a wrapper cleared the environment or \
             started it elsewhere (try `gpugrind doctor PROGRAM`)"
        }
    }
}
