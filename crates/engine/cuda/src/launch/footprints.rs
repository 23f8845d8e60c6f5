//! The exact bytes that each access touches in the allocations that the runtime asks about.

use std::ops::Range;
use std::sync::Arc;

use engine::Footprint;
use engine_shared::memory::Block;
use engine_shared::{Execution, Touched};
use ir::AccessId;

use super::memories::Memories;
use crate::cuda::{Buffer, Result, Span};
use crate::run::Run;

/// A bit for each granule of an allocation, for each access that may touch it.
#[derive(Default)]
pub struct Bitmaps {
    room: Option<Span>,
    /// With their words in `room`.
    all: Vec<(Arc<Block>, AccessId, Range<usize>)>,
}

impl Bitmaps {
    pub fn give(run: Run, memories: &mut Memories, tracked: &[u64], buffer: &mut Option<Buffer>) -> Result<Bitmaps> {
        let (accesses, mut all, mut owners, mut end) = (&run.kernel.prepared.accesses, Vec::new(), Vec::new(), 0);
        for (number, memory) in memories.all.iter().enumerate().filter(|(_, memory)| memory.resident.is_some()) {
            let Some(block) = memory.block().filter(|block| tracked.contains(&block.allocation.id)) else { continue };
            for (access, id) in accesses.iter().zip(0..).filter(|(access, _)| memory.is_reached_by(run, access)) {
                let start = end;
                end += memory.size.div_ceil(64 * u64::from(access.granule())) as usize;
                all.push((block.clone(), id, start..end));
                owners.push(number);
            }
        }
        if all.is_empty() {
            return Ok(Bitmaps::default());
        }
        let room =
            run.if_room(Buffer::grow(buffer, run.gpu, 8 * end as u64), "look for races with commands and the host")?;
        let Some((room, _)) = room else { return Ok(Bitmaps::default()) };
        room.fill(run.gpu, 0)?;
        for ((_, id, words), owner) in all.iter().zip(owners) {
            let footprints = &mut memories.all[owner].footprints;
            footprints.resize(accesses.len(), 0);
            footprints[*id as usize] = room.address + 8 * words.start as u64;
        }
        Ok(Bitmaps { room: Some(room), all })
    }

    pub fn read(self, run: Run, execution: &Execution) -> Result<Vec<Footprint>> {
        let Some(room) = self.room else { return Ok(Vec::new()) };
        let (bits, mut touched) = (room.read::<u64>(run.gpu)?, Touched::default());
        for (block, id, words) in self.all {
            let granule = u64::from(run.kernel.prepared.accesses[id as usize].granule());
            let bytes = |run: Range<u64>| run.start * granule..(run.end * granule).min(block.allocation.size());
            let ranges: Vec<Range<u64>> = runs(&bits[words]).into_iter().map(bytes).collect();
            if !ranges.is_empty() {
                touched.set(&block, id, ranges);
            }
        }
        Ok(touched.into_footprints(execution))
    }
}

/// The runs of set bits.
fn runs(words: &[u64]) -> Vec<Range<u64>> {
    let mut runs: Vec<Range<u64>> = Vec::new();
    for (mut word, first) in words.iter().copied().zip((0..).step_by(64)) {
        while word != 0 {
            let skipped = word.trailing_zeros();
            let end = skipped + (word >> skipped).trailing_ones();
            match runs.last_mut() {
                Some(last) if last.end == first + u64::from(skipped) => last.end = first + u64::from(end),
                _ => runs.push(first + u64::from(skipped)..first + u64::from(end)),
            }
            word &= u64::MAX.unbounded_shl(end);
        }
    }
    runs
}

#[test]
fn runs_join_across_words() {
    assert_eq!(runs(&[0b1101 | 1 << 63, u64::MAX, 1, 0, 2]), [0..1, 2..4, 63..129, 257..258]);
}
