//! Collects the footprint of a launch.

use std::ops::Range;
use std::sync::Arc;

use engine::{Footprint, Offender, RangeSet, Touch, TouchKind};
use ir::AccessId;
use rustc_hash::FxHashMap;

use crate::Execution;
use crate::faults::Item;
use crate::memory::Block;

/// By the allocation's id and the access.
#[derive(Default)]
pub struct Touched(FxHashMap<(u64, AccessId), Ranges>);

struct Ranges {
    block: Arc<Block>,
    ranges: Vec<Range<u64>>,
    /// Ranges are merged when there are this many.
    limit: usize,
    offender: Option<(Item, Range<u64>)>,
}

impl Ranges {
    fn blame(&mut self, other: Option<(Item, Range<u64>)>) {
        self.offender = self.offender.take().into_iter().chain(other).min_by_key(|(item, _)| *item);
    }
}

impl Touched {
    /// Notes one access to `size` bytes. A run of neighbouring ones takes no more room than one.
    #[inline]
    pub fn add(&mut self, block: &Arc<Block>, access: AccessId, offset: usize, size: usize) {
        let fresh = || Ranges { block: block.clone(), ranges: Vec::new(), limit: 1024, offender: None };
        let Ranges { ranges, limit, .. } = self.0.entry((block.allocation.id, access)).or_insert_with(fresh);
        let new = offset as u64..(offset + size) as u64;
        match ranges.last_mut() {
            Some(last) if (last.start..=last.end).contains(&new.start) => last.end = last.end.max(new.end),
            _ => ranges.push(new),
        }
        if ranges.len() >= *limit {
            *ranges = RangeSet::from(std::mem::take(ranges)).into();
            *limit = (*limit).max(2 * ranges.len());
        }
    }

    /// Notes who has made an access that was added, and that is forbidden.
    pub fn blame(&mut self, block: &Block, access: AccessId, item: Item, bytes: Range<u64>) {
        if let Some(ranges) = self.0.get_mut(&(block.allocation.id, access)) {
            ranges.blame(Some((item, bytes)));
        }
    }

    /// All that an access has touched of a block.
    pub fn set(&mut self, block: &Arc<Block>, access: AccessId, ranges: Vec<Range<u64>>) {
        self.0.insert(
            (block.allocation.id, access),
            Ranges { block: block.clone(), limit: 2 * ranges.len(), ranges, offender: None },
        );
    }

    /// Takes in what another worker has collected.
    pub fn absorb(&mut self, other: Touched) {
        for (key, mut theirs) in other.0 {
            if let Some(own) = self.0.get_mut(&key) {
                own.ranges.append(&mut theirs.ranges);
                own.blame(theirs.offender);
            } else {
                self.0.insert(key, theirs);
            }
        }
    }

    /// In the order of the allocations' ids, and within each of the accesses.
    pub fn into_footprints(self, execution: &Execution) -> Vec<Footprint> {
        let mut all: Vec<_> = self.0.into_iter().collect();
        all.sort_by_key(|(key, _)| *key);
        let mut footprints: Vec<Footprint> = Vec::new();
        for ((allocation, id), Ranges { block, ranges, offender, .. }) in all {
            let access = &execution.kernel.prepared.accesses[id as usize];
            let touch = Touch {
                kind: if access.writes() { TouchKind::Write } else { TouchKind::Read },
                atomic: access.atomic_scope(),
                frames: execution.kernel.frames(access.location),
                name: execution.name_of(access, Some(&block)),
                bytes: ranges.into(),
                parameter: execution.bindings.parameter_of(execution.kernel, access, &block),
                offender: offender.map(|(item, bytes)| Offender { ids: execution.who(item), bytes }),
            };
            match footprints.last_mut().filter(|last| last.allocation.id == allocation) {
                Some(last) => last.touches.push(touch),
                None => footprints.push(Footprint { allocation: block.allocation.clone(), touches: vec![touch] }),
            }
        }
        footprints
    }
}
