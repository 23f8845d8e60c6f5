//! Address ranges from the operating system, backed only where they are touched.

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use rustix::mm::{self, Advice, MapFlags, MremapFlags, ProtFlags};

use crate::memory::{self, Protection};
use crate::sharing::SharedFile;
use crate::x86::prefetch;

/// [`memory::PAGE`], as a length.
pub const PAGE: usize = memory::PAGE as usize;

/// Addresses that are ours until this is dropped. Ranges count from its start.
#[derive(Debug)]
pub struct Mapping {
    start: usize,
    length: usize,
    shared: bool,
}

impl Mapping {
    fn new(at: usize, length: usize, protection: ProtFlags, flags: MapFlags) -> io::Result<Mapping> {
        // SAFETY: no caller asks to replace a mapping.
        let start = unsafe { mm::mmap_anonymous(at as *mut c_void, length, protection, flags | MapFlags::NORESERVE) }?;
        let mapping = Mapping { start: start as usize, length, shared: flags == MapFlags::SHARED };
        // A core dump would otherwise walk terabytes of untouched addresses.
        mapping.advise(0..length, Advice::LinuxDontDump);
        Ok(mapping)
    }

    /// Zeroed memory.
    pub fn private(length: usize) -> io::Result<Mapping> {
        Mapping::new(0, length, ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE)
    }

    /// Zeroed memory at a chosen address. Fails if anything is mapped there.
    pub fn private_at(start: usize, length: usize) -> io::Result<Mapping> {
        let flags = MapFlags::PRIVATE | MapFlags::FIXED_NOREPLACE;
        let mapping = Mapping::new(start, length, ProtFlags::READ | ProtFlags::WRITE, flags)?;
        // Before Linux 4.17 the address is only a wish.
        if mapping.start == start { Ok(mapping) } else { Err(io::ErrorKind::AlreadyExists.into()) }
    }

    /// Addresses that fault on any access.
    pub fn inaccessible(length: usize) -> io::Result<Mapping> {
        Mapping::new(0, length, ProtFlags::empty(), MapFlags::PRIVATE)
    }

    /// Two views of the same zeroed memory.
    pub fn twice(length: usize) -> io::Result<(Mapping, Mapping)> {
        let first = Mapping::new(0, length, ProtFlags::READ | ProtFlags::WRITE, MapFlags::SHARED)?;
        first.alias(0..length).map(|second| (first, second))
    }

    /// One more view of some pages of a mapping from [`Mapping::twice`].
    pub fn alias(&self, range: Range<usize>) -> io::Result<Mapping> {
        let (start, length) = self.pages(range);
        // SAFETY: with an old size of zero this maps the same pages again and leaves the first view alone.
        let start = unsafe { mm::mremap(start, 0, length, MremapFlags::MAYMOVE) }?;
        Ok(Mapping { start: start as usize, length, shared: true })
    }

    /// The same pages at the addresses of another mapping of this length, whose own are gone.
    pub fn moved_over(self, place: Mapping) -> io::Result<Mapping> {
        assert_eq!(self.length, place.length);
        let (from, to) = (self.start as *mut c_void, place.start as *mut c_void);
        // SAFETY: both ranges are ours, and a mapping that can be moved has no views.
        unsafe { mm::mremap_fixed(from, self.length, self.length, MremapFlags::MAYMOVE, to) }?;
        let moved = Mapping { start: place.start, ..self };
        std::mem::forget((self, place));
        Ok(moved)
    }

    /// Its first address.
    #[inline]
    pub fn start(&self) -> usize {
        self.start
    }

    /// Its size in bytes.
    #[inline]
    pub fn len(&self) -> usize {
        self.length
    }

    /// Never so: the system maps no empty range.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    fn pages(&self, range: Range<usize>) -> (*mut c_void, usize) {
        let (start, end) = (range.start / PAGE * PAGE, range.end.next_multiple_of(PAGE));
        assert!(end <= self.length.next_multiple_of(PAGE));
        ((self.start + start) as *mut c_void, end - start)
    }

    fn advise(&self, range: Range<usize>, advice: Advice) {
        let (start, length) = self.pages(range);
        // SAFETY: the pages are ours, and no reference points into a mapping. Advice may be refused.
        let _ = unsafe { mm::madvise(start, length, advice) };
    }

    /// Asks for pages of 2 MiB, which suit memory that is used densely.
    pub fn prefer_huge_pages(&self, range: Range<usize>) {
        self.advise(range, Advice::LinuxHugepage);
    }

    /// Gives the pages that hold `range` back. They read as zero afterwards.
    pub fn discard(&self, range: Range<usize>) {
        self.advise(range, if self.shared { Advice::LinuxRemove } else { Advice::LinuxDontNeed });
    }

    /// Changes what the pages that hold `range` allow. Fails when the process has too many differently protected
    /// ranges.
    pub fn protect(&self, range: Range<usize>, protection: Protection) -> io::Result<()> {
        let (start, length) = self.pages(range);
        // SAFETY: the pages are ours, and no reference points into a mapping.
        unsafe { memory::protect(start as u64..(start.addr() + length) as u64, protection) }
    }

    /// Puts a file behind the pages from `start` on, in place of what they held.
    pub fn show_file(&self, start: usize, file: &SharedFile, protection: Protection) -> io::Result<()> {
        let range = start..start + file.length() as usize;
        let ((start, length), flags) = (self.pages(range.clone()), MapFlags::SHARED | MapFlags::FIXED);
        // SAFETY: the pages are ours and stay mapped, and no reference points into a mapping.
        unsafe { mm::mmap(start, length, ProtFlags::READ | ProtFlags::WRITE, flags, &file.file, 0) }?;
        self.protect(range, protection)
    }

    /// Undoes [`Mapping::show_file`]: the pages are zeroed and open. `twin` is the other view of [`Mapping::twice`].
    pub fn renew(&self, range: Range<usize>, twin: Option<&Mapping>) -> io::Result<()> {
        let (start, length) = self.pages(range.clone());
        let kind = if self.shared { MapFlags::SHARED } else { MapFlags::PRIVATE };
        let (access, flags) = (ProtFlags::READ | ProtFlags::WRITE, kind | MapFlags::FIXED | MapFlags::NORESERVE);
        // SAFETY: the pages are ours and stay mapped, and no reference points into a mapping.
        unsafe { mm::mmap_anonymous(start, length, access, flags) }?;
        self.advise(range.clone(), Advice::LinuxDontDump);
        if let Some(twin) = twin {
            // SAFETY: the same holds for the twin's pages, and an old size of zero leaves ours alone.
            unsafe { mm::mremap_fixed(start, 0, length, MremapFlags::MAYMOVE, twin.pages(range).0) }?;
        }
        Ok(())
    }

    /// Makes every access to the pages fault, without using up a protected range. Fails before Linux 6.13.
    pub(crate) fn mark_guard(&self, range: Range<usize>) -> io::Result<()> {
        const MADV_GUARD_INSTALL: i32 = 102;
        let (start, length) = self.pages(range);
        // SAFETY: the pages are ours, and no reference points into a mapping.
        if unsafe { libc::madvise(start, length, MADV_GUARD_INSTALL) } == 0 {
            Ok(())
        } else {
            Err(io::Error::last_os_error())
        }
    }

    /// Keeps the addresses for the rest of the process's life, so that there can be views of them. Pages can still be
    /// [discarded](Mapping::discard).
    pub fn leak(self) -> &'static Mapping {
        Box::leak(Box::new(self))
    }

    /// A view of some of its bytes. Views have no lifetime, so only a mapping that is never dropped has any.
    #[inline]
    pub fn bytes(&'static self, range: Range<usize>) -> Bytes {
        assert!(range.start <= range.end && range.end <= self.length);
        Bytes { start: self.start + range.start, length: range.len() }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is ours, and a mapping that can be dropped has no views.
        let _ = unsafe { mm::munmap(self.start as *mut c_void, self.length) };
    }
}

/// The bytes of a file, shared with every process that maps it. They stay mapped for the rest of this one's life.
pub fn shared_bytes(file: &File) -> io::Result<Bytes> {
    let (length, access) = (file.metadata()?.len() as usize, ProtFlags::READ | ProtFlags::WRITE);
    // SAFETY: it is a new mapping.
    let start = unsafe { mm::mmap(std::ptr::null_mut(), length, access, MapFlags::SHARED, file, 0) }?;
    Ok(Mapping { start: start as usize, length, shared: true }.leak().bytes(0..length))
}

/// Copies bytes to the start of a new file, without giving it pages for those that are all zero.
pub fn save(bytes: Bytes, file: &SharedFile) -> io::Result<()> {
    let mut buffer = vec![0; 16 * PAGE];
    for start in (0..bytes.len()).step_by(buffer.len()) {
        let piece = bytes.slice(start, buffer.len().min(bytes.len() - start));
        if piece.first_other_than(0).is_some() {
            piece.copy_to_slice(&mut buffer[..piece.len()]);
            file.file.write_all_at(&buffer[..piece.len()], start as u64)?;
        }
    }
    Ok(())
}

/// A bounds-checked view of mapped memory that kernels, other workers and the host may change at any time.
/// Safe code gets one only of a mapping that lasts as long as the process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bytes {
    start: usize,
    length: usize,
}

impl Bytes {
    /// A view of memory that is not in a [`Mapping`].
    ///
    /// # Safety
    /// The range stays mapped while the view is in use, and no reference points into it.
    pub unsafe fn from_raw(start: usize, length: usize) -> Bytes {
        Bytes { start, length }
    }

    /// The address of its first byte.
    #[inline]
    pub fn start(self) -> usize {
        self.start
    }

    /// Its size in bytes.
    #[inline]
    pub fn len(self) -> usize {
        self.length
    }

    /// Whether it has no bytes, as the default has.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    /// A part of it. Panics if that sticks out, as all accesses do.
    #[inline(always)]
    pub fn slice(self, offset: usize, length: usize) -> Bytes {
        assert!(offset <= self.length && length <= self.length - offset);
        Bytes { start: self.start + offset, length }
    }

    /// The value at any offset, aligned or not.
    #[inline(always)]
    pub fn read<T: Plain>(self, offset: usize) -> T {
        // SAFETY: in bounds, and any bits make a `T`.
        unsafe { (self.slice(offset, size_of::<T>()).start as *const T).read_unaligned() }
    }

    /// Stores a value at any offset, aligned or not.
    #[inline(always)]
    pub fn write<T: Plain>(self, offset: usize, value: T) {
        // SAFETY: in bounds.
        unsafe { (self.slice(offset, size_of::<T>()).start as *mut T).write_unaligned(value) }
    }

    /// The value of that number, with the view taken as an array.
    #[inline(always)]
    pub fn element<T: Plain>(self, number: usize) -> T {
        assert!(number < self.length / size_of::<T>());
        // SAFETY: in bounds, and any bits make a `T`.
        unsafe { (self.start as *const T).add(number).read_unaligned() }
    }

    /// Stores what [`Bytes::element`] reads.
    #[inline(always)]
    pub fn set_element<T: Plain>(self, number: usize, value: T) {
        assert!(number < self.length / size_of::<T>());
        // SAFETY: in bounds.
        unsafe { (self.start as *mut T).add(number).write_unaligned(value) }
    }

    /// Whether each of its bytes is this one. It suits short views, since it looks at all of them.
    #[inline(always)]
    pub fn is_all(self, byte: u8) -> bool {
        let same = u64::from_ne_bytes([byte; 8]);
        self.words().fold(0, |all, word| all | word ^ same) == 0
            && (self.length / 8 * 8..self.length).all(|offset| self.element::<u8>(offset) == byte)
    }

    /// Asks for the cache line at an offset, which may be out of bounds.
    #[inline(always)]
    pub fn prefetch(self, offset: usize) {
        prefetch(self.start.wrapping_add(offset));
    }

    /// Its whole 64-bit words, in order.
    #[inline(always)]
    pub fn words(self) -> impl Iterator<Item = u64> {
        // SAFETY: each word is in bounds.
        (0..self.length / 8).map(move |word| unsafe { (self.start as *const u64).add(word).read_unaligned() })
    }

    /// Gives each whole word the value for its number.
    #[inline(always)]
    pub fn set_words(self, value: impl Fn(usize) -> u64) {
        // SAFETY: each word is in bounds.
        (0..self.length / 8)
            .for_each(|word| unsafe { (self.start as *mut u64).add(word).write_unaligned(value(word)) });
    }

    /// Reads an integer of 1, 2, 4 or 8 bytes.
    #[inline(always)]
    pub fn read_int(self, offset: usize, bytes: usize) -> u64 {
        match bytes {
            1 => self.read::<u8>(offset).into(),
            2 => self.read::<u16>(offset).into(),
            4 => self.read::<u32>(offset).into(),
            _ => self.read(offset),
        }
    }

    /// Stores the low 1, 2, 4 or 8 bytes of an integer.
    #[inline(always)]
    pub fn write_int(self, offset: usize, bytes: usize, value: u64) {
        match bytes {
            1 => self.write(offset, value as u8),
            2 => self.write(offset, value as u16),
            4 => self.write(offset, value as u32),
            _ => self.write(offset, value),
        }
    }

    /// Replaces an aligned integer of 1, 2, 4 or 8 bytes in one step. Returns the old value.
    #[inline(always)]
    pub fn update_atomically(self, offset: usize, bytes: usize, mut new: impl FnMut(u64) -> Option<u64>) -> u64 {
        use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::SeqCst};
        macro_rules! update {
            ($atomic:ty) => {{
                let address = self.slice(offset, size_of::<$atomic>()).start;
                assert!(address.is_multiple_of(size_of::<$atomic>()));
                // SAFETY: in bounds and aligned.
                let cell = unsafe { <$atomic>::from_ptr(address as *mut _) };
                let (Ok(old) | Err(old)) = cell.fetch_update(SeqCst, SeqCst, |old| new(old as u64).map(|new| new as _));
                old as u64
            }};
        }
        match bytes {
            1 => update!(AtomicU8),
            2 => update!(AtomicU16),
            4 => update!(AtomicU32),
            _ => update!(AtomicU64),
        }
    }

    /// Sets all of its bytes to one value.
    #[inline(always)]
    pub fn fill(self, byte: u8) {
        // SAFETY: the whole view.
        unsafe { std::ptr::write_bytes(self.start as *mut u8, byte, self.length) }
    }

    /// The views have one length, and may overlap.
    #[inline(always)]
    pub fn copy_from(self, source: Bytes) {
        assert_eq!(self.length, source.length);
        // SAFETY: two whole views.
        unsafe { std::ptr::copy(source.start as *const u8, self.start as *mut u8, self.length) }
    }

    /// Copies all of it into a slice of the same length.
    pub fn copy_to_slice(self, target: &mut [u8]) {
        Bytes { start: target.as_mut_ptr() as usize, length: target.len() }.copy_from(self);
    }

    /// Overwrites all of it from a slice of the same length.
    pub fn copy_from_slice(self, source: &[u8]) {
        self.copy_from(Bytes { start: source.as_ptr() as usize, length: source.len() });
    }

    /// The offset of the first byte that is not `byte`.
    #[inline]
    pub fn first_other_than(self, byte: u8) -> Option<usize> {
        const STEP: usize = 64;
        let same = u64::from_ne_bytes([byte; 8]);
        let differs = |step: &usize| self.read::<[u64; 8]>(step * STEP).iter().fold(0, |all, w| all | w ^ same) != 0;
        let steps = self.length / STEP;
        let start = (0..steps).find(differs).unwrap_or(steps) * STEP;
        (start..self.length).find(|offset| self.read::<u8>(*offset) != byte)
    }
}

/// Types for which any bits are a value.
pub trait Plain: Copy + sealed::Sealed {}
impl<T: Copy + sealed::Sealed> Plain for T {}

mod sealed {
    pub trait Sealed {}
    impl Sealed for u8 {}
    impl Sealed for u16 {}
    impl Sealed for u32 {}
    impl Sealed for u64 {}
    impl<T: Sealed, const N: usize> Sealed for [T; N] {}
}
