//! Checks accesses against cells, and stamps them.
//!
//! A cell is a list of stamps, from the newest on. That one is its *head*, in the first plane. Most cells have no
//! other, so the other two planes stay untouched. What does not fit into the three goes into a table.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering};

use engine_shared::faults::Conflict;
use ir::Scope;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::fast_path::Apart;
use super::stamp::{CLOSED, ITEM_FIELD, ITEM_STEP, MORE, READ, Stamp, TAGS, TICK_SHIFT};
use super::{Clock, FastPath, Memory, Planes};

pub const MOST_OF_A_CLASS: usize = 16;

/// What matters about an instruction to whether it conflicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class {
    pub writes: bool,
    pub atomic: Option<Scope>,
}

impl Class {
    const READ: Class = Class { writes: false, atomic: None };
    const WRITE: Class = Class { writes: true, atomic: None };

    fn conflicts(self, other: Class, distance: Scope) -> bool {
        (self.writes || other.writes) && self.atomic.min(other.atomic).is_none_or(|scope| scope < distance)
    }

    /// Whether all that conflicts with an access of class `other` conflicts with a later one of this class too.
    /// `alike` says that no scope in the kernel tells their work-items apart.
    fn covers(self, other: Class, alike: bool) -> bool {
        (self.writes || !other.writes) && (self.atomic.is_none() || alike && self.atomic <= other.atomic)
    }
}

type Stamps = SmallVec<[Stamp; 8]>;

/// One work-group's view of the cells.
pub struct Detector<'a> {
    pub clock: Clock,
    /// By access.
    classes: &'a [Class],
    /// Of the scopes of the kernel's atomics.
    narrowest: Scope,
}

/// The stamps beyond the third, by the address of their cell.
type Overflow = FxHashMap<usize, Vec<Stamp>>;

/// In parts, so that threads seldom wait for each other.
static OVERFLOW: [Mutex<Option<Overflow>>; 61] = [const { Mutex::new(None) }; _];
static HAS_OVERFLOWED: AtomicBool = AtomicBool::new(false);

fn with_overflow<T>(planes: &Planes, cell: usize, work: impl FnOnce(&mut Overflow, usize) -> T) -> T {
    let key = planes.stamps[0].start() + 8 * cell;
    if !HAS_OVERFLOWED.load(Ordering::Relaxed) {
        HAS_OVERFLOWED.store(true, Ordering::Relaxed);
    }
    work(OVERFLOW[key / 4096 % OVERFLOW.len()].lock().get_or_insert_default(), key)
}

impl<'a> Detector<'a> {
    pub fn new(clock: Clock, classes: &'a [Class]) -> Detector<'a> {
        Detector {
            clock,
            classes,
            narrowest: classes.iter().filter_map(|class| class.atomic).min().unwrap_or(Scope::System),
        }
    }

    /// After a launch.
    pub fn forget_overflow() {
        if HAS_OVERFLOWED.swap(false, Ordering::Relaxed) {
            OVERFLOW.iter().for_each(|part| *part.lock() = None);
        }
    }

    /// For plain accesses by `items`, if it is the same time for all of them.
    #[inline(always)]
    pub fn fast_path(&self, memory: Memory, items: RangeInclusive<u32>, access: u32) -> Option<FastPath> {
        let (clock, class) = (&self.clock, self.classes[access as usize]);
        let sub_groups = clock.sub_group_of(*items.start())..=clock.sub_group_of(*items.end());
        if class.atomic.is_some() || !clock.is_one_time(sub_groups.clone()) {
            return None;
        }
        let (ordered, oldest) = (clock.ordered[memory as usize], clock.oldest(memory));
        let in_sub_group = match sub_groups.into_inner() {
            (first, last) if first == last => clock.sub_groups[first].ordered[memory as usize],
            _ => 0,
        };
        let closing = if memory == Memory::Local { Apart::SubGroups } else { Apart::WorkGroups };
        Some(FastPath {
            stamp: self.stamp(*items.start(), access).0 & !ITEM_FIELD,
            oldest,
            closed: if clock.has_passed_a_root_barrier() { u64::MAX } else { TAGS | oldest },
            start: clock.stamp_at(0),
            ordered: ordered << TICK_SHIFT,
            ordered_in_sub_group: in_sub_group.max(ordered) << TICK_SHIFT,
            length: 1 << clock.timeline.group_shift << TICK_SHIFT,
            sub_group_field: ITEM_FIELD & !((ITEM_STEP << clock.timeline.sub_group_shift) - 1),
            closing: clock.orders_only_by_barriers().then_some(closing),
        })
    }

    #[inline(always)]
    fn stamp(&self, item: u32, access: u32) -> Stamp {
        Stamp(self.clock.stamp(item, access).0 | if self.classes[access as usize] == Class::READ { READ } else { 0 })
    }

    /// Whether an access would neither race nor need a stamp. This needs no lock.
    #[inline(always)]
    pub fn is_closed(&self, planes: &Planes, memory: Memory, cell: usize, access: u32) -> bool {
        let newest = planes.get(0, cell);
        newest & CLOSED != 0
            && newest & !TAGS >= self.clock.oldest(memory)
            && !self.clock.passed_root_barrier(Stamp(newest & !TAGS))
            && self.classes[Stamp(newest).access() as usize] == self.classes[access as usize]
    }

    /// Checks and stamps one cell. The caller holds its stripe.
    #[inline]
    pub fn touch(
        &self,
        planes: &Planes,
        memory: Memory,
        cell: usize,
        item: u32,
        access: u32,
        found: &mut impl FnMut(Conflict),
    ) {
        let fast_path = self.fast_path(memory, item..=item, access);
        if !fast_path.is_some_and(|fast_path| fast_path.try_cell(planes, cell, fast_path.own(item))) {
            self.touch_any(planes, memory, cell, item, access, found);
        }
    }

    fn touch_any(
        &self,
        planes: &Planes,
        memory: Memory,
        cell: usize,
        item: u32,
        access: u32,
        found: &mut dyn FnMut(Conflict),
    ) {
        let (clock, timeline) = (&self.clock, &self.clock.timeline);
        let (own, class) = (self.stamp(item, access), self.classes[access as usize]);
        let (mut others, mut peers, mut quiet) = (Stamps::new(), Stamps::new(), true);
        for earlier in self.stamps_of(planes, memory, cell) {
            let (theirs, distance) = (self.class_of(earlier), timeline.distance(earlier, own));
            let ordered = clock.is_ordered(earlier, item, memory);
            if !ordered && class.conflicts(theirs, distance) {
                let (group, unfenced_barrier) = (timeline.group_of(earlier), clock.passed_other_barrier(earlier));
                found(Conflict { access: earlier.access(), group, item: earlier.item(), distance, unfenced_barrier });
            }
            quiet &= !class.conflicts(theirs, Scope::Device);
            if !(ordered && class.covers(theirs, !timeline.synchronises || distance <= self.narrowest)) {
                if theirs == class { &mut peers } else { &mut others }.push(earlier);
            }
        }
        peers.push(own);
        let mut closed = false;
        if timeline.synchronises && class != Class::WRITE {
            peers.drain(..peers.len().saturating_sub(MOST_OF_A_CLASS));
        } else if let [first, .., last] = peers[..] {
            let middle = peers[peers.len() - 2];
            let pairs = [[first, middle], [first, last], [middle, last]];
            let [a, b] = pairs.into_iter().max_by_key(|[a, b]| timeline.distance(*a, *b)).unwrap_or([first, last]);
            closed = quiet
                && timeline.distance(a, b) >= if memory == Memory::Local { Scope::WorkGroup } else { Scope::Device };
            peers = [a, b].into_iter().collect();
        }
        others.append(&mut peers);
        self.store(planes, cell, &others, closed);
    }

    fn class_of(&self, stamp: Stamp) -> Class {
        self.classes[stamp.access() as usize]
    }

    /// From the oldest on.
    fn stamps_of(&self, planes: &Planes, memory: Memory, cell: usize) -> Stamps {
        let (oldest, mut stamps) = (self.clock.oldest(memory), Stamps::new());
        for plane in 0..planes.stamps.len() {
            let tagged = planes.get(plane, cell);
            let is_current = tagged & !TAGS >= oldest;
            stamps.extend(is_current.then_some(Stamp(tagged & !TAGS)));
            if tagged & MORE == 0 || plane == 0 && !is_current {
                stamps.reverse();
                return stamps;
            }
        }
        let earliest = with_overflow(planes, cell, |overflow, key| overflow.remove(&key)).unwrap_or_default();
        earliest.into_iter().filter(|stamp| stamp.0 >= oldest).chain(stamps.into_iter().rev()).collect()
    }

    fn store(&self, planes: &Planes, cell: usize, stamps: &[Stamp], closed: bool) {
        let (earliest, latest) = stamps.split_at(stamps.len().saturating_sub(planes.stamps.len()));
        if !earliest.is_empty() {
            with_overflow(planes, cell, |overflow, key| overflow.insert(key, earliest.to_vec()));
        }
        for (plane, stamp) in latest.iter().rev().enumerate() {
            let more = if plane + 1 < stamps.len() { MORE } else { 0 };
            planes.set(plane, cell, stamp.0 | more | if closed && plane == 0 { CLOSED } else { 0 });
        }
    }
}
