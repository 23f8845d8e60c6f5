//! Freeing memory that commands may still use.

use std::sync::Arc;

use engine::Allocation;
use protocol::{Finding, HostStack, Kind, Role};

use super::event::Signal;
use super::{Need, Schedule};
use crate::Runtime;

/// Bytes that may wait for their commands before those are made to run.
const MOST_AWAITING_FREE: u64 = 1 << 30;

impl Runtime {
    pub(crate) fn has_users(&self, allocation: &Allocation) -> bool {
        self.lock().users.contains_key(&allocation.id)
    }

    pub(crate) fn wait_for_users(&self, allocation: &Allocation) {
        let mut schedule = self.lock();
        let users = schedule.users.get(&allocation.id).map(|users| users.all.clone()).unwrap_or_default();
        let ends = schedule.ends(&users.or(&schedule.roaming));
        self.advance(&mut schedule, &ends, Need::Finished, None);
        while schedule.awaits_peers() && !ends.iter().all(Signal::has_fired) {
            self.progress.wait(&mut schedule.0);
            self.advance(&mut schedule, &ends, Need::Finished, None);
        }
        self.retire_fired(&mut schedule, &ends);
    }

    /// Runs the pending commands that may use an allocation. That does not count as waiting for them.
    pub(crate) fn run_users_early(&self, allocation: &Allocation) {
        let mut schedule = self.lock();
        let users = schedule.users.get(&allocation.id).map(|users| users.all.clone()).unwrap_or_default();
        let pending = schedule.ends(&users.or(&schedule.roaming));
        self.advance(&mut schedule, &pending, Need::Early, None);
    }

    /// Frees memory as soon as no unfinished command uses it.
    pub fn free_when_idle(&self, allocation: &Arc<Allocation>) {
        self.forget(allocation);
        let (stack, mut schedule) = (HostStack::capture(), self.lock());
        if !schedule.users.contains_key(&allocation.id) {
            return self.release_soon(&mut schedule, allocation, stack);
        }
        schedule.idle_frees.insert(allocation.id, (allocation.clone(), stack));
        if schedule.idle_frees.values().map(|(waiting, _)| waiting.size()).sum::<u64>() > MOST_AWAITING_FREE {
            drop(schedule);
            self.wait_for_users(allocation);
        }
    }

    pub(super) fn release_soon(&self, schedule: &mut Schedule, allocation: &Arc<Allocation>, stack: HostStack) {
        if schedule.running {
            schedule.deferred_frees.push((allocation.clone(), stack));
        } else {
            self.release(schedule, allocation, stack);
        }
    }

    /// Frees first and runs the pending users then, so that each reports the lines that touch the memory.
    pub(crate) fn free_under_users(&self, allocation: &Arc<Allocation>, stack: HostStack) {
        let mut schedule = self.lock();
        self.release_soon(&mut schedule, allocation, stack);
        let Some(users) = schedule.users.get(&allocation.id) else { return };
        // A roaming kernel is among the users of everything, and seldom touches this.
        let pending = schedule.ends(&users.all.without(&schedule.roaming));
        self.advance(&mut schedule, &pending, Need::Early, None);
    }

    /// Those that have run without being waited for could have run after the free.
    pub(super) fn release(&self, schedule: &mut Schedule, allocation: &Allocation, stack: HostStack) {
        self.engine.free(allocation, stack);
        let Some(users) = schedule.users.get_mut(&allocation.id) else { return };
        for trace in users.traces.drain(..).filter(|trace| schedule.unfinished.contains(trace.id)) {
            let Some(touch) = trace.touches.first() else { continue };
            let message = format!("memory is freed while an unfinished {} uses it", trace.command.noun());
            let finding = trace.command.explain(Finding::error(Kind::UseAfterFree, message), Role::Access, touch);
            self.report_memory(allocation.explain(finding).help("wait for the command before freeing its memory"));
        }
    }
}
