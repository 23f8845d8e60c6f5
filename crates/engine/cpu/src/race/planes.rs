//! Memory for cells. Each of a cell's three stamps is in a plane of its own, so a plane that is not needed stays
//! untouched. Stamps of earlier launches are recognised by their ticks, so all launches share one arena unwiped.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use sys::mapping::{Bytes, Mapping};

use super::stamp::TICK_BITS;

const PLANE_BYTES: usize = 1 << 40;
/// Cells under one lock.
pub const STRIPE: usize = 2048;

/// The cells of one allocation or local array.
#[derive(Clone, Copy, Debug)]
pub struct Planes {
    pub stamps: [Bytes; 3],
    /// A cell covers two to this many bytes.
    pub shift: u32,
    /// Whether several threads use them.
    pub shared: bool,
}

impl Planes {
    pub fn bytes_in_each(size: usize, shift: u32) -> usize {
        (size.div_ceil(1 << shift) * 8).next_multiple_of(64)
    }

    /// The cells at `offset` in three planes that follow each other in `memory`.
    pub fn carve(memory: Bytes, offset: usize, size: usize, shift: u32, shared: bool) -> Planes {
        let plane =
            |number: usize| memory.slice(number * (memory.len() / 3) + offset, Planes::bytes_in_each(size, shift));
        Planes { stamps: [0, 1, 2].map(plane), shift, shared }
    }

    #[inline(always)]
    pub fn get(&self, plane: usize, cell: usize) -> u64 {
        self.stamps[plane].element(cell)
    }

    #[inline(always)]
    pub fn set(&self, plane: usize, cell: usize, stamp: u64) {
        self.stamps[plane].set_element(cell, stamp);
    }

    /// Keeps other threads from the stripe of `cell`, so that two accesses at one moment cannot miss each other.
    #[inline(always)]
    pub fn lock(&self, cell: usize) -> Option<StripeGuard> {
        self.shared.then(|| StripeGuard::take(self.lock_number(cell)))
    }

    /// Scattered cells miss the cache, and several misses can be under way at once.
    #[inline(always)]
    pub fn prefetch(&self, cell: usize) {
        self.stamps[0].prefetch(cell * 8);
        if self.shared {
            sys::x86::prefetch(LOCKS[self.lock_number(cell)].0.as_ptr() as usize);
        }
    }

    /// Always in one order, so that two threads cannot wait for each other.
    #[inline(always)]
    pub fn lock_both(&self, first: usize, last: usize) -> [Option<StripeGuard>; 2] {
        if !self.shared {
            return [None, None];
        }
        let (a, b) = (self.lock_number(first), self.lock_number(last));
        [Some(StripeGuard::take(a.min(b))), (a != b).then(|| StripeGuard::take(a.max(b)))]
    }

    #[inline(always)]
    fn lock_number(&self, cell: usize) -> usize {
        (self.stamps[0].start() / 8 + cell) / STRIPE % LOCKS.len()
    }
}

#[repr(align(64))]
struct Lock(AtomicBool);

static LOCKS: [Lock; 4096] = [const { Lock(AtomicBool::new(false)) }; _];

impl StripeGuard {
    #[inline(always)]
    fn take(number: usize) -> StripeGuard {
        let lock = &LOCKS[number].0;
        while lock.swap(true, Ordering::Acquire) {
            if (0..1000).all(|_| lock.load(Ordering::Relaxed)) {
                std::thread::yield_now();
            }
        }
        StripeGuard(lock)
    }
}

pub struct StripeGuard(&'static AtomicBool);

impl Drop for StripeGuard {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Release);
    }
}

/// Holds the stripe of one cell after another, and keeps it for as long as they share it.
#[derive(Default)]
pub struct Stripes(Option<(usize, StripeGuard)>);

impl Stripes {
    #[inline(always)]
    pub fn hold(&mut self, planes: &Planes, cell: usize) {
        if self.0.as_ref().is_none_or(|(stripe, _)| *stripe != cell / STRIPE) {
            self.0 = None;
            self.0 = Some((cell / STRIPE, StripeGuard::take(planes.lock_number(cell))));
        }
    }
}

pub struct Arena {
    mapping: &'static Mapping,
    used: AtomicUsize,
    next_tick: u64,
}

impl Arena {
    pub fn new() -> std::io::Result<Arena> {
        let mapping = Mapping::private(3 * PLANE_BYTES)?.leak();
        // Scattered accesses to many cells would otherwise spend their time in page tables.
        (0..2).for_each(|plane| mapping.prefer_huge_pages(plane * PLANE_BYTES + (4 << 20)..(plane + 1) * PLANE_BYTES));
        Ok(Arena { mapping, used: AtomicUsize::new(0), next_tick: 1 })
    }

    /// Gives a launch the whole arena, and the first of that many ticks.
    pub fn begin(&mut self, ticks: u64) -> u64 {
        if self.next_tick + ticks >= 1 << TICK_BITS {
            self.mapping.discard(0..self.mapping.len());
            self.next_tick = 1;
        }
        *self.used.get_mut() = 0;
        self.next_tick += ticks;
        self.next_tick - ticks
    }

    pub fn take(&self, size: usize, shift: u32, shared: bool) -> Option<Planes> {
        let bytes = Planes::bytes_in_each(size, shift).next_multiple_of(8 * STRIPE);
        let offset = self.used.fetch_add(bytes, Ordering::Relaxed);
        let all = self.mapping.bytes(0..self.mapping.len());
        (offset + bytes <= PLANE_BYTES).then(|| Planes::carve(all, offset, size, shift, shared))
    }
}
