//! Which unfinished commands may touch which memory, and what those that have run did touch.

use std::sync::Arc;

use engine::{Allocation, ContextId, Reach, TouchKind};
use smallvec::SmallVec;

use super::event::Signal;
use super::{Id, IdSet, Key, ORDINARY, Schedule, Users, WINDOW};
use crate::Runtime;
use crate::operand::Operands;

/// A kernel that follows pointers may touch every allocation. Enrolling it with all of them costs one unit each, or
/// more with pages to protect. Each such launch earns some units, and a run may owe only so many.
const PROTECTION_COST: u64 = 16;
const ROAMING_INCOME: u64 = 128;
const ROAMING_CREDIT: u64 = 1 << 21;

impl Runtime {
    /// Enters a new command among the users of all that it may touch.
    pub(super) fn enrol(
        &self,
        schedule: &mut Schedule,
        id: Id,
        history: &IdSet,
        context: ContextId,
        reach: &Reach,
        operands: &Operands,
    ) -> SmallVec<[Key; 4]> {
        let roams = reach.reads_anywhere || reach.writes_anywhere;
        let others = if roams { self.reachable_by_roaming(schedule, id, context) } else { Vec::new() };
        let known = reach.known.iter().filter(|reached| reached.reads || reached.writes);
        let uses = (known.map(|reached| (Some(&reached.allocation), reached.writes)))
            .chain(others.iter().map(|allocation| (Some(allocation), reach.writes_anywhere)))
            .chain(operands.iter().map(|end| (end.allocation.as_ref(), end.kind == TouchKind::Write)));
        let own = IdSet::of(id);
        let mut keys = SmallVec::new();
        for (allocation, writes) in uses {
            let key = allocation.map_or(ORDINARY, |allocation| allocation.id);
            let users = schedule
                .users
                .entry(key)
                .or_insert_with(|| Users { allocation: allocation.cloned(), ..Users::default() });
            if !users.all.contains(id) {
                keys.push(key);
                users.all.add(&own);
            }
            if writes {
                users.writers.add(&own);
            }
            let rivals = if writes { &users.all } else { &users.writers }.without(history);
            if self.checks.races && !rivals.is_empty() {
                users.contested.add(&rivals.or(&own));
            }
            self.protect(users, &schedule.host);
        }
        keys
    }

    fn reachable_by_roaming(&self, schedule: &mut Schedule, id: Id, context: ContextId) -> Vec<Arc<Allocation>> {
        schedule.roaming.insert(id);
        schedule.roaming_debt = schedule.roaming_debt.saturating_sub(ROAMING_INCOME);
        let live = &self.allocations.read().live;
        if schedule.roaming_debt + live.len() as u64 > ROAMING_CREDIT {
            return Vec::new();
        }
        let reachable: Vec<_> = live.values().filter(|each| each.request.context == context).cloned().collect();
        let watched = reachable.iter().filter(|each| each.request.kind.host_can_access()).count();
        schedule.roaming_debt += live.len() as u64 + watched as u64 * PROTECTION_COST;
        reachable
    }

    /// The host has seen those of `signals` that have fired, so all that comes before them is finished.
    pub(crate) fn retire_fired(&self, schedule: &mut Schedule, signals: &[Signal]) {
        let mut seen = IdSet::default();
        for signal in signals.iter().map(Signal::state).filter(|signal| signal.fired) {
            seen.add(&signal.history);
        }
        let finished = seen.and(&schedule.unfinished);
        if finished.is_empty() {
            return;
        }
        schedule.unfinished = schedule.unfinished.without(&finished);
        schedule.roaming = schedule.roaming.without(&finished);
        let mut keys: SmallVec<[Key; 8]> = SmallVec::new();
        for id in finished.iter() {
            let Some(record) = schedule.records.remove(&id) else { continue };
            schedule.last_finished.entry(record.queue).and_modify(|last| *last = id.max(*last)).or_insert(id);
            keys.extend(record.uses);
        }
        keys.sort_unstable();
        keys.dedup();
        let mut lingering = IdSet::default();
        for key in &keys {
            let Some(users) = schedule.users.get_mut(key) else { continue };
            users.all = users.all.without(&finished);
            users.writers = users.writers.without(&finished);
            self.unprotect(users);
            if users.all.is_empty() {
                schedule.users.remove(key);
                if let Some((allocation, stack)) = schedule.idle_frees.remove(key) {
                    self.release_soon(schedule, &allocation, stack);
                }
            } else {
                lingering.add(&users.contested.and(&finished));
                users.contested = users.contested.without(&finished);
            }
        }
        schedule.linger(&lingering);
        let remembered = schedule.remembered();
        for key in &keys {
            if let Some(users) =
                schedule.users.get_mut(key).filter(|users| users.traces.len() > 2 * users.traces_after_sweep)
            {
                users.traces.retain(|trace| remembered.contains(trace.id));
                users.traces_after_sweep = users.traces.len();
            }
        }
    }
}

impl Schedule {
    fn linger(&mut self, commands: &IdSet) {
        self.lingering.add(commands);
        self.lingering_until.extend(commands.iter().map(|id| (id, self.next_id)));
        let oldest_pending = self.pending.iter().next().unwrap_or(Id::MAX);
        let needless = self.lingering_until.partition_point(|(_, until)| *until <= oldest_pending);
        let excess = self.lingering_until.len().saturating_sub(WINDOW);
        let forgotten = self.lingering_until.drain(..needless.max(excess)).map(|(id, _)| id).collect();
        self.lingering = self.lingering.without(&forgotten);
    }
}
