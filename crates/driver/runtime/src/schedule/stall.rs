//! Tells an engine whether anything outside a launch can still release work-items that spin.
//!
//! A thread of the program can, if they poll memory that the host sees. It is ruled out as in [`super::wait`], by
//! having slept through two looks. Another command can on a GPU, if it may write that memory and need not wait for the
//! launch. Here only one runs at a time, so that is a gap of ours and no deadlock.

use std::time::{Duration, Instant};

use engine::{Allocation, KernelInfo, Launch, Outlook, Polled, Surroundings};
use parking_lot::Mutex;

use super::{Id, Record, Schedule, Turn};
use crate::command::Action;
use crate::{Runtime, system};

/// How long a thread that is awake gets to submit a command that writes device memory.
const TIME_TO_SUBMIT: Duration = Duration::from_secs(2);

/// The program around the launch that is running.
pub(super) struct Program<'a> {
    runtime: &'a Runtime,
    kernel: &'a KernelInfo,
    launch: &'a Launch,
    /// The thread that runs it, which is asked for its number only if the kernel polls.
    thread: Option<i32>,
    looks: Mutex<Looks>,
}

#[derive(Default)]
struct Looks {
    first: Option<Instant>,
    /// At the last one, if all threads slept.
    sleepers: Option<Vec<(i32, String)>>,
}

impl<'a> Program<'a> {
    pub fn around(runtime: &'a Runtime, kernel: &'a KernelInfo, launch: &'a Launch) -> Program<'a> {
        Program { runtime, kernel, launch, thread: kernel.may_spin.then(sys::thread::id), looks: Mutex::default() }
    }
}

impl Surroundings for Program<'_> {
    fn resident_groups(&self) -> u64 {
        let Program { runtime, kernel, launch, .. } = self;
        let (items, local_bytes) = (launch.geometry.items_in_group(), kernel.local_bytes_with(&launch.arguments));
        runtime.cooperative_groups(runtime.profile(launch.device), kernel, items, local_bytes).into()
    }

    fn outlook(&self, polled: &Polled) -> Outlook {
        if polled.allocations.is_empty() && !polled.anywhere {
            return Outlook::Hopeless;
        }
        let (schedule, mut looks) = (self.runtime.lock(), self.looks.lock());
        let excused = Vec::from_iter(schedule.stuck.iter().map(|(thread, _)| *thread).chain(self.thread));
        let before = std::mem::replace(&mut looks.sleepers, system::sleeping_threads(&excused));
        // Under a debugger, a thread that wants to write the memory sleeps until the launch has ended.
        let is_asleep = before.is_some() && before == looks.sleepers && !self.runtime.setup.settings.debugger;
        let is_visible = polled.anywhere || polled.allocations.iter().any(|it| it.request.kind.host_can_access());
        if !is_asleep && (is_visible || looks.first.get_or_insert_with(Instant::now).elapsed() < TIME_TO_SUBMIT) {
            return Outlook::Open;
        }
        let Some(Turn { id, is_brief }) = schedule.turn else { return Outlook::Open };
        match schedule.rescuer(id, polled) {
            Some(record) => Outlook::KeepsCommandBack(record.command.stack.clone()),
            None if is_visible && is_brief && !schedule.exiting => Outlook::KeepsHostBack,
            None => Outlook::Hopeless,
        }
    }
}

impl Schedule {
    /// A pending command that may write what is polled, and does not wait for the `running` one.
    fn rescuer(&self, running: Id, polled: &Polled) -> Option<&Record> {
        let others = self.pending.iter().filter(|id| *id != running).map(|id| &self.records[&id]);
        let mut writers = others.filter(|record| may_write(record, polled));
        writers.find(|record| !self.plan(std::slice::from_ref(&record.end)).includes(running))
    }
}

fn may_write(record: &Record, polled: &Polled) -> bool {
    let is_polled = |it: &Allocation| polled.anywhere || polled.allocations.iter().any(|own| own.id == it.id);
    if let Action::Launch { kernel, launch, .. } = &record.command.action {
        let reach = kernel.reach(launch);
        return reach.writes_anywhere || reach.known.iter().any(|it| it.writes && is_polled(&it.allocation));
    }
    record.operands.first().and_then(|destination| destination.allocation.as_deref()).is_some_and(is_polled)
}
