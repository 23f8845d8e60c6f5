//! Order that comes from atomics and fences.
//!
//! A release and an acquire synchronise if each one's scope includes the other's work-item. Read-modify-writes
//! continue a release sequence and plain atomic stores end it, as in C++20. Sequential consistency adds no order that
//! matters to races.

use std::ops::Range;

use ir::{Fence, Order, Scope};
use rustc_hash::FxHashMap;

use super::clock::{Item, LEVELS};
use super::stamp::Stamp;
use super::vector_clock::VectorClock;
use super::{Clock, Memory};

fn levels(scope: Scope) -> Range<usize> {
    0..(scope as usize).min(LEVELS)
}

/// What has been released through each atomic object, by level and by the group of that level.
#[derive(Default)]
pub struct Releases(FxHashMap<Object, FxHashMap<(usize, u64), VectorClock>>);

/// An address, and for local memory the group.
type Object = (u64, Option<u64>);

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
        !knows.is_empty() && keys.into_iter().any(|key| self.timeline.time_of(earlier) < knows.time_of(key))
    }

    /// What a work-item has learnt, with what barriers have ordered before it.
    fn past(&self, item: u32) -> VectorClock {
        let (mut past, sub_group) = (self.items[item as usize].knows.clone(), self.sub_group_of(item));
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
            self.items[item as usize].fenced[levels(fence.scope)].fill(past);
        }
    }

    /// A barrier is also an acquire and a release fence of its scope, for all who meet at it.
    pub(super) fn share_knowledge(&mut self, group: Scope, items: impl Iterator<Item = u32> + Clone, fenced: Scope) {
        let Some(first) = items.clone().next() else { return };
        let mut all = VectorClock::default();
        for item in items.clone() {
            self.take_seen(item, fenced.max(group));
            all.absorb(&self.items[item as usize].knows);
        }
        self.items[first as usize].knows = all.clone();
        let past = (fenced > group).then(|| self.past(first));
        for item in items {
            let item = &mut self.items[item as usize];
            item.knows = all.clone();
            if let Some(past) = &past {
                item.fenced[levels(fenced)].fill(past.clone());
            }
        }
    }

    fn object(&self, address: u64, memory: Memory) -> Object {
        (address, (memory == Memory::Local).then_some(self.group))
    }

    fn channel(&self, item: u32, level: usize) -> (usize, u64) {
        (level, [self.group << 10 | self.sub_group_of(item) as u64, self.group, 0][level])
    }

    pub fn atomic_read(&mut self, releases: &Releases, item: u32, at: (u64, Memory), order: Order, scope: Scope) {
        let Some(channels) = releases.0.get(&self.object(at.0, at.1)) else { return };
        for level in levels(scope) {
            if let Some(released) = channels.get(&self.channel(item, level)) {
                let own = &mut self.items[item as usize];
                if order.acquires() { &mut own.knows } else { &mut own.seen[level] }.absorb(released);
            }
        }
    }

    /// Ends the release sequences through an object.
    pub fn atomic_overwrite(&self, releases: &mut Releases, at: (u64, Memory)) {
        releases.0.remove(&self.object(at.0, at.1));
    }

    pub fn atomic_write(&mut self, releases: &mut Releases, item: u32, at: (u64, Memory), order: Order, scope: Scope) {
        let released = order.releases().then(|| self.release(item));
        for level in levels(scope) {
            let published = released.as_ref().unwrap_or(&self.items[item as usize].fenced[level]);
            if !published.is_empty() {
                let channels = releases.0.entry(self.object(at.0, at.1)).or_default();
                channels.entry(self.channel(item, level)).or_default().absorb(published);
            }
        }
    }
}
