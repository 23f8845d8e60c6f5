//! Watches ordinary memory that a pending copy names.
//!
//! Pages that lie wholly inside are protected. The edges share their pages with the heap and the stack, which have
//! to stay usable, so their bytes are remembered and compared: that finds writes, but not their line.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use sys::fork::{self, Visit};
use sys::memory::{self, PAGE, Protection, is_writable};

/// What a copy will do with ordinary memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyEnd {
    /// The host may still read it.
    Source,
    /// The host may not touch it.
    Destination,
}

/// While it lives, a conflicting access to a whole page reaches [`Observer::fault`](crate::Observer::fault).
/// Guards may overlap.
#[derive(Debug)]
pub struct Guard(usize);

struct Watched {
    id: usize,
    range: Range<u64>,
    end: CopyEnd,
    /// Empty if the memory is read-only anyway.
    pages: Range<u64>,
    /// Where [`LISTED`] has them.
    listed: Option<&'static [AtomicU64; 2]>,
    edges: [(Range<u64>, Vec<u8>); 2],
    written: Option<Range<u64>>,
}

struct Guards {
    watched: Vec<Watched>,
    opened: Vec<Range<u64>>,
    next_id: usize,
}

static GUARDS: Mutex<Guards> = Mutex::new(Guards { watched: Vec::new(), opened: Vec::new(), next_id: 0 });
static COUNT: AtomicUsize = AtomicUsize::new(0);

/// The start and end of each guard's pages, for a child that cannot take the lock. There is room for all that the
/// runtime's unfinished commands can have. Beyond that, a guard protects nothing.
static LISTED: [[AtomicU64; 2]; 4096] = [const { [const { AtomicU64::new(0) }; 2] }; 4096];

fn with_guards<T>(work: impl FnOnce(&mut Guards) -> T) -> T {
    let _visit = Visit::begin();
    work(&mut GUARDS.lock().unwrap_or_else(PoisonError::into_inner))
}

/// A forked child may use the memory of its parent's copies as it likes.
pub(crate) fn lift_in_children() {
    extern "C" fn lift() {
        for [start, end] in LISTED.iter().filter(|_| COUNT.load(Ordering::Relaxed) > 0) {
            protect(&(start.load(Ordering::Relaxed)..end.load(Ordering::Relaxed)), Protection::ReadWrite);
        }
    }
    fork::in_children(lift);
}

pub(crate) fn any() -> bool {
    COUNT.load(Ordering::Relaxed) > 0 && !fork::is_stranded()
}

fn list(pages: &Range<u64>) -> Option<&'static [AtomicU64; 2]> {
    let entry = LISTED.iter().take_while(|_| !pages.is_empty()).find(|[_, end]| end.load(Ordering::Relaxed) == 0)?;
    entry[0].store(pages.start, Ordering::Relaxed);
    entry[1].store(pages.end, Ordering::Release);
    Some(entry)
}

impl Guard {
    /// Starts watching. Memory that is not mapped, or that nobody can write, is left alone.
    pub fn new(address: u64, bytes: u64, end: CopyEnd) -> Guard {
        // The memory may be this thread's stack.
        sys::stack::ensure_alternate();
        let range = address..address.saturating_add(bytes);
        with_guards(|guards| {
            let id = guards.next_id;
            guards.next_id += 1;
            guards.open(range.clone());
            if bytes > 0 && is_writable(range.start) && is_writable(range.end - 1) {
                let first = range.start.next_multiple_of(PAGE).min(range.end);
                let pages = first..(range.end / PAGE * PAGE).max(first);
                let edges = [range.start..pages.start, pages.end..range.end].map(|edge| (edge.clone(), read(&edge)));
                let listed = list(&pages);
                let pages = listed.map_or(0..0, |_| pages);
                guards.watched.push(Watched { id, range: range.clone(), end, pages, listed, edges, written: None });
                COUNT.fetch_add(1, Ordering::Relaxed);
            }
            guards.close(&range);
            Guard(id)
        })
    }

    /// The first bytes at the edges that the host has changed since the guard was made.
    pub fn written_edge(&self) -> Option<Range<u64>> {
        with_guards(|guards| {
            let index = guards.watched.iter().position(|watched| watched.id == self.0)?;
            let edges = guards.watched[index].edges.each_ref().map(|(edge, _)| edge.clone());
            edges.iter().for_each(|edge| guards.open(edge.clone()));
            guards.watched[index].compare_edges();
            edges.iter().for_each(|edge| guards.close(edge));
            guards.watched[index].written.clone()
        })
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        with_guards(|guards| {
            let Some(index) = guards.watched.iter().position(|watched| watched.id == self.0) else { return };
            let Watched { pages, listed, .. } = guards.watched.swap_remove(index);
            protect(&pages, Protection::ReadWrite);
            listed.inspect(|[_, end]| end.store(0, Ordering::Relaxed));
            COUNT.fetch_sub(1, Ordering::Relaxed);
            guards.apply(&pages);
        });
    }
}

/// Runs a copy to or from ordinary memory, unseen by all guards.
pub fn unguarded<T>(address: u64, bytes: u64, copy: impl FnOnce() -> T) -> T {
    let range = address..address.saturating_add(bytes);
    if !is_guarded(&range) {
        return copy();
    }
    with_guards(|guards| {
        guards.open(range.clone());
        guards.watched.iter_mut().for_each(|watched| watched.compare_within(&range));
    });
    let result = copy();
    with_guards(|guards| {
        guards.watched.iter_mut().for_each(|watched| watched.remember_within(&range));
        guards.close(&range);
    });
    result
}

pub(crate) fn is_guarded(range: &Range<u64>) -> bool {
    any() && with_guards(|guards| guards.watched.iter().any(|watched| !common(&watched.range, range).is_empty()))
}

/// Keeps guarded pages open until it is dropped.
pub(crate) struct Opened(Range<u64>);

/// Nothing, if no protected page is touched.
pub(crate) fn open(range: Range<u64>) -> Option<Opened> {
    let open = |guards: &mut Guards| {
        let is_protected = guards.watched.iter().any(|watched| !common(&watched.pages, &range).is_empty());
        is_protected.then(|| {
            guards.open(range.clone());
            Opened(range)
        })
    };
    any().then(|| with_guards(open))?
}

impl Drop for Opened {
    fn drop(&mut self) {
        with_guards(|guards| guards.close(&self.0));
    }
}

impl Guards {
    fn open(&mut self, range: Range<u64>) {
        let pages = pages_of(&range);
        for watched in &self.watched {
            protect(&common(&watched.pages, &pages), Protection::ReadWrite);
        }
        self.opened.push(range);
    }

    fn close(&mut self, range: &Range<u64>) {
        if let Some(index) = self.opened.iter().position(|opened| opened == range) {
            self.opened.swap_remove(index);
        }
        self.apply(&pages_of(range));
    }

    /// Gives each guarded page in `pages` the strictest protection that is asked for, unless it is held open.
    fn apply(&self, pages: &Range<u64>) {
        for (end, protection) in [(CopyEnd::Source, Protection::Read), (CopyEnd::Destination, Protection::None)] {
            for watched in self.watched.iter().filter(|watched| watched.end == end) {
                let mut rest = common(&watched.pages, pages);
                while !rest.is_empty() {
                    let holes = self.opened.iter().map(|opened| common(&pages_of(opened), &rest));
                    let hole = holes.filter(|hole| !hole.is_empty()).min_by_key(|hole| hole.start);
                    let hole = hole.unwrap_or(rest.end..rest.end);
                    protect(&(rest.start..hole.start), protection);
                    rest.start = hole.end;
                }
            }
        }
    }
}

impl Watched {
    fn compare_edges(&mut self) {
        self.compare_within(&self.range.clone());
    }

    fn compare_within(&mut self, range: &Range<u64>) {
        for (edge, remembered) in &self.edges {
            let part = common(edge, range);
            if part.is_empty() || self.written.is_some() {
                continue;
            }
            let now = read(&part);
            let mut changes = now.iter().zip(&remembered[(part.start - edge.start) as usize..]).map(|(a, b)| a != b);
            if let Some(first) = changes.position(|changed| changed) {
                let start = part.start + first as u64;
                self.written = Some(start..start + 1 + changes.take_while(|changed| *changed).count() as u64);
            }
        }
    }

    fn remember_within(&mut self, range: &Range<u64>) {
        for (edge, remembered) in &mut self.edges {
            let part = common(edge, range);
            if !part.is_empty() {
                let now = read(&part);
                remembered[(part.start - edge.start) as usize..][..now.len()].copy_from_slice(&now);
            }
        }
    }
}

fn common(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.max(b.start)..a.end.min(b.end)
}

fn pages_of(range: &Range<u64>) -> Range<u64> {
    if range.is_empty() { 0..0 } else { memory::pages_of(range.clone()) }
}

fn protect(pages: &Range<u64>, protection: Protection) {
    if !pages.is_empty() {
        // SAFETY: the pages hold nothing but bytes of a copy, and faults on them are handled.
        let _ = unsafe { memory::protect(pages.clone(), protection) };
    }
}

fn read(range: &Range<u64>) -> Vec<u8> {
    if range.is_empty() || !is_writable(range.start) {
        return Vec::new();
    }
    // SAFETY: an edge lies in one page, which is still mapped and which the callers hold open.
    unsafe { std::slice::from_raw_parts(range.start as *const u8, (range.end - range.start) as usize) }.to_vec()
}
