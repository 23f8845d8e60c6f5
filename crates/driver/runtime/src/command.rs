//! What a queue can be asked to do. A command is made once and can be submitted many times.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use engine::{Allocation, ContextId, Kernel, Launch, RangeSet, SubBuffer};
use protocol::{Finding, HostStack, Role};

use crate::maker::Maker;
use crate::{Event, Extent, Lifetime, Region, Times};

/// A launch, a transfer, or something that only orders others. It remembers where the program made it.
///
/// Addresses are plain numbers, and whoever makes a command is trusted with them. A range in an engine's memory is
/// checked against its allocation. Any other is only checked to be mapped and not known to be freed, and is then read
/// or written as a GPU would do it. So it has to be one that the program has named for this transfer: a range in
/// gpugrind's own heap or stacks is undefined behaviour, though no `unsafe` marks the call.
pub struct Command {
    pub(crate) action: Action,
    /// Where the program asked for it.
    pub(crate) stack: HostStack,
    pub(crate) restrictions: Vec<Restriction>,
    pub(crate) cancelled: AtomicBool,
    pub(crate) maker: Option<Maker>,
    pub(crate) kernel_lifetime: Option<Arc<Lifetime>>,
    pub(crate) purpose: Purpose,
}

/// What the host wants with the bytes that a copy gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It reads them.
    Read,
    /// It may read them, or only write in their place.
    Update,
    /// It writes some, and the others go back as they are.
    Write,
}

pub(crate) enum Action {
    /// With `counts`, the numbers of groups are read from there when it runs.
    Launch {
        kernel: Arc<dyn Kernel>,
        launch: Launch,
        counts: Option<u64>,
        /// With `counts`: where a number is, and what that has to exceed for the launch to run.
        condition: Option<(u64, u32)>,
    },
    /// With `from_context`, the source belongs to that one rather than to the queue's.
    Copy {
        to: Region,
        from: Region,
        extent: Extent,
        from_context: Option<ContextId>,
    },
    Fill {
        to: Region,
        pattern: Vec<u8>,
        extent: Extent,
    },
    Clock {
        to: u64,
    },
    Times {
        to: u64,
        event: Event,
        encode: fn(Times) -> Vec<u8>,
        bytes: u64,
    },
    Barrier,
    Marker,
    Gate,
    Nothing,
    Reset(Event),
}

/// Bytes within its bounds that the API keeps a launch from reading or writing through one parameter.
pub struct Restriction {
    /// The one that the argument points into.
    pub allocation: Arc<Allocation>,
    /// The parameter that it is about. Others may lead to the same allocation, with other rights.
    pub parameter: usize,
    /// The offset that the argument points at.
    pub start: u64,
    /// Offsets in the allocation.
    pub bytes: RangeSet,
    /// Whether reading those bytes is forbidden.
    pub reads: bool,
    /// Whether writing them is.
    pub writes: bool,
    /// Its message is to follow "a kernel reads `name`".
    pub finding: Finding,
}

impl Command {
    pub(crate) fn new(action: Action, stack: HostStack) -> Command {
        let (restrictions, cancelled, kernel_lifetime) = Default::default();
        Command {
            action,
            stack,
            restrictions,
            cancelled,
            maker: Maker::current(),
            kernel_lifetime,
            purpose: Purpose::Read,
        }
    }

    fn here(action: Action) -> Command {
        Command::new(action, HostStack::capture())
    }

    /// The same launch, under these rules. Those of one parameter have to follow each other.
    #[must_use]
    pub fn restricted(self, restrictions: Vec<Restriction>) -> Command {
        Command { restrictions, ..self }
    }

    /// The same launch, with narrower bounds for some of its parameters.
    #[must_use]
    pub fn within(mut self, sub_buffers: Vec<SubBuffer>) -> Command {
        if let Action::Launch { launch, .. } = &mut self.action {
            launch.sub_buffers = sub_buffers;
        }
        self
    }

    /// The same launch, for which the program has to keep its kernel alive.
    #[must_use]
    pub fn needing(self, kernel: Arc<Lifetime>) -> Command {
        Command { kernel_lifetime: Some(kernel), ..self }
    }

    /// The same copy, for a mapping.
    #[must_use]
    pub fn meant_for(self, purpose: Purpose) -> Command {
        Command { purpose, ..self }
    }

    /// The same indirect launch, which runs only if the 32 bits at `count` are then more than `position`.
    #[must_use]
    pub fn if_counted(mut self, count: u64, position: u32) -> Command {
        if let Action::Launch { condition, .. } = &mut self.action {
            *condition = Some((count, position));
        }
        self
    }

    /// From now on it ends without doing anything.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Is ordered like a copy, and does nothing.
    pub fn nothing() -> Command {
        Command::here(Action::Nothing)
    }

    /// Each end is an engine's memory or the host's ordinary memory, which is found out at the submission.
    pub fn copy(to: u64, from: u64, bytes: u64) -> Command {
        Command::copy_region(Region::linear(to), Region::linear(from), Extent::linear(bytes))
    }

    /// Copies rows and slices, with pitches of their own at each end.
    pub fn copy_region(to: Region, from: Region, extent: Extent) -> Command {
        Command::here(Action::Copy { to, from, extent, from_context: None })
    }

    /// A copy whose source belongs to `context`, and not to that of the queue.
    pub fn copy_from_context(to: u64, from: u64, bytes: u64, context: ContextId) -> Command {
        let (to, from) = (Region::linear(to), Region::linear(from));
        Command::here(Action::Copy { to, from, extent: Extent::linear(bytes), from_context: Some(context) })
    }

    /// Repeats the pattern over that many bytes.
    pub fn fill(to: u64, pattern: Vec<u8>, bytes: u64) -> Command {
        Command::fill_region(Region::linear(to), pattern, Extent::linear(bytes))
    }

    /// Repeats the pattern over each row, from the row's start.
    pub fn fill_region(to: Region, pattern: Vec<u8>, extent: Extent) -> Command {
        Command::here(Action::Fill { to, pattern, extent })
    }

    /// Writes the eight bytes of [`now`](crate::now).
    pub fn write_clock(to: u64) -> Command {
        Command::here(Action::Clock { to })
    }

    /// Writes when the command that signalled `event` ran.
    pub fn write_times(to: u64, event: Event, encode: fn(Times) -> Vec<u8>) -> Command {
        Command::here(Action::Times { to, event, encode, bytes: encode(Times::default()).len() as u64 })
    }

    /// Follows all earlier commands of its queue, and all later ones follow it.
    pub fn barrier() -> Command {
        Command::here(Action::Barrier)
    }

    /// Follows all earlier commands of its queue.
    pub fn marker() -> Command {
        Command::here(Action::Marker)
    }

    /// All later commands of its queue follow it, and so the events that it waits for.
    pub fn gate() -> Command {
        Command::here(Action::Gate)
    }

    /// A marker that resets an event.
    pub fn reset(event: Event) -> Command {
        Command::here(Action::Reset(event))
    }

    pub(crate) fn noun(&self) -> &'static str {
        match self.action {
            Action::Launch { .. } => "kernel",
            Action::Copy { .. } => "copy",
            Action::Fill { .. } => "fill",
            Action::Clock { .. } | Action::Times { .. } => "timestamp",
            Action::Barrier | Action::Marker | Action::Gate | Action::Nothing | Action::Reset(_) => "barrier",
        }
    }

    /// As [`Command::noun`], for a finding about events or objects, of which a kernel is one.
    pub(crate) fn role(&self) -> &'static str {
        match self.action {
            Action::Launch { .. } => "launch",
            Action::Marker | Action::Gate | Action::Nothing | Action::Reset(_) => "command",
            _ => self.noun(),
        }
    }

    /// Whether it changes nothing but the event that it signals.
    pub fn only_orders(&self) -> bool {
        matches!(self.action, Action::Barrier | Action::Marker | Action::Gate | Action::Nothing)
    }

    pub(crate) fn kernel_name(&self) -> Option<String> {
        match &self.action {
            Action::Launch { kernel, .. } => Some(kernel.info().name.clone()),
            _ => None,
        }
    }

    /// Adds to a finding what this command did: at a kernel's line, or where a copy was submitted.
    pub(crate) fn explain(&self, finding: Finding, role: Role, touch: &engine::Touch) -> Finding {
        let verb = if touch.kind == engine::TouchKind::Write { "writes" } else { "reads" };
        let object = touch.name.as_ref().map_or("it".into(), |name| format!("`{name}`"));
        let finding = Finding { kernel: finding.kernel.clone().or(self.kernel_name()), ..finding };
        if touch.frames.is_empty() {
            return finding.at(role, self.stack.clone(), format!("this {} {verb} {object}", self.noun()));
        }
        let which =
            if role == Role::OtherAccess && finding.kind == protocol::Kind::CommandRace { "other " } else { "" };
        finding
            .at(role, protocol::Trace::Source(touch.frames.clone()), format!("the {which}kernel {verb} {object}"))
            .at(Role::Launch, self.stack.clone(), format!("the {which}kernel is launched here"))
    }
}
