//! Memory that may not be there. The kernel touches it for us, and answers with an error where we would get a signal.
//!
//! Nothing here locks, allocates or changes `errno`. An answer holds only until another thread changes the mapping.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::errno;

/// The bytes that are mapped and protected together.
pub const PAGE: u64 = 4096;

/// What a page allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protection {
    /// Every access faults.
    None,
    /// Writes fault.
    Read,
    /// No access faults, but running it as code.
    ReadWrite,
}

/// The pages that a range touches.
pub fn pages_of(range: Range<u64>) -> Range<u64> {
    range.start / PAGE * PAGE..range.end.checked_next_multiple_of(PAGE).unwrap_or(u64::MAX / PAGE * PAGE)
}

/// Changes what whole pages allow. Fails if they are not mapped, or the process has too many protected ranges.
///
/// # Safety
/// No Rust value lives in the pages, or faults on them are handled.
pub unsafe fn protect(pages: Range<u64>, protection: Protection) -> std::io::Result<()> {
    use rustix::mm::MprotectFlags as Flags;
    let flags = match protection {
        Protection::None => Flags::empty(),
        Protection::Read => Flags::READ,
        Protection::ReadWrite => Flags::READ | Flags::WRITE,
    };
    // SAFETY: as the caller promises.
    Ok(unsafe { rustix::mm::mprotect(pages.start as *mut _, (pages.end - pages.start) as usize, flags) }?)
}

/// Gives the pages that lie wholly inside a range back to the system. They stay mapped.
///
/// # Safety
/// Nobody needs the bytes in the range any more.
pub unsafe fn discard(range: Range<u64>) {
    let first = range.start.next_multiple_of(PAGE);
    let length = range.end.saturating_sub(first) / PAGE * PAGE;
    // SAFETY: as the caller promises. Advice may be refused.
    let _ = unsafe { rustix::mm::madvise(first as *mut _, length as usize, rustix::mm::Advice::LinuxDontNeed) };
}

/// Asks by passing the word as a signal mask, which the kernel reads before it finds the request invalid.
pub fn is_readable(address: u64) -> bool {
    // A null mask would mean that there is none.
    let word = (address & !7).max(8);
    // SAFETY: the operation is invalid, so the call changes nothing.
    let ask = || unsafe { libc::syscall(libc::SYS_rt_sigprocmask, -1isize, word, 0usize, 8usize) };
    errno::keeping(|| ask() < 0 && errno::get() == libc::EINVAL)
}

/// Asks the kernel to add zero to the word, atomically.
pub fn is_writable(address: u64) -> bool {
    let nobody = 0u32;
    let add_zero = libc::FUTEX_OP(libc::FUTEX_OP_ADD, 0, libc::FUTEX_OP_CMP_LT, 0);
    let operation = libc::FUTEX_WAKE_OP | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: the kernel checks the address, and the value stays as it is.
    let ask = || unsafe { libc::syscall(libc::SYS_futex, &raw const nobody, operation, 0, 0, address & !3, add_zero) };
    errno::keeping(|| ask() >= 0)
}

/// The first address in a range that cannot be read, or written. Pages that can are made present.
pub fn first_inaccessible(range: Range<u64>, write: bool) -> Option<u64> {
    let pages = pages_of(range.clone());
    let advice = if write { libc::MADV_POPULATE_WRITE } else { libc::MADV_POPULATE_READ };
    // SAFETY: this changes no byte.
    let populate = || unsafe { libc::madvise(pages.start as *mut _, (pages.end - pages.start) as usize, advice) };
    if errno::keeping(populate) == 0 {
        return None;
    }
    // The advice does not say where it failed, and old kernels lack it.
    let is_accessible = if write { is_writable } else { is_readable };
    let mut starts = (pages.start..range.end).step_by(PAGE as usize);
    starts.find(|page| !is_accessible(*page)).map(|page| page.max(range.start))
}

/// Copies as far as the pages allow, and returns how far that was.
///
/// # Safety
/// The caller owns the destination, or acts for the program that does.
pub(crate) unsafe fn copy(to: u64, from: u64, bytes: u64) -> u64 {
    let [to, from] = [to, from].map(|start| libc::iovec { iov_base: start as *mut _, iov_len: bytes as usize });
    // SAFETY: the kernel checks both ranges.
    errno::keeping(|| unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) }).max(0) as u64
}

/// The words from `address` on, if all of them can be read.
pub fn read_words<const COUNT: usize>(address: u64) -> Option<[u64; COUNT]> {
    let (mut words, bytes) = ([0; COUNT], 8 * COUNT as u64);
    // SAFETY: the array has room, and any bits make words.
    (unsafe { copy(words.as_mut_ptr() as u64, address, bytes) } == bytes).then_some(words)
}

/// An aligned word of a stack or of the loader's tables. Their pages stay, so the kernel is asked once for each.
#[inline]
pub(crate) fn read_lasting(address: usize) -> Option<usize> {
    static READABLE: [AtomicUsize; 1024] = [const { AtomicUsize::new(usize::MAX) }; 1024];
    let page = address / PAGE as usize;
    let slot = &READABLE[(page ^ (page >> 10)) % READABLE.len()];
    if !address.is_multiple_of(8) {
        return None;
    }
    if slot.load(Ordering::Relaxed) != page {
        if !is_readable(address as u64) {
            return None;
        }
        slot.store(page, Ordering::Relaxed);
    }
    // SAFETY: the word is aligned, so it lies within the page that was found readable.
    Some(unsafe { (address as *const usize).read_volatile() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_where_access_ends() {
        #[repr(align(4096))]
        struct Pages([u64; 3 * 512]);
        let start = Box::leak(Box::new(Pages([7; _]))).0.as_ptr() as u64;
        let (second, third, end) = (start + PAGE, start + 2 * PAGE, start + 3 * PAGE);
        // SAFETY: the pages are leaked, and touched only through the kernel.
        unsafe { protect(second..third, Protection::Read).and(protect(third..end, Protection::None)).unwrap() };
        assert_eq!(first_inaccessible(start + 1..second, true), None);
        assert_eq!(first_inaccessible(start + 1..end, true), Some(second));
        assert_eq!(first_inaccessible(start + 1..end, false), Some(third));
        assert_eq!(first_inaccessible(third + 5..end, false), Some(third + 5));
        assert_eq!(first_inaccessible(0..4, false), Some(0));
        assert_eq!((read_words(third - 8), read_words::<2>(third - 8)), (Some([7]), None));
    }
}
