//! Follows the gangs that go round loops without doing anything, for [`crate::stall`].

use engine_shared::faults::Wait;
use ir::Type;

use super::gang::{Spin, Status};
use super::{Next, SiteCall, Worker};

/// Between two ends of iterations lies a whole one.
const ENDS_IN_A_LAP: u32 = 2;

/// What a group has done since its lap began. The later ones outweigh the earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lap {
    Quiet,
    /// A gang is still in an iteration, or is computing.
    Unfinished,
    Moved,
}

impl Worker<'_> {
    /// All running lanes of a gang have had an idle iteration.
    pub(super) fn idled(&mut self, call: &SiteCall) -> Next {
        let Some(first) = call.lanes().next() else { return Next::Continue };
        let (state, streak) = (&mut self.gangs[call.gang], call.slots.get(1, first, Type::I32) as u32);
        let goes_on = |last: &Spin| (last.site, last.mask, last.streak.wrapping_add(1)) == (call.id, call.mask, streak);
        state.idle_ends = state.idle_ends.saturating_add(1);
        if let Some(spin) = state.spin.as_mut().filter(|last| goes_on(last)) {
            spin.streak = streak;
        } else {
            (state.spin, state.has_moved) = (Some(Spin { site: call.id, mask: call.mask, streak, wait: None }), true);
        }
        if !self.run.standstill.is_suspected() {
            return Next::Continue;
        }
        let access_of = |lane: usize| call.slots.get(2, lane, Type::I32) as u32;
        let wait = call.lanes().find(|lane| access_of(*lane) != u32::MAX).map(|lane| Wait {
            access: access_of(lane),
            item: (self.number, call.item(lane)),
            work_items: call.lanes().filter(|other| access_of(*other) == access_of(lane)).count() as u64,
            address: call.slots.address(3, lane),
            seen: call.slots.get(4, lane, Type::I64),
        });
        state.spin.iter_mut().for_each(|spin| spin.wait = wait);
        Next::Yield
    }

    /// After a turn. A gang that neither runs nor spins waits at a barrier for those that do, or has finished.
    pub(super) fn lap(&mut self) -> Lap {
        let of_gang = |state: &mut super::GangState| match state.status {
            _ if state.has_moved => Lap::Moved,
            _ if state.idle_ends >= ENDS_IN_A_LAP => Lap::Quiet,
            Status::Ready => Lap::Unfinished,
            _ if state.spin.take().is_some() || state.has_run => Lap::Moved,
            _ => Lap::Quiet,
        };
        self.gangs.iter_mut().map(of_gang).max().unwrap_or(Lap::Quiet)
    }

    pub(super) fn begin_lap(&mut self) {
        for state in &mut self.gangs {
            (state.has_run, state.has_moved, state.idle_ends) = (false, false, 0);
        }
    }

    /// What its gangs were last waiting for.
    pub(super) fn waits(&self) -> impl Iterator<Item = Wait> {
        self.gangs.iter().filter_map(|state| state.spin?.wait)
    }
}
