//! Tells the launcher of commands, when it has asked for that.

use engine::MemoryKind;
use protocol::Sink;
use protocol::activity::{Activity, KernelFigures, Started, Work};

use crate::command::Action;
use crate::now;
use crate::operand::Operand;
use crate::schedule::{Id, Record};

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

pub(crate) fn command<T>(sink: &dyn Sink, described: Option<Started>, run: impl FnOnce() -> T) -> T {
    let Some(described) = described else { return run() };
    sink.record(Activity::Start(Box::new(described)));
    let start = now();
    let value = run();
    sink.record(Activity::End { duration: now() - start });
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
