//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, Args, ColorChoice, CommandFactory, Parser, Subcommand, ValueEnum, ValueHint, value_parser};
use protocol::{Checks, GroupOrder, Kind};

use crate::profiles;
use crate::run::Filter;
use crate::trace::TraceOptions;

const VARIABLE: &str = "GPUGRIND_OPTS";

/// Runs a GPU program on a GPU made of software, and points at its bugs
#[derive(Parser)]
#[command(
    name = "gpugrind",
    version,
    override_usage = "gpugrind [OPTIONS] [--] PROGRAM [ARGUMENTS]...\n       gpugrind COMMAND",
    after_help = "Options are also read from GPUGRIND_OPTS; the command line wins.",
    args_conflicts_with_subcommands = true,
    args_override_self = true,
    arg_required_else_help = true,
    disable_help_subcommand = true,
    subcommand_negates_reqs = true
)]
pub struct Options {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub run: Run,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a launch that --capture saved, without its program
    #[command(
        args_override_self = true,
        override_usage = "gpugrind replay [OPTIONS] FILE",
        after_help = "The defaults of --checks, --device and --group-order are those of the run that saved it.",
        mut_arg("program", saved_launch)
    )]
    Replay(Box<Run>),
    /// What `replay` starts in place of a program
    #[command(hide = true)]
    Replayed { file: PathBuf },
    /// Merge findings that --json saved, and show them in any format
    #[command(args_override_self = true)]
    Report {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        output: Output,
    },
    /// Describe a kind of finding and how to fix it, or list the kinds
    Explain {
        #[arg(value_parser = kinds())]
        kind: Option<Kind>,
    },
    /// List the kernels in a SYCL executable, a shared library or a SPIR-V file, without running it
    Inspect {
        file: PathBuf,
        /// Whose limits the figures are for
        #[arg(long, value_name = "PROFILE", default_value = profiles::DEFAULT)]
        device: PathBuf,
    },
    /// List the device profiles, or print one as a file to start from
    Devices { profile: Option<PathBuf> },
    /// Check that gpugrind can work here, and on PROGRAM
    Doctor { program: Option<PathBuf> },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Manual,
}

#[derive(Args)]
pub struct Run {
    /// The program to check, and its arguments; its child processes are checked too
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM", value_hint = ValueHint::CommandWithArguments)]
    pub program: Vec<OsString>,

    /// none, or some of all, memory, races, uninitialized, arithmetic, floats, downloads and efficiency; all lacks the
    /// last three [default: all]
    #[arg(long, value_name = "LIST")]
    pub checks: Option<Checks>,
    /// The work-items of a sub-group are ordered by running together, so their races are no findings
    #[arg(long)]
    pub assume_lockstep: bool,
    /// Stop after this long, and show where a kernel was
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Start the program in gdb, which sees into kernels and stops at findings
    #[arg(long)]
    pub gdb: bool,
    /// Write how many work-items ran each line, branch and function of your kernels, as LCOV
    #[arg(long, value_name = "FILE")]
    pub coverage: Option<PathBuf>,
    /// Save each launch that first shows a finding, or those that the filters choose, for `gpugrind replay`
    #[arg(long, value_name = "DIR")]
    pub capture: Option<PathBuf>,
    /// The most memory that a launch may reach, to be saved or replayed
    #[arg(long, value_name = "BYTES", default_value = "1G",
          value_parser = profiles::bytes_in(1..=profiles::MOST_GLOBAL_MEMORY))]
    pub capture_limit: u64,

    /// The back end that a SYCL program sees [default: level-zero, or both for one GPU of an Intel profile]
    #[arg(long, help_heading = "Device")]
    pub api: Option<Api>,
    /// When kernels and copies run
    #[arg(long, value_name = "WHEN", default_value = "late", help_heading = "Device")]
    pub run_commands: RunCommands,
    /// Added to the options of every build of OpenCL C
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true, help_heading = "Device")]
    pub build_options: Option<String>,
    /// Where kernels run
    #[arg(long, default_value = "cpu", help_heading = "Device")]
    pub engine: Engine,
    /// Whose limits the GPU has: a name that `gpugrind devices` lists, or a TOML file [default: default]
    #[arg(long, value_name = "PROFILE", help_heading = "Device")]
    pub device: Option<PathBuf>,
    /// How many GPUs the program sees; for a card with tiles, each tile counts
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=64), help_heading = "Device")]
    pub devices: u32,
    /// Local memory of a work-group [default: the profile's]
    #[arg(long, value_name = "BYTES", value_parser = profiles::bytes_in(0..=profiles::MOST_LOCAL_MEMORY), help_heading = "Device")]
    pub local_mem_size: Option<u64>,
    /// Work-items in a sub-group, for kernels that require no size [default: the profile's]
    #[arg(long, value_name = "N", help_heading = "Device")]
    pub sub_group_size: Option<u32>,
    /// The order in which work-groups start: forward, reverse, random or random:SEED [default: forward]
    #[arg(long, value_name = "ORDER", help_heading = "Device")]
    pub group_order: Option<GroupOrder>,
    /// Threads that run kernels [default: one for each processor]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1024), help_heading = "Device")]
    pub num_threads: Option<u32>,
    /// Work-items in one vector [default: chosen for each kernel]
    #[arg(long, value_name = "N", value_parser = lanes(), help_heading = "Device")]
    pub lanes: Option<u32>,
    /// Which code kernels run as [default: auto]
    #[arg(long, value_name = "KIND", help_heading = "Device")]
    pub code: Option<Code>,

    #[command(flatten)]
    pub oclgrind: crate::oclgrind::Oclgrind,
    #[command(flatten)]
    pub filter: Filter,
    #[command(flatten)]
    pub trace: TraceOptions,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub memcheck: Memcheck,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Api {
    LevelZero,
    Opencl,
    Both,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum RunCommands {
    /// When the program needs them, so that a missing wait goes wrong every time
    Late,
    /// As soon as they may, as on a GPU
    AtOnce,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Code {
    /// Quick code until tuned code repays its compilation
    Auto,
    /// Code that is ready at once, and slower
    Quick,
    /// Machine code, however long that takes to compile
    Tuned,
    /// Quick code for the first work-group and then tuned code, to test gpugrind
    #[value(hide = true)]
    Both,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Engine {
    /// The host's cores
    Cpu,
    /// An NVIDIA GPU
    Cuda,
}

#[derive(Args)]
#[command(next_help_heading = "Findings")]
pub struct Output {
    /// Write the text here; in all file names %p is the process id and %q{NAME} a variable
    #[arg(long, alias = "log", value_name = "FILE")]
    pub log_file: Option<PathBuf>,
    /// Write the findings as JSON Lines
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Write the findings as SARIF, for code scanning
    #[arg(long, value_name = "FILE")]
    pub sarif: Option<PathBuf>,
    /// Write the findings as one web page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// When the text has colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
    /// The status when the program succeeded but errors were found
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub error_exitcode: u8,
    /// Give that status for warnings too
    #[arg(long)]
    pub fail_on_warnings: bool,
    /// Code under this path, or in this object, is not your own; may be repeated
    #[arg(long, value_name = "PATH")]
    pub library: Vec<PathBuf>,
    /// Frames of your own code to show for each place
    #[arg(long, value_name = "N", default_value_t = 12)]
    pub num_callers: u32,
    /// Distinct findings to show; further ones are only counted
    #[arg(long, alias = "max-errors", value_name = "N", default_value_t = 1000, value_parser = value_parser!(u32).range(1..))]
    pub max_findings: u32,
    /// Silence the findings that this file names; may be repeated
    #[arg(long, value_name = "FILE")]
    pub suppressions: Vec<PathBuf>,
    /// After each finding, print an entry that would silence it
    #[arg(long, value_name = "WHICH", num_args = 0..=1, require_equals = true, default_value = "no", hide_default_value = true,
          default_missing_value = "all", value_parser = which_findings(), action = clap::ArgAction::Set)]
    pub gen_suppressions: bool,
    /// List the suppressions that matched nothing
    #[arg(long)]
    pub show_unused_suppressions: bool,
}

/// What `ctest -T memcheck` passes to the checkers that it knows. None of it changes what is checked.
#[derive(Args)]
pub struct Memcheck {
    #[arg(long, hide = true, value_parser = ["memcheck"])]
    pub tool: Option<String>,
    #[arg(short, hide = true)]
    quiet: bool,
    #[arg(long, hide = true, value_parser = ["yes", "full"])]
    leak_check: Option<String>,
    #[arg(long, hide = true, value_parser = ["yes"])]
    show_reachable: Option<String>,
}

impl Options {
    /// Exits by itself after `--help` or a wrong option.
    pub fn from_environment() -> Result<Options> {
        let mut arguments: Vec<OsString> = std::env::args_os().collect();
        let place = match arguments.get(1).map(|first| Options::command().find_subcommand(first).cloned()) {
            Some(None) => Some(1),
            Some(Some(command)) => (command.get_name() == "replay").then_some(2),
            None => None,
        };
        if let Some((text, place)) = std::env::var_os(VARIABLE).zip(place) {
            arguments.splice(place..place, options_in(&text).context(VARIABLE)?);
        }
        Ok(Options::parse_from(arguments))
    }
}

fn options_in(text: &OsString) -> Result<Vec<OsString>> {
    let words = shlex::split(text.to_str().context("not valid UTF-8")?).context("a quotation is not closed")?;
    let trial =
        ["gpugrind", "--checks=all"].into_iter().chain(words.iter().map(String::as_str)).chain(["--", "program"]);
    match Options::try_parse_from(trial) {
        Ok(options) if options.run.program.len() == 1 => Ok(words.into_iter().map(OsString::from).collect()),
        Ok(options) => bail!("`{}` is not an option", options.run.program[0].display()),
        Err(error) => bail!("{}", error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ")),
    }
}

/// In place of a program and its arguments, so options may follow it.
fn saved_launch(program: Arg) -> Arg {
    let file = program.trailing_var_arg(false).num_args(1).value_hint(ValueHint::FilePath);
    file.value_name("FILE").help("The saved launch")
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds < 1e9);
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds above zero".to_owned())
}

fn lanes() -> impl TypedValueParser<Value = u32> {
    PossibleValuesParser::new(["1", "2", "4", "8", "16", "32"]).try_map(|lanes| lanes.parse::<u32>())
}

fn which_findings() -> impl TypedValueParser<Value = bool> {
    PossibleValuesParser::new(["all", "yes", "no"]).map(|which| which != "no")
}

fn kinds() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(Kind::ALL.iter().map(|kind| kind.name()))
        .try_map(|name| Kind::ALL.iter().copied().find(|kind| kind.name() == name).ok_or("no such kind"))
}
