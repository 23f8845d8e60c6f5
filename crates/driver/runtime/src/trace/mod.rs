//! Tells the launcher of calls and commands, when it has asked for that.

mod line;

use std::cell::Cell;

use engine::MemoryKind;
pub use line::{Fields, Line, Logged, Slot, Symbols};
use protocol::activity::{Activity, KernelFigures, Started, Work, record};
use protocol::{HostStack, settings};

use crate::command::Action;
use crate::now;
use crate::schedule::{Id, Record};
use crate::transfer::Operand;

thread_local! {
    static FUNCTION: Cell<&'static str> = const { Cell::new("") };
}

/// Whether entry points are to go through [`call`].
#[inline]
pub fn is_on() -> bool {
    let tracing = settings().tracing;
    tracing.calls || tracing.commands
}

/// What the log shows of a call's end.
pub struct Returned {
    /// What the call has made, as ` name = value`, if it returns that.
    pub made: String,
    pub result: String,
    pub has_outputs: bool,
    pub has_failed: bool,
}

/// Runs an entry point's body.
pub fn call<T>(
    function: &'static str,
    (parameters, symbols): (Fields, Symbols),
    body: &mut dyn FnMut() -> T,
    describe: &dyn Fn(&T) -> Returned,
) -> T {
    let (tracing, thread) = (settings().tracing, sys::thread::id() as u32);
    if tracing.calls {
        let given = || Line::of_inputs(parameters, symbols);
        let parameters = tracing.parameters.then(|| crate::contain(function, given)).flatten().unwrap_or_default();
        record(Activity::Enter { thread, function: function.into(), parameters });
    }
    let (outer, start) = (FUNCTION.replace(function), now());
    let value = body();
    let duration = now() - start;
    FUNCTION.set(outer);
    if tracing.calls {
        let returned = tracing.parameters.then(|| crate::contain(function, || describe(&value))).flatten();
        let stack = returned.as_ref().is_some_and(|returned| returned.has_failed).then(HostStack::capture);
        let texts = |Returned { made, result, has_outputs, .. }| match has_outputs {
            true => (Line::of_outputs(parameters, symbols) + &made, result),
            false => (made, result),
        };
        let (outputs, result) = returned.map(texts).unwrap_or_default();
        record(Activity::Leave { thread, duration, outputs, result, stack });
    }
    value
}

/// The call that made a command.
#[derive(Clone, Copy)]
pub(crate) struct Maker {
    function: &'static str,
    thread: u32,
    time: u64,
}

impl Maker {
    /// Nothing unless commands are traced.
    pub fn current() -> Option<Maker> {
        let maker = || Maker { function: FUNCTION.get(), thread: sys::thread::id() as u32, time: now() };
        settings().tracing.commands.then(maker)
    }
}

/// Describes a command that is about to run, if commands are traced.
pub(crate) fn describe(id: Id, of: &Record) -> Option<Started> {
    let maker = of.command.maker?;
    let work = match (&of.command.action, of.operands.first()) {
        (Action::Launch { kernel, launch, .. }, _) => Work::Kernel {
            name: kernel.info().name.clone(),
            groups: launch.geometry.group_count,
            group_size: launch.geometry.group_size,
            figures: KernelFigures {
                sub_group_size: launch.geometry.sub_group_size,
                arguments: launch.arguments.len(),
                local_bytes: crate::launch::local_bytes(kernel.info(), launch),
                private_bytes: kernel.info().private_bytes,
            },
        },
        (_, Some(to)) => {
            let ends: Vec<_> = of.operands.iter().rev().map(letter).collect();
            Work::Transfer { direction: ends.join("2"), bytes: to.extent.bytes() }
        }
        (_, None) => Work::Ordering,
    };
    let submitted = of.end.state().times.submitted;
    Some(Started {
        id,
        function: maker.function.into(),
        work,
        queue: of.queue as u64,
        device: of.device,
        thread: maker.thread,
        appended: maker.time,
        submitted,
        after: of.waits.iter().filter_map(|wait| wait.state().producer).collect(),
    })
}

pub(crate) fn command<T>(described: Option<Started>, run: impl FnOnce() -> T) -> T {
    let Some(described) = described else { return run() };
    record(Activity::Start(Box::new(described)));
    let start = now();
    let value = run();
    record(Activity::End { duration: now() - start });
    value
}

fn letter(end: &Operand) -> &'static str {
    match end.allocation.as_ref().map(|allocation| allocation.request.kind) {
        None => "M",
        Some(MemoryKind::Host) => "H",
        Some(MemoryKind::Shared) => "S",
        Some(_) => "D",
    }
}
