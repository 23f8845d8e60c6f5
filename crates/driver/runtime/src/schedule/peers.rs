//! Commands that other processes wait for, or that wait for other processes.
//!
//! # Method
//!
//! Nobody knows who will signal a shared event, or when. So a wait for one is tied to a signal of its own, a *gate*,
//! which fires when the command could otherwise run and the event is seen to be signalled.
//!
//! Another process cannot make our commands run, and the host may be asleep in MPI meanwhile. So a thread, the
//! *courier*, runs those with a shared event as soon as they may run. A peer may also poll shared memory, so commands
//! that use any are run after [`GRACE`], which is long enough for a missing wait still to go wrong. The courier ends
//! when it has nothing left to do.
//!
//! A peer that sees an event change may tell this process so in ways that the driver does not see. So a command counts
//! as waited for before it changes one. That adds order, and can only miss a fault.

use std::time::{Duration, Instant};

use engine::Allocation;

use super::event::Signal;
use super::flag::Flag;
use super::{Id, IdSet, Locked, Need, Schedule};
use crate::Runtime;

/// How often shared events are looked at.
const INTERVAL: Duration = Duration::from_micros(250);
const GRACE: Duration = Duration::from_millis(500);

impl Schedule {
    /// Whether it is up to another process when some command can run.
    pub(super) fn awaits_peers(&self) -> bool {
        self.flags.values().any(|flags| !flags.awaited.is_empty())
    }
}

impl Runtime {
    /// Fires the gates that are due. Returns whether there were any.
    pub(super) fn open_gates(&self, schedule: &mut Schedule) -> bool {
        let mut has_opened = false;
        for (id, flags) in &mut schedule.flags {
            let waits = &schedule.records[id].waits;
            let is_gate = |place: usize| flags.awaited.iter().any(|(_, own)| *own == place);
            if waits.iter().enumerate().all(|(place, wait)| is_gate(place) || wait.has_fired()) {
                for (_, place) in flags.awaited.extract_if(.., |(flag, _)| flag.get().is_some()) {
                    let mut gate = waits[place].state();
                    (gate.fired, gate.history) = (true, schedule.lingering.clone());
                    has_opened = true;
                }
            }
        }
        if has_opened {
            self.watch_again(schedule);
            self.progress.notify_all();
        }
        has_opened
    }

    /// Lets other processes see what a command that has just run does to shared events.
    pub(super) fn publish(&self, schedule: &mut Schedule, id: Id) {
        let Some(flags) = schedule.flags.remove(&id) else { return };
        let end = schedule.records[&id].end.clone();
        if flags.signalled.is_some() || flags.reset.is_some() {
            self.retire_fired(schedule, std::slice::from_ref(&end));
        }
        let times = end.state().times;
        flags.signalled.inspect(|flag| self.set_flag(schedule, flag, Some([times.started, times.ended])));
        flags.reset.inspect(|flag| self.set_flag(schedule, flag, None));
    }

    /// Signals or resets a shared event. No gate of this process misses either state.
    pub(super) fn set_flag(&self, schedule: &mut Schedule, flag: &Flag, times: Option<[u64; 2]>) {
        self.open_gates(schedule);
        times.map_or_else(|| flag.clear(), |times| flag.set(times));
        self.open_gates(schedule);
    }

    /// Returns whether a shared event is signalled by the deadline.
    pub(super) fn wait_for_flag(&self, flag: &Flag, deadline: Option<Instant>) -> bool {
        while flag.get().is_none() {
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return false;
            }
            std::thread::sleep(INTERVAL);
        }
        true
    }

    /// Does something to an allocation at a time when no command that may use it is running.
    pub(crate) fn while_unused<T>(&'static self, allocation: &Allocation, work: impl FnOnce() -> T) -> T {
        let mut schedule = self.lock();
        let is_used = |schedule: &Schedule| {
            let users = schedule.users.get(&allocation.id).map(|users| users.all.clone()).unwrap_or_default();
            !users.or(&schedule.roaming).and(&schedule.pending).is_empty()
        };
        while schedule.running && is_used(&schedule) {
            self.progress.wait(&mut schedule.0);
        }
        let result = work();
        self.call_courier(&mut schedule);
        result
    }

    /// Starts the courier, if there may be work for it.
    pub(super) fn call_courier(&'static self, schedule: &mut Schedule) {
        let is_away = || schedule.courier.is_none_or(|process| !process.is_current());
        if (!schedule.flags.is_empty() || !self.allocations.read().shared.is_empty()) && is_away() {
            schedule.courier = Some(sys::fork::Process::current());
            self.on_worker(Some(Duration::ZERO), || self.serve_peers(&mut self.lock()));
        }
    }

    fn serve_peers(&self, schedule: &mut Locked) {
        let (mut since, mut aging) = (Instant::now(), IdSet::default());
        while !schedule.exiting {
            let mut due: IdSet = schedule.pending.iter().filter(|id| schedule.flags.contains_key(id)).collect();
            if since.elapsed() >= GRACE {
                due.add(&aging.and(&schedule.pending));
                (since, aging) = (Instant::now(), self.users_of_shared_memory(schedule));
                if due.is_empty() && aging.is_empty() {
                    break;
                }
            }
            let goal: Vec<Signal> = schedule.ends(&due).into_vec();
            self.advance(schedule, &goal, Need::Early, None);
            let pause = if schedule.flags.is_empty() { GRACE } else { INTERVAL };
            self.errands.wait_for(&mut schedule.0, pause);
        }
        schedule.courier = None;
    }

    fn users_of_shared_memory(&self, schedule: &Schedule) -> IdSet {
        let shared = &self.allocations.read().shared;
        let mut users = if shared.is_empty() { IdSet::default() } else { schedule.roaming.clone() };
        shared.keys().filter_map(|key| schedule.users.get(key)).for_each(|own| users.add(&own.all));
        users.and(&schedule.pending)
    }
}
