//! Collects the footprint of a launch.

use std::ops::Range;
use std::sync::Arc;

use compiler::AccessId;
use engine::{Footprint, RangeSet, Touch, TouchKind};
use rustc_hash::FxHashMap;

use crate::Scene;
use crate::memory::Block;

/// By the allocation's id and the access.
#[derive(Default)]
pub struct Touched(FxHashMap<(u64, AccessId), Ranges>);

struct Ranges {
    block: Arc<Block>,
    ranges: Vec<Range<u64>>,
    /// Ranges are merged when there are this many.
    limit: usize,
}

impl Touched {
    #[inline]
    pub fn add(&mut self, block: &Arc<Block>, access: AccessId, offset: usize, size: usize) {
        let fresh = || Ranges { block: block.clone(), ranges: Vec::new(), limit: 1024 };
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

    pub fn absorb(&mut self, other: Touched) {
        for (key, mut theirs) in other.0 {
            if let Some(own) = self.0.get_mut(&key) {
                own.ranges.append(&mut theirs.ranges);
            } else {
                self.0.insert(key, theirs);
            }
        }
    }

    pub fn into_footprints(self, scene: &Scene) -> Vec<Footprint> {
        let mut all: Vec<_> = self.0.into_iter().collect();
        all.sort_by_key(|(key, _)| *key);
        let mut footprints: Vec<Footprint> = Vec::new();
        for ((allocation, id), Ranges { block, ranges, .. }) in all {
            let access = &scene.kernel.prepared.accesses[id as usize];
            let touch = Touch {
                kind: if access.writes() { TouchKind::Write } else { TouchKind::Read },
                atomic: access.atomic_scope(),
                frames: scene.kernel.frames(access.location),
                name: scene.name_of(access, Some(&block)),
                bytes: ranges.into(),
            };
            match footprints.last_mut().filter(|last| last.allocation.id == allocation) {
                Some(last) => last.touches.push(touch),
                None => footprints.push(Footprint { allocation: block.allocation.clone(), touches: vec![touch] }),
            }
        }
        footprints
    }
}
