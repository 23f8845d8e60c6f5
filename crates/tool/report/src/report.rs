//! A finding with its symbols, as all formats show it. Its serialised form is the JSON format.

use std::fmt;

use protocol::{Extent, Finding, Kind, Role, Severity, Trace};
use quirks::Habit;
use serde::{Deserialize, Serialize};

use crate::{fingerprint, names, paths};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub kind: Kind,
    pub severity: Severity,
    pub message: String,
    pub count: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
    /// The kernel's name as the API knows it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel_symbol: Option<String>,
    pub stacks: Vec<Stack>,
    #[serde(default)]
    pub notes: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extent: Option<Extent>,
    #[serde(default)]
    pub processes: Vec<Process>,
    /// The same for repeats of one finding.
    #[serde(default)]
    pub id: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stack {
    pub role: Role,
    #[serde(default)]
    pub label: String,
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Frame {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
    /// The function's mangled name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The executable or library of a host frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
    /// The address within `object`, as `addr2line` takes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub program: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rank: Option<u32>,
}

impl Report {
    /// `symbolize` gives the frames of a host stack.
    pub fn new(finding: Finding, process: Process, mut symbolize: impl FnMut(&[usize]) -> Vec<Frame>) -> Report {
        let stacks = finding.stacks.into_iter().map(|stack| {
            let frames = match stack.trace {
                Trace::Source(frames) => frames.into_iter().map(Frame::from).collect(),
                Trace::Host(stack) => symbolize(&stack.0),
                Trace::Script(stack, calls) => {
                    let in_extension = |frame: &Frame| {
                        !frame.object.as_deref().is_some_and(|it| quirks::has_habit(it, Habit::Interprets))
                    };
                    let native = symbolize(&stack.0).into_iter().take_while(in_extension);
                    native.chain(calls.into_iter().map(Frame::from)).collect()
                }
            };
            Stack { role: stack.role, label: names::readable_within(&stack.label), frames }
        });
        let mut report = Report {
            kind: finding.kind,
            severity: finding.severity,
            message: names::readable_within(&finding.message),
            count: finding.count,
            kernel: finding.kernel.as_deref().map(names::readable),
            kernel_symbol: finding.kernel,
            stacks: stacks.collect(),
            notes: finding.notes.iter().map(|note| names::readable_within(note)).collect(),
            help: finding.help,
            extent: finding.extent,
            processes: vec![process],
            id: String::new(),
        };
        report.id = fingerprint::id(&report, finding.discriminator.as_deref());
        report
    }

    /// The user's line that the report is about.
    pub fn site(&self) -> Option<&Frame> {
        self.stacks.iter().find_map(Stack::site)
    }

    /// Whether building with `-g` would have told more.
    pub fn lacks_lines(&self) -> bool {
        let in_package = |frame: &Frame| frame.object.as_deref().is_some_and(quirks::is_in_package);
        let frames = || self.stacks.iter().flat_map(|stack| &stack.frames);
        if frames().any(Frame::is_script) && frames().any(in_package) {
            return false;
        }
        self.stacks.first().is_some_and(|stack| {
            let names_user_code = stack.frames.is_empty() || stack.frames.iter().any(Frame::is_users);
            names_user_code && stack.site().is_none()
        })
    }

    pub(crate) fn severity_name(&self) -> &'static str {
        match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
        }
    }
}

impl Stack {
    /// The innermost frame that has a line in the user's code.
    pub fn site(&self) -> Option<&Frame> {
        self.user_lines().next()
    }

    pub(crate) fn user_lines(&self) -> impl Iterator<Item = &Frame> {
        self.frames.iter().filter(|frame| frame.has_line() && frame.is_users())
    }

    /// The closest that a stack without a site gets to one.
    pub fn nearest(&self) -> Option<&Frame> {
        let users = self.frames.iter().find(|frame| frame.is_users());
        self.site().or(users).or_else(|| self.frames.iter().find(|frame| frame.has_line())).or(self.frames.first())
    }

    pub(crate) fn role_name(&self) -> &'static str {
        match self.role {
            Role::Access => "access",
            Role::OtherAccess => "other access",
            Role::Allocation => "allocation",
            Role::Free => "free",
            Role::Launch => "launch",
            Role::Call => "call",
            Role::Origin => "origin",
        }
    }
}

impl Frame {
    pub(crate) fn named(name: Option<&str>) -> Frame {
        let symbol = name.filter(|name| name.starts_with("_Z")).map(str::to_owned);
        Frame { function: name.map(names::readable), symbol, ..Frame::default() }
    }

    pub(crate) fn has_line(&self) -> bool {
        self.file.is_some() && self.line.is_some()
    }

    /// Whether it lies outside SYCL, the standard library and the system.
    pub(crate) fn is_users(&self) -> bool {
        if self.object.as_deref().is_some_and(|object| quirks::has_habit(object, Habit::Plumbing)) {
            return false;
        }
        match (&self.file, &self.function) {
            (Some(file), _) => !quirks::is_system_source(file) && paths::file_name(file) != "gpugrind.h",
            (None, Some(function)) => !quirks::is_system_function(function),
            (None, None) => self.object.is_some(),
        }
    }

    pub(crate) fn is_script(&self) -> bool {
        self.file.as_deref().is_some_and(quirks::interpreter::is_script)
    }

    /// `file:line`, or else the library.
    pub(crate) fn place(&self) -> Option<String> {
        match (&self.file, self.line, &self.object) {
            (Some(file), Some(line), _) => Some(format!("{}:{line}", paths::shown(file))),
            (.., Some(object)) => Some(format!("{}+{:#x}", paths::file_name(object), self.address.unwrap_or(0))),
            (file, ..) => file.as_deref().map(|file| paths::shown(file).to_owned()),
        }
    }
}

impl From<protocol::Frame> for Frame {
    fn from(frame: protocol::Frame) -> Frame {
        Frame {
            file: frame.file.as_deref().map(paths::normalized),
            line: frame.line.filter(|line| *line != 0),
            column: frame.column.filter(|column| *column != 0),
            ..Frame::named(frame.function.as_deref())
        }
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (&self.function, self.place()) {
            (Some(function), Some(place)) => write!(out, "`{function}` at {place}"),
            (Some(function), None) => write!(out, "`{function}`"),
            (None, place) => out.write_str(place.as_deref().unwrap_or("unknown code")),
        }
    }
}

impl fmt::Display for Process {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(rank) = self.rank {
            write!(out, "rank {rank}, ")?;
        }
        write!(out, "process {} ({})", self.pid, paths::file_name(&self.program))
    }
}
