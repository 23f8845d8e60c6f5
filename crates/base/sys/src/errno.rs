//! The C library's `errno`, which belongs to the program.

/// Runs `work` unnoticed by code that is about to read `errno`.
#[inline(always)]
pub fn keeping<T>(work: impl FnOnce() -> T) -> T {
    let before = get();
    let result = work();
    set(before);
    result
}

pub(crate) fn get() -> i32 {
    // SAFETY: the location is this thread's own, and always valid.
    unsafe { *libc::__errno_location() }
}

pub(crate) fn set(error: i32) {
    // SAFETY: the location is this thread's own, and always valid.
    unsafe { *libc::__errno_location() = error };
}
