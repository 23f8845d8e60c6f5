//! Shows accesses to the race detector, and records them for the runtime.

use std::sync::atomic::Ordering;

use engine_shared::faults::{Conflict, Detail, Subject, What};
use engine_shared::watch::Watch;
use ir::{AccessId, Root};

use super::access::Dense;
use super::view::{Owner, View};
use super::{SiteCall, Worker};
use crate::race::{FastPath, Memory, STRIPE, StripeGuard};

impl Worker<'_> {
    pub(super) fn choose_watched(&mut self, first_group: bool) {
        let every_group = first_group || self.run.raced_locally.load(Ordering::Relaxed);
        for (id, watch) in self.run.watches.accesses.iter().enumerate() {
            self.watched[id] = *watch == Watch::Always || *watch == Watch::FirstGroup && every_group;
            self.open_window(id as AccessId);
        }
        let is_local = |access: &ir::Access| {
            access.roots.iter().any(|root| *root == Root::Unknown || self.run.kernel.prepared.is_local(*root))
        };
        let local = self
            .watched
            .iter()
            .zip(&self.run.kernel.prepared.accesses)
            .any(|(watched, access)| *watched && is_local(access));
        self.group.watched = u32::from(self.run.watches.any_global() || local && self.run.watches_any);
    }

    pub(super) fn begin_watching(&mut self) {
        if self.run.watches_any {
            self.results.tally.ticks_ran_out |= self.detector.clock.exhausted;
            self.detector.clock.begin_group(self.position);
        }
    }

    /// Before one lane's access. `unchanged` tells whether a write leaves memory as it is. Until the result is
    /// dropped, no other thread gets between this write's stamp and its value.
    #[inline]
    pub(super) fn observe(
        &mut self,
        call: &SiteCall,
        lane: usize,
        id: AccessId,
        view: &View,
        unchanged: &dyn Fn() -> bool,
    ) -> Option<StripeGuard> {
        self.observe_as(call, lane, (id, id), view, unchanged)
    }

    /// Before a compare-exchange that changes nothing.
    pub(super) fn observe_failed_exchange(&mut self, call: &SiteCall, lane: usize, id: AccessId, view: &View) {
        self.observe_as(call, lane, (id, id + self.watched.len() as u32), view, &|| false);
    }

    /// `class` is an index into the kernel's classes.
    #[inline]
    fn observe_as(
        &mut self,
        call: &SiteCall,
        lane: usize,
        (id, class): (AccessId, u32),
        view: &View,
        unchanged: &dyn Fn() -> bool,
    ) -> Option<StripeGuard> {
        let Owner::Region(number) = view.owner else { return None };
        let region = &self.regions.all[number];
        if let Some(block) = region.block().filter(|_| region.tracked) {
            self.results.touched.add(block, id, view.offset, view.size);
            if let Some(bytes) = self.first_forbidden(id, view.offset, view.size) {
                self.results.touched.blame(block, id, (self.number, call.item(lane)), bytes);
            }
        }
        // A misaligned access would share cells with its neighbours.
        let is_aligned = (region.start + view.offset as u64) & u64::from(self.access(id).align - 1) == 0;
        let planes = region.cells.filter(|_| self.watched[id as usize] && view.size > 0 && is_aligned)?;
        let memory = region.memory();
        let (first, last) = (view.offset >> planes.shift, (view.offset + view.size - 1) >> planes.shift);
        let mut stripe = None;
        let mut conflicts = smallvec::SmallVec::<[(Conflict, usize); 2]>::new();
        for cell in first..=last {
            if cell % STRIPE == 0 {
                stripe = None;
            }
            if !self.detector.is_closed(&planes, memory, cell, class) {
                stripe = stripe.or_else(|| planes.lock(cell));
                let mut found = |conflict: Conflict| {
                    let conflict = Conflict { access: conflict.access % self.watched.len() as u32, ..conflict };
                    if conflicts.iter().all(|(known, _)| known.access != conflict.access) {
                        conflicts.push((conflict, cell << planes.shift));
                    }
                };
                self.detector.touch(&planes, memory, cell, call.item(lane), class, &mut found);
            }
        }
        for (conflict, offset) in conflicts {
            self.raced(call, lane, id, (number, offset), conflict, unchanged);
        }
        stripe
    }

    fn first_forbidden(&self, id: AccessId, offset: usize, size: usize) -> Option<std::ops::Range<u64>> {
        self.forbidden(id)?.0.first_within(offset as u64..(offset + size) as u64)
    }

    #[cold]
    fn raced(
        &mut self,
        call: &SiteCall,
        lane: usize,
        id: AccessId,
        at: (usize, usize),
        conflict: Conflict,
        unchanged: &dyn Fn() -> bool,
    ) {
        let (own, other, region) = (self.access(id), self.access(conflict.access), &self.regions.all[at.0]);
        if let Subject::Local(local) = region.subject
            && let Some(variable) = self.run.bindings.locals[local].variable
            && self.run.kernel.prepared.kernel.variables[variable.index()].written_by_all
        {
            return;
        }
        if region.memory() == Memory::Local {
            self.run.raced_locally.store(true, Ordering::Relaxed);
        }
        let same_value = own.kind == ir::AccessKind::Write && other.kind == own.kind && unchanged();
        let subject = region.subject.clone();
        let conflict = Conflict { group: self.run.group_at(conflict.group), ..conflict };
        let in_sub_group =
            conflict.group == self.number && self.run.share_a_sub_group(self.number, [call.item(lane), conflict.item]);
        let what = What::Race { access: id, other: conflict.access, same_value, in_sub_group };
        self.note(call, lane, what, || Detail::Race { subject, offset: at.1 as u64, conflict });
    }

    /// Observes a dense access and performs it, unless something about it needs a closer look.
    #[inline]
    pub(super) fn observe_dense(
        &mut self,
        call: &SiteCall,
        id: AccessId,
        dense: Dense,
        perform: impl FnOnce(),
    ) -> bool {
        let region = &self.regions.all[dense.region];
        if region.tracked && self.first_forbidden(id, dense.offset, dense.lanes * dense.size).is_some() {
            return false;
        }
        let mut stripes = [None, None];
        if let Some(planes) = region.cells.as_ref().filter(|_| self.watched[id as usize]) {
            let (cell, item) = (dense.offset >> planes.shift, call.item(dense.first_lane));
            if 1 << planes.shift != dense.size {
                return false;
            }
            stripes = planes.lock_both(cell, cell + dense.lanes - 1);
            let fast_path = self.detector.fast_path(region.memory(), item..=item + dense.lanes as u32 - 1, id);
            let stamps = |fast_path: FastPath| {
                (0..dense.lanes).all(|step| fast_path.try_cell(planes, cell + step, fast_path.own(item + step as u32)))
            };
            if !fast_path.is_some_and(stamps) {
                return false;
            }
        }
        if let Some(block) = region.block().filter(|_| region.tracked) {
            self.results.touched.add(block, id, dense.offset, dense.lanes * dense.size);
        }
        perform();
        drop(stripes);
        true
    }
}
