//! The words that all findings about a launch share: who, where, and in which memory.

use ir::{Access, LocationId, Root};
use protocol::{Finding, Frame, Kind, Memory, Role, Trace};

use super::tally::{Entry, Item, Key, Subject, What};
use crate::Execution;

/// An overflowing stack is shown by this many of its innermost calls, and as many of the outermost.
const CALLS_AT_EACH_END: usize = 8;

/// One entry of the tally.
pub struct Case<'a> {
    pub execution: &'a Execution<'a>,
    pub key: Key,
    pub entry: &'a Entry,
}

pub fn plural(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Case<'_> {
    pub fn access(&self, id: ir::AccessId) -> &Access {
        &self.execution.kernel.prepared.accesses[id as usize]
    }

    pub fn location(&self) -> Option<LocationId> {
        self.execution.sites[self.key.site as usize].location
    }

    pub fn trace(&self) -> Trace {
        let (kernel, callers) = (self.execution.kernel, &self.entry.callers);
        let shown =
            |(depth, _): &(usize, &u32)| *depth < CALLS_AT_EACH_END || depth + CALLS_AT_EACH_END >= callers.len();
        let outer = callers
            .iter()
            .enumerate()
            .filter(shown)
            .rev()
            .map(|(_, site)| self.execution.sites[*site as usize].location);
        Trace::Source(
            [self.location()]
                .into_iter()
                .chain(outer)
                .flat_map(|location| kernel.frames(location))
                .collect::<Vec<Frame>>(),
        )
    }

    /// A finding that points at the site.
    pub fn finding(&self, kind: Kind, message: String, label: &str) -> Finding {
        let who = self.who(self.entry.first);
        Finding::error(kind, message).at(
            Role::Access,
            self.trace(),
            if label.is_empty() { who } else { format!("{label}, {who}") },
        )
    }

    pub fn who(&self, item: Item) -> String {
        self.execution.who(item)
    }

    pub fn with_counts(&self, mut finding: Finding) -> Finding {
        let ([first, ..], [last, ..]) = (self.execution.ids(self.entry.first), self.execution.ids(self.entry.last));
        if self.entry.work_items > 1 && self.key.what != What::Divergence {
            let [first, last] = [first, last].map(|id| self.execution.axes().id(id));
            finding
                .notes
                .insert(0, format!("{} work-items did this, global ids {first} to {last}", self.entry.work_items));
        }
        finding
    }

    /// The same in every variant of the kernel.
    pub fn discriminator(&self) -> String {
        match self.key.what {
            What::Race { access, other, .. } => format!("accesses {} and {}", access.min(other), access.max(other)),
            What::Access { access, .. } => format!("access {access}"),
            What::Unwritten(usage) => format!("{usage:?}"),
            _ => format!("site {}", self.key.site),
        }
    }

    /// What to call the memory of an access: the user's name in backticks if there is one.
    pub fn call(&self, access: &Access, subject: &Subject) -> String {
        let kernel = &self.execution.kernel.prepared.kernel;
        let argument = || match access.fixed_root() {
            Some(Root::Argument(offset)) => {
                kernel.parameters.iter().enumerate().rfind(|(_, parameter)| parameter.offset <= offset)
            }
            _ => None,
        };
        match (self.name(access, subject), subject, argument()) {
            (Some(name), ..) => format!("`{name}`"),
            (_, Subject::Private(_), _) => "a private variable".into(),
            (_, Subject::Arguments, _) => "the kernel's arguments".into(),
            (_, Subject::Block(block), _) if block.allocation.request.kind == engine::MemoryKind::Variable => {
                "a global variable".into()
            }
            (.., Some((number, parameter))) if parameter.kind == ir::ParameterKind::Value => {
                format!("a pointer in argument {number}")
            }
            (.., Some((number, _))) => format!("argument {number}"),
            (_, Subject::Local(_), _) => "a local array".into(),
            (_, Subject::Block(_), _) => "an allocation".into(),
            (_, Subject::Nothing, _) => "a pointer".into(),
        }
    }

    pub fn name(&self, access: &Access, subject: &Subject) -> Option<String> {
        match subject {
            Subject::Block(block) => self.execution.name_of(access, Some(block)),
            Subject::Local(local) => self.execution.bindings.locals[*local].name.clone(),
            Subject::Private(variable) => {
                self.execution.kernel.prepared.kernel.variables[variable.index()].name.clone()
            }
            Subject::Nothing => self.execution.name_of(access, None),
            Subject::Arguments => None,
        }
    }

    /// An offset as the program counts it, which is from the end of any header.
    pub fn in_payload(&self, subject: &Subject, offset: i64) -> i64 {
        let header = if let Subject::Block(block) = subject { block.allocation.payload().start } else { 0 };
        offset.wrapping_sub(header as i64)
    }

    pub fn size_of(&self, subject: &Subject) -> u64 {
        match subject {
            Subject::Block(block) => block.allocation.payload().end - block.allocation.payload().start,
            Subject::Local(local) => self.execution.bindings.locals[*local].size as u64,
            Subject::Private(variable) => self.execution.kernel.prepared.kernel.variables[variable.index()].size,
            Subject::Arguments => self.execution.bindings.arguments.len() as u64,
            Subject::Nothing => 0,
        }
    }

    /// Adds where the memory was allocated or declared.
    pub fn explain(&self, finding: Finding, subject: &Subject, amount: Option<String>) -> Finding {
        let (kernel, size) = (self.execution.kernel, amount.clone().unwrap_or(plural(self.size_of(subject), "byte")));
        let finding = Finding { memory: memory_of(subject), ..finding };
        let declared = |variable: ir::VariableId| kernel.prepared.kernel.variables[variable.index()].declared;
        let (memory, location) = match subject {
            Subject::Block(block) if let Some(global) = kernel.global_of(block) => {
                (if global.read_only { "constant" } else { "global" }, global.declared)
            }
            Subject::Block(block) => return block.allocation.explain_as(finding, amount),
            Subject::Local(local) => ("local", self.execution.bindings.locals[*local].variable.and_then(declared)),
            Subject::Private(variable) => ("private", declared(*variable)),
            Subject::Arguments | Subject::Nothing => return finding,
        };
        match location {
            Some(_) => finding.at(
                Role::Allocation,
                Trace::Source(kernel.frames(location)),
                format!("{size} of {memory} memory, declared here"),
            ),
            None => finding.note(format!("it has {size} of {memory} memory")),
        }
    }
}

fn memory_of(subject: &Subject) -> Option<Memory> {
    match subject {
        Subject::Block(_) => Some(Memory::Global),
        Subject::Local(_) => Some(Memory::Local),
        Subject::Private(_) => Some(Memory::Private),
        Subject::Arguments | Subject::Nothing => None,
    }
}

/// As in "atomic read".
pub fn verb(access: &Access) -> &'static str {
    match (access.atomic_scope().is_some(), access.reads(), access.writes()) {
        (false, _, false) => "read",
        (false, _, true) => "write",
        (true, _, false) => "atomic read",
        (true, false, true) => "atomic write",
        (true, true, true) => "atomic update",
    }
}
