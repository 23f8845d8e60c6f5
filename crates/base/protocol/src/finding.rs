//! A finding, as the driver makes it.

use quirks::interpreter::Call;
use serde::{Deserialize, Serialize};

use crate::{HostStack, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Access,
    OtherAccess,
    Allocation,
    Free,
    Launch,
    Call,
    Origin,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Trace {
    /// Frames of a kernel, from the innermost outwards. Without `-g` there are none.
    Source(Vec<Frame>),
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stack {
    pub role: Role,
    /// What the report writes under this stack's line, such as "4000 bytes of device memory, allocated here".
    pub label: String,
    pub trace: Trace,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub severity: Severity,
    pub message: String,
    /// How often it happened: in a kernel, to how many work-items.
    pub count: u64,
    /// The kernel's name as the API knows it. The launcher makes it readable.
    pub kernel: Option<String>,
    /// The first is where the report points.
    pub stacks: Vec<Stack>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    /// Tells apart findings of one kind whose stacks have no lines, such as the instruction and the argument.
    pub discriminator: Option<String>,
    pub extent: Option<Extent>,
}

/// Where an access lies in relation to its allocation or array. The HTML report draws it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    /// From the start of the allocation.
    pub offset: i64,
    pub bytes: u64,
    /// Of the allocation.
    pub size: u64,
}

impl Finding {
    pub fn error(kind: Kind, message: impl Into<String>) -> Finding {
        Finding {
            kind,
            severity: Severity::Error,
            message: message.into(),
            count: 1,
            kernel: None,
            stacks: Vec::new(),
            notes: Vec::new(),
            help: None,
            discriminator: None,
            extent: None,
        }
    }

    pub fn warning(kind: Kind, message: impl Into<String>) -> Finding {
        Finding { severity: Severity::Warning, ..Finding::error(kind, message) }
    }

    #[must_use]
    pub fn at(mut self, role: Role, trace: impl Into<Trace>, label: impl Into<String>) -> Finding {
        self.stacks.push(Stack { role, label: label.into(), trace: trace.into() });
        self
    }

    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Finding {
        self.notes.push(note.into());
        self
    }

    #[must_use]
    pub fn extent(mut self, offset: i64, bytes: u64, size: u64) -> Finding {
        self.extent = Some(Extent { offset, bytes, size });
        self
    }

    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Finding {
        self.help = Some(help.into());
        self
    }
}
