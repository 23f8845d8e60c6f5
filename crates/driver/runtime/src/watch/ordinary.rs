//! The host touches or frees ordinary memory that an unfinished copy names.

use std::ops::Range;

use engine::TouchKind;
use host::{FreedBlock, HostFault, Verdict};
use protocol::{Finding, Kind, Role};
use sys::memory::pages_of;

use super::{conflicts, host_race, verb};
use crate::Runtime;
use crate::guards::GuardedEnd;
use crate::schedule::{Id, IdSet, Need, ORDINARY, Schedule};

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

fn copies(schedule: &Schedule) -> IdSet {
    schedule.users.get(&ORDINARY).map(|users| users.all.clone()).unwrap_or_default()
}

impl Runtime {
    pub(super) fn ordinary_fault(&'static self, access: &HostFault) -> Verdict {
        let pages = pages_of(access.address..access.address.saturating_add(access.bytes));
        // Another thread's wait may have dropped the guard since the fault.
        if self.judge_ordinary(access) || sys::memory::first_inaccessible(pages, access.write).is_none() {
            Verdict::Retry
        } else {
            Verdict::NotOurs
        }
    }

    /// Drops the guards that are in the access's way, and returns whether there were any.
    pub(super) fn judge_ordinary(&'static self, access: &HostFault) -> bool {
        let bytes = access.address..access.address.saturating_add(access.bytes);
        let mut schedule = self.lock();
        let (mut dropped, mut read) = (false, IdSet::default());
        for id in copies(&schedule).iter() {
            let Some(record) = schedule.records.get_mut(&id) else { continue };
            let in_the_way =
                |end: &mut GuardedEnd| overlap(&end.operand.span(), &bytes) && conflicts(access, end.operand.kind);
            for end in record.guards.ends.extract_if(.., in_the_way) {
                dropped = true;
                let touch = end.operand.touch();
                if touch.bytes.first_within(bytes.clone()).is_some() {
                    self.report_race(host_race(access, &record.command, &touch));
                    record.guards.spoiled |= access.write && touch.kind == TouchKind::Write;
                    if !access.write {
                        read.insert(id);
                    }
                }
            }
        }
        // The program may be spinning until the bytes arrive.
        let ends = schedule.ends(&read);
        drop(schedule);
        if !ends.is_empty() {
            self.on_worker(self.longest_hold(), move || self.advance(&mut self.lock(), &ends, Need::Early, None));
        }
        dropped
    }

    pub(super) fn ordinary_free(&self, block: &FreedBlock) {
        let bytes = block.address..block.address + block.size;
        let mut schedule = self.lock();
        for id in copies(&schedule).iter() {
            let Some(record) = schedule.records.get_mut(&id) else { continue };
            for end in record.guards.ends.extract_if(.., |end| overlap(&end.operand.span(), &bytes)) {
                self.report_memory(end.operand.freed_block_fault(&record.command, block));
                record.guards.spoiled = true;
            }
        }
    }

    /// Looks for the host's writes where a copy that is about to run shares its pages with other data.
    pub(crate) fn check_edges(&self, schedule: &mut Schedule, id: Id) {
        let Some(record) = schedule.records.get_mut(&id) else { return };
        for end in &record.guards.ends {
            let Some(written) = end.guard.written_edge() else { continue };
            let touch = end.operand.touch();
            let Some(written) = touch.bytes.first_within(written) else { continue };
            let (noun, writes) = (record.command.noun(), touch.kind == TouchKind::Write);
            let message = format!("the host writes memory that an unfinished {noun} {}", verb(writes));
            let offset = written.start - end.operand.span().start;
            let finding = record.command.explain(Finding::error(Kind::HostRace, message), Role::Access, &touch);
            let finding =
                finding.note(format!("the byte at offset {offset} changed between the submission and the wait"));
            self.report_race(
                finding.help(format!("wait for the {noun} before that memory changes or goes out of scope")),
            );
            record.guards.spoiled |= writes;
        }
    }
}
