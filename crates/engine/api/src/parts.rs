//! The parts of an allocation that a program manages itself: a pool's blocks, or the mappings in reserved addresses.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use parking_lot::RwLock;
use protocol::{Finding, HostStack, Kind, Role};

/// The rule by which an allocation's parts are judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Division {
    /// An access has to stay in the block that its pointer started from.
    Pool,
    /// An access may span mappings, but no gap between them.
    Reservation,
}

/// A block of a pool, or a mapping. One that has been given up stays until another takes its place.
#[derive(Clone, Debug)]
pub struct Part {
    /// As the program sees them, not as offsets.
    pub addresses: Range<u64>,
    /// Always so in a pool.
    pub readable: bool,
    /// Always so in a pool.
    pub writable: bool,
    /// Where it was taken from the pool, or mapped.
    pub made: HostStack,
    /// Where it was given back, or unmapped.
    pub freed: Option<HostStack>,
}

/// What is wrong with an access. A block is given by its first address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PartFault {
    /// It leaves the block that its pointer started from.
    OutsideBlock(u64),
    /// Its pointer starts from a block that has gone back to the pool.
    FreedBlock(u64),
    /// Some of its bytes have no mapping, or one without access.
    Unmapped,
    /// It writes to a mapping that may only be read.
    ReadOnly,
}

/// The parts of one allocation. An engine or a copy asks it about each access.
#[derive(Debug, Default)]
pub struct Parts {
    /// Set by the first part or by the reservation. Until then every access is fine.
    pub division: OnceLock<Division>,
    /// By first address. None overlaps another.
    all: RwLock<BTreeMap<u64, Part>>,
}

fn holding(all: &BTreeMap<u64, Part>, address: u64) -> Option<&Part> {
    all.range(..=address).next_back().map(|(_, part)| part).filter(|part| address < part.addresses.end)
}

impl Parts {
    /// The part, live or not, that holds an address.
    pub fn at(&self, address: u64) -> Option<Part> {
        holding(&self.all.read(), address).cloned()
    }

    /// In order.
    pub fn all(&self) -> Vec<Part> {
        self.all.read().values().cloned().collect()
    }

    /// From the last to the first.
    pub fn overlapping(&self, addresses: &Range<u64>) -> Vec<Part> {
        let all = self.all.read();
        let before_end = all.range(..addresses.end).rev().map(|(_, part)| part);
        before_end.take_while(|part| part.addresses.end > addresses.start).cloned().collect()
    }

    /// Drops whatever it overlaps.
    pub fn put(&self, part: Part) {
        let replaced = self.overlapping(&part.addresses);
        let mut all = self.all.write();
        replaced.iter().for_each(|old| drop(all.remove(&old.addresses.start)));
        all.insert(part.addresses.start, part);
    }

    /// Judges an access through a pointer that was derived from `origin`.
    pub fn judge(&self, origin: u64, bytes: Range<u64>, writes: bool) -> Option<PartFault> {
        let (division, all) = (*self.division.get()?, self.all.read());
        if division == Division::Reservation {
            let mut next = bytes.start;
            while next < bytes.end {
                match holding(&all, next).filter(|part| part.readable && part.freed.is_none()) {
                    None => return Some(PartFault::Unmapped),
                    Some(part) if writes && !part.writable => return Some(PartFault::ReadOnly),
                    Some(part) => next = part.addresses.end,
                }
            }
            return None;
        }
        let holds = |part: &Part| part.addresses.start <= bytes.start && bytes.end <= part.addresses.end;
        // The origin may be the end of one block and the start of the next.
        let ending_there = || holding(&all, origin.wrapping_sub(1)).filter(|part| part.freed.is_none() && holds(part));
        let block = holding(&all, origin)?;
        match block.freed {
            None if holds(block) => None,
            _ if ending_there().is_some() => None,
            None => Some(PartFault::OutsideBlock(block.addresses.start)),
            Some(_) => Some(PartFault::FreedBlock(block.addresses.start)),
        }
    }

    /// The kind of finding, and the words that follow "write of 4 bytes".
    pub fn describe(fault: PartFault, bytes: &Range<u64>) -> (Kind, &'static str) {
        match fault {
            PartFault::OutsideBlock(start) if bytes.start < start => {
                (Kind::OutOfBounds, ", beginning before the start of a pool's block")
            }
            PartFault::OutsideBlock(_) => (Kind::OutOfBounds, ", ending past the end of a pool's block"),
            PartFault::FreedBlock(_) => (Kind::UseAfterFree, " in a block that has gone back to its pool"),
            PartFault::Unmapped => (Kind::InaccessibleMemory, ", at reserved addresses that are not mapped for access"),
            PartFault::ReadOnly => (Kind::ReadOnlyWrite, " in memory that is mapped read-only"),
        }
    }

    /// Adds where the part in question was made and freed.
    #[must_use]
    pub fn explain(&self, finding: Finding, fault: PartFault, bytes: &Range<u64>) -> Finding {
        let (address, made, freed) = match fault {
            PartFault::OutsideBlock(start) | PartFault::FreedBlock(start) => {
                (start, "taken from the pool", "given back")
            }
            PartFault::Unmapped | PartFault::ReadOnly => (bytes.end - 1, "mapped", "unmapped"),
        };
        let Some(part) = self.at(address) else { return finding };
        let (start, size) = (part.addresses.start, part.addresses.end - part.addresses.start);
        let finding = finding.at(Role::Allocation, part.made, format!("{size} bytes, {made} here"));
        let finding = finding.extent(bytes.start.wrapping_sub(start) as i64, bytes.end - bytes.start, size);
        part.freed.into_iter().fold(finding, |finding, stack| finding.at(Role::Free, stack, format!("{freed} here")))
    }
}
