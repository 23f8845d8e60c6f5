//! Taking a command in.

use std::sync::Arc;

use protocol::{Count, Timing};
use sys::fork::Process;

use super::event::Signal;
use super::flag::Flags;
use super::past::Past;
use super::reuse::{Actor, lifetimes};
use super::{Event, IdSet, Locked, Need, Queue, Record, Schedule, Signals, Submitted, WINDOW};
use crate::command::Action;
use crate::guards::Guards;
use crate::undecided::Work;
use crate::{Command, Error, Runtime};

impl Runtime {
    /// Adds a command to a queue, to follow `after` and to signal `signal`.
    pub fn submit(
        &'static self,
        queue: &Queue,
        command: &Arc<Command>,
        after: &[Event],
        signal: Option<&Event>,
    ) -> Result<Submitted, Error> {
        if self.setup.settings.debugger {
            host::close_held_pages();
        }
        lifetimes(command, after, signal).for_each(|object| _ = self.expect_alive(object, "used by a command"));
        let operands = self.operands(command, queue.context)?;
        let (mut is_selected, mut work) = (false, None);
        let reach = match &command.action {
            Action::Launch { kernel, launch, .. } => {
                is_selected = crate::selection::admit(&self.selector, self.setup, &kernel.info().name);
                if is_selected {
                    self.setup.sink.count_launches(Count::Owed, 1);
                }
                work = Some(Work::new(kernel.info(), &launch.arguments));
                kernel.reach(launch)
            }
            _ => engine::Reach::default(),
        };
        self.follow_refusals(work, &reach, &operands);
        let mut schedule = self.lock();
        schedule.polls.remove(&sys::thread::key());
        let id = schedule.next_id;
        schedule.next_id += 1;
        let submitted = Submitted { id, queue: std::ptr::from_ref(queue).addr() };

        let mut waits = queue.predecessors(&command.action, &schedule);
        let mut history = schedule.lingering.or(&IdSet::of(id));
        waits.iter().for_each(|wait| history.add(&wait.state().history));
        let mut flags = Flags { signalled: signal.and_then(Event::flag).cloned(), ..Flags::default() };
        for event in after {
            if let Some(flag) = event.flag() {
                flags.awaited.push((flag.clone(), waits.len()));
                waits.push(Signal::default());
                continue;
            }
            let wait = event.signal_after(&history, Some(submitted.queue));
            history.add(&wait.state().history);
            waits.push(wait);
        }
        lifetimes(command, after, signal).for_each(|object| object.used_by(submitted));
        self.judge_events(&schedule, (submitted, command), &waits, after, signal);
        let mut gated = false;
        for wait in &waits {
            let mut wait = wait.state();
            gated |= wait.is_open() || (wait.gated && !wait.fired);
            if wait.is_open() {
                wait.waiters.insert(id);
            }
        }
        schedule.unfinished.insert(id);
        schedule.pending.insert(id);
        let history = history.and(&schedule.remembered());

        let end =
            signal.filter(|event| event.flag().is_none()).map_or_else(Signal::default, |event| event.claim(gated));
        if let Action::Reset(event) = &command.action {
            flags.reset = event.flag().cloned();
            event.reset_by_command(&end, &history, submitted.queue);
        }
        queue.push(&command.action, id, &end, &schedule);
        let uses = self.enrol(&mut schedule, id, &history, queue.context, &reach, &operands);
        let mut state = end.state();
        (state.producer, state.history, state.gated) = (Some(id), history, gated);
        state.times.submitted = crate::now();
        drop(state);

        // Until a gate opens, the host may still prepare the memory.
        let guards = if gated { Guards::default() } else { Guards::new(&operands) };
        let (command, device, queue) = (command.clone(), queue.device, submitted.queue);
        let (is_owed, owner) = (is_selected, Process::owner_of_memory());
        let record = Record { command, queue, device, is_selected, is_owed, owner, waits, end, uses, operands, guards };
        schedule.records.insert(id, record);
        if !flags.is_empty() {
            schedule.flags.insert(id, flags);
            self.open_gates(&mut schedule);
            self.errands.notify_one();
        }
        self.call_courier(&mut schedule);
        if !schedule.stuck.is_empty() {
            self.progress.notify_all();
        }
        self.relieve(&mut schedule);
        self.keep_pace(schedule);
        Ok(submitted)
    }

    /// The last of `waits` are those for `after`.
    fn judge_events(
        &self,
        schedule: &Schedule,
        (submitted, command): (Submitted, &Command),
        waits: &[Signal],
        after: &[Event],
        signal: Option<&Event>,
    ) {
        let judge = |rule: fn(&Runtime, &Event, &Actor), event: &Event, waits: &[Signal]| {
            let past = Past::of_command(schedule, submitted.queue, waits);
            rule(self, event, &Actor { schedule, past, command: Some((submitted, command)) });
        };
        for (event, place) in after.iter().zip(waits.len() - after.len()..).filter(|(it, _)| it.rules().is_some()) {
            let others: Signals = waits[..place].iter().chain(&waits[place + 1..]).cloned().collect();
            judge(Runtime::judge_wait, event, &others);
        }
        signal.into_iter().for_each(|event| judge(Runtime::judge_signal, event, waits));
        if let Action::Reset(event) = &command.action {
            judge(Runtime::judge_reset, event, waits);
        }
    }

    /// Runs all that can run, if commands are to run at once. They stay unfinished, so their races are still found.
    fn keep_pace(&'static self, mut schedule: Locked) {
        if self.setup.settings.timing == Timing::Late {
            return;
        }
        let pending = schedule.ends(&schedule.pending);
        let may_await_host = |id| match &schedule.records[&id].command.action {
            Action::Launch { kernel, .. } => kernel.info().may_spin,
            _ => false,
        };
        if schedule.running || schedule.pending.iter().any(may_await_host) {
            drop(schedule);
            self.on_worker(self.longest_hold(), move || self.advance(&mut self.lock(), &pending, Need::Early, None));
        } else {
            self.advance(&mut schedule, &pending, Need::Early, None);
        }
    }

    /// Finishes the older half of the window when it is full.
    fn relieve(&self, schedule: &mut Locked) {
        schedule.backlog = schedule.backlog.min(schedule.records.len());
        let count = schedule.records.len();
        if count <= WINDOW.max(2 * schedule.backlog) {
            return;
        }
        // Other threads need not do the same meanwhile.
        schedule.backlog = count;
        let oldest = schedule.ends(&schedule.unfinished.iter().take(count - WINDOW / 2).collect());
        self.advance(schedule, &oldest, Need::Finished, None);
        self.retire_fired(schedule, &oldest);
    }

    /// Signals an event from the host. That does not make the commands that wait for it needed.
    pub fn signal(&'static self, event: &Event) {
        let mut schedule = self.lock();
        if let Some(flag) = event.flag() {
            return self.set_flag(&mut schedule, flag, Some([crate::now(); 2]));
        }
        self.judge_signal(event, &Actor::host(&schedule));
        let signal = event.claim(false);
        let mut state = signal.state();
        let now = crate::now();
        (state.fired, state.history) = (true, schedule.lingering.clone());
        state.times = super::Times { submitted: now, started: now, ended: now };
        let opens_a_gate = !state.waiters.is_empty();
        drop(state);
        if opens_a_gate {
            self.watch_again(&mut schedule);
        }
        self.progress.notify_all();
        self.keep_pace(schedule);
    }

    /// Resets an event from the host. A command that has not run yet will still signal it.
    pub fn reset(&self, event: &Event) {
        let mut schedule = self.lock();
        self.judge_reset(event, &Actor::host(&schedule));
        match event.flag() {
            Some(flag) => self.set_flag(&mut schedule, flag, None),
            None => event.reset_by_host(),
        }
    }
}
