//! A finding with its symbols, as all formats show it. Its serialised form is the JSON format.

use std::fmt;

use protocol::{Extent, Kind, Memory, Role, Severity, Tie};
use serde::{Deserialize, Serialize};

use crate::{Frame, names, paths};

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
    /// The one that the program has given a library for the launch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel_label: Option<String>,
    /// Where the kernel's function or lambda begins.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel_defined: Option<Frame>,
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
    /// The user's name for that memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub array: Option<String>,
    /// They mean nothing after the run.
    #[serde(skip)]
    pub ties: Vec<Tie>,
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
    /// Set for a further place of the same fault, to the kind that a finding of its own would have had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folded: Option<Kind>,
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

    /// Without those that were folded into it.
    pub(crate) fn own_stacks(&self) -> impl Iterator<Item = &Stack> {
        self.stacks.iter().filter(|stack| stack.folded.is_none())
    }

    /// The places that were folded into it.
    pub(crate) fn folded_stacks(&self) -> impl Iterator<Item = &Stack> {
        self.stacks.iter().filter(|stack| stack.folded.is_some())
    }

    /// The frame whose source stands for one of its stacks. For a fault within a library, that is the library's.
    pub(crate) fn quoted<'a>(&self, stack: &'a Stack) -> Option<&'a Frame> {
        let is_at_fault = self.kernel.is_some() && matches!(stack.role, Role::Access | Role::OtherAccess);
        stack.site().or_else(|| stack.library_line().filter(|_| is_at_fault))
    }

    /// The user's calls that led to the memory, up to the first function that led to the fault too. Those before the
    /// last are helpers, such as a pool.
    pub(crate) fn calls_for_memory(&self) -> Vec<&Frame> {
        let stack = |roles: &[Role]| self.own_stacks().find(|stack| roles.contains(&stack.role));
        let allocation =
            stack(&[Role::Allocation, Role::Origin]).filter(|it| it.frames.iter().any(|it| it.object.is_some()));
        let Some((allocation, used)) = allocation.zip(stack(&[Role::Launch]).or(stack(&[Role::Access]))) else {
            return Vec::new();
        };
        let mut calls = Vec::from_iter(allocation.user_lines());
        let is_common =
            |own: &&Frame| used.frames.iter().any(|it| (&it.function, &it.file) == (&own.function, &own.file));
        calls.truncate(calls.iter().position(is_common).map_or(calls.len(), |last| last + 1));
        calls
    }

    /// The call of the helper that has allocated the memory. A helper's own line is the same for all arrays.
    pub(crate) fn call_of_allocator(&self) -> Option<&Frame> {
        self.calls_for_memory().get(1).copied()
    }

    /// The kernel as the user knows it, to follow "in".
    pub(crate) fn kernel_title(&self) -> Option<String> {
        let name = self.kernel_label.as_ref().or(self.kernel.as_ref())?;
        let is_librarys = quirks::is_system_function(name) || quirks::framework_of_function(name).is_some();
        let defined = self.kernel_defined.as_ref().filter(|frame| frame.is_users());
        let launched = self.stacks.iter().filter(|stack| stack.role == Role::Launch).find_map(Stack::site);
        Some(match (defined.and_then(Frame::place), launched.and_then(Frame::place)) {
            _ if self.kernel_label.is_some() || !names::has_lambda(name) && !is_librarys => format!("kernel `{name}`"),
            (Some(place), _) => format!("the kernel at {place}"),
            (_, Some(place)) if names::has_lambda(name) || self.stacks.first().and_then(Stack::site).is_some() => {
                format!("the kernel launched at {place}")
            }
            _ if names::has_lambda(name) => names::kernel_in_words(name),
            _ => format!("kernel `{name}`"),
        })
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

    /// The innermost line of a library, outside the headers of the language if there is one.
    pub(crate) fn library_line(&self) -> Option<&Frame> {
        let lines = || self.frames.iter().filter(|frame| frame.has_line());
        lines().find(|frame| frame.library.is_some()).or_else(|| lines().next())
    }

    /// The closest that a stack without a site gets to one.
    pub fn nearest(&self) -> Option<&Frame> {
        let users = self.frames.iter().find(|frame| frame.is_users());
        self.site()
            .or(users)
            .or_else(|| self.library_line())
            .or_else(|| self.frames.iter().find(|it| !it.is_systems()))
            .or(self.frames.first())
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

impl fmt::Display for Process {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(rank) = self.rank {
            write!(out, "rank {rank}, ")?;
        }
        write!(out, "process {} ({})", self.pid, paths::file_name(&self.program))
    }
}
