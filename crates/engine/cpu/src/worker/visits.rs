//! The counts of coverage.

use std::cell::Cell;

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
