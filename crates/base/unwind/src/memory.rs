//! Reads that cannot fault.

use std::sync::atomic::{AtomicUsize, Ordering};

const PAGE: usize = 4096;

/// Pages of stacks that were readable when last asked.
static KNOWN: [AtomicUsize; 1024] = [const { AtomicUsize::new(usize::MAX) }; 1024];

pub fn read(address: usize) -> Option<usize> {
    let page = address / PAGE;
    let slot = &KNOWN[(page ^ (page >> 10)) % KNOWN.len()];
    if !address.is_multiple_of(8) {
        return None;
    }
    if slot.load(Ordering::Relaxed) != page {
        if !is_readable(address) {
            return None;
        }
        slot.store(page, Ordering::Relaxed);
    }
    // SAFETY: the word is aligned, so it lies within the page that was found readable.
    Some(unsafe { (address as *const usize).read_volatile() })
}

/// Asks the kernel, which reads a signal mask before it looks at what to do with it.
pub fn is_readable(address: usize) -> bool {
    let result: isize;
    // SAFETY: the operation is invalid, so the call changes nothing. Made directly, it leaves `errno` alone.
    unsafe {
        std::arch::asm!(
            "syscall",
            inlateout("rax") libc::SYS_rt_sigprocmask => result,
            in("rdi") -1isize, in("rsi") address & !7, in("rdx") 0usize, in("r10") 8usize,
            lateout("rcx") _, lateout("r11") _, options(nostack),
        );
    }
    result == -(libc::EINVAL as isize)
}
