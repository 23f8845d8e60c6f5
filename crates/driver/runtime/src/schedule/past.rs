//! Whether a device is done with a command's events and objects.
//!
//! A GPU reads a list in order, even where it then runs the kernels and copies side by side. So once a later command of
//! the same queue has ended, the device has *passed* a command: its waits are over, and a reset has been done. That is
//! more order than histories have, and can only miss a fault.

use std::cell::OnceCell;

use super::event::Signal;
use super::{Id, IdSet, Schedule, Submitted};

impl Schedule {
    /// Whether the host knows that.
    pub(super) fn has_passed(&self, command: Submitted) -> bool {
        !self.unfinished.contains(command.id) || self.last_finished.get(&command.queue) >= Some(&command.id)
    }

    /// Whether an unfinished command needs a signal that nobody has promised, so that anything may yet come before it.
    pub(super) fn is_gated(&self, command: Submitted) -> bool {
        self.records.get(&command.id).is_some_and(|record| self.plan(std::slice::from_ref(&record.end)).gated)
    }
}

/// What is sure to come before a new command, or before what the host does now.
pub(super) struct Past<'a> {
    schedule: &'a Schedule,
    /// The host has none.
    queue: Option<usize>,
    waits: &'a [Signal],
    /// All that the waits lead to. Their own histories lack what was submitted after them.
    commands: OnceCell<IdSet>,
}

impl<'a> Past<'a> {
    pub fn of_command(schedule: &'a Schedule, queue: usize, waits: &'a [Signal]) -> Past<'a> {
        Past { schedule, queue: Some(queue), waits, commands: OnceCell::new() }
    }

    pub fn of_host(schedule: &'a Schedule) -> Past<'a> {
        Past { schedule, queue: None, waits: &[], commands: OnceCell::new() }
    }

    /// Whether more may join it.
    pub fn is_open(&self) -> bool {
        let may_be_gated = |wait: &Signal| {
            let wait = wait.state();
            wait.is_open() || (wait.gated && !wait.fired)
        };
        self.waits.iter().any(may_be_gated) && self.schedule.plan(self.waits).gated
    }

    pub fn has_end_of(&self, command: Submitted) -> bool {
        !self.schedule.unfinished.contains(command.id)
            || self.waits.iter().any(|wait| wait.state().history.contains(command.id))
            || self.commands().contains(command.id)
    }

    pub fn has_passed(&self, command: Submitted) -> bool {
        let is_behind = |id: Id| self.schedule.records.get(&id).is_some_and(|record| record.queue == command.queue);
        self.queue == Some(command.queue)
            || self.schedule.has_passed(command)
            || self.has_end_of(command)
            || self.commands().iter().any(|id| id > command.id && is_behind(id))
    }

    fn commands(&self) -> &IdSet {
        self.commands.get_or_init(|| {
            let pending = self.schedule.plan(self.waits).commands;
            let further = pending.iter().flat_map(|id| &self.schedule.records[id].waits);
            self.waits.iter().chain(further).fold(IdSet::default(), |all, wait| all.or(&wait.state().history))
        })
    }
}
