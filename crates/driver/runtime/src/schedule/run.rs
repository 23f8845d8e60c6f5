//! Running commands.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use engine::{Ending, Launch, Touch};
use parking_lot::MutexGuard;
use protocol::Count;
use rustc_hash::FxHashSet;

use super::event::Signal;
use super::stall::Program;
use super::{Id, Key, Locked, ORDINARY, Schedule, Trace, Turn};
use crate::command::Action;
use crate::operand::Operands;
use crate::{Command, Runtime, trace};

/// How long a process that is ending waits for a command that another of its threads runs.
const PATIENCE_AT_END: Duration = Duration::from_secs(10);

/// Why commands are run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// They are about to count as finished.
    Finished,
    /// They stay unfinished, so anybody may yet race with them, and their footprints are kept.
    Early,
}

/// The pending commands that some signals depend on.
pub(super) struct Plan {
    /// Oldest first.
    pub commands: Vec<Id>,
    /// Whether a signal that nobody has promised is needed.
    pub gated: bool,
    /// A command that waits for such a signal.
    pub at_gate: Option<Id>,
    /// Whether a command waits for itself or for a later one, which every cycle needs.
    may_cycle: bool,
}

impl Plan {
    pub fn includes(&self, command: Id) -> bool {
        self.commands.contains(&command)
    }
}

impl Schedule {
    pub(super) fn plan(&self, goal: &[Signal]) -> Plan {
        let mut plan = Plan { commands: Vec::new(), gated: false, at_gate: None, may_cycle: false };
        let mut seen = FxHashSet::default();
        let mut signals: Vec<_> = goal.iter().map(|signal| (signal, None)).collect();
        while let Some((signal, waiter)) = signals.pop() {
            let state = signal.state();
            plan.may_cycle |= !state.fired && waiter.is_some() && state.producer >= waiter;
            match state.producer {
                _ if state.fired => {}
                Some(id) if seen.insert(id) => {
                    plan.commands.push(id);
                    signals.extend(self.records[&id].waits.iter().map(|wait| (wait, Some(id))));
                }
                Some(_) => {}
                None => (plan.gated, plan.at_gate) = (true, plan.at_gate.or(waiter)),
            }
        }
        plan.commands.sort_unstable();
        plan
    }
}

impl Runtime {
    /// Runs what `goal` depends on, as far as that can run. The schedule is unlocked meanwhile. The deadline only
    /// limits waiting for another thread's command.
    pub(crate) fn advance(&self, schedule: &mut Locked, goal: &[Signal], need: Need, deadline: Option<Instant>) {
        loop {
            let plan = schedule.plan(goal);
            let need = if plan.gated || plan.may_cycle { Need::Early } else { need };
            let mut progressed = false;
            for id in plan.commands {
                while schedule.running && schedule.pending.contains(id) {
                    progressed = true;
                    match deadline {
                        Some(deadline) if self.progress.wait_until(&mut schedule.0, deadline).timed_out() => return,
                        Some(_) => {}
                        None => self.progress.wait(&mut schedule.0),
                    }
                }
                if schedule.pending.contains(id) && schedule.records[&id].waits.iter().all(Signal::has_fired) {
                    schedule.turn = Some(Turn { id, is_brief: deadline.is_some() });
                    self.run(schedule, id, need);
                    progressed = true;
                }
            }
            if !self.open_gates(schedule) && !progressed {
                return;
            }
        }
    }

    pub(crate) fn run_leftovers(&self, need: Need) {
        let mut schedule = self.lock();
        let pending = schedule.ends(&schedule.leftovers());
        self.advance(&mut schedule, &pending, need, Some(Instant::now() + PATIENCE_AT_END));
        if !schedule.running {
            // What waits for an event that nobody has signalled would not run on a GPU either.
            self.write_off(&mut schedule);
        }
    }

    fn write_off(&self, schedule: &mut Schedule) {
        schedule.leftovers().iter().for_each(|id| self.settle(schedule, id));
    }

    fn settle(&self, schedule: &mut Schedule, id: Id) {
        let record = schedule.records.get_mut(&id).filter(|record| record.owner.owns_memory());
        if record.is_some_and(|record| std::mem::take(&mut record.is_owed)) {
            self.setup.sink.count_launches(Count::Owed, -1);
        }
    }

    fn run(&self, schedule: &mut Locked, id: Id, need: Need) {
        self.check_edges(schedule, id);
        let record = &schedule.records[&id];
        let is_early = need == Need::Early || schedule.host.late.iter().any(|(command, ..)| *command == id);
        let is_tracked = |key: &Key| {
            self.checks.races && (is_early || schedule.users.get(key).is_some_and(|u| u.contested.contains(id)))
        };
        let tracked: Vec<Key> = record.uses.iter().copied().filter(is_tracked).collect();
        // After `main`, ordinary memory has been given to others.
        let abandoned = schedule.exiting && record.uses.contains(&ORDINARY);
        let operands = if abandoned || record.guards.spoiled { Operands::new() } else { record.operands.clone() };
        let (command, queue, device) = (record.command.clone(), record.queue, record.device);
        let (is_selected, described) = (record.is_selected, trace::describe(id, record));
        let is_own = record.owner.owns_memory();
        if is_selected && is_own {
            self.setup.sink.count_launches(Count::Checked, 1);
        }

        schedule.running = true;
        let (started, touched, ended) = MutexGuard::unlocked(&mut schedule.0, || {
            trace::command(self.setup.sink, described, || {
                let started = crate::now();
                let execute = || self.execute(&command, &operands, &tracked, is_selected);
                let touched = is_own.then(|| self.contain("a command", execute)).flatten();
                (started, touched.unwrap_or_default(), crate::now())
            })
        });
        schedule.running = false;
        self.settle(schedule, id);
        schedule.pending = schedule.pending.without(&super::IdSet::of(id));

        let record = &schedule.records[&id];
        let mut history = record.end.state().history.clone();
        record.waits.iter().for_each(|wait| history.add(&wait.state().history));
        let history = history.and(&schedule.remembered());
        let mut end = record.end.state();
        (end.fired, end.history, end.times.started, end.times.ended) = (true, history.clone(), started, ended);
        drop(end);
        for (key, touches) in touched {
            self.add_trace(schedule, key, Trace::new(id, command.clone(), queue, device, touches), &history);
        }
        for (allocation, stack) in std::mem::take(&mut schedule.deferred_frees) {
            self.release(schedule, &allocation, stack);
        }
        self.judge_late_accesses(schedule, id);
        self.publish(schedule, id);
        self.progress.notify_all();
    }

    /// Returns what was touched of the tracked memory.
    fn execute(
        &self,
        command: &Arc<Command>,
        operands: &Operands,
        tracked: &[Key],
        is_selected: bool,
    ) -> Vec<(Key, Vec<Touch>)> {
        if command.cancelled.load(Ordering::Relaxed) {
            return Vec::new();
        }
        let Action::Launch { kernel, launch, counts, condition } = &command.action else {
            if !self.transfer(command, operands) {
                return Vec::new();
            }
            let touches = |key: Key| {
                let ends = operands.iter().filter(|end| end.allocation.as_ref().map_or(ORDINARY, |a| a.id) == key);
                ends.map(|end| end.touch()).collect()
            };
            return tracked.iter().map(|key| (*key, touches(*key))).collect();
        };
        if let Some((_, position)) = condition {
            let count = operands.get(1).and_then(|from| self.read_group_counts(command, from));
            if count.is_none_or(|[count, ..]| count <= u64::from(*position)) {
                return Vec::new();
            }
        }
        let indirect = counts.map(|_| {
            let group_count = operands.first().and_then(|from| self.read_group_counts(command, from)).unwrap_or([0; 3]);
            Launch { geometry: engine::Geometry { group_count, ..launch.geometry }, ..launch.clone() }
        });
        let launch = indirect.as_ref().unwrap_or(launch);
        if launch.geometry.group_count.contains(&0) {
            return Vec::new();
        }
        let unchecked = (!is_selected).then(|| Launch { checks: protocol::Checks::NONE, ..launch.clone() });
        let launch = unchecked.as_ref().unwrap_or(launch);
        let run =
            || self.run_restricted(command, &**kernel, launch, tracked, &Program::around(self, kernel.info(), launch));
        let outcome = if is_selected { self.capturing(command, &**kernel, launch, run) } else { run() };
        match outcome.ending {
            Ending::NotRun if is_selected => self.setup.sink.count_launches(Count::Checked, -1),
            Ending::Completed | Ending::Abandoned | Ending::NotRun => {}
            Ending::AssertionFailed | Ending::Crashed | Ending::Stalled => {
                // That is reported, and on a GPU the others would not run either.
                self.write_off(&mut self.lock());
                host::abort()
            }
            Ending::Interrupted => host::end_interrupted(),
        }
        outcome.footprints.into_iter().map(|footprint| (footprint.allocation.id, footprint.touches)).collect()
    }
}
