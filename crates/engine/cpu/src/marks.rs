//! The planes of bits that an inspector [marks](ir::SiteKind::Mark), and the sweep that compares them.
//!
//! Each thread has planes of its own, small enough to stay in its cache. The sweep visits only the chunks that some
//! thread has marked, and wipes them for the next launch.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use codegen_cpu::abi::marks::{BYTES, CHUNK, CLASH, DIRTY_MAP};
use protocol::Settings;
use sys::mapping::{Bytes, Mapping};

use crate::pool;

/// With more, the planes could take more than twice the memory of their allocation.
pub const MOST_THREADS: usize = 32;
/// A thread sweeps this many chunks at a time, so small planes need no second one.
const RUN: usize = 2048;

type Chunk = [u64; CHUNK / 8];

pub struct Marks(&'static Mapping);

/// Where the planes of one allocation are, in each thread's memory.
#[derive(Clone, Copy)]
pub struct Planes {
    pub reads: usize,
    pub writes: usize,
    chunks: usize,
}

impl Planes {
    /// For allocations with those numbers of cells, if they fit.
    pub fn lay_out(cells: &[u64]) -> Option<Vec<Planes>> {
        let mut end = 0;
        let place = |cells: &u64| {
            // The last chunk takes a run of bits that begins in the last cell, and the clash of the next plane.
            let (chunks, reads) = ((*cells as usize).div_ceil(8 * CHUNK) + 1, end);
            end += 2 * chunks * CHUNK;
            (end <= BYTES).then_some(Planes { reads, writes: reads + chunks * CHUNK, chunks })
        };
        cells.iter().map(place).collect()
    }
}

impl Marks {
    pub fn new() -> std::io::Result<Marks> {
        let mapping = Mapping::private(MOST_THREADS * (DIRTY_MAP + BYTES))?.leak();
        mapping.prefer_huge_pages(0..mapping.len());
        Ok(Marks(mapping))
    }

    /// The dirty map and the planes.
    fn of_thread(&self, thread: usize) -> [Bytes; 2] {
        let start = thread * (DIRTY_MAP + BYTES) + DIRTY_MAP;
        [self.0.bytes(start - DIRTY_MAP..start), self.0.bytes(start..start + BYTES)]
    }

    pub fn of_this_thread(&self) -> usize {
        self.of_thread(pool::thread_number())[1].start()
    }

    /// Whether no cell was written twice, or written and read. It wipes the planes.
    pub fn sweep(&self, settings: &Settings, planes: Planes) -> bool {
        let threads = Vec::from_iter((0..pool::size(settings)).map(|thread| self.of_thread(thread)));
        let (next, overlaps) = (AtomicUsize::new(0), AtomicBool::new(false));
        for [_, own] in threads.iter().filter(|[_, own]| own.read::<u64>(planes.writes - CLASH) != 0) {
            own.write(planes.writes - CLASH, 0u64);
            overlaps.store(true, Ordering::Relaxed);
        }
        pool::on_each(settings, threads.len().min(planes.chunks / RUN), &|| {
            let starts = std::iter::repeat_with(|| next.fetch_add(RUN, Ordering::Relaxed));
            for start in starts.take_while(|start| *start < planes.chunks) {
                let chunks = start..planes.chunks.min(start + RUN);
                let found = chunks.fold(0, |found, chunk| found | overlap(&threads, planes, chunk * CHUNK));
                overlaps.fetch_or(found != 0, Ordering::Relaxed);
            }
        });
        !overlaps.into_inner()
    }
}

/// Not zero if two threads have written a cell of one chunk, or one has written what any has read.
fn overlap(threads: &[[Bytes; 2]], planes: Planes, offset: usize) -> u64 {
    let (mut written, mut found) = (None::<Chunk>, 0);
    for (plane, writes) in [(planes.writes, true), (planes.reads, false)] {
        let at = plane + offset;
        for [dirty, own] in threads.iter().filter(|[dirty, _]| dirty.read::<u8>(at / CHUNK) != 0) {
            let bits: Chunk = own.read(at);
            own.slice(at, CHUNK).fill(0);
            dirty.write(at / CHUNK, 0u8);
            match &mut written {
                Some(all) => {
                    found |= all.iter().zip(&bits).fold(0, |both, (all, own)| both | all & own);
                    all.iter_mut().zip(bits).filter(|_| writes).for_each(|(all, own)| *all |= own);
                }
                None => written = writes.then_some(bits),
            }
        }
    }
    found
}
