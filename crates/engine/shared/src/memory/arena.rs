//! Addresses for allocations.
//!
//! Each allocation sits in the middle of a slot at least twice its size, so a pointer that is somewhat outside still
//! leads to it, by arithmetic alone. Slots come in classes, each four times the size of the last, and each class has a
//! range of addresses to itself. Only pages that are touched take memory.
//!
//! The program sees the public view. Kernels and copies use a second view, which stays open when the public pages are
//! protected.
//!
//! A freed slot keeps its block, and waits behind [`QUARANTINE`] others of its class before it is used again, unless
//! the class has no fresh one left. A use after that goes unnoticed.
//!
//! Pages with two views stay shared with a forked child, as those of a discrete GPU's driver do. So a child gives each
//! of its own allocations new pages, and either side lets go of pages that the other may use instead of wiping them.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use engine::{CAPTURED_ADDRESSES, HostAccess};
use parking_lot::RwLock;
use sys::fork::{Era, Process};
use sys::mapping::{Bytes, Mapping, PAGE};
use sys::memory::Protection;
use sys::sharing::SharedFile;

const CLASSES: usize = 12;
const CLASS_BITS: u32 = 38;
const LENGTH: usize = CLASSES << CLASS_BITS;
const SMALLEST_SLOT_BITS: u32 = 16;
const FIRST_CLASS_WITH_HUGE_PAGES: usize = 4;
/// How many freed slots of one size keep their history before the oldest is used again.
const QUARANTINE: usize = 4096;

#[derive(Debug)]
pub struct Arena<T> {
    public: Mapping,
    data: Mapping,
    /// One byte for each of `data`, with a set bit for each written one.
    shadow: Mapping,
    host_visible: bool,
    /// Whether the public view has the same pages as the second one.
    has_twin: bool,
    maker: Process,
    classes: [RwLock<Class<T>>; CLASSES],
}

#[derive(Debug)]
struct Class<T> {
    /// Only a replay leaves slots out.
    blocks: Vec<Option<Arc<T>>>,
    freed: VecDeque<usize>,
}

impl<T> Class<T> {
    fn put(&mut self, slot: usize, block: &Arc<T>) {
        self.blocks.resize(self.blocks.len().max(slot + 1), None);
        self.blocks[slot] = Some(block.clone());
    }
}

/// Where one allocation lies.
#[derive(Clone, Debug)]
pub struct Placement {
    /// The pointer that the program gets.
    pub address: u64,
    /// The public addresses that lead to this allocation.
    pub claim: Range<u64>,
    /// The same bytes in the second view.
    pub data: Bytes,
    /// Of the same length. It means something only while [`Block::shadow`](super::Block::shadow) gives it.
    pub shadow: Bytes,
    era: Era,
}

fn slot_bits(class: usize) -> u32 {
    SMALLEST_SLOT_BITS + 2 * class as u32
}

fn fits(class: usize, size: u64, align: u64) -> bool {
    size <= 1 << (slot_bits(class) - 1) && align <= 1 << (slot_bits(class) - 2)
}

/// Room for the public views of two arenas at [`CAPTURED_ADDRESSES`], if nothing else is there.
pub fn fixed_places() -> Option<[Mapping; 2]> {
    const _: () = assert!(CAPTURED_ADDRESSES.start + 2 * LENGTH as u64 == CAPTURED_ADDRESSES.end);
    let place = |number: usize| Mapping::private_at(CAPTURED_ADDRESSES.start as usize + number * LENGTH, LENGTH).ok();
    Some([place(0)?, place(1)?])
}

impl<T> Arena<T> {
    /// The public view takes the addresses of `place`, if there is one.
    pub fn new(host_visible: bool, for_debugger: bool, place: Option<Mapping>) -> io::Result<Arena<T>> {
        let (public, data) = if host_visible {
            Mapping::twice(LENGTH)?
        } else if for_debugger {
            // A debugger reads through the protection.
            let (public, data) = Mapping::twice(LENGTH)?;
            public.protect(0..LENGTH, Protection::None)?;
            (public, data)
        } else {
            (Mapping::inaccessible(LENGTH)?, Mapping::private(LENGTH)?)
        };
        let public = match place {
            Some(place) => public.moved_over(place)?,
            None => public,
        };
        let shadow = Mapping::private(LENGTH)?;
        for mapping in [&data, &shadow] {
            mapping.prefer_huge_pages(FIRST_CLASS_WITH_HUGE_PAGES << CLASS_BITS..LENGTH);
        }
        let classes = std::array::from_fn(|_| RwLock::new(Class { blocks: Vec::new(), freed: VecDeque::new() }));
        let (has_twin, maker) = (host_visible || for_debugger, Process::owner_of_memory());
        Ok(Arena { public, data, shadow, host_visible, has_twin, maker, classes })
    }

    pub fn insert(&'static self, size: u64, align: u64, make: impl FnOnce(Placement) -> T) -> Option<Arc<T>> {
        for number in (0..CLASSES).filter(|class| fits(*class, size, align)) {
            let bits = slot_bits(number);
            let mut class = self.classes[number].write();
            let fresh = class.blocks.len() < 1 << (CLASS_BITS - bits) && class.freed.len() < QUARANTINE;
            let Some(slot) = (if fresh { Some(class.blocks.len()) } else { class.freed.pop_front() }) else {
                continue;
            };
            let start = (number << CLASS_BITS) + (slot << bits);
            if self.has_twin && !self.maker.owns_memory() {
                self.renew(start..start + (1 << bits)).ok()?;
            } else if !fresh && self.host_visible {
                self.public.protect(start..start + (1 << bits), Protection::ReadWrite).ok()?;
            }
            let block = Arc::new(make(self.placement(number, slot, size, align)));
            class.put(slot, &block);
            return Some(block);
        }
        None
    }

    /// The same at an address that [`Arena::insert`] can give, in a slot that has never been used.
    pub fn insert_at(
        &'static self,
        address: u64,
        size: u64,
        align: u64,
        make: impl FnOnce(Placement) -> T,
    ) -> Option<Arc<T>> {
        let (number, slot) = Self::class_and_slot(self.offset(address));
        let mut class = self.classes.get(number).filter(|_| fits(number, size, align))?.write();
        let placement = self.placement(number, slot, size, align);
        let is_free = class.blocks.get(slot).is_none_or(Option::is_none);
        let block = (is_free && placement.address == address).then(|| Arc::new(make(placement)))?;
        class.put(slot, &block);
        Some(block)
    }

    fn placement(&'static self, class: usize, slot: usize, size: u64, align: u64) -> Placement {
        let bits = slot_bits(class);
        let claim_start = (self.public.start() + (class << CLASS_BITS) + (slot << bits)) as u64;
        let address = (claim_start + (1 << (bits - 2))).next_multiple_of(align.max(1));
        let own = self.offset(address)..self.offset(address) + size as usize;
        Placement {
            address,
            claim: claim_start..claim_start + (1 << bits),
            data: self.data.bytes(own.clone()),
            shadow: self.shadow.bytes(own),
            era: Era::now(),
        }
    }

    /// Drops the bytes. The block stays findable until its slot is used again.
    pub fn release(&self, placement: &Placement) {
        let slot = self.offset(placement.claim.start)..self.offset(placement.claim.end);
        if !self.is_inherited(placement) {
            self.wipe(&self.data, placement, placement.data);
        } else if self.renew(slot.clone()).is_err() {
            return;
        }
        if self.host_visible {
            // At the system's limit of protected ranges, the host's use of this memory goes unnoticed.
            let _ = self.public.protect(slot.clone(), Protection::None);
        }
        let (class, slot) = Self::class_and_slot(slot.start);
        self.classes[class].write().freed.push_back(slot);
    }

    fn is_inherited(&self, placement: &Placement) -> bool {
        self.has_twin && placement.era.may_have_heirs()
    }

    fn renew(&self, slot: Range<usize>) -> io::Result<()> {
        self.data.renew(slot.clone(), Some(&self.public))?;
        if self.host_visible { Ok(()) } else { self.public.protect(slot, Protection::None) }
    }

    /// For a forked child, in which no command of its parent's will ever open a page.
    pub fn open_all(&self) {
        if self.host_visible {
            let _ = self.public.protect(0..self.public.len(), Protection::ReadWrite);
        }
    }

    /// Puts a file behind both views of an allocation, which always starts a page.
    pub fn share(&self, placement: &Placement, file: &SharedFile) -> io::Result<()> {
        let start = self.offset(placement.address);
        // The pages of two views would outlast both. Other threads may read them until they are replaced.
        let is_ours = self.has_twin && !self.is_inherited(placement);
        let former = is_ours.then(|| self.data.alias(start..start + placement.data.len())).transpose()?;
        self.data.show_file(start, file, Protection::ReadWrite)?;
        if self.has_twin {
            self.public.show_file(
                start,
                file,
                if self.host_visible { Protection::ReadWrite } else { Protection::None },
            )?;
        }
        former.inspect(|former| former.discard(0..former.len()));
        Ok(())
    }

    /// Lets go of the file, whose bytes stay as they are for other processes.
    pub fn unshare(&self, placement: &Placement) -> io::Result<()> {
        let own = self.offset(placement.address)..self.offset(placement.address) + placement.data.len();
        self.data.renew(own.clone(), self.has_twin.then_some(&self.public))?;
        self.public.protect(own, Protection::None)
    }

    pub fn discard_shadow(&self, placement: &Placement) {
        self.wipe(&self.shadow, placement, placement.shadow);
    }

    /// Zeroing a little memory is quicker than giving it back, and the quarantine bounds what that keeps.
    fn wipe(&self, mapping: &Mapping, placement: &Placement, bytes: Bytes) {
        if bytes.len() <= PAGE && !self.host_visible {
            bytes.fill(0);
        } else {
            mapping.discard(self.offset(placement.claim.start)..self.offset(placement.claim.end));
        }
    }

    pub fn set_host_access(&self, placement: &Placement, access: HostAccess) {
        let flags = match access {
            HostAccess::None => Protection::None,
            HostAccess::Read => Protection::Read,
            HostAccess::ReadWrite => Protection::ReadWrite,
        };
        if self.host_visible {
            // Whole slots, so that neighbours with one protection merge into one range.
            let _ = self.public.protect(self.offset(placement.claim.start)..self.offset(placement.claim.end), flags);
        }
    }

    pub fn find(&self, address: u64) -> Option<Arc<T>> {
        let offset = self.offset(address);
        if offset >= self.public.len() {
            return None;
        }
        let (class, slot) = Self::class_and_slot(offset);
        self.classes[class].read().blocks.get(slot)?.clone()
    }

    pub fn all(&self) -> impl Iterator<Item = Arc<T>> {
        self.classes.iter().flat_map(|class| class.read().blocks.clone()).flatten()
    }

    fn offset(&self, address: u64) -> usize {
        (address as usize).wrapping_sub(self.public.start())
    }

    fn class_and_slot(offset: usize) -> (usize, usize) {
        let class = offset >> CLASS_BITS;
        (class, (offset & ((1 << CLASS_BITS) - 1)) >> slot_bits(class))
    }
}
