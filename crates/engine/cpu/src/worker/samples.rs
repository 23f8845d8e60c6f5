//! What a sampled sub-group does at a gauge of efficiency.

use engine_shared::efficiency::{Pattern, is_kept};

use super::{Next, SiteCall, Worker};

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
