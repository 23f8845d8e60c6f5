//! Which bits of an allocation have been written.
//!
//! A block has a shadow only while some of it is unwritten, with a set bit for each written one. Most allocations are
//! filled once, and from then on cost nothing. To notice that, a block remembers how long a prefix is written, and goes
//! on from there between launches.
//!
//! The host writes shared and host memory unseen, so unwritten bytes there hold a pattern, and a word that no longer
//! does counts as written. The host may write the pattern's own bytes by chance. Wherever that is likely, the bytes
//! count as written, so a few unwritten ones beside the host's data can be missed. Memory of that kind above
//! [`LARGEST_WITH_PATTERN`] counts as written from the start.

use std::sync::atomic::Ordering;

use ir::shadow::{PATTERN_FACTOR, PATTERN_FOLD, PATTERN_KEPT, PATTERN_SET};
use sys::mapping::Bytes;

use super::Block;
use super::origin::{Carried, Origin};

const WRITTEN: u8 = 0xff;
/// The host's writes are looked for in pieces of this size.
const PIECE: usize = 256;
/// Filling more with the pattern would commit memory that the program may never touch.
const LARGEST_WITH_PATTERN: usize = 1 << 30;
/// In more data than this, a lone word may well equal the pattern by chance.
const LARGEST_WITHOUT_COINCIDENCE: usize = 1 << 18;

impl Block {
    /// The shadow, unless everything is written.
    #[inline]
    pub fn shadow(&self) -> Option<Bytes> {
        self.written.tracked.load(Ordering::Acquire).then_some(self.placement.shadow)
    }

    /// Whether the shadow can be behind, until [`Block::notice_host_writes`] is called.
    pub fn host_writes_unseen(&self) -> bool {
        self.allocation.request.kind.host_can_access()
    }

    pub(super) fn start_unwritten(&self) {
        let data = self.data();
        if self.host_writes_unseen() {
            if data.len() > LARGEST_WITH_PATTERN {
                return;
            }
            (0..data.len() / 4).for_each(|word| data.write(word * 4, self.pattern(word)));
            (data.len() / 4 * 4..data.len()).for_each(|offset| data.write(offset, self.pattern_byte(offset)));
        }
        self.written.tracked.store(true, Ordering::Release);
    }

    pub(super) fn stop_tracking(&self) {
        if self.written.tracked.swap(false, Ordering::AcqRel) {
            self.arena.discard_shadow(&self.placement);
            *self.written.carried.lock() = Carried::default();
        }
    }

    /// The shadow, made anew if everything was written. Where other processes write too, nothing will read it.
    pub fn shadow_for_unwritten(&self) -> Bytes {
        self.shadow().unwrap_or_else(|| {
            let _one_at_a_time = self.written.carried.lock();
            if self.shadow().is_none() && !self.written.is_shared.load(Ordering::Relaxed) {
                self.placement.shadow.fill(WRITTEN);
                self.written.prefix.store(self.data().len(), Ordering::Relaxed);
                self.written.tracked.store(true, Ordering::Release);
            }
            self.placement.shadow
        })
    }

    /// Drops the shadow if everything is written by now. No kernel may be running.
    pub fn settle(&self) {
        let Some(shadow) = self.shadow() else { return };
        let mut prefix = self.written.prefix.load(Ordering::Relaxed);
        while let Some(more) = shadow.slice(prefix, shadow.len() - prefix).first_other_than(WRITTEN) {
            prefix += more;
            self.notice_host_writes(prefix, 1);
            if shadow.read::<u8>(prefix) != WRITTEN {
                self.written.prefix.store(prefix, Ordering::Relaxed);
                return;
            }
        }
        self.stop_tracking();
    }

    /// After a range has been given defined bytes. If that is all of them, the shadow is dropped.
    pub fn mark_written(&self, offset: usize, length: usize) {
        match self.shadow() {
            Some(shadow) if length == shadow.len() => self.stop_tracking(),
            Some(shadow) => shadow.slice(offset, length).fill(WRITTEN),
            None => {}
        }
    }

    /// Whether every bit of a range is, with the host's writes counted.
    pub fn is_written(&self, offset: usize, length: usize) -> bool {
        self.notice_host_writes(offset, length);
        self.shadow().is_none_or(|shadow| shadow.slice(offset, length).first_other_than(WRITTEN).is_none())
    }

    /// After a copy of bytes that are not all written.
    pub(super) fn inherit_unwritten(&self, at: usize, source: &Block, from: usize, length: usize) {
        let shadow = self.shadow_for_unwritten().slice(at, length);
        shadow.copy_from(source.placement.shadow.slice(from, length));
        let mut done = 0;
        while let Some(written) = shadow.slice(done, length - done).first_other_than(WRITTEN) {
            let start = done + written;
            done = (start + PIECE).min(length);
            self.received_unwritten(at + start, done - start);
            self.set_origin(at + start..at + done, &source.origin_at(from + start));
        }
    }

    /// Makes the next [`Block::settle`] look again from that offset on.
    pub fn may_be_unwritten_from(&self, offset: usize) {
        if offset < self.written.prefix.load(Ordering::Relaxed) {
            self.written.prefix.fetch_min(offset, Ordering::Relaxed);
        }
    }

    /// After the shadow of a range got unwritten bits from elsewhere.
    pub fn received_unwritten(&self, offset: usize, length: usize) {
        self.may_be_unwritten_from(offset);
        if self.host_writes_unseen() && !self.written.is_shared.load(Ordering::Relaxed) {
            let shadow = self.placement.shadow;
            for byte in offset..offset + length {
                match shadow.read::<u8>(byte) {
                    0 => self.data().write(byte, self.pattern_byte(byte)),
                    _ => shadow.write(byte, WRITTEN),
                }
            }
        }
    }

    /// Notes where the unwritten bytes that a range has received came from.
    pub fn set_origin(&self, bytes: std::ops::Range<usize>, origin: &Origin) {
        self.written.carried.lock().set(bytes, origin, self.data().len());
    }

    /// What was noted for the word at an offset, or else the allocation itself.
    pub fn origin_at(&self, offset: usize) -> Origin {
        let carried = self.written.carried.lock().get(offset).cloned();
        carried.unwrap_or_else(|| Origin::Allocation(self.allocation.clone()))
    }

    /// Brings the shadow of a range up to date with what the host has written.
    pub fn notice_host_writes(&self, offset: usize, length: usize) {
        let Some(shadow) = self.shadow().filter(|_| self.host_writes_unseen()) else { return };
        for start in (offset / PIECE * PIECE..offset + length).step_by(PIECE) {
            let piece = shadow.slice(start, PIECE.min(shadow.len() - start));
            if piece.first_other_than(WRITTEN).is_some() {
                self.notice_host_writes_in(start, piece);
            }
        }
    }

    /// A single byte that the host writes can equal the pattern by chance. So where the host writes parts of words,
    /// the whole piece counts as written, and so does the byte that follows a word that it wrote.
    fn notice_host_writes_in(&self, start: usize, shadow: Bytes) {
        let data = self.data();
        let changes = |at: usize| data.read::<u32>(start + at) ^ self.pattern((start + at) / 4);
        let whole_words = shadow.len() / 4 * 4;
        let unchanged = (0..whole_words).step_by(4).filter(|at| changes(*at) == 0).count();
        if data.len() > LARGEST_WITHOUT_COINCIDENCE && shadow.len() == PIECE && unchanged == 1 {
            return shadow.fill(WRITTEN);
        }
        for at in (0..whole_words).step_by(4) {
            let unwritten = !shadow.read::<u32>(at);
            let changed = changes(at) & unwritten;
            if changed == 0 {
                continue;
            }
            if unwritten == u32::MAX && changed.to_ne_bytes().iter().filter(|byte| **byte == 0).count() == 3 {
                shadow.fill(WRITTEN);
                return;
            }
            shadow.write(at, u32::MAX);
            let next = start + at + 4;
            if next < data.len() && data.read::<u8>(next) == self.pattern_byte(next) {
                let untouched = next + 4 > data.len() || changes(at + 4) == 0;
                if untouched {
                    self.placement.shadow.write(next, WRITTEN);
                }
            }
        }
        if (start + whole_words..start + shadow.len()).any(|at| data.read::<u8>(at) != self.pattern_byte(at)) {
            shadow.slice(whole_words, shadow.len() - whole_words).fill(WRITTEN);
        }
    }

    pub(super) fn pattern(&self, word: usize) -> u32 {
        let mixed = (word as u32).wrapping_add(self.pattern_seed()).wrapping_mul(PATTERN_FACTOR);
        (mixed ^ mixed >> PATTERN_FOLD) & PATTERN_KEPT | PATTERN_SET
    }

    /// Tells its pattern from those of other blocks. A GPU makes the same pattern of it.
    pub fn pattern_seed(&self) -> u32 {
        (self.allocation.id as u32) << 20 | 0x5bd1
    }

    pub(super) fn pattern_byte(&self, offset: usize) -> u8 {
        self.pattern(offset / 4).to_le_bytes()[offset % 4]
    }
}
