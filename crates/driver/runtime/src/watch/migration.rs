//! Tells an engine that keeps shared memory on its device what the host needs back.
//!
//! A fetch may wait for a launch, which may ask the schedule about its surroundings. So that is not locked meanwhile.

use std::ops::Range;

use engine::{Absence, Allocation, HostAccess};
use host::HostFault;

use crate::{Runtime, system};

fn addresses(access: &HostFault) -> Range<u64> {
    access.address..access.address.saturating_add(access.bytes)
}

impl Runtime {
    pub(super) fn absence(&self, allocation: &Allocation, access: &HostFault) -> Absence {
        self.engine.migration().map_or(Absence::None, |it| it.absence(allocation, addresses(access), access.write))
    }

    pub(super) fn fetch(&self, allocation: &Allocation, access: &HostFault) {
        self.engine.migration().inspect(|it| it.fetch(allocation, addresses(access), access.write));
    }

    /// Returns whether the fault needs no judgement, since only bytes on the device were in its way.
    pub(super) fn fetch_if_that_is_all(&self, access: &HostFault) -> bool {
        let allocation = self.engine.migration().and_then(|_| self.allocation_under(access));
        let allocation = allocation.filter(|allocation| self.absence(allocation, access) == Absence::Alone);
        allocation.inspect(|allocation| self.fetch(allocation, access)).is_some()
    }

    pub(super) fn hold_for_system_call(&self, allocation: &Allocation, access: &HostFault) {
        self.engine.migration().inspect(|it| it.hold(allocation, addresses(access), access.write));
    }

    /// As [`host::Observer::losing_sight`].
    pub(super) fn keep_on_host(&self, address: Option<u64>) {
        let Some(migration) = self.engine.migration() else { return };
        match address.map(|address| self.engine.locate(address)) {
            Some(None) => {}
            allocation => migration.keep_on_host(allocation.flatten().as_deref()),
        }
    }

    /// Changes some of the pages through which the host sees an allocation.
    pub(super) fn set_page_access(&self, allocation: &Allocation, pages: Range<u64>, access: HostAccess) -> bool {
        let by_engine = self.engine.migration().and_then(|it| it.set_page_access(allocation, pages.clone(), access));
        by_engine.unwrap_or_else(|| system::protect(pages, access))
    }
}
