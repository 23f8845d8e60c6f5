//! Counts faults while a launch runs. A million work-items at one instruction are one entry.

use std::collections::hash_map::Entry as Slot;
use std::ops::Range;
use std::sync::Arc;

use ir::{AccessId, Scope, Use, VariableId};
use rustc_hash::FxHashMap;

use crate::memory::{Block, Origin};

/// A group's linear number, and a linear local id.
pub type Item = (u64, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub site: u32,
    pub what: What,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum What {
    Access { access: AccessId, problem: Problem },
    Race { access: AccessId, other: AccessId, same_value: bool },
    Probe,
    Unwritten(Use),
    Divergence,
    BadFormat,
    StackOverflow,
    Interrupted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Problem {
    Outside,
    /// Inside the allocation, but not in the [`engine::SubBuffer`] that it goes through.
    OutsideSubBuffer,
    Misaligned,
    Freed,
    OtherContext,
    ReadOnly,
    Null,
    /// In no memory that the device knows.
    Foreign,
    /// In a variable of a call that has ended.
    Returned,
    /// The program has divided the allocation, so each access has to be judged against the parts.
    Divided,
    Part(engine::PartFault),
}

impl Problem {
    /// What is wrong with any access to an allocation, or with any write.
    pub fn of_allocation(allocation: &engine::Allocation, launch: &engine::Launch) -> Option<Problem> {
        let is_variable = allocation.request.kind == engine::MemoryKind::Variable;
        match () {
            _ if allocation.freed.get().is_some() => Some(Problem::Freed),
            _ if allocation.request.context != launch.context && !is_variable && launch.checks.memory => {
                Some(Problem::OtherContext)
            }
            _ if allocation.parts.division.get().is_some() => Some(Problem::Divided),
            _ => allocation.request.read_only.then_some(Problem::ReadOnly),
        }
    }
}

/// What an access was meant for.
#[derive(Clone, Debug)]
pub enum Subject {
    Block(Arc<Block>),
    /// By its position among the launch's local arrays.
    Local(usize),
    Private(VariableId),
    Arguments,
    Nothing,
}

/// Where the work-items are that did not come to a barrier.
#[derive(Clone, Copy, Debug)]
pub enum Elsewhere {
    Finished,
    Waiting(u32),
    Branch,
}

/// An earlier access that races with the one at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conflict {
    pub access: u32,
    pub group: u64,
    pub item: u32,
    pub distance: Scope,
    /// There is a barrier between the two, but its fence leaves this memory out.
    pub unfenced_barrier: bool,
}

#[derive(Clone, Debug)]
pub enum Detail {
    None,
    Operands(Vec<checks::Operand>),
    Access { subject: Subject, address: u64, offset: i64, bytes: u64 },
    Race { subject: Subject, offset: u64, conflict: Conflict },
    Unwritten { origin: Option<Origin>, read: Option<(AccessId, Subject, u64)> },
    Divergence { group: Scope, arrived: Vec<u32>, expected: Range<u32>, elsewhere: Elsewhere },
}

/// The first work-item's fault stands for all.
#[derive(Debug)]
pub struct Entry {
    pub first: Item,
    pub last: Item,
    pub work_items: u64,
    pub detail: Detail,
    /// The sites of the calls that led there, from the outermost.
    pub callers: Vec<u32>,
    /// The work-items of one group that have been counted.
    counted: (u64, [u64; 16]),
}

impl Entry {
    /// For work-items that were counted elsewhere.
    pub fn new(first: Item, last: Item, work_items: u64, detail: Detail, callers: Vec<u32>) -> Entry {
        Entry { first, last, work_items, detail, callers, counted: (first.0, [0; 16]) }
    }
}

#[derive(Debug, Default)]
pub struct Tally {
    pub entries: FxHashMap<Key, Entry>,
    /// Work-items were stopped because they kept faulting.
    pub retired: bool,
    pub ticks_ran_out: bool,
    /// The launch was ended before all its groups had run.
    pub cut_short: bool,
}

impl Tally {
    pub fn would_show(&self, site: u32, what: What, item: Item) -> bool {
        self.entries.get(&Key { site, what }).is_none_or(|entry| item < entry.first)
    }

    pub fn add(&mut self, key: Key, item: Item, describe: impl FnOnce() -> (Detail, Vec<u32>)) {
        let entry = match self.entries.entry(key) {
            Slot::Vacant(slot) => {
                let (detail, callers) = describe();
                slot.insert(Entry::new(item, item, 0, detail, callers))
            }
            Slot::Occupied(slot) => {
                let entry = slot.into_mut();
                if item < entry.first {
                    (entry.first, (entry.detail, entry.callers)) = (item, describe());
                }
                entry
            }
        };
        entry.last = entry.last.max(item);
        if entry.counted.0 != item.0 {
            entry.counted = (item.0, [0; 16]);
        }
        let (word, bit) = (&mut entry.counted.1[item.1 as usize / 64], 1 << (item.1 % 64));
        entry.work_items += u64::from(*word & bit == 0);
        *word |= bit;
    }

    /// Takes out the entries that are not `known`, which they then become.
    pub fn take_new(&mut self, known: &mut Vec<Key>) -> Tally {
        let entries: FxHashMap<Key, Entry> = self.entries.extract_if(|key, _| !known.contains(key)).collect();
        known.extend(entries.keys());
        Tally { entries, ..Tally::default() }
    }

    pub fn absorb(&mut self, other: Tally) {
        self.retired |= other.retired;
        self.ticks_ran_out |= other.ticks_ran_out;
        for (key, mut entry) in other.entries {
            if let Some(own) = self.entries.remove(&key) {
                let (last, work_items) = (own.last.max(entry.last), own.work_items + entry.work_items);
                entry = Entry { last, work_items, ..if own.first < entry.first { own } else { entry } };
            }
            self.entries.insert(key, entry);
        }
    }
}
