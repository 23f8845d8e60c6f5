//! One run under the launcher, and what it said.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Output};

use regex_lite::Regex;
use serde_json::Value;

use super::Program;

pub fn gpugrind() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpugrind"));
    command.env_remove("GPUGRIND_OPTS").env_remove("CLICOLOR_FORCE").env("GPUGRIND_VERIFY", "1");
    command
}

pub struct Run {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    /// Only `Program::run` fills this in.
    pub findings: Vec<Value>,
}

impl Program {
    /// A run that hangs ends as a `deadlock`.
    pub fn run(&self, options: &[&str], arguments: &[&str]) -> Run {
        self.run_with(options, arguments, &[])
    }

    /// With those variables in the launcher's environment.
    pub fn run_with(&self, options: &[&str], arguments: &[&str], variables: &[(&str, &str)]) -> Run {
        let json = tempfile::NamedTempFile::new().unwrap();
        let mut command = gpugrind();
        command.arg("--timeout=120").arg("--json").arg(json.path()).args(options).arg("--").arg(&self.path);
        let run = Run::of(command.args(arguments).envs(variables.iter().copied()).current_dir(&self.directory));
        let lines = std::fs::read_to_string(json.path()).unwrap();
        if let Some(seeds) = std::env::var_os("GPUGRIND_FUZZ_SEEDS").filter(|_| !lines.is_empty()) {
            let name = json.path().file_name().unwrap().to_str().unwrap().trim_start_matches('.');
            std::fs::write(std::path::Path::new(&seeds).join("findings").join(name), &lines).unwrap();
        }
        Run { findings: findings_of(&lines), ..run }
    }
}

/// What `--json` has written.
pub fn findings_of(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

impl From<Output> for Run {
    fn from(output: Output) -> Run {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run { status: output.status, stdout: text(&output.stdout), stderr: text(&output.stderr), findings: Vec::new() }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        command
            .output()
            .unwrap_or_else(|error| panic!("{command:?}: {error}; scripts/setup installs what tests need"))
            .into()
    }

    pub fn summary(&self) -> &str {
        let last = self.stderr.lines().last().and_then(|line| line.strip_prefix("ERROR SUMMARY: "));
        last.unwrap_or_else(|| panic!("the last line is no summary\n{self}"))
    }

    pub fn kinds(&self) -> Vec<&str> {
        self.findings.iter().map(|finding| finding["kind"].as_str().unwrap()).collect()
    }

    /// The program printed `ok` and succeeded, with no finding.
    #[track_caller]
    pub fn assert_silent(&self) {
        assert!(self.summary().starts_with("0 errors, 0 warnings"), "a finding on correct code\n{self}");
        assert!(self.status.success() && self.stdout.split_whitespace().any(|word| word == "ok"), "not ok\n{self}");
    }

    /// The whole run, without what differs between runs and machines.
    pub fn normalized(&self) -> String {
        masked(&self.to_string())
    }
}

pub fn masked(text: &str) -> String {
    let masks = [
        (r"0x[0-9a-f]{3,}", "0x…"),
        (r"process \d+", "process PID"),
        // Debug information holds paths, whose lengths move what follows in a module.
        (r"(Op\w+ at byte) \d+", "$1 N"),
        (r"/\S*/gpugrind-dev/programs/[^/]+/", ""),
        (r"/\S*/include/(oneapi/[^:\s]+)[:\d]*", "$1"),
        (r"(?m) +$", ""),
    ];
    masks.iter().fold(text.to_owned(), |text, (pattern, mask)| {
        Regex::new(pattern).unwrap().replace_all(&text, *mask).into_owned()
    })
}

impl fmt::Display for Run {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.status.code() {
            Some(code) => writeln!(out, "status: {code}")?,
            None => writeln!(out, "signal: {}", self.status.signal().unwrap())?,
        }
        if !self.stdout.is_empty() {
            write!(out, "--- stdout\n{}", self.stdout)?;
        }
        write!(out, "--- stderr\n{}", self.stderr)
    }
}
