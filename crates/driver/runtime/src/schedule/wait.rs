//! The host's waits and polls, and `deadlock`.
//!
//! A wait runs the commands that it needs. If they cannot all run, only another thread can end it. It is reported as a
//! deadlock once every other thread has slept through two looks or is in such a wait itself, so a slow thread is never
//! taken for a stuck one. A wait beside a thread that spins goes on until the run is interrupted.

use std::time::{Duration, Instant};

use protocol::{Finding, HostStack, Kind, Role};

use super::event::Signal;
use super::reuse::Actor;
use super::{Event, IdSet, Locked, Need, Queue, Schedule};
use crate::{Cause, Error, Runtime, system};

/// The SYCL runtime polls events for itself, and drops the dependencies on those that it finds finished. A program
/// that cares asks this often in a row.
const PERSISTENT_POLLS: u32 = 3;
/// How often a wait that is stuck looks at the other threads.
const STUCK_INTERVAL: Duration = Duration::from_millis(100);

/// How long the host is willing to wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patience {
    /// Only asks.
    None,
    /// Runs what can run, and waits that long for other threads to do the rest.
    Limited(Duration),
    /// Ends only with success or a `deadlock`.
    Endless,
}

impl Patience {
    fn deadline(self) -> Option<Instant> {
        match self {
            Patience::None => Some(Instant::now()),
            Patience::Limited(limit) => Instant::now().checked_add(limit),
            Patience::Endless => None,
        }
    }
}

impl Runtime {
    /// Returns whether the event is signalled.
    pub fn wait(&self, event: &Event, patience: Patience) -> Result<bool, Error> {
        if let Some(flag) = event.flag() {
            return Ok(self.wait_for_flag(flag, patience.deadline()));
        }
        let mut schedule = self.lock();
        self.judge_wait(event, &Actor::host(&schedule));
        self.wait_for(&mut schedule, &[event.signal_after(&IdSet::default(), None)], patience)
    }

    /// Returns whether all of the queue's commands have finished.
    pub fn finish(&self, queue: &Queue, patience: Patience) -> Result<bool, Error> {
        self.follow_refusals_by_waiting();
        let mut schedule = self.lock();
        let ends = queue.ends(&schedule);
        self.wait_for(&mut schedule, &ends, patience)
    }

    /// Waits for all commands of a device and of its sub-devices.
    pub fn finish_device(&self, device: u32) -> Result<(), Error> {
        self.follow_refusals_by_waiting();
        let mut schedule = self.lock();
        let is_there = |own: u32| own == device || self.node.seat(own).parent == Some(device);
        let ends =
            schedule.ends(&schedule.unfinished.iter().filter(|id| is_there(schedule.records[id].device)).collect());
        self.wait_for(&mut schedule, &ends, Patience::Endless).map(drop)
    }

    fn wait_for(&self, schedule: &mut Locked, goal: &[Signal], patience: Patience) -> Result<bool, Error> {
        if patience == Patience::None && !schedule.poll_counts(goal) {
            return Ok(false);
        }
        let deadline = patience.deadline();
        let mut sleepers = None;
        loop {
            self.advance(schedule, goal, Need::Finished, deadline);
            if goal.iter().all(Signal::has_fired) {
                self.retire_fired(schedule, goal);
                return Ok(true);
            }
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return Ok(false);
            }
            let (thread, stack) = (sys::thread::id(), HostStack::capture());
            let next_look = Instant::now() + STUCK_INTERVAL;
            schedule.stuck.push((if deadline.is_none() { thread } else { -thread }, stack.clone()));
            let quiet = self.progress.wait_until(&mut schedule.0, deadline.map_or(next_look, |d| d.min(next_look)));
            let endless: Vec<_> = schedule.stuck.iter().map(|(thread, _)| *thread).collect();
            schedule.stuck.retain(|(other, _)| other.abs() != thread);
            let may_be_stuck = quiet.timed_out() && deadline.is_none() && !schedule.running && !schedule.awaits_peers();
            let before =
                std::mem::replace(&mut sleepers, may_be_stuck.then(|| system::sleeping_threads(&endless)).flatten());
            if before.is_some() && before == sleepers {
                self.report(schedule.deadlock(goal, stack));
                return Err(Error(Cause::Deadlock));
            }
        }
    }

    /// Shows where the program is stuck, if that is in a kernel or a wait. Returns whether it is.
    pub(crate) fn interrupt(&self, reason: &str) -> bool {
        if self.engine.interrupt(reason) {
            return true;
        }
        let Some((_, stack)) = self.lock().stuck.first().cloned() else { return false };
        let message = format!("{reason} in a wait for an event that nobody has signalled");
        self.report(Finding::error(Kind::Deadlock, message).at(Role::Call, stack, "waiting here"));
        host::end_interrupted()
    }
}

impl Schedule {
    fn poll_counts(&mut self, goal: &[Signal]) -> bool {
        let producers = goal.iter().filter_map(|signal| signal.state().producer);
        let Some(id) = producers.filter(|id| self.unfinished.contains(*id)).max() else { return true };
        let polls = self.polls.entry(sys::thread::key()).or_default();
        if polls.len() > 2 * self.records.len() {
            polls.retain(|id, _| self.unfinished.contains(*id));
        }
        let count = polls.entry(id).or_default();
        *count = count.saturating_add(1);
        *count >= PERSISTENT_POLLS
    }

    fn deadlock(&self, goal: &[Signal], stack: HostStack) -> Finding {
        let plan = self.plan(goal);
        let message = match (plan.gated, plan.at_gate) {
            (true, None) => "a wait for an event that nothing will signal",
            (true, Some(_)) => "a wait for a command that needs an event that nothing will signal",
            (false, _) => "a wait for commands that wait for each other",
        };
        let mut finding = Finding::error(Kind::Deadlock, message).at(Role::Call, stack, "this wait never ends");
        let first = goal.iter().map(Signal::state).filter(|state| !state.fired).find_map(|state| state.producer);
        if let Some(record) = plan.at_gate.or(first).and_then(|id| self.records.get(&id)) {
            let label = format!("this {} never starts", record.command.noun());
            finding = finding.at(Role::Launch, record.command.stack.clone(), label);
        }
        let note = "no submitted command can signal it, and no other thread of the program can run";
        finding.note(note).help("submit the command that signals the event, or signal it, before this wait")
    }
}
