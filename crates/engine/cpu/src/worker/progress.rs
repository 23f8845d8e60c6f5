//! Gangs that are all at one barrier, but not in the same iteration or call.

use engine_shared::faults::{Detail, Elsewhere, What};
use ir::Scope;

use super::{SiteCall, Worker};

impl Worker<'_> {
    /// For all the gangs of a group. Those that are earliest count as having arrived, and all go on together.
    pub(super) fn compare_progress(&mut self, group: Scope, gangs: &[usize]) {
        let progress = |gang: &usize| self.fibers.gang(*gang).progress;
        let earliest = gangs.iter().map(progress).min().unwrap_or(0);
        let is_whole = |gang: &usize| self.fibers.gang(*gang).mask == self.plans()[self.plan_number(*gang)].mask;
        // Where lanes are missing, the meeting itself reports that.
        if gangs.iter().all(|gang| progress(gang) == earliest) || !gangs.iter().all(is_whole) {
            return;
        }
        let early =
            Vec::from_iter(gangs.iter().filter(|gang| progress(gang) == earliest).map(|gang| self.call_of(*gang)));
        let items_of = |call: SiteCall| call.lanes().map(move |lane| call.first_item + lane as u32).collect::<Vec<_>>();
        let arrived = Vec::from_iter(early.iter().copied().flat_map(items_of));
        let (first, last) = (self.call_of(gangs[0]), self.call_of(gangs[gangs.len() - 1]));
        let expected = first.first_item..last.first_item + last.mask.count_ones();
        let detail = Detail::Divergence { group, arrived, expected, elsewhere: Elsewhere::Later };
        for call in &early {
            call.lanes().for_each(|lane| self.note(call, lane, What::Divergence, || detail.clone()));
        }
    }
}
