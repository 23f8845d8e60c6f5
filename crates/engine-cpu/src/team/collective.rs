//! Barriers and group algorithms, once the work-items have arrived.

use std::ops::Range;

use compiler::abi::FINISHED;
use compiler::{SiteKind, identity};
use ir::{CollectiveKind, Fence, Order, Scope, Type};
use smallvec::SmallVec;

use super::schedule::State;
use super::{Team, Visit};
use crate::combine::combine;
use crate::faults::{Detail, Elsewhere, What};

/// A value and its unwritten bits.
type Tracked = (u64, u64);

impl Team<'_> {
    /// The gangs in `present` wait at one site, which all those in `expected` should have reached.
    pub(super) fn meet(&mut self, group: Scope, present: &[usize], expected: Range<usize>) {
        let (visit, plans) = (self.visit_of(present[0]), self.plans());
        let partial = matches!(visit.site.kind, SiteKind::Collective { partial: true, .. });
        let arrived = |gang: &usize| self.fibers.gang(*gang).mask;
        let items = self.items_of(group, &visit);
        let complete = if self.run.tiling.layout.whole && present.len() * self.lanes() == items.len() {
            present.iter().fold(plans[0].mask, |all, gang| all & arrived(gang)) == plans[0].mask
        } else {
            present.iter().map(|gang| arrived(gang).count_ones() as usize).sum::<usize>() == items.len()
        };
        let mut diverged = !complete && !(partial && group == Scope::SubGroup);
        let fence = match visit.site.kind {
            SiteKind::Collective { kind, ty, .. } => {
                let visits: SmallVec<[Visit; 16]> = present.iter().map(|gang| self.visit_of(*gang)).collect();
                match group {
                    Scope::SubGroup => diverged |= !exchange(kind, ty, &visits, items.clone()),
                    _ => self.exchange_in_work_group(kind, ty, visits),
                }
                (!partial || group == Scope::SubGroup).then(|| implied_fence(group))
            }
            SiteKind::Barrier { fence, .. } => Some(fence),
            _ => return,
        };
        if diverged {
            self.diverged(&visit, group, present, expected, items.clone());
        }
        if let Some(fence) = fence.filter(|_| self.run.watches_any) {
            self.watcher.clock.barrier(group, items, fence);
        }
    }

    fn items_of(&self, group: Scope, visit: &Visit) -> Range<u32> {
        let size = self.run.tiling.layout.sub_group_size;
        let first = visit.first_item & !(size - 1);
        if group == Scope::SubGroup { first..(first + size).min(self.group.items) } else { 0..self.group.items }
    }

    /// A gang has done its sub-group's operation by itself.
    pub(super) fn met_already(&mut self, visit: &Visit) {
        self.watcher.clock.barrier(
            Scope::SubGroup,
            self.items_of(Scope::SubGroup, visit),
            implied_fence(Scope::SubGroup),
        );
    }

    fn exchange_in_work_group(&self, mut kind: CollectiveKind, ty: Type, mut visits: SmallVec<[Visit; 16]>) {
        if kind == CollectiveKind::Shuffle {
            let (first, lane) = (visits[0], visits[0].mask.trailing_zeros() as usize);
            let source = first.slots.get(1, lane, Type::I32) as u32;
            let holds = |visit: &&Visit| {
                source.checked_sub(visit.first_item).is_some_and(|lane| lane < 32 && visit.mask >> lane & 1 != 0)
            };
            if let Some(holder) = visits.iter().find(holds) {
                for slot in [0, 2].into_iter().take(1 + usize::from(first.site.tracked)) {
                    first.slots.set(slot, lane, ty, holder.slots.get(slot, (source - holder.first_item) as usize, ty));
                }
            }
            kind = CollectiveKind::First;
        }
        if let CollectiveKind::InclusiveScan(operation) = kind
            && self.lanes() > 1
        {
            kind = CollectiveKind::ExclusiveScan(operation);
        }
        visits.iter_mut().for_each(|visit| visit.mask &= visit.mask.wrapping_neg());
        exchange(kind, ty, &visits, 0..self.group.items);
    }

    fn diverged(&mut self, visit: &Visit, group: Scope, present: &[usize], expected: Range<usize>, items: Range<u32>) {
        if self.members[expected.clone()].iter().any(|member| member.state == State::Retired) {
            return;
        }
        let visits: Vec<Visit> = present.iter().map(|gang| self.visit_of(*gang)).collect();
        let arrived: Vec<u32> = visits.iter().flat_map(|visit| visit.lanes().map(|lane| visit.item(lane))).collect();
        let absent = expected.filter(|gang| !present.contains(gang)).map(|gang| self.fibers.gang(gang).site);
        let elsewhere = match absent.min() {
            Some(FINISHED) => Elsewhere::Finished,
            Some(site) => Elsewhere::Waiting(site),
            None => Elsewhere::Branch,
        };
        for visit_here in &visits {
            for lane in visit_here.lanes() {
                let detail =
                    || Detail::Divergence { group, arrived: arrived.clone(), expected: items.clone(), elsewhere };
                self.note(&Visit { id: visit.id, ..*visit_here }, lane, What::Divergence, detail);
            }
        }
    }
}

/// SYCL's group functions and algorithms synchronise as a barrier does.
fn implied_fence(group: Scope) -> Fence {
    Fence { order: Order::AcquireRelease, scope: group, local: true, global: true }
}

/// Gives each work-item its result. Returns false if one reads from a work-item that should be here and is not.
fn exchange(kind: CollectiveKind, ty: Type, visits: &[Visit], items: Range<u32>) -> bool {
    let tracked = visits[0].site.tracked;
    let result_type = if kind == CollectiveKind::Ballot { Type::I32 } else { ty };
    let members = || visits.iter().flat_map(|visit| visit.lanes().map(move |lane| (visit, lane)));
    let position = |visit: &Visit, lane: usize| (visit.item(lane) - items.start) as usize;
    let read = |visit: &Visit, lane: usize| {
        (visit.slots.get(0, lane, ty), if tracked { visit.slots.get(2, lane, ty) } else { 0 })
    };
    let write = |visit: &Visit, lane: usize, (value, unwritten): Tracked| {
        visit.slots.set(2 + usize::from(tracked), lane, result_type, value);
        if tracked {
            visit.slots.set(4, lane, result_type, unwritten);
        }
    };
    let fold = |operation, all: Option<Tracked>, (value, unwritten): Tracked| {
        let spoilt = if unwritten == 0 { 0 } else { u64::MAX };
        all.map_or((value, spoilt), |(so_far, before)| (combine(operation, ty, so_far, value), before | spoilt))
    };
    let to_all =
        |result: Option<Tracked>| members().for_each(|(visit, lane)| write(visit, lane, result.unwrap_or_default()));
    match kind {
        CollectiveKind::Reduce(operation) => {
            to_all(members().fold(None, |all, (visit, lane)| Some(fold(operation, all, read(visit, lane)))))
        }
        CollectiveKind::First => to_all(members().next().map(|(visit, lane)| read(visit, lane))),
        CollectiveKind::Ballot => {
            let vote = |(votes, unwritten): Tracked, (visit, lane)| {
                let ((value, bit), at) = (read(visit, lane), position(visit, lane) % 32);
                (votes | value << at, unwritten | bit << at)
            };
            to_all(Some(members().fold((0, 0), vote)));
        }
        CollectiveKind::InclusiveScan(operation) | CollectiveKind::ExclusiveScan(operation) => {
            let mut before = None;
            for (visit, lane) in members() {
                let through = fold(operation, before, read(visit, lane));
                let inclusive = matches!(kind, CollectiveKind::InclusiveScan(_));
                write(visit, lane, if inclusive { through } else { before.unwrap_or((identity(operation, ty), 0)) });
                before = Some(through);
            }
        }
        CollectiveKind::ClusteredReduce(operation, size) => {
            let cluster = |visit: &Visit, lane: usize| position(visit, lane) / size.max(1) as usize;
            let mut totals: SmallVec<[Option<Tracked>; 32]> = smallvec::smallvec![None; items.len()];
            for (visit, lane) in members() {
                let total = &mut totals[cluster(visit, lane)];
                *total = Some(fold(operation, *total, read(visit, lane)));
            }
            members().for_each(|(visit, lane)| write(visit, lane, totals[cluster(visit, lane)].unwrap_or_default()));
        }
        CollectiveKind::Shuffle => {
            let mut values: SmallVec<[Option<Tracked>; 32]> = smallvec::smallvec![None; items.len()];
            members().for_each(|(visit, lane)| values[position(visit, lane)] = Some(read(visit, lane)));
            let mut all_present = true;
            for (visit, lane) in members() {
                let source = values.get(visit.slots.get(1, lane, Type::I32) as usize);
                all_present &= source.is_none_or(Option::is_some);
                write(visit, lane, source.copied().flatten().unwrap_or_else(|| read(visit, lane)));
            }
            return all_present;
        }
    }
    true
}
