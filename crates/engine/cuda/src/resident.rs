//! An allocation as the GPU has it, and which of its bytes have been written.
//!
//! Most allocations are written from the start to the end, so that is kept as the length of a prefix. A shadow is made
//! only for a write beyond the prefix, or for a kernel that may meet unwritten bytes. The prefix may lag behind the
//! shadow, but never claims a byte that is not written.

use std::ops::Range;
use std::sync::Arc;

use engine::MemoryKind;
use engine_shared::memory::{Block, Memory, unwritten_runs};
use parking_lot::Mutex;
use sys::mapping::Bytes;

use crate::cuda::{Buffer, Gpu, Registration, Result, Span};

const WRITTEN: u8 = 0xff;
/// A shadow is searched in pieces that grow from the first of these sizes to the second.
const PIECES: (u64, u64) = (1 << 12, 1 << 24);

pub struct Resident {
    pub data: Span,
    pub marks: Mutex<Marks>,
    _home: Home,
}

enum Home {
    Device { _buffer: Buffer },
    Host { _registration: Registration },
}

/// For memory that the host can see these are a copy of the block's own, made for each launch unless its bytes move
/// too.
pub struct Marks {
    size: u64,
    /// Everything below this offset is written. Without a shadow, nothing else is.
    prefix: u64,
    shadow: Option<Buffer>,
    /// The shadow may show more as written than `prefix` does.
    stale: bool,
    /// Kernels may copy unwritten bytes here, so the shadow stays when everything is written.
    kept: bool,
}

impl Resident {
    /// The block is live.
    pub fn of(gpu: Gpu, block: &Block, memory: Memory) -> Result<Arc<Resident>> {
        block.attachment(|| {
            let (size, kind) = (block.allocation.size(), block.allocation.request.kind);
            let (data, home) = if kind.host_can_access() {
                let registration = Registration::new(gpu, block.data())?;
                (Span { address: registration.address, length: size }, Home::Host { _registration: registration })
            } else {
                let buffer = Buffer::new(gpu, size)?;
                (buffer.all(), Home::Device { _buffer: buffer })
            };
            if kind == MemoryKind::Variable {
                data.upload(gpu, block.data())?;
                gpu.finish()?;
            } else if kind == MemoryKind::Device {
                // What an earlier allocation left would turn one use of unwritten bytes into further faults.
                data.fill(gpu, 0)?;
            }
            let prefix = if kind == MemoryKind::Device && memory.tracks_written() { 0 } else { size };
            let marks = Mutex::new(Marks { size, prefix, shadow: None, stale: false, kept: false });
            Ok(Resident { data, marks, _home: home })
        })
    }
}

impl Marks {
    /// Where unwritten bytes may begin in a range, if they may.
    pub fn first_maybe_unwritten(&self, offset: u64, bytes: u64) -> Option<u64> {
        (offset + bytes > self.prefix).then_some(offset.max(self.prefix))
    }

    pub fn is_written(&self) -> bool {
        self.prefix == self.size
    }

    pub fn shadow(&mut self, gpu: Gpu) -> Result<Span> {
        if let Some(shadow) = &self.shadow {
            return Ok(shadow.all());
        }
        let buffer = Buffer::new(gpu, self.size)?;
        buffer.all().slice(0, self.prefix).fill(gpu, WRITTEN)?;
        buffer.all().slice(self.prefix, self.size - self.prefix).fill(gpu, 0)?;
        Ok(self.shadow.insert(buffer).all())
    }

    /// The shadow for a launch.
    pub fn lend(&mut self, gpu: Gpu, writes: bool) -> Result<Span> {
        self.kept |= self.is_written();
        self.stale |= writes;
        self.shadow(gpu)
    }

    /// After the shadow has got unwritten bytes from that offset on.
    pub fn received_unwritten(&mut self, offset: u64) {
        (self.prefix, self.stale) = (self.prefix.min(offset), true);
    }

    pub fn mark_written(&mut self, gpu: Gpu, offset: u64, bytes: u64) -> Result<()> {
        if self.first_maybe_unwritten(offset, bytes).is_none() {
            return Ok(());
        }
        if self.shadow.is_some() || offset > self.prefix {
            self.shadow(gpu)?.slice(offset, bytes).fill(gpu, WRITTEN)?;
            self.stale = true;
        }
        if offset <= self.prefix {
            self.advance(offset + bytes);
        }
        Ok(())
    }

    fn advance(&mut self, prefix: u64) {
        self.prefix = prefix;
        if self.is_written() && !self.kept {
            self.shadow = None;
        }
    }

    /// Finds the first unwritten byte again.
    pub fn settle(&mut self, gpu: Gpu) -> Result<()> {
        let mut piece = PIECES.0;
        while let Some(shadow) = self.shadow.as_ref().filter(|_| self.stale && !self.is_written()) {
            let marks: Vec<u8> = shadow.all().slice(self.prefix, piece.min(self.size - self.prefix)).read(gpu)?;
            let whole = marks.as_chunks::<64>().0.iter().take_while(|run| **run == [WRITTEN; 64]).count() * 64;
            let written = whole + marks[whole..].iter().take_while(|mark| **mark == WRITTEN).count();
            self.advance(self.prefix + written as u64);
            (self.stale, piece) = (written == marks.len(), (16 * piece).min(PIECES.1));
        }
        Ok(())
    }

    /// Gives the offsets of each run of unwritten bytes in a range. It makes no shadow for that.
    pub fn each_unwritten(
        &mut self,
        gpu: Gpu,
        offset: u64,
        bytes: u64,
        visit: &mut dyn FnMut(Range<u64>),
    ) -> Result<()> {
        self.settle(gpu)?;
        let Some(first) = self.first_maybe_unwritten(offset, bytes) else { return Ok(()) };
        let Some(shadow) = &self.shadow else {
            visit(first..offset + bytes);
            return Ok(());
        };
        let marks: Vec<u8> = shadow.all().slice(first, offset + bytes - first).read(gpu)?;
        // SAFETY: the vector outlives the view, which is only read.
        let view = unsafe { Bytes::from_raw(marks.as_ptr() as usize, marks.len()) };
        unwritten_runs(view).for_each(|run| visit(first + run.start as u64..first + run.end as u64));
        Ok(())
    }

    /// Takes over what the host knows of a block that it can see.
    pub fn take_from_host(&mut self, gpu: Gpu, block: &Block) -> Result<()> {
        block.settle();
        block.notice_host_writes(0, block.data().len());
        let Some(shadow) = block.shadow() else { return self.mark_written(gpu, 0, self.size) };
        self.shadow(gpu)?.upload(gpu, shadow)?;
        self.prefix = 0;
        Ok(())
    }

    /// The same for some of its bytes, as they move to the GPU.
    pub fn take_part_from_host(&mut self, gpu: Gpu, block: &Block, Range { start, end }: Range<u64>) -> Result<()> {
        let (offset, length) = (start as usize, (end - start) as usize);
        if block.is_written(offset, length) {
            return self.mark_written(gpu, start, end - start);
        }
        self.shadow(gpu)?.slice(start, end - start).upload(gpu, block.placement.shadow.slice(offset, length))?;
        self.received_unwritten(start);
        Ok(())
    }

    /// As those bytes move back. It waits for no kernel.
    pub fn give_part_to_host(&self, gpu: Gpu, block: &Block, Range { start, end }: Range<u64>) -> Result<()> {
        let (offset, length) = (start as usize, (end - start) as usize);
        let Some((first, shadow)) = self.first_maybe_unwritten(start, end - start).zip(self.shadow.as_ref()) else {
            block.mark_written(offset, length);
            return Ok(());
        };
        shadow
            .all()
            .slice(start, end - start)
            .download_aside(gpu, block.shadow_for_unwritten().slice(offset, length))?;
        block.may_be_unwritten_from(first as usize);
        Ok(())
    }

    /// After a launch that may have written a block that the host can see.
    pub fn give_to_host(&mut self, gpu: Gpu, block: &Block) -> Result<()> {
        let Some(shadow) = self.shadow.as_ref().filter(|_| !self.is_written()) else { return Ok(()) };
        shadow.all().download(gpu, block.shadow_for_unwritten())?;
        block.may_be_unwritten_from(self.prefix as usize);
        Ok(())
    }
}
