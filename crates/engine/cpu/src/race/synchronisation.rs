//! Order that comes from atomics and fences.
//!
//! A release and an acquire synchronise if each one's scope includes the other's work-item. Read-modify-writes
//! continue a release sequence and plain atomic stores end it, as in C++20. Sequential consistency adds no order that
//! matters to races.

use std::ops::Range;
use std::sync::OnceLock;

use ir::{Fence, Order, Scope};
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use super::clock::{Item, LEVELS};
use super::stamp::Stamp;
use super::vector_clock::VectorClock;
use super::{Clock, Memory};

fn levels(scope: Scope) -> Range<usize> {
    0..(scope as usize).min(LEVELS)
}

/// What has been released through each atomic object of a launch. It is in parts, so that threads seldom wait.
#[derive(Default)]
pub struct Releases(OnceLock<Box<[Mutex<Part>; PARTS]>>);

const PARTS: usize = 61;

type Part = FxHashMap<Object, Channels>;

/// An address, and for local memory the group.
type Object = (u64, Option<u64>);

/// By level and by the group of that level.
type Channels = FxHashMap<(usize, u64), VectorClock>;

/// One object's releases. Whoever holds them from before an atomic's access until after its stamp sees them in the
/// order of the object's values.
pub struct Held<'a> {
    object: Object,
    part: MutexGuard<'a, Part>,
}

impl Held<'_> {
    /// Ends the release sequences through the object.
    pub fn overwrite(&mut self) {
        self.part.remove(&self.object);
    }
}

/// Keys of [`VectorClock`]: for each group, itself and its sub-groups in each memory, and its work-items.
fn group_key(group: u64, memory: Memory) -> u64 {
    group << 13 | 1 << 12 | memory as u64
}

fn sub_group_key(group: u64, sub_group: usize, memory: Memory) -> u64 {
    group << 13 | 1 << 11 | (sub_group as u64) << 1 | memory as u64
}

fn item_key(group: u64, item: u32) -> u64 {
    group << 13 | u64::from(item)
}

impl Clock {
    pub(super) fn knows_of(&self, earlier: Stamp, item: u32, memory: Memory) -> bool {
        let (group, knows) = (self.timeline.group_of(earlier), &self.items[item as usize].knows);
        let sub_group = sub_group_key(group, self.sub_group_of(earlier.item()), memory);
        let keys = [item_key(group, earlier.item()), sub_group, group_key(group, memory)];
        let has = |knows: &VectorClock| keys.into_iter().any(|key| self.timeline.time_of(earlier) < knows.time_of(key));
        has(knows) || has(&self.common.knows)
    }

    fn inform(&mut self, item: u32) -> &mut Item {
        let entry = &mut self.items[item as usize];
        if !std::mem::replace(&mut entry.is_listed, true) {
            self.informed.push(item);
        }
        entry
    }

    /// What a work-item has learnt, with what barriers have ordered before it.
    fn past(&self, item: u32) -> VectorClock {
        let (mut past, sub_group) = (self.items[item as usize].knows.clone(), self.sub_group_of(item));
        past.absorb(&self.common.knows);
        for memory in [Memory::Local, Memory::Global] {
            past.learn(group_key(self.group, memory), self.ordered[memory as usize]);
            past.learn(
                sub_group_key(self.group, sub_group, memory),
                self.sub_groups[sub_group].ordered[memory as usize],
            );
        }
        let first = (sub_group as u32) << self.timeline.sub_group_shift;
        for (other, time) in (first..).zip(self.met.get(item as usize).into_iter().flatten()) {
            past.learn(item_key(self.group, other), (*time).into());
        }
        past
    }

    fn release(&mut self, item: u32) -> VectorClock {
        let (mut past, now) = (self.past(item), self.advance(item));
        // With no ticks left, everything that the work-item does counts as released.
        past.learn(item_key(self.group, item), if self.exhausted { u64::MAX } else { now });
        past
    }

    fn take_seen(&mut self, item: u32, scope: Scope) {
        let Item { knows, seen, .. } = &mut self.items[item as usize];
        levels(scope).for_each(|level| knows.absorb(&std::mem::take(&mut seen[level])));
    }

    pub fn fence(&mut self, item: u32, fence: Fence) {
        if fence.order.acquires() {
            self.take_seen(item, fence.scope);
        }
        if fence.order.releases() {
            let past = self.release(item);
            self.inform(item).fenced[levels(fence.scope)].fill(past);
        }
    }

    /// A barrier is also an acquire and a release fence of its scope, for all who meet at it.
    pub(super) fn share_in_work_group(&mut self, fenced: Scope) {
        for position in 0..self.informed.len() {
            let item = self.informed[position];
            self.take_seen(item, fenced.max(Scope::WorkGroup));
            self.common.knows.absorb(&std::mem::take(&mut self.items[item as usize].knows));
        }
        if fenced > Scope::WorkGroup {
            let past = self.past(0);
            self.common.fenced.fill(past);
            self.informed.iter().for_each(|item| self.items[*item as usize].fenced = Default::default());
        }
    }

    /// As [`Clock::share_in_work_group`], for some or all of a sub-group.
    pub(super) fn share_in_sub_group(&mut self, items: impl Iterator<Item = u32> + Clone, fenced: Scope) {
        let Some(first) = items.clone().next() else { return };
        let mut all = VectorClock::default();
        for item in items.clone().filter(|_| !self.informed.is_empty()) {
            let Item { knows, seen, .. } = &mut self.items[item as usize];
            all.absorb(knows);
            levels(fenced.max(Scope::SubGroup)).for_each(|level| all.absorb(&std::mem::take(&mut seen[level])));
        }
        if !all.is_empty() {
            items.clone().for_each(|item| self.inform(item).knows = all.clone());
        }
        if fenced > Scope::SubGroup {
            let past = self.past(first);
            items.for_each(|item| self.inform(item).fenced[levels(fenced)].fill(past.clone()));
        }
    }

    /// Waits until no other thread is at the atomic object.
    pub fn hold<'a>(&self, releases: &'a Releases, address: u64, memory: Memory) -> Held<'a> {
        let group = (memory == Memory::Local).then_some(self.group);
        let parts = releases.0.get_or_init(|| Box::new(std::array::from_fn(|_| Mutex::default())));
        let part = &parts[(address / 4).wrapping_add(group.unwrap_or(0)) as usize % PARTS];
        Held { object: (address, group), part: part.lock() }
    }

    fn channel(&self, item: u32, level: usize) -> (usize, u64) {
        (level, [self.group << 10 | self.sub_group_of(item) as u64, self.group, 0][level])
    }

    pub fn atomic_read(&mut self, held: &Held, item: u32, order: Order, scope: Scope) {
        let Some(channels) = held.part.get(&held.object) else { return };
        for level in levels(scope) {
            if let Some(released) = channels.get(&self.channel(item, level)) {
                let own = self.inform(item);
                if order.acquires() { &mut own.knows } else { &mut own.seen[level] }.absorb(released);
            }
        }
    }

    pub fn atomic_write(&mut self, held: &mut Held, item: u32, order: Order, scope: Scope) {
        let released = order.releases().then(|| self.release(item));
        for level in levels(scope) {
            let fenced = [&self.items[item as usize], &self.common].map(|whose| &whose.fenced[level]);
            if let Some(published) = released.iter().chain(fenced).find(|clock| !clock.is_empty()) {
                let channels = held.part.entry(held.object).or_default();
                channels.entry(self.channel(item, level)).or_default().absorb(published);
            }
        }
    }
}
