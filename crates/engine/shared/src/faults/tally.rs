//! Counts faults while a launch runs. A million work-items at one instruction are one entry.
//!
//! Faults are merged by their site and kind. An entry keeps how many work-items had the fault, the lowest and the
//! highest, and the details of the lowest alone. Each worker has a tally of its own, so counting takes no lock. Merging
//! takes minima, maxima and sums, so the result does not depend on which worker ran which group.
//!
//! No key is lost, but two causes of one kind of fault at one site show as one, with the lowest work-item's details.
//! Only the current group's work-items are remembered as counted, so the count can be too high where groups take turns.

use std::collections::hash_map::Entry as Slot;
use std::ops::Range;
use std::sync::Arc;

use ir::{AccessId, Scope, Use, VariableId};
use protocol::Limits;
use rustc_hash::FxHashMap;

use crate::memory::{Block, Origin};

/// A group's linear number, and a linear local id.
pub type Item = (u64, u32);

/// Faults with the same key make one finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    /// By position in [`crate::Execution::sites`].
    pub site: u32,
    /// What went wrong there.
    pub what: What,
}

/// The kinds of fault that an engine tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum What {
    /// An access was refused, and skipped.
    Access {
        /// A copy has two at one site.
        access: AccessId,
        /// Each reason gets a finding of its own.
        problem: Problem,
    },
    /// An access raced with an earlier one, and was made all the same.
    Race {
        /// The later of the two.
        access: AccessId,
        /// The earlier.
        other: AccessId,
        /// Both write, and the later leaves memory as it is.
        same_value: bool,
        /// Both are by work-items of one sub-group.
        in_sub_group: bool,
    },
    /// A hit of the site's probe, whose rule says what that means.
    Probe,
    /// Unwritten bits were used in that way.
    Unwritten(Use),
    /// Only some of a group reached a barrier or a collective.
    Divergence,
    /// A `printf` that cannot be carried out.
    BadFormat,
    /// A call for which there is no room.
    StackOverflow,
    /// The work-item was in this loop when the launch was told to end.
    Interrupted,
}

/// Why an access is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Problem {
    /// It leaves the memory that its pointer came from.
    Outside,
    /// Inside the allocation, but in its header, or not in the [`engine::SubBuffer`] that it goes through.
    Excluded,
    /// Its address is not a multiple of the alignment that its instruction claims.
    Misaligned,
    /// Its allocation has been freed.
    Freed,
    /// Its allocation belongs to another context than the launch.
    OtherContext,
    /// Its allocation is not among those that the launch's [`engine::Residency`] covers.
    NotResident,
    /// It writes to constant memory, or to the argument block.
    ReadOnly,
    /// An atomic changes host memory, which the device's profile does not allow.
    HostAtomic,
    /// Its pointer is null, or its address in the first pages.
    Null,
    /// In no memory that the device knows.
    Foreign,
    /// In a variable of a call that has ended.
    Returned,
    /// The program has divided the allocation, so each access has to be judged against the parts.
    Divided,
    /// What that judgement has found.
    Part(engine::PartFault),
}

impl Problem {
    /// What is wrong with any access to an allocation, or with those that it [applies to](Problem::applies_to).
    pub fn of_allocation(allocation: &engine::Allocation, launch: &engine::Launch, limits: &Limits) -> Option<Problem> {
        let is_variable = allocation.request.kind == engine::MemoryKind::Variable;
        match () {
            _ if allocation.freed.get().is_some() => Some(Problem::Freed),
            _ if allocation.request.context != launch.context && !is_variable && launch.checks.memory => {
                Some(Problem::OtherContext)
            }
            _ if launch.checks.memory && launch.residency.as_ref().is_some_and(|it| !it.covers(allocation)) => {
                Some(Problem::NotResident)
            }
            _ if allocation.parts.division.get().is_some() => Some(Problem::Divided),
            _ if allocation.request.read_only => Some(Problem::ReadOnly),
            _ => (allocation.request.kind == engine::MemoryKind::Host && !limits.host_atomics && launch.checks.memory)
                .then_some(Problem::HostAtomic),
        }
    }

    /// Whether an access with only this problem is still made, so that the program gets the answer of a lenient GPU.
    pub fn leaves_memory_usable(self, allocation: Option<&engine::Allocation>) -> bool {
        // The wrong context, or a lack of residency, hides whatever else is wrong with an allocation.
        let is_plain = |it: &engine::Allocation| it.parts.division.get().is_none() && !it.request.read_only;
        self == Problem::Misaligned
            || matches!(self, Problem::OtherContext | Problem::NotResident) && allocation.is_some_and(is_plain)
    }

    /// Whether an allocation's problem keeps an access from it.
    #[inline]
    pub fn applies_to(self, access: &ir::Access) -> bool {
        match self {
            Problem::ReadOnly => access.writes(),
            Problem::HostAtomic => access.writes() && access.atomic_scope().is_some(),
            _ => true,
        }
    }
}

/// What an access was meant for.
#[derive(Clone, Debug)]
pub enum Subject {
    /// An allocation, live or freed.
    Block(Arc<Block>),
    /// By its position among the launch's local arrays.
    Local(usize),
    /// A variable of a function that has not returned.
    Private(VariableId),
    /// The argument block.
    Arguments,
    /// Its pointer leads to no memory.
    Nothing,
}

/// Where the work-items are that did not come to a barrier.
#[derive(Clone, Copy, Debug)]
pub enum Elsewhere {
    /// They have returned from the kernel.
    Finished,
    /// They wait at that other site.
    Waiting(u32),
    /// They are masked out, which does not tell where they are going.
    Branch,
    /// They are at the same site, in another iteration or call.
    Later,
}

/// An earlier access that races with the one at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// Its instruction.
    pub access: u32,
    /// The linear number of its work-group.
    pub group: u64,
    /// The linear local id of its work-item.
    pub item: u32,
    /// The narrowest scope that holds both work-items.
    pub distance: Scope,
    /// There is a barrier between the two, but its fence leaves this memory out.
    pub unfenced_barrier: bool,
}

/// What is kept of the one fault that a finding shows. It goes with the [`What`] of the same name.
#[derive(Clone, Debug)]
pub enum Detail {
    /// The key says it all.
    None,
    /// Those of a probe.
    Operands(Vec<checks::Operand>),
    /// Where a refused access was going.
    Access {
        /// The memory that its pointer came from.
        subject: Subject,
        /// As the kernel computed it.
        address: u64,
        /// From the start of the subject, or else from where the pointer started.
        offset: i64,
        /// Its length.
        bytes: u64,
    },
    /// Where a race was, and with whom.
    Race {
        /// The memory that both touched.
        subject: Subject,
        /// Of the cell in which they met.
        offset: u64,
        /// The earlier access.
        conflict: Conflict,
    },
    /// The best guess at where unwritten bits came from.
    Unwritten {
        /// The memory that never had a value.
        origin: Option<Origin>,
        /// The load that took them from memory, with its subject and offset.
        read: Option<(AccessId, Subject, u64)>,
    },
    /// Who came to a barrier, and who should have.
    Divergence {
        /// A sub-group or a work-group.
        group: Scope,
        /// Linear local ids, in rising order.
        arrived: Vec<u32>,
        /// Those of the whole group.
        expected: Range<u32>,
        /// What the others are doing.
        elsewhere: Elsewhere,
    },
}

/// The first work-item's fault stands for all.
#[derive(Debug)]
pub struct Entry {
    /// The lowest of the work-items.
    pub first: Item,
    /// The highest.
    pub last: Item,
    /// Each counts once, however often it has faulted, unless groups took turns meanwhile.
    pub work_items: u64,
    /// That of `first`.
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

/// The faults of a launch, or of one worker's share of it.
#[derive(Debug, Default)]
pub struct Tally {
    /// In no order.
    pub entries: FxHashMap<Key, Entry>,
    /// Work-items were stopped because they kept faulting.
    pub retired: bool,
    /// A group passed more barriers than the race detector can count.
    pub ticks_ran_out: bool,
    /// The launch was ended before all its groups had run.
    pub cut_short: bool,
}

impl Tally {
    /// Whether a fault of this work-item would be the one to show, so that its detail is worth finding.
    pub fn would_show(&self, site: u32, what: What, item: Item) -> bool {
        self.entries.get(&Key { site, what }).is_none_or(|entry| item < entry.first)
    }

    /// Counts a work-item. `describe` gives the detail and the callers, and is asked only for the lowest so far.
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

    /// Takes in the tally of other groups.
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
