//! Tells whether the bytes of an allocation may have changed.

use std::sync::atomic::{AtomicU64, Ordering};

use xxhash_rust::xxh3::Xxh3Default;

use super::{Block, Memory};

/// Writes that may have gone to any allocation.
static UNPLACED_WRITES: AtomicU64 = AtomicU64::new(0);

impl Block {
    /// It grows with every copy, fill and launch that may have written the block. It says nothing of what the host or
    /// another process writes.
    pub fn version(&self) -> u64 {
        self.writes.load(Ordering::Acquire) + UNPLACED_WRITES.load(Ordering::Acquire)
    }

    /// After an engine may have written it.
    pub fn note_write(&self) {
        self.writes.fetch_add(1, Ordering::Release);
    }

    /// A hash of its bytes as the host has them.
    pub fn digest(&self) -> u128 {
        let (data, mut piece, mut hasher) = (self.data(), [0; 4096], Xxh3Default::new());
        for start in (0..data.len()).step_by(piece.len()) {
            let length = piece.len().min(data.len() - start);
            data.slice(start, length).copy_to_slice(&mut piece[..length]);
            hasher.update(&piece[..length]);
        }
        hasher.digest128()
    }
}

impl Memory {
    /// After an engine may have written any block, and cannot tell which.
    pub fn note_unplaced_write(&self) {
        UNPLACED_WRITES.fetch_add(1, Ordering::Release);
    }
}
