//! Checks accesses against cells, and stamps them.
//!
//! A *simple* cell has a plain write in its first plane and a plain read in its second; whole runs of those are
//! handled as vectors. A *mixed* cell is a list, with its newest stamp in the second plane.

use std::ops::RangeInclusive;

use engine_shared::faults::Conflict;
use ir::Scope;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::stamp::{CLOSED, ITEM_FIELD, MIXED, Stamp, TAGS};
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

static OVERFLOW: parking_lot::Mutex<Option<Overflow>> = parking_lot::Mutex::new(None);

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
        *OVERFLOW.lock() = None;
    }

    /// For plain accesses by `items`, if it is the same time for all of them.
    #[inline(always)]
    pub fn fast_path(&self, memory: Memory, items: RangeInclusive<u32>, access: u32) -> Option<FastPath> {
        let (clock, class) = (&self.clock, self.classes[access as usize]);
        if class.atomic.is_some() || !clock.is_one_time(items.clone()) {
            return None;
        }
        Some(FastPath {
            writes: class.writes,
            stamp: clock.stamp(*items.start(), access).0 & !ITEM_FIELD,
            oldest: clock.oldest(memory) as i64,
            start: clock.stamp_at(0) as i64,
            ordered: clock.stamp_at(clock.ordered[memory as usize]) as i64,
            end: clock.stamp_at(1 << clock.timeline.group_shift) as i64,
        })
    }

    /// Whether an access would neither race nor need a stamp. This needs no lock.
    #[inline(always)]
    pub fn is_closed(&self, planes: &Planes, memory: Memory, cell: usize, access: u32) -> bool {
        let newest = planes.get(1, cell);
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
        if !self.fast_path(memory, item..=item, access).is_some_and(|fast_path| fast_path.try_cell(planes, cell, item))
        {
            self.touch_mixed(planes, memory, cell, item, access, found);
        }
    }

    fn touch_mixed(
        &self,
        planes: &Planes,
        memory: Memory,
        cell: usize,
        item: u32,
        access: u32,
        found: &mut dyn FnMut(Conflict),
    ) {
        let (clock, timeline) = (&self.clock, &self.clock.timeline);
        let (own, class) = (clock.stamp(item, access), self.classes[access as usize]);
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

    fn stamps_of(&self, planes: &Planes, memory: Memory, cell: usize) -> Stamps {
        let (oldest, second) = (self.clock.oldest(memory), planes.get(1, cell));
        let mut stamps = Stamps::new();
        stamps.push(Stamp(planes.get(0, cell)));
        if second & MIXED != 0 && second & !TAGS >= oldest {
            let third = planes.get(2, cell);
            stamps.push(Stamp(third & !TAGS));
            if third & MIXED != 0 {
                let key = planes.stamps[0].start() + 8 * cell;
                stamps.extend(OVERFLOW.lock().as_mut().and_then(|overflow| overflow.remove(&key)).unwrap_or_default());
            }
        }
        stamps.push(Stamp(second & !TAGS));
        stamps.retain(|stamp| stamp.0 >= oldest);
        stamps
    }

    fn store(&self, planes: &Planes, cell: usize, stamps: &[Stamp], closed: bool) {
        let is = |stamp: Stamp, class: Class| self.class_of(stamp) == class;
        let (first, second) = match *stamps {
            [write] if is(write, Class::WRITE) => (write.0, 0),
            [read] if is(read, Class::READ) => (0, read.0),
            [write, read] if is(write, Class::WRITE) && is(read, Class::READ) => (write.0, read.0),
            [ref earlier @ .., newest] => {
                let mut third = earlier.get(1).map_or(0, |stamp| stamp.0);
                if let Some(rest) = earlier.get(2..).filter(|rest| !rest.is_empty()) {
                    OVERFLOW.lock().get_or_insert_default().insert(planes.stamps[0].start() + 8 * cell, rest.to_vec());
                    third |= MIXED;
                }
                if planes.get(2, cell) != third {
                    planes.set(2, cell, third);
                }
                (earlier.first().map_or(0, |stamp| stamp.0), newest.0 | MIXED | if closed { CLOSED } else { 0 })
            }
            [] => (0, 0),
        };
        planes.set(0, cell, first);
        planes.set(1, cell, second);
    }
}
