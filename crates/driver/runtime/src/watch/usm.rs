//! The host touches an engine's memory.

use std::ops::Range;
use std::sync::Arc;

use engine::{Absence, Allocation, HostAccess, MemoryKind, TouchKind};
use host::{HostFault, Verdict};
use protocol::{Finding, Kind, Role};
use sys::memory::pages_of;

use super::{conflicts, host_race, verb};
use crate::schedule::{Id, IdSet, Locked, Need, Schedule, Trace};
use crate::system;
use crate::{Runtime, byte_count};

/// What the commands that have run mean for an access.
enum Judgement {
    /// They leave these offsets around it alone.
    Free(Range<u64>),
    /// It has been reported, or cannot be judged yet. Later accesses to the allocation would say nothing new.
    Settled,
}

impl Runtime {
    pub(super) fn allocation_under(&self, access: &HostFault) -> Option<Arc<Allocation>> {
        self.engine
            .locate(access.address.saturating_add(access.bytes.saturating_sub(1)))
            .or(self.engine.locate(access.address))
    }

    pub(super) fn usm_fault(&'static self, allocation: &Arc<Allocation>, access: &HostFault) -> Verdict {
        if let Some(finding) = forbidden(allocation, access) {
            self.report_memory(finding);
            let pages = pages_of(access.address..access.address + access.bytes);
            let goes_on = allocation.request.kind.host_can_access() && system::protect(pages, HostAccess::ReadWrite);
            return match (goes_on, self.checks.memory) {
                (true, _) => Verdict::Retry,
                (false, true) => Verdict::Fatal,
                (false, false) => Verdict::NotOurs,
            };
        }
        let (mut schedule, judgement) = self.judge_usm(allocation, access);
        let is_absent = self.absence(allocation, access) != Absence::None;
        match (schedule.users.get_mut(&allocation.id), judgement) {
            // It faults again when its bytes are here.
            (Some(_), Judgement::Free(_)) if is_absent => {}
            (Some(users), Judgement::Free(free)) => {
                if self.let_through(users, allocation, access, free) {
                    return Verdict::Step;
                }
            }
            (Some(users), Judgement::Settled) => self.open(users),
            // Another thread's wait has opened it, unless the program itself has protected it.
            (None, _) => self.engine.set_host_access(allocation, HostAccess::ReadWrite),
        }
        drop(schedule);
        self.fetch(allocation, access);
        Verdict::Retry
    }

    pub(super) fn usm_system_call(&'static self, allocation: &Arc<Allocation>, access: &HostFault) -> bool {
        if let Some(finding) = forbidden(allocation, access) {
            self.report_memory(finding);
            return false;
        }
        let (mut schedule, _) = self.judge_usm(allocation, access);
        schedule.host.in_system_calls.push((allocation.id, access.address, access.bytes));
        if let Some(users) = schedule.users.get_mut(&allocation.id) {
            self.open(users);
        }
        drop(schedule);
        self.hold_for_system_call(allocation, access);
        true
    }

    fn judge_usm(&'static self, allocation: &Arc<Allocation>, access: &HostFault) -> (Locked<'static>, Judgement) {
        let key = allocation.id;
        let pending = |schedule: &Schedule| {
            let users = schedule.users.get(&key).map(|users| if access.write { &users.all } else { &users.writers });
            users.map(|users| users.and(&schedule.pending)).unwrap_or_default()
        };
        let mut schedule = self.lock();
        let waited_for = pending(&schedule);
        if !waited_for.is_empty() {
            let ends = schedule.ends(&waited_for);
            drop(schedule);
            let in_time =
                self.on_worker(self.longest_hold(), move || self.advance(&mut self.lock(), &ends, Need::Early, None));
            schedule = self.lock();
            if !in_time {
                let late = waited_for.and(&schedule.pending);
                schedule.host.late.extend(late.iter().map(|id| (id, key, access.clone())));
            }
        }
        let judgement = self.compare(&mut schedule, allocation, access);
        // What is still pending is slow, or waits for the host to signal an event and so comes after this access.
        let is_complete = self.checks.races && pending(&schedule).is_empty();
        (schedule, if is_complete { judgement } else { Judgement::Settled })
    }

    fn compare(&self, schedule: &mut Schedule, allocation: &Allocation, access: &HostFault) -> Judgement {
        let Some(users) = schedule.users.get(&allocation.id) else { return Judgement::Settled };
        let bytes = offsets(allocation, access);
        let mut free = 0..allocation.size();
        let mut heard_from = IdSet::default();
        for trace in users.traces.iter().filter(|trace| schedule.unfinished.contains(trace.id)) {
            if let Some(finding) = race(trace, allocation, access).or_else(|| self.too_early(trace, allocation, access))
            {
                self.report_race(finding);
                return Judgement::Settled;
            }
            for touch in trace.touches.iter().filter(|touch| conflicts(access, touch.kind)) {
                if touch.bytes.first_within(bytes.clone()).is_some() {
                    heard_from.insert(trace.id);
                }
                let ranges = touch.bytes.ranges();
                let next = ranges.partition_point(|range| range.end <= bytes.start);
                free.start = free.start.max(next.checked_sub(1).map_or(0, |before| ranges[before].end));
                free.end = free.end.min(ranges.get(next).map_or(u64::MAX, |after| after.start));
            }
        }
        // The access meets a kernel's atomics, through which it may learn that the kernel's other work is done.
        let ends = schedule.ends(&heard_from);
        self.retire_fired(schedule, &ends);
        Judgement::Free(free)
    }

    /// A device without concurrent access moves a shared allocation to the host as a whole, and what a kernel writes
    /// after that is lost. So it does not matter which bytes the two touch.
    fn too_early(&self, trace: &Trace, allocation: &Allocation, access: &HostFault) -> Option<Finding> {
        if self.setup.settings.limits.concurrent_access || allocation.request.kind != MemoryKind::Shared {
            return None;
        }
        trace.command.kernel_name()?;
        let touch = trace.touches.iter().find(|touch| touch.kind == TouchKind::Write)?;
        let finding = allocation
            .explain(host_race(access, &trace.command, touch))
            .note("the device has no concurrent access to shared memory, so this holds for the whole allocation");
        Some(self.with_fitting_profiles(finding, |other| other.concurrent_access))
    }

    /// Judges the accesses that did not wait for a command that has now run.
    pub(crate) fn judge_late_accesses(&self, schedule: &mut Schedule, id: Id) {
        for (_, key, access) in schedule.host.late.extract_if(.., |(command, ..)| *command == id) {
            let Some(users) = schedule.users.get(&key) else { continue };
            let traces = schedule.users.values().flat_map(|users| users.traces.last()).filter(|trace| trace.id == id);
            let talks_to_host =
                traces.flat_map(|trace| &trace.touches).any(|touch| touch.atomic == Some(ir::Scope::System));
            let trace = users.traces.last().filter(|trace| trace.id == id).zip(users.allocation.as_ref());
            let judge = |(trace, of): (&Trace, &Arc<Allocation>)| {
                race(trace, of, &access).filter(|_| !talks_to_host).or_else(|| self.too_early(trace, of, &access))
            };
            if let Some(finding) = trace.and_then(judge) {
                self.report_race(finding);
            }
        }
    }
}

fn offsets(allocation: &Allocation, access: &HostFault) -> Range<u64> {
    let offset = |address: u64| address.saturating_sub(allocation.address);
    offset(access.address)..offset(access.address.saturating_add(access.bytes))
}

/// An instruction does not show whether it is atomic, so a kernel's atomics get the benefit of the doubt.
fn race(trace: &Trace, allocation: &Allocation, access: &HostFault) -> Option<Finding> {
    let meeting = trace.touches.iter().filter(|touch| conflicts(access, touch.kind));
    let meeting: Vec<_> =
        meeting.filter_map(|touch| Some((touch, touch.bytes.first_within(offsets(allocation, access))?))).collect();
    let (touch, bytes) = meeting.iter().find(|(touch, _)| touch.atomic.is_none())?;
    let finding = allocation.explain(host_race(access, &trace.command, touch));
    Some(finding.note(format!("both touch {} at offset {}", byte_count(bytes.end - bytes.start), bytes.start)))
}

/// The finding for memory that the host may never touch.
fn forbidden(allocation: &Allocation, access: &HostFault) -> Option<Finding> {
    let what = format!("the host {} {}", verb(access.write), byte_count(access.bytes));
    let kind = allocation.request.kind;
    let finding = if allocation.freed.get().is_some() {
        Finding::error(Kind::UseAfterFree, format!("{what} of {} memory that has been freed", kind.name()))
    } else if !kind.host_can_access() {
        Finding::error(Kind::InaccessibleMemory, format!("{what} of device memory"))
            .help("copy it with the queue's `memcpy`, or allocate it as shared memory")
    } else {
        return None;
    };
    let label = format!("at offset {}", access.address.wrapping_sub(allocation.address) as i64);
    let finding = Finding { is_write: access.write, ..finding };
    Some(allocation.explain(finding.at(Role::Access, access.stack.clone(), label)))
}
