//! Which side has the bytes of a shared allocation, in pieces.

use std::ops::Range;

use engine::HostAccess;

/// A fault costs about as much as moving this.
const SMALLEST_CHUNK: u64 = 1 << 16;
/// Each may take one of the process's protected ranges.
const MOST_CHUNKS: u64 = 1024;
const MOST_AHEAD: u64 = 32 << 20;

/// Where the current bytes of a chunk are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Gpu,
    Both,
    Host,
}

impl Side {
    /// The least that lets the host make an access.
    pub fn needed(write: bool) -> Side {
        if write { Side::Host } else { Side::Both }
    }

    pub fn allows(self) -> HostAccess {
        match self {
            Side::Gpu => HostAccess::None,
            Side::Both => HostAccess::Read,
            Side::Host => HostAccess::ReadWrite,
        }
    }
}

/// Chunks are given by their numbers.
pub struct Chunks {
    size: u64,
    chunk: u64,
    sides: Vec<Side>,
}

impl Chunks {
    pub fn on_host(size: u64) -> Chunks {
        let chunk = size.div_ceil(MOST_CHUNKS).next_power_of_two().max(SMALLEST_CHUNK);
        Chunks { size, chunk, sides: vec![Side::Host; size.div_ceil(chunk).max(1) as usize] }
    }

    pub fn all(&self) -> Range<usize> {
        0..self.sides.len()
    }

    /// There is at least one. What lies beyond the end belongs to the last.
    pub fn covering(&self, offsets: Range<u64>) -> Range<usize> {
        let number = |offset: u64| ((offset / self.chunk) as usize).min(self.sides.len() - 1);
        number(offsets.start)..number(offsets.end.saturating_sub(1).max(offsets.start)) + 1
    }

    pub fn offsets(&self, chunks: &Range<usize>) -> Range<u64> {
        chunks.start as u64 * self.chunk..self.size.min(chunks.end as u64 * self.chunk)
    }

    /// Of some chunks, the side that allows the host least.
    pub fn least(&self, chunks: Range<usize>) -> Side {
        self.sides[chunks].iter().copied().min().unwrap_or(Side::Host)
    }

    /// The longest runs that are on one side.
    pub fn runs(&self, chunks: Range<usize>) -> Vec<(Range<usize>, Side)> {
        let mut runs = Vec::new();
        let mut start = chunks.start;
        for run in self.sides[chunks].chunk_by(|a, b| a == b) {
            runs.push((start..start + run.len(), run[0]));
            start += run.len();
        }
        runs
    }

    pub fn set(&mut self, chunks: Range<usize>, side: Side) {
        self.sides[chunks].fill(side);
    }

    /// Adds as many chunks as the host has just before these, so that going through an allocation takes few faults.
    pub fn with_those_ahead(&self, chunks: Range<usize>, needed: Side) -> Range<usize> {
        let before = self.sides[..chunks.start].iter().rev().take((MOST_AHEAD / self.chunk) as usize);
        chunks.start..(chunks.end + before.take_while(|side| **side >= needed).count()).min(self.sides.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_access_gets_the_chunks_that_it_touches_or_the_nearest() {
        let chunks = Chunks::on_host(2 * SMALLEST_CHUNK + 5);
        assert_eq!(chunks.covering(0..0), 0..1);
        assert_eq!(chunks.covering(4..SMALLEST_CHUNK), 0..1);
        assert_eq!(chunks.covering(SMALLEST_CHUNK - 1..SMALLEST_CHUNK + 1), 0..2);
        assert_eq!(chunks.covering(9 * SMALLEST_CHUNK..u64::MAX), 2..3);
        assert_eq!(chunks.offsets(&(1..3)), SMALLEST_CHUNK..2 * SMALLEST_CHUNK + 5);
        assert_eq!(Chunks::on_host(0).all(), 0..1);
        assert!(Chunks::on_host((1 << 36) + 1).all().len() as u64 <= MOST_CHUNKS);
    }

    #[test]
    fn a_sweep_takes_few_faults_and_a_lone_access_one_chunk() {
        let mut chunks = Chunks::on_host(500 * SMALLEST_CHUNK);
        chunks.set(chunks.all(), Side::Gpu);
        assert_eq!(chunks.with_those_ahead(77..78, Side::Both), 77..78);
        let mut faults = 0;
        while let Some((absent, _)) = chunks.runs(chunks.all()).into_iter().find(|(_, side)| *side == Side::Gpu) {
            chunks.set(chunks.with_those_ahead(absent.start..absent.start + 1, Side::Both), Side::Both);
            faults += 1;
        }
        assert_eq!((faults, chunks.runs(3..9)), (9, vec![(3..9, Side::Both)]));
        assert_eq!(chunks.with_those_ahead(77..78, Side::Host), 77..78);
    }
}
