//! The short way for watched loads and stores whose lanes all go to one region.
//!
//! What does not change from one gang to the next is worked out when the access's window is closed, as its [`Route`].
//! Lanes that lie side by side are then stamped as one of the [`runs`], and of lanes that read the same bytes the first
//! and the last stand for all. Any others take turns in a loop that is made for their size.

mod job;
mod runs;

use ir::AccessId;
use job::Job;
pub use job::Route;

use super::{SiteCall, Worker};
use crate::race::Memory;

impl Worker<'_> {
    /// Serves the lanes of `mask` up to the first that needs a closer look, and returns the others.
    #[inline(always)]
    pub(super) fn access_by_route(&self, call: &SiteCall, id: AccessId, mask: u32) -> u32 {
        let Some(route) = self.routes[id as usize].as_ref().filter(|_| mask != 0) else { return mask };
        let (region, last) = (&self.regions.all[route.region], mask.ilog2() as usize);
        if !route.has_fixed_root && !call.lanes().all(|lane| region.claim.contains(&call.slots.address(0, lane))) {
            return mask;
        }
        let Some(fast_path) = self.detector.fast_path(route.memory, call.first_item..=call.item(last), id) else {
            return mask;
        };
        let shadow = self.live_shadow(route.region).filter(|_| route.form.stores || call.site.tracked);
        let job = Job { route, call, fast_path, shadow };
        let (first, addresses) = (mask.trailing_zeros() as usize, call.slots.slot(1));
        let distance = addresses.element::<u64>(last).wrapping_sub(addresses.element(first));
        if distance == ((last - first) * route.form.bytes()) as u64 && job.try_side_by_side(mask) {
            return 0;
        }
        if distance == 0 && fast_path.reads() && !self.run.timeline.synchronises && job.try_same_bytes(mask) {
            return 0;
        }
        if route.memory == Memory::Global {
            job.prefetch_if_far_apart(mask);
        }
        (route.each_lane)(&job, mask)
    }
}
