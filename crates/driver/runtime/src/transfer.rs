//! Copies and fills: their checks, and moving the bytes.

use engine::{ContextId, Division, Parts, Place, RangeSet, TouchKind};
use protocol::{Finding, Kind, Tie};
use sys::mapping::Bytes;
use sys::memory::{PAGE, first_inaccessible};

use crate::command::Action;
use crate::download::is_download;
use crate::gaps::Gaps;
use crate::operand::{Operand, Operands};
use crate::{Cause, Command, Error, Extent, Region, Runtime, byte_count};

impl Runtime {
    /// The memory that a command other than a kernel will touch. A faulty transfer is reported and shrinks to its
    /// valid start, or to nothing.
    pub(crate) fn operands(&self, command: &Command, context: ContextId) -> Result<Operands, Error> {
        let write = |to: u64, bytes: u64| (Extent::linear(bytes), [Some((Region::linear(to), TouchKind::Write)), None]);
        let (extent, ends) = match &command.action {
            Action::Copy { to, from, extent, .. } => {
                (*extent, [Some((*to, TouchKind::Write)), Some((*from, TouchKind::Read))])
            }
            Action::Fill { to, extent, .. } => (*extent, [Some((*to, TouchKind::Write)), None]),
            Action::Times { to, bytes, .. } => write(*to, *bytes),
            Action::Clock { to } => write(*to, 8),
            Action::Launch { counts: Some(from), condition, .. } => {
                let read = |from: u64| (Region::linear(from), TouchKind::Read);
                (Extent::linear(12), [Some(read(*from)), condition.map(|(count, _)| read(count))])
            }
            _ => return Ok(Operands::new()),
        };
        if extent.bytes() == 0 {
            return Ok(Operands::new());
        }
        let operand = |(region, kind): (Region, _)| Operand {
            allocation: self.engine.locate(region.address),
            region,
            extent,
            kind,
        };
        let mut operands: Operands = ends.into_iter().flatten().map(operand).collect();
        if let (Action::Launch { .. }, Some(count)) = (&command.action, operands.get_mut(1)) {
            count.extent = Extent::linear(4);
        }
        let mut valid = u64::MAX;
        for operand in &operands {
            valid = valid.min(self.valid_bytes(command, operand, context)?);
        }
        if valid != u64::MAX {
            let is_linear = extent.rows == 1 && extent.slices == 1;
            if valid == 0 || !is_linear || !matches!(command.action, Action::Copy { .. } | Action::Fill { .. }) {
                return Ok(Operands::new());
            }
            operands.iter_mut().for_each(|operand| operand.extent.width = valid);
        }
        if !matches!(command.action, Action::Launch { .. }) {
            self.check_overlap(command, &operands);
        }
        Ok(operands)
    }

    /// For the finding of a copy or a fill that is skipped in part or in whole: what it leaves unwritten follows from
    /// it.
    fn cut_short(&self, command: &Command, finding: Finding) -> Finding {
        let (Action::Copy { to, .. } | Action::Fill { to, .. }) = &command.action else { return finding };
        self.engine.locate(to.address).into_iter().fold(finding, |it, target| it.tied(Tie::Spoils(target.gaps())))
    }

    /// How many bytes from the start can be moved, or `u64::MAX` for all.
    fn valid_bytes(&self, command: &Command, operand: &Operand, context: ContextId) -> Result<u64, Error> {
        let span = operand.span();
        let report = |kind, what: &str| self.report_memory(self.cut_short(command, operand.fault(command, kind, what)));
        if span.start < PAGE {
            report(Kind::NullPointer, " through a null pointer");
            return Err(Error(Cause::NullPointer));
        }
        if !self.is_still_allocated(command, operand) {
            return Ok(0);
        }
        let Some(allocation) = &operand.allocation else {
            if let Some(size) = host::shorter_block(span.start, span.end - span.start) {
                report(Kind::OutOfBounds, &format!(" of a block of host memory that holds at most {size}"));
                return Ok(size);
            }
            // Nothing that long is mapped, and the guards would try to protect the whole address space.
            let absurd = span.end - span.start > 1 << 30 && !operand.unguarded(|| self.is_mapped(command, operand));
            return Ok(if absurd { 0 } else { u64::MAX });
        };
        let context = match command.action {
            Action::Copy { from_context: Some(other), .. } if operand.kind == TouchKind::Read => other,
            _ => context,
        };
        // To a copy, another context's shared or host memory is as good as ordinary memory.
        if allocation.request.context != context && !allocation.request.kind.host_can_access() {
            let finding = operand.fault(command, Kind::WrongContext, " of memory that belongs to another context");
            self.report_memory(finding.help("allocate it with this queue, or make both queues from one context"));
        }
        let end = allocation.address + allocation.payload().end;
        if span.start < allocation.address {
            let distance = byte_count(allocation.address - span.start);
            report(Kind::OutOfBounds, &format!(", beginning {distance} before the start of an allocation"));
            return Ok(0);
        }
        if span.end > end {
            let distance = byte_count(span.end - end);
            report(Kind::OutOfBounds, &format!(", ending {distance} past the end of an allocation"));
            return Ok(end.saturating_sub(span.start));
        }
        let fault = allocation.parts.judge(span.start, span.clone(), operand.kind == TouchKind::Write);
        // A pool may be cleared or saved as a whole.
        let is_whole_pool =
            span == (allocation.address..end) && allocation.parts.division.get() == Some(&Division::Pool);
        if let Some(fault) = fault.filter(|_| !is_whole_pool) {
            let (kind, words) = Parts::describe(fault, &span);
            let finding = Operand { allocation: None, ..operand.clone() }.fault(command, kind, words);
            self.report_memory(allocation.parts.explain(finding, fault, &span));
        }
        Ok(u64::MAX)
    }

    fn is_still_allocated(&self, command: &Command, operand: &Operand) -> bool {
        let span = operand.span();
        let finding = match &operand.allocation {
            Some(allocation) => allocation.freed.get().map(|_| {
                let what = format!(" of {} memory that has been freed", allocation.request.kind.name());
                operand.fault(command, Kind::UseAfterFree, &what)
            }),
            None => host::freed_block(span.start, span.end - span.start)
                .map(|block| operand.freed_block_fault(command, &block)),
        };
        finding.map(|finding| self.report_memory(finding)).is_none()
    }

    fn check_overlap(&self, command: &Command, operands: &Operands) {
        let [to, from] = &operands[..] else { return };
        let (written, read) = (to.span(), from.span());
        if written.start == read.start || written.end <= read.start || read.end <= written.start {
            return;
        }
        let rows = |end: &Operand| RangeSet::from(end.region.rows(end.extent).collect::<Vec<_>>());
        if let Some(common) = rows(to).first_common(&rows(from)) {
            let overlap = byte_count(common.end - common.start);
            self.misuse(
                Cause::Overlap,
                &command.stack,
                format!("a copy's source and destination overlap by {overlap}"),
            );
        }
    }

    fn is_mapped(&self, command: &Command, operand: &Operand) -> bool {
        let write = operand.kind == TouchKind::Write;
        let mut rows = operand.region.rows(operand.extent);
        let dense = operand.span().end - operand.span().start <= operand.extent.bytes().saturating_mul(2);
        if operand.allocation.is_some() || (dense && first_inaccessible(operand.span(), write).is_none()) {
            return true;
        }
        let Some(address) = rows.find_map(|row| first_inaccessible(row, write)) else { return true };
        let offset = address - operand.region.address;
        let (kind, what) = if write && first_inaccessible(address..address + 1, false).is_none() {
            (Kind::ReadOnlyWrite, " of host memory that is read-only".into())
        } else if offset == 0 {
            (Kind::InaccessibleMemory, format!(" at {address:#x}, where there is no memory"))
        } else {
            (Kind::OutOfBounds, format!(" of host memory, which ends after {}", byte_count(offset)))
        };
        self.report_memory(operand.fault(command, kind, &what));
        false
    }

    /// Moves the bytes, unless their memory has gone since the submission. Returns whether it did.
    pub(crate) fn transfer(&self, command: &Command, operands: &Operands) -> bool {
        let (Some(to), Some(from)) = (operands.first(), operands.last()) else { return false };
        let work = || {
            if !operands.iter().all(|end| self.is_still_allocated(command, end) && self.is_mapped(command, end)) {
                return false;
            }
            let fill = |pattern: &[u8]| {
                for row in to.region.rows(to.extent) {
                    // SAFETY: both ends have been checked above.
                    self.engine.fill(unsafe { to.place(row) }, pattern, to.extent.width);
                }
            };
            match &command.action {
                Action::Fill { pattern, .. } => fill(pattern),
                Action::Clock { .. } => fill(&crate::now().to_ne_bytes()),
                Action::Times { event, encode, .. } => fill(&encode(event.times().unwrap_or_default())),
                _ => {
                    let (mut gaps, width) = (Gaps::default(), to.extent.width);
                    let rows = to.region.rows(to.extent).zip(from.region.rows(from.extent));
                    for ((target, row), number) in rows.zip(0..) {
                        // SAFETY: both ends have been checked above.
                        let (target, source) = unsafe { (to.place(target), from.place(row.clone())) };
                        match is_download(to, from) {
                            true => self.engine.download(target, source, width, &mut |run| gaps.add(number, &row, run)),
                            false => self.engine.copy(target, source, width),
                        }
                    }
                    self.judge_download(command, [to, from], &gaps);
                }
            }
            true
        };
        to.unguarded(|| from.unguarded(work))
    }

    /// The numbers of groups of an indirect launch.
    pub(crate) fn read_group_counts(&self, command: &Command, from: &Operand) -> Option<[u64; 3]> {
        let mut counts = [0u32; 3];
        // SAFETY: nothing else touches the array until the copy is done.
        let to = Place::Host(unsafe { Bytes::from_raw(counts.as_mut_ptr().expose_provenance(), size_of_val(&counts)) });
        let read = || {
            let readable = self.is_still_allocated(command, from) && self.is_mapped(command, from);
            // SAFETY: that has checked it.
            readable.then(|| self.engine.copy(to, unsafe { from.place(from.span()) }, from.extent.width))
        };
        from.unguarded(read).map(|()| counts.map(u64::from))
    }
}
