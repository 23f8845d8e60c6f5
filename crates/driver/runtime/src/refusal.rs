//! Tells a program that handles a refusal from one that goes on as if the call had worked.
//!
//! Programs find out what a device can do by trying, so such a finding is held until the program has shown its hand.
//!
//! A launch has been handled if the same kernel runs with the same arguments in another shape, before or after. It has
//! been ignored if a command reads what it would have written, and probably so if a wait follows it directly. Any other
//! refusal has been handled once a launch follows, since what it withheld could not be used without a finding.

use engine::{Reach, TouchKind};
use protocol::{Finding, Reaction};
use quirks::Habit;

use crate::Runtime;
use crate::operand::Operands;
use crate::undecided::{Open, Work};

/// Older ones are left to the end of the run.
const MOST_OPEN: usize = 64;

impl Runtime {
    /// Reports a call that the device or a program turns down, and that may be only a trial.
    pub fn decline(&self, finding: Finding) {
        self.open_refusal(finding, None, Vec::new());
    }

    pub(crate) fn decline_launch(&self, finding: Finding, work: Work, reach: &Reach) -> u64 {
        let results = reach.known.iter().filter(|reached| reached.writes).map(|reached| reached.allocation.id);
        self.open_refusal(finding, Some(work), results.collect())
    }

    fn open_refusal(&self, finding: Finding, work: Option<Work>, results: Vec<u64>) -> u64 {
        let is_latest = !crate::caller().has(Habit::ThrowsOnRefusal);
        let mut refusals = self.refusals.lock();
        let ticket = refusals.next_ticket;
        refusals.next_ticket += 1;
        self.setup.sink.hold(ticket, finding);
        if work.is_some_and(|work| refusals.launched.get(&work.kernel) == Some(&work.arguments)) {
            self.setup.sink.react(ticket, Reaction::Handled);
            return ticket;
        }
        let excess = (refusals.open.len() + 1).saturating_sub(MOST_OPEN);
        refusals.open.drain(..excess);
        refusals.open.push(Open { ticket, work, results, is_latest });
        ticket
    }

    /// Tells that the program has used what the refusal with that ticket withheld.
    pub fn ignore_refusal(&self, ticket: u64) {
        self.refusals.lock().open.retain(|open| open.ticket != ticket);
        self.setup.sink.react(ticket, Reaction::Ignored);
    }

    /// Judges the open refusals by a command that has been accepted. `work` is set for a launch.
    pub(crate) fn follow_refusals(&self, work: Option<Work>, reach: &Reach, operands: &Operands) {
        let mut refusals = self.refusals.lock();
        refusals.launched.extend(work.map(|work| (work.kernel, work.arguments)));
        let ends = operands.iter().filter_map(|end| Some((end.allocation.as_ref()?.id, end.kind == TouchKind::Read)));
        let reached = reach.known.iter().filter(|reached| reached.reads || reached.writes);
        let uses = reached.map(|reached| (reached.allocation.id, reached.reads)).chain(ends);
        refusals.open.retain_mut(|open| {
            let reaction = match () {
                _ if work.is_some() && (open.work.is_none() || open.work == work) => Reaction::Handled,
                _ if uses.clone().any(|(id, reads)| reads && open.results.contains(&id)) => Reaction::Ignored,
                _ => {
                    open.results.retain(|result| uses.clone().all(|(id, _)| id != *result));
                    open.is_latest &= work.is_none();
                    return true;
                }
            };
            self.setup.sink.react(open.ticket, reaction);
            false
        });
    }

    /// Judges them by a wait for a queue or a device.
    pub(crate) fn follow_refusals_by_waiting(&self) {
        for open in self.refusals.lock().open.iter_mut().filter(|open| open.work.is_some()) {
            if std::mem::take(&mut open.is_latest) {
                self.setup.sink.react(open.ticket, Reaction::Waited);
            }
        }
    }
}
