//! The pages of shared and host memory are shut while unfinished commands may touch them.

use std::ops::Range;

use engine::{Allocation, HostAccess};
use host::HostFault;
use sys::memory::{PAGE, pages_of};

use crate::Runtime;
use crate::schedule::{HostState, Protection, Schedule, Users};

/// Each access that shares a page with a command's bytes takes two signals. After this many, the program's speed
/// matters more, and the allocation stays open until its next command.
const MOST_STEPS: u32 = 20_000;

fn wanted(users: &Users) -> HostAccess {
    match (users.writers.is_empty(), users.all.is_empty()) {
        (false, _) => HostAccess::None,
        (true, false) => HostAccess::Read,
        (true, true) => HostAccess::ReadWrite,
    }
}

impl Runtime {
    fn set_access(&self, users: &mut Users, access: HostAccess) {
        let Some(allocation) = users.allocation.as_ref().filter(|each| each.request.kind.host_can_access()) else {
            return;
        };
        if users.protection.access != access || users.protection.has_holes {
            self.engine.set_host_access(allocation, access);
            users.protection = Protection { access, ..Protection::default() };
        }
    }

    /// After a command has joined the users.
    pub(crate) fn protect(&self, users: &mut Users, host: &HostState) {
        let id = users.allocation.as_ref().map(|allocation| allocation.id);
        if host.in_system_calls.iter().all(|(key, ..)| Some(*key) != id) {
            self.set_access(users, wanted(users));
        }
    }

    /// After commands have left the users.
    pub(crate) fn unprotect(&self, users: &mut Users) {
        if users.protection.access != HostAccess::ReadWrite && wanted(users) != HostAccess::None {
            self.set_access(users, wanted(users));
        }
    }

    /// Commands that could not run when the host touched their memory may be able to now.
    pub(crate) fn watch_again(&self, schedule: &mut Schedule) {
        schedule.users.values_mut().for_each(|users| self.protect(users, &schedule.host));
    }

    pub(super) fn open(&self, users: &mut Users) {
        self.set_access(users, HostAccess::ReadWrite);
    }

    /// Lets an access through that races with nothing. `free` are the offsets around it that no command touches.
    /// Returns whether the pages have to be shut again after this one access.
    pub(super) fn let_through(
        &self,
        users: &mut Users,
        allocation: &Allocation,
        access: &HostFault,
        free: Range<u64>,
    ) -> bool {
        let needed = pages_of(access.address..access.address + access.bytes);
        let own = pages_of(allocation.address..allocation.address + allocation.size());
        let first = if free.start == 0 { own.start } else { (allocation.address + free.start).next_multiple_of(PAGE) };
        let end = if free.end >= allocation.size() { own.end } else { (allocation.address + free.end) / PAGE * PAGE };
        let allowed = if access.write { HostAccess::ReadWrite } else { HostAccess::Read };
        if first <= needed.start && needed.end <= end && self.set_page_access(allocation, first..end, allowed) {
            users.protection.has_holes = true;
            return false;
        }
        users.protection.steps += 1;
        let is_inside = own.start <= needed.start && needed.end <= own.end;
        let may_step = is_inside && users.protection.steps <= MOST_STEPS;
        if may_step && self.set_page_access(allocation, needed, HostAccess::ReadWrite) {
            users.protection.has_holes = true;
            return true;
        }
        self.open(users);
        false
    }

    /// After a single step or a system call.
    pub(super) fn close_after(&self, access: &HostFault) {
        let Some(allocation) = self.allocation_under(access) else { return };
        let schedule = &mut *self.lock();
        let call = (allocation.id, access.address, access.bytes);
        let position = schedule.host.in_system_calls.iter().position(|open| *open == call);
        position.map(|position| schedule.host.in_system_calls.swap_remove(position));
        position.and(self.engine.migration()).inspect(|migration| migration.release(&allocation));
        let Some(users) = schedule.users.get_mut(&allocation.id).filter(|_| allocation.freed.get().is_none()) else {
            return;
        };
        if position.is_some() {
            self.protect(users, &schedule.host);
        } else {
            let pages = pages_of(access.address..access.address + access.bytes);
            self.set_page_access(&allocation, pages, users.protection.access);
        }
    }
}
