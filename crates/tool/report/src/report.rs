//! A finding with its symbols, as all formats show it. Its serialised form is the JSON format.

use std::fmt;

use protocol::{Extent, Kind, Memory, Role, Severity};
use quirks::Habit;
use serde::{Deserialize, Serialize};

use crate::{names, paths};

/// One distinct finding. Saved files hold these, so fields may be added but not changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// What suppressions and the manual know it by.
    pub kind: Kind,
    /// Whether it fails the run.
    pub severity: Severity,
    /// The headline, as it was first seen.
    pub message: String,
    /// How often it happened, in all processes: in a kernel, to how many work-items.
    pub count: u64,
    /// The readable name of the kernel in which it happened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
    /// The kernel's name as the API knows it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel_symbol: Option<String>,
    /// The first is where the report points.
    pub stacks: Vec<Stack>,
    /// Further facts, shown under the source lines.
    #[serde(default)]
    pub notes: Vec<String>,
    /// What the user could do about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// For a finding about some bytes of an allocation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extent: Option<Extent>,
    /// For a finding about a kernel's use of some memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<Memory>,
    /// Whether it is about one invalid access, and that one writes. It is not saved: only the lines for CTest need it,
    /// and those are never made from a file.
    #[serde(skip)]
    pub is_write: bool,
    /// The first few that had it.
    #[serde(default)]
    pub processes: Vec<Process>,
    /// The same for repeats of one finding.
    #[serde(default)]
    pub id: String,
}

/// One of the places that a report names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stack {
    /// Why it is named.
    pub role: Role,
    /// What is written under its line.
    #[serde(default)]
    pub label: String,
    /// From the innermost outwards, with inlined calls and those of libraries.
    pub frames: Vec<Frame>,
}

/// A call in a kernel, on the host or in a script, as far as it is known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Frame {
    /// Readable, and without parameters.
    pub function: Option<String>,
    /// The source's path, without `.` and `..`.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<u32>,
    /// In bytes, counted from 1.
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

/// A process in which a finding was made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    /// As the launcher sees it.
    pub pid: u32,
    /// The path of its executable.
    pub program: String,
    /// Its number in a parallel job.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rank: Option<u32>,
}

impl Report {
    /// The user's line that the report is about.
    pub fn site(&self) -> Option<&Frame> {
        self.stacks.iter().find_map(Stack::site)
    }

    /// Whether building with `-g` would have told more.
    pub(crate) fn lacks_lines(&self) -> bool {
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
            Role::Use => "use",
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
