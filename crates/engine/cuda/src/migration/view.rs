//! The pages through which the host sees a shared allocation. Each allows the lesser of what the runtime does and what
//! the side of its chunk does.
//!
//! Changing them takes time for each page that is present, far more than a launch. But a launch that repeats the last
//! one leaves that lesser right as it is, so nothing is changed.

use std::ops::Range;

use engine::HostAccess;
use engine_shared::memory::Block;
use sys::memory::Protection;

use super::chunks::{Chunks, Side};

pub struct View {
    pub chunks: Chunks,
    /// By the runtime, for the whole allocation.
    pub allowed: HostAccess,
    /// Whether some pages may allow more or less than that.
    has_holes: bool,
    start: u64,
    /// The addresses beyond each end go with the chunk there.
    slot: Range<u64>,
}

impl View {
    pub fn of(block: &Block) -> View {
        let (start, slot) = (block.allocation.address, block.placement.claim.clone());
        let chunks = Chunks::on_host(block.allocation.size());
        View { chunks, allowed: HostAccess::ReadWrite, has_holes: false, start, slot }
    }

    pub fn covering(&self, addresses: Range<u64>) -> Range<usize> {
        self.chunks.covering(addresses.start.saturating_sub(self.start)..addresses.end.saturating_sub(self.start))
    }

    /// Where the allocation as a whole is.
    pub fn least(&self) -> Side {
        self.chunks.least(self.chunks.all())
    }

    fn pages(&self, chunks: &Range<usize>) -> Range<u64> {
        let (offsets, all) = (self.chunks.offsets(chunks), self.chunks.all());
        let start = if chunks.start == all.start { self.slot.start } else { self.start + offsets.start };
        start..if chunks.end == all.end { self.slot.end } else { self.start + offsets.end }
    }

    /// To allow the same again repairs what the program itself may have done to the pages.
    pub fn allow(&mut self, access: HostAccess) {
        let before = std::mem::replace(&mut self.allowed, access);
        let is_unknown = std::mem::take(&mut self.has_holes) || before == access;
        for (run, side) in self.chunks.runs(self.chunks.all()) {
            if is_unknown || before.min(side.allows()) != access.min(side.allows()) {
                self.has_holes |= !protect(self.pages(&run), access.min(side.allows()));
            }
        }
    }

    /// Returns whether the system could.
    pub fn allow_pages(&mut self, pages: Range<u64>, access: HostAccess) -> bool {
        self.has_holes = true;
        self.chunks.runs(self.covering(pages.clone())).into_iter().all(|(run, side)| {
            let own = self.pages(&run);
            protect(own.start.max(pages.start)..own.end.min(pages.end), access.min(side.allows()))
        })
    }

    /// Puts a run of chunks from one side on another, unless the system has no protected range left for it.
    pub fn shift(&mut self, run: Range<usize>, from: Side, to: Side) -> bool {
        let access = self.allowed.min(to.allows());
        let is_ready = !self.has_holes && access == self.allowed.min(from.allows());
        let is_done = is_ready || protect(self.pages(&run), access);
        if is_done {
            self.chunks.set(run, to);
        }
        is_done
    }

    /// Gives up the GPU's copy of some chunks, whatever the system makes of their pages.
    pub fn abandon(&mut self, run: Range<usize>) {
        self.chunks.set(run, Side::Host);
        self.allow(self.allowed);
    }
}

fn protect(pages: Range<u64>, access: HostAccess) -> bool {
    let protection = match access {
        HostAccess::None => Protection::None,
        HostAccess::Read => Protection::Read,
        HostAccess::ReadWrite => Protection::ReadWrite,
    };
    // SAFETY: no Rust value lives in the program's view of its memory, and faults on it are handled.
    pages.is_empty() || unsafe { sys::memory::protect(pages, protection) }.is_ok()
}
