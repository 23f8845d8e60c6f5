//! What a program or a library declares of its allocations: a pool's blocks, an array behind a header, or a size.

use std::sync::atomic::Ordering;

use engine::{Division, HeadedArray, Part};
use protocol::{Finding, HostStack, Kind, Role};

use crate::{Cause, Runtime, VIRTUAL_PAGE};

impl Runtime {
    /// The allocation at `address` holds an array of that many bytes behind its header. Anything else is ignored.
    pub fn declare_array(&self, address: u64, bytes: u64, array: HeadedArray) {
        if let Some(allocation) = self.engine.locate(address).filter(|_| self.checks.memory)
            && allocation.address == address
            && allocation.size().checked_sub(bytes) == Some(array.header)
            && allocation.freed.get().is_none()
        {
            allocation.array.get_or_init(|| array);
        }
    }

    /// A runtime has reserved whole pages at `address` for that many bytes. A graph hands the same pages out again
    /// before any of its commands run, so the largest size counts.
    pub(crate) fn declare_size(&self, address: u64, bytes: u64) {
        if let Some(pages) = self.engine.locate(address).filter(|_| self.checks.memory)
            && pages.address == address
            && pages.parts.division.get() == Some(&Division::Reservation)
            && Some(pages.size()) == bytes.checked_next_multiple_of(VIRTUAL_PAGE)
        {
            pages.unrounded.fetch_max(bytes, Ordering::Relaxed);
        }
    }

    /// A pool has handed out these bytes of an allocation. They count as unwritten, and bound the pointers into them.
    pub fn declare_block(&self, address: u64, bytes: u64) {
        if bytes == 0 || !self.checks.memory {
            return;
        }
        let (stack, addresses) = (HostStack::capture(), address..address.saturating_add(bytes));
        let pool = self.engine.locate(address).filter(|pool| pool.freed.get().is_none());
        let Some((offset, pool)) = pool.and_then(|pool| Some((pool.offset_of(address, bytes)?, pool))) else {
            self.misuse(Cause::InvalidArgument, &stack, "a pool's block does not lie in one USM allocation".into());
            return;
        };
        // In reserved addresses it is the mappings that count.
        if *pool.parts.division.get_or_init(|| Division::Pool) != Division::Pool {
            return;
        }
        if let Some(live) = pool.parts.overlapping(&addresses).into_iter().find(|part| part.freed.is_none()) {
            let finding = Finding::error(Kind::ApiMisuse, "a pool hands out a block that overlaps one in use");
            self.report(finding.at(Role::Call, stack.clone(), "taken here").at(
                Role::Allocation,
                live.made,
                "still in use",
            ));
        }
        self.run_users_early(&pool);
        self.engine.mark_unwritten(&pool, offset, bytes);
        pool.parts.put(Part { addresses, readable: true, writable: true, made: stack, freed: None });
    }

    /// A pool has taken back the block that starts there. Commands that are submitted already may still use it.
    pub fn free_block(&self, address: u64) {
        if address == 0 || !self.checks.memory {
            return;
        }
        let (stack, pool) = (HostStack::capture(), self.engine.locate(address));
        if pool.as_ref().is_some_and(|pool| pool.parts.division.get() == Some(&Division::Reservation)) {
            return;
        }
        let block =
            pool.as_ref().and_then(|pool| pool.parts.at(address)).filter(|part| part.addresses.start == address);
        let invalid =
            |message| Finding::error(Kind::InvalidFree, message).at(Role::Call, stack.clone(), "given back here");
        match pool.zip(block) {
            None => self.report(invalid("a pool takes back a pointer that is not the start of one of its blocks")),
            Some((_, Part { freed: Some(first), .. })) => {
                self.report(invalid("a block goes back to its pool twice").at(
                    Role::Free,
                    first,
                    "first given back here",
                ));
            }
            Some((pool, block)) => {
                // Pools reuse blocks in the order of a queue, so what is submitted already is in time.
                self.run_users_early(&pool);
                pool.parts.put(Part { freed: Some(stack), ..block });
            }
        }
    }
}
