//! The counts of coverage and of efficiency.

use std::cell::Cell;

use engine_shared::efficiency::{Pattern, is_kept};

use super::{Next, SiteCall, Worker};

/// A word for each plan of a group and each counter of visits.
pub struct Visits {
    /// Compiled code sets the bits of the lanes that have been there.
    pub lanes: Box<[Cell<u32>]>,
    /// How many those were in all groups before.
    totals: Box<[u64]>,
    counters: usize,
}

impl Visits {
    pub fn new(plans: usize, counters: usize) -> Visits {
        Visits {
            lanes: vec![Cell::new(0); plans * counters].into(),
            totals: vec![0; plans * counters].into(),
            counters,
        }
    }

    /// Between groups.
    #[inline]
    pub fn settle(&mut self) {
        self.lanes
            .iter_mut()
            .zip(&mut self.totals)
            .for_each(|(lanes, total)| *total += u64::from(lanes.take().count_ones()));
    }

    /// By counter.
    pub fn totals(&mut self) -> Vec<u64> {
        self.settle();
        (0..self.counters).map(|counter| self.totals.iter().skip(counter).step_by(self.counters).sum()).collect()
    }
}

impl Worker<'_> {
    /// The gang is a sub-group.
    pub(super) fn sample(&mut self, call: &SiteCall, gauge: u32, has_address: bool) -> Next {
        let Some((sampling, samples)) = &self.run.samples else { return Next::Continue };
        let mut samples = samples[self.group.sampled as usize - 1].lock();
        let place = call.first_item as usize / self.lanes() * sampling.gauges + gauge as usize;
        let count = &mut samples.counts[place];
        let turn = count.turns;
        (count.turns, count.lanes) = (turn + 1, count.lanes + u64::from(call.mask.count_ones()));
        if has_address && is_kept(turn) {
            let mut addresses = [0; 32];
            call.lanes().for_each(|lane| addresses[lane] = call.slots.address(0, lane));
            samples.patterns.push(Pattern { place, turn: turn as u32, mask: call.mask, addresses });
        }
        Next::Continue
    }
}
