//! Time within one work-group, and what barriers order.
//!
//! Each group has a run of ticks to itself, so a stamp's tick gives both its group and its time there. Time passes only
//! at barriers and releases. For local and for global memory, the group keeps the time of the last barrier that fenced
//! it, and so does each sub-group: an access from before that time is ordered before all that the members do now. Only
//! a root barrier orders accesses of different groups: there all groups jump to one time, which ends all their pasts.

use std::ops::{Range, RangeInclusive};

use ir::{Fence, Half, Scope};

use super::Memory;
use super::stamp::{Stamp, TICK_SHIFT};
use super::vector_clock::VectorClock;

const LARGEST_SUB_GROUP: usize = 32;
/// Sub-group, work-group and device.
pub(super) const LEVELS: usize = 3;

/// How a launch's ticks are shared out: each group has a run of its own.
#[derive(Clone, Copy, Debug)]
pub struct Timeline {
    pub first_tick: u64,
    /// A group has two to this many ticks.
    pub group_shift: u32,
    pub sub_group_shift: u32,
    /// Whether atomics and fences may order accesses.
    pub synchronises: bool,
}

impl Timeline {
    pub fn group_shift(groups: u64, time_passes: bool) -> u32 {
        if time_passes { 32u32.saturating_sub(groups.next_power_of_two().ilog2()).clamp(4, 26) } else { 0 }
    }

    pub fn group_of(&self, stamp: Stamp) -> u64 {
        (stamp.tick() - self.first_tick) >> self.group_shift
    }

    pub fn time_of(&self, stamp: Stamp) -> u64 {
        (stamp.tick() - self.first_tick) & ((1 << self.group_shift) - 1)
    }

    /// The narrowest scope that holds both work-items.
    pub fn distance(&self, a: Stamp, b: Stamp) -> Scope {
        match (a.item() ^ b.item(), self.group_of(a) == self.group_of(b)) {
            (_, false) => Scope::Device,
            (0, _) => Scope::WorkItem,
            (differing, _) if differing >> self.sub_group_shift == 0 => Scope::SubGroup,
            _ => Scope::WorkGroup,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SubGroup {
    pub now: u64,
    /// For each memory, what its members did before this time is ordered before what they do now.
    pub ordered: [u64; 2],
}

/// What releases and acquires have told one work-item.
#[derive(Clone, Debug, Default)]
pub(super) struct Item {
    pub knows: VectorClock,
    /// What its last release fence of each level covers, for later relaxed writes to publish.
    pub fenced: [VectorClock; LEVELS],
    /// What its relaxed reads have seen at each level, for a later acquire fence to take.
    pub seen: [VectorClock; LEVELS],
    /// It is in [`Clock::informed`].
    pub is_listed: bool,
}

pub struct Clock {
    pub timeline: Timeline,
    pub(super) group: u64,
    /// As for a sub-group. No sub-group's time is before `floor`.
    pub(super) ordered: [u64; 2],
    /// What the next wait at a split barrier makes of `ordered`.
    arrived: [u64; 2],
    /// What any group did in global memory before this time is ordered before what this one does now.
    root_ordered: u64,
    floor: u64,
    latest: u64,
    pub(super) sub_groups: Vec<SubGroup>,
    /// Empty unless the timeline synchronises.
    pub(super) items: Vec<Item>,
    /// The work-items whose entries may hold something. Most never release or acquire.
    pub(super) informed: Vec<u32>,
    /// What the work-group's barriers have told all of its work-items, and have fenced for them.
    pub(super) common: Item,
    /// For each work-item, and each member of its sub-group: what that did before this time is ordered before what the
    /// work-item does now. Empty until a part of a sub-group meets.
    pub(super) met: Vec<[u32; LARGEST_SUB_GROUP]>,
    /// The group has used up its ticks, so races within it go unnoticed.
    pub exhausted: bool,
}

impl Clock {
    pub fn new(timeline: Timeline, items: usize) -> Clock {
        Clock {
            timeline,
            group: 0,
            ordered: [0; 2],
            arrived: [0; 2],
            root_ordered: 0,
            floor: 0,
            latest: 0,
            sub_groups: vec![SubGroup::default(); items.div_ceil(1 << timeline.sub_group_shift)],
            items: vec![Item::default(); if timeline.synchronises { items } else { 0 }],
            informed: Vec::new(),
            common: Item::default(),
            met: Vec::new(),
            exhausted: false,
        }
    }

    pub fn begin_group(&mut self, group: u64) {
        if self.latest > 0 {
            self.sub_groups.fill(SubGroup::default());
        }
        if self.timeline.synchronises {
            self.informed.drain(..).for_each(|item| self.items[item as usize] = Item::default());
            self.common = Item::default();
        }
        self.met.clear();
        (self.root_ordered, self.arrived) = (0, [0; 2]);
        (self.group, self.ordered, self.floor, self.latest, self.exhausted) = (group, [0; 2], 0, 0, false);
    }

    pub(super) fn sub_group_of(&self, item: u32) -> usize {
        (item >> self.timeline.sub_group_shift) as usize
    }

    pub(super) fn now(&self, item: u32) -> u64 {
        self.sub_groups[self.sub_group_of(item)].now.max(self.floor)
    }

    #[inline]
    pub(super) fn is_one_time(&self, sub_groups: RangeInclusive<usize>) -> bool {
        let now = |sub_group: usize| self.sub_groups[sub_group].now.max(self.floor);
        let (first, last) = sub_groups.into_inner();
        self.latest == self.floor || (first..last).all(|sub_group| now(sub_group) == now(last))
    }

    /// Whether nothing but barriers of whole sub-groups and of the work-group has ordered accesses so far.
    #[inline]
    pub(super) fn orders_only_by_barriers(&self) -> bool {
        !self.timeline.synchronises && self.met.is_empty() && !self.has_passed_a_root_barrier() && !self.exhausted
    }

    #[inline]
    pub(super) fn has_passed_a_root_barrier(&self) -> bool {
        self.root_ordered > 0
    }

    /// The lowest stamp of this group at that time.
    pub(super) fn stamp_at(&self, time: u64) -> u64 {
        (self.timeline.first_tick + (self.group << self.timeline.group_shift) + time) << TICK_SHIFT
    }

    pub(super) fn stamp(&self, item: u32, access: u32) -> Stamp {
        Stamp(self.stamp_at(self.now(item)) | Stamp::new(0, item, access).0)
    }

    /// Stamps below this are of no interest any more.
    pub(super) fn oldest(&self, memory: Memory) -> u64 {
        match memory {
            Memory::Local => self.stamp_at(self.ordered[Memory::Local as usize]),
            Memory::Global => self.timeline.first_tick << TICK_SHIFT,
        }
    }

    fn after(&mut self, time: u64) -> u64 {
        let last = (1 << self.timeline.group_shift) - 1;
        self.exhausted |= time == last;
        self.latest = self.latest.max(last.min(time + 1));
        last.min(time + 1)
    }

    /// Lets time pass for a work-item's sub-group, and gives the new time.
    pub(super) fn advance(&mut self, item: u32) -> u64 {
        let (sub_group, now) = (self.sub_group_of(item), self.after(self.now(item)));
        self.sub_groups[sub_group].now = now;
        now
    }

    /// `items` are the whole work-group or one whole sub-group.
    pub fn barrier(&mut self, group: Scope, items: Range<u32>, fence: Fence) {
        let (now, ordered) = match fence.half() {
            _ if group == Scope::SubGroup => {
                let sub_group = self.sub_group_of(items.start);
                ([self.advance(items.start); 2], &mut self.sub_groups[sub_group].ordered)
            }
            Some(Half::Wait) => (self.arrived, &mut self.ordered),
            half => {
                self.floor = self.after(self.latest);
                ([self.floor; 2], if half.is_some() { &mut self.arrived } else { &mut self.ordered })
            }
        };
        for ((time, now), fenced) in ordered.iter_mut().zip(now).zip([fence.local, fence.global]) {
            *time = if fenced { now.max(*time) } else { *time };
        }
        if self.timeline.synchronises && (fence.local || fence.global) {
            match group {
                Scope::SubGroup => self.share_in_sub_group(items, fence.scope),
                _ => self.share_in_work_group(fence.scope),
            }
        }
    }

    /// The latest time of any of its work-items.
    pub fn latest(&self) -> u64 {
        self.latest
    }

    /// Ends a root barrier, which each group has passed as a barrier of its own. `time` is the latest of them all.
    pub fn root_barrier(&mut self, time: u64) {
        (self.floor, self.latest, self.ordered[Memory::Global as usize]) = (time, time, time);
        self.exhausted |= time == (1 << self.timeline.group_shift) - 1;
        self.root_ordered = if self.exhausted { u64::MAX } else { time };
    }

    /// Whether a root barrier stands between `earlier` and now.
    #[inline(always)]
    pub(super) fn passed_root_barrier(&self, earlier: Stamp) -> bool {
        self.has_passed_a_root_barrier() && self.timeline.time_of(earlier) < self.root_ordered
    }

    /// A barrier for some of the sub-group that starts at `first`, with a bit in `members` for each.
    pub fn meeting(&mut self, first: u32, members: u32) {
        let items = (0..u32::BITS).filter(move |lane| members >> lane & 1 == 1).map(move |lane| first + lane);
        self.met.resize(self.sub_groups.len() << self.timeline.sub_group_shift, Default::default());
        let (now, mut all) = (self.advance(first) as u32, [0; LARGEST_SUB_GROUP]);
        for item in items.clone() {
            all.iter_mut().zip(self.met[item as usize]).for_each(|(latest, time)| *latest = time.max(*latest));
            all[(item - first) as usize] = now;
        }
        items.clone().for_each(|item| self.met[item as usize] = all);
        if self.timeline.synchronises {
            self.share_in_sub_group(items, Scope::SubGroup);
        }
    }

    fn has_met_since(&self, item: u32, other: u32, time: u64) -> bool {
        let lane = other as usize & ((1 << self.timeline.sub_group_shift) - 1);
        self.met.get(item as usize).is_some_and(|met| time < met[lane].into())
    }

    /// Whether `earlier` happens before what `item` does now.
    pub(super) fn is_ordered(&self, earlier: Stamp, item: u32, memory: Memory) -> bool {
        let (time, sub_group) = (self.timeline.time_of(earlier), self.sub_group_of(item));
        let by_barrier = self.timeline.group_of(earlier) == self.group
            && (earlier.item() == item
                || time < self.ordered[memory as usize]
                || self.sub_group_of(earlier.item()) == sub_group
                    && (time < self.sub_groups[sub_group].ordered[memory as usize]
                        || self.has_met_since(item, earlier.item(), time))
                || self.exhausted);
        by_barrier
            || memory == Memory::Global && self.passed_root_barrier(earlier)
            || self.timeline.synchronises && self.knows_of(earlier, item, memory)
    }

    /// Whether a barrier that did not order this memory stands between `earlier` and now.
    pub(super) fn passed_other_barrier(&self, earlier: Stamp) -> bool {
        self.timeline.group_of(earlier) == self.group && self.timeline.time_of(earlier) < self.floor
    }
}
