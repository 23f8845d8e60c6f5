//! A finding, as the driver makes it.

use quirks::interpreter::Call;
use serde::{Deserialize, Serialize};

use crate::{HostStack, Kind, Tie};

/// Whether a finding fails the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// It sets the exit status, and stops a debugger.
    Error,
    /// It is only shown and counted.
    Warning,
}

/// What a stack has to do with its finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// The instruction or the command that did wrong.
    Access,
    /// The other side of a race.
    OtherAccess,
    /// Where the memory or the object came into being.
    Allocation,
    /// Where it was given back.
    Free,
    /// Where the host launched the kernel.
    Launch,
    /// The call of an API that did wrong.
    Call,
    /// Where a value or a state that led to the fault came from.
    Origin,
    /// One of the places where an undefined result came to matter.
    Use,
}

/// A place in the source of a kernel or a script, as far as it is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    /// It may be mangled.
    pub function: Option<String>,
    /// The path as the compiler or the interpreter had it.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<u32>,
    /// In bytes, counted from 1.
    pub column: Option<u32>,
}

/// The calls that led to a place.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Trace {
    /// Frames of a kernel, from the innermost outwards. Without `-g` there are none.
    Source(Vec<Frame>),
    /// Addresses in the sender's process, which the launcher looks up while the sender waits.
    Host(HostStack),
    /// What a host stack with a script's calls is sent as.
    Script(HostStack, Vec<Frame>),
}

impl Trace {
    /// Spells out a script's calls, whose numbers mean nothing to another process.
    pub(crate) fn resolve_script(&mut self) {
        if let Trace::Host(stack) = self
            && let Some((addresses, calls)) = quirks::interpreter::split(&stack.0)
        {
            let frame = |Call { function, file, line }| Frame { function, file, line, column: None };
            *self = Trace::Script(HostStack(addresses.into()), calls.into_iter().map(frame).collect());
        }
    }
}

impl From<HostStack> for Trace {
    fn from(stack: HostStack) -> Trace {
        Trace::Host(stack)
    }
}

/// One of the places that a finding names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stack {
    /// Why it is named.
    pub role: Role,
    /// What the report writes under this stack's line, such as "4000 bytes of device memory, allocated here".
    pub label: String,
    /// How the program got there.
    pub trace: Trace,
    /// Those that were in scope. The launcher shows the ones that its line of source names.
    pub variables: Vec<Variable>,
}

/// What one of a kernel's variables held at an access.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    /// As in the source.
    pub name: String,
    /// As the source would write it.
    pub value: String,
    /// By position in the trace: the call that it belongs to.
    pub frame: usize,
    /// Where that call's file declares it. Zero for a parameter or a capture.
    pub line: u32,
}

/// What the user knows a kernel by, beside its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct KernelMarks {
    /// The one that a library has been given for the launch.
    pub label: Option<String>,
    /// Where its function or its lambda begins.
    pub defined: Option<Frame>,
}

/// One fault, in words and places. The launcher merges those of one kind at the same lines.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// What suppressions and the manual know it by.
    pub kind: Kind,
    /// Whether it fails the run.
    pub severity: Severity,
    /// The headline. The launcher makes mangled names in it readable.
    pub message: String,
    /// How often it happened: in a kernel, to how many work-items.
    pub count: u64,
    /// The kernel's name as the API knows it. The launcher makes it readable.
    pub kernel: Option<String>,
    /// For a kernel that has no name of the user's.
    pub kernel_marks: KernelMarks,
    /// The first is where the report points.
    pub stacks: Vec<Stack>,
    /// Further facts, shown under the source lines.
    pub notes: Vec<String>,
    /// What the user could do about it.
    pub help: Option<String>,
    /// Tells apart findings of one kind whose stacks have no lines, such as the instruction and the argument.
    pub discriminator: Option<String>,
    /// For a finding about some bytes of an allocation.
    pub extent: Option<Extent>,
    /// For a finding about a kernel's use of some memory.
    pub memory: Option<Memory>,
    /// Whether it is about one invalid access, and that one writes.
    pub is_write: bool,
    /// The user's name for the memory that it is about.
    pub array: Option<String>,
    /// What it may share with other findings of its process.
    pub ties: Vec<Tie>,
}

/// Who shares a piece of memory, in OpenCL's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Memory {
    /// All work-items: an allocation, or a program's variable.
    Global,
    /// A work-group.
    Local,
    /// One work-item.
    Private,
}

/// Where an access lies in relation to its allocation or array. The HTML report draws it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    /// From the start of the allocation.
    pub offset: i64,
    /// Of the access.
    pub bytes: u64,
    /// Of the allocation.
    pub size: u64,
}

impl Finding {
    /// One that fails the run. It has happened once, and has no stacks yet.
    pub fn error(kind: Kind, message: impl Into<String>) -> Finding {
        Finding {
            kind,
            severity: Severity::Error,
            message: message.into(),
            count: 1,
            kernel: None,
            kernel_marks: KernelMarks::default(),
            stacks: Vec::new(),
            notes: Vec::new(),
            help: None,
            discriminator: None,
            extent: None,
            memory: None,
            is_write: false,
            array: None,
            ties: Vec::new(),
        }
    }

    /// One that leaves the exit status alone.
    pub fn warning(kind: Kind, message: impl Into<String>) -> Finding {
        Finding { severity: Severity::Warning, ..Finding::error(kind, message) }
    }

    /// Adds a stack. The first is where the report points.
    #[must_use]
    pub fn at(mut self, role: Role, trace: impl Into<Trace>, label: impl Into<String>) -> Finding {
        self.stacks.push(Stack { role, label: label.into(), trace: trace.into(), variables: Vec::new() });
        self
    }

    /// Adds a fact after those that it has.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Finding {
        self.notes.push(note.into());
        self
    }

    /// Adds a tie to other findings.
    #[must_use]
    pub fn tied(mut self, tie: Tie) -> Finding {
        self.ties.push(tie);
        self
    }

    /// Says which bytes it is about: see [`Extent`].
    #[must_use]
    pub fn extent(mut self, offset: i64, bytes: u64, size: u64) -> Finding {
        self.extent = Some(Extent { offset, bytes, size });
        self
    }

    /// Sets the advice, in place of any earlier.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Finding {
        self.help = Some(help.into());
        self
    }
}
