//! Barriers and group algorithms, once the work-items have arrived.

use std::ops::Range;

use codegen_cpu::abi::FINISHED;
use engine_shared::faults::{Detail, Elsewhere, What};
use ir::{CollectiveKind, Combine, Scope, SiteKind, Type};
use smallvec::SmallVec;

use super::exchange::{Values, exchange_in_sub_group};
use super::gang::Status;
use super::{SiteCall, Worker};

impl Worker<'_> {
    /// The gangs in `present` wait at one site, which all those in `expected` should have reached.
    pub(super) fn meet(&mut self, group: Scope, present: &[usize], expected: Range<usize>) {
        let (call, plans) = (self.call_of(present[0]), self.plans());
        let partial = matches!(call.site.kind, SiteKind::Collective { partial: true, .. });
        let arrived = |gang: &usize| self.fibers.gang(*gang).mask;
        let items = self.items_of(group, &call);
        let complete = if self.run.tiling.layout.whole && present.len() * self.lanes() == items.len() {
            present.iter().fold(plans[0].mask, |all, gang| all & arrived(gang)) == plans[0].mask
        } else {
            present.iter().map(|gang| arrived(gang).count_ones() as usize).sum::<usize>() == items.len()
        };
        let mut diverged = !(complete || partial && group == Scope::SubGroup);
        match call.site.kind {
            SiteKind::Collective { kind, ty, .. } if group == Scope::SubGroup => {
                let calls: SmallVec<[SiteCall; 2]> = present.iter().map(|gang| self.call_of(*gang)).collect();
                diverged |= !exchange_in_sub_group(kind, ty, &calls, items.clone(), self.lanes());
            }
            SiteKind::Collective { .. } => self.exchange_in_work_group(&call, present.iter().copied()),
            SiteKind::Barrier { group, .. } => self.at_root_barrier = (group == Scope::Device).then_some(call.gang),
            _ => return,
        }
        if diverged {
            self.diverged(&call, group, present, expected, items.clone());
        }
        match call.site.kind.fence_of_group().filter(|_| self.run.watches_any) {
            Some(_) if !complete && !diverged => {
                let calls = present.iter().map(|gang| self.call_of(*gang));
                let members = calls.fold(0, |all, call| all | call.mask << (call.first_item - items.start));
                self.detector.clock.meeting(items.start, members);
            }
            Some(fence) => self.detector.clock.barrier(group, items, fence),
            None => {}
        }
    }

    fn items_of(&self, group: Scope, call: &SiteCall) -> Range<u32> {
        let size = self.run.tiling.layout.sub_group_size;
        let first = call.first_item & !(size - 1);
        if group == Scope::SubGroup { first..(first + size).min(self.group.items) } else { 0..self.group.items }
    }

    /// A gang has done its sub-group's operation by itself.
    pub(super) fn met_already(&mut self, call: &SiteCall) {
        if let Some(fence) = call.site.kind.fence_of_group() {
            self.detector.clock.barrier(Scope::SubGroup, self.items_of(Scope::SubGroup, call), fence);
        }
    }

    /// Only the first running lane of each gang speaks, as [`SiteKind::Collective`] says.
    pub(super) fn exchange_in_work_group(&self, call: &SiteCall, gangs: impl Iterator<Item = usize> + Clone) {
        let SiteKind::Collective { kind, ty, .. } = call.site.kind else { return };
        let values = Values { ty, result: ty, tracked: call.site.tracked };
        let speaker = |gang: usize| (self.slots_of(gang), self.fibers.gang(gang).mask.trailing_zeros() as usize);
        let speakers = gangs.clone().map(speaker);
        // The commonest reductions get loops of their own, in which all that they do is known.
        macro_rules! reduce_as_one_of {
            ($($ty:ident $operation:ident),*) => {
                match (ty, kind) {
                    $((ty @ Type::$ty, CollectiveKind::Reduce(operation @ Combine::$operation)) => {
                        return Values { ty, result: ty, ..values }.reduce_for_all(operation, speakers);
                    })*
                    _ => {}
                }
            };
        }
        reduce_as_one_of!(F32 Add, F32 Max, F32 Min, F64 Add, I32 Add);
        let for_all = match kind {
            CollectiveKind::InclusiveScan(operation) if self.lanes() == 1 => {
                return values.scan(operation, true, speakers);
            }
            CollectiveKind::InclusiveScan(operation) | CollectiveKind::ExclusiveScan(operation) => {
                return values.scan(operation, false, speakers);
            }
            CollectiveKind::Reduce(operation) => return values.reduce_for_all(operation, speakers),
            _ => {
                let (slots, lane) = speaker(call.gang);
                let source = slots.get(1, lane, Type::I32) as u32;
                let holder = gangs.map(|gang| self.call_of(gang)).find_map(|call| {
                    let lane =
                        source.checked_sub(call.first_item).filter(|lane| *lane < 32 && call.mask >> lane & 1 != 0)?;
                    Some((call.slots, lane as usize))
                });
                values.read(holder.unwrap_or((slots, lane)))
            }
        };
        speakers.for_each(|speaker| values.write(speaker, for_all));
    }

    fn diverged(
        &mut self,
        call: &SiteCall,
        group: Scope,
        present: &[usize],
        expected: Range<usize>,
        items: Range<u32>,
    ) {
        if self.shown_waiting.contains(&call.id)
            || self.gangs[expected.clone()].iter().any(|state| state.status == Status::Retired)
        {
            return;
        }
        let calls: Vec<SiteCall> = present.iter().map(|gang| self.call_of(*gang)).collect();
        let arrived: Vec<u32> = calls.iter().flat_map(|call| call.lanes().map(|lane| call.item(lane))).collect();
        let absent = expected.filter(|gang| !present.contains(gang)).map(|gang| self.fibers.gang(gang).site);
        let elsewhere = match absent.min() {
            Some(FINISHED) => Elsewhere::Finished,
            Some(site) => {
                if !self.shown_waiting.contains(&site) {
                    self.shown_waiting.push(site);
                }
                Elsewhere::Waiting(site)
            }
            None => Elsewhere::Branch,
        };
        for call_here in &calls {
            for lane in call_here.lanes() {
                let detail =
                    || Detail::Divergence { group, arrived: arrived.clone(), expected: items.clone(), elsewhere };
                self.note(&SiteCall { id: call.id, ..*call_here }, lane, What::Divergence, detail);
            }
        }
    }
}
