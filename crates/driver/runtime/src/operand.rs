//! The memory that a copy or a fill names.

use std::ops::Range;
use std::sync::Arc;

use engine::{Allocation, Place, Touch, TouchKind};
use protocol::{Cause, Finding, Kind, Role, Tie};
use smallvec::SmallVec;
use sys::mapping::Bytes;

use crate::{Command, Extent, Region, byte_count};

/// One end of a copy or a fill. The destination comes first.
#[derive(Clone)]
pub(crate) struct Operand {
    /// Ordinary memory has none.
    pub allocation: Option<Arc<Allocation>>,
    pub region: Region,
    pub extent: Extent,
    pub kind: TouchKind,
}

pub(crate) type Operands = SmallVec<[Operand; 2]>;

impl Operand {
    pub fn span(&self) -> Range<u64> {
        self.region.span(self.extent)
    }

    /// Offsets in the allocation, or addresses of ordinary memory.
    pub fn touch(&self) -> Touch {
        let base = self.allocation.as_ref().map_or(0, |allocation| allocation.address);
        let rows = self.region.rows(self.extent).map(|row| row.start - base..row.end - base);
        Touch {
            kind: self.kind,
            atomic: None,
            frames: Vec::new(),
            name: None,
            bytes: rows.collect::<Vec<_>>().into(),
            parameter: None,
            offender: None,
        }
    }

    /// One of its rows.
    ///
    /// # Safety
    /// Ordinary memory has just been found to be mapped, and the place is used at once.
    pub unsafe fn place(&self, row: Range<u64>) -> Place<'_> {
        match &self.allocation {
            Some(allocation) => Place::Allocation(allocation, row.start - allocation.address),
            // SAFETY: it is mapped. That it is the program's own is trusted to whoever made the `Command`.
            None => Place::Host(unsafe { Bytes::from_raw(row.start as usize, (row.end - row.start) as usize) }),
        }
    }

    pub fn fault(&self, command: &Command, kind: Kind, what: &str) -> Finding {
        let is_write = self.kind == TouchKind::Write;
        let verb = if is_write { "writes" } else { "reads" };
        let message = format!("a {} {verb} {}{what}", command.noun(), byte_count(self.extent.bytes()));
        let label = match self.allocation.as_ref().and_then(|within| self.region.address.checked_sub(within.address)) {
            Some(offset) => format!("this {} {verb} from offset {offset} on", command.noun()),
            None => format!("in this {}", command.noun()),
        };
        let finding = Finding::error(kind, message).at(Role::Access, command.stack.clone(), label);
        let finding = Finding { discriminator: Some(verb.into()), is_write, ..finding };
        match &self.allocation {
            Some(allocation) => {
                let span = self.span();
                let offset = span.start.wrapping_sub(allocation.address) as i64;
                let tie = match kind {
                    Kind::OutOfBounds if offset >= 0 => Tie::Resembles(allocation.overrun(), None),
                    _ => Tie::Resembles(Cause::of((kind, allocation.id)), None),
                };
                allocation.explain(finding.tied(tie)).extent(offset, span.end - span.start, allocation.size())
            }
            None => finding,
        }
    }

    pub fn freed_block_fault(&self, command: &Command, block: &host::FreedBlock) -> Finding {
        let help = "keep the memory until the copy has finished; a buffer copies back when it is destroyed";
        let finding = self.fault(command, Kind::UseAfterFree, " of host memory that has been freed");
        finding.at(Role::Free, block.stack.clone(), "freed here").help(help)
    }

    /// Runs `work` with the guards of pending copies lifted from this end.
    pub fn unguarded<T>(&self, work: impl FnOnce() -> T) -> T {
        let span = self.span();
        if self.allocation.is_some() { work() } else { host::unguarded(span.start, span.end - span.start, work) }
    }
}
