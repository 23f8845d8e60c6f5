//! The operating system, in the runtime's terms.

use std::ops::Range;

use engine::HostAccess;
use sys::memory::Protection;

/// Changes some of the pages through which the host sees an engine's memory.
pub fn protect(pages: Range<u64>, access: HostAccess) -> bool {
    let protection = match access {
        HostAccess::None => Protection::None,
        HostAccess::Read => Protection::Read,
        HostAccess::ReadWrite => Protection::ReadWrite,
    };
    // SAFETY: no Rust value lives in these pages, and faults on them are handled.
    unsafe { sys::memory::protect(pages, protection) }.is_ok()
}

/// [`sys::thread::all_sleeping`], for all threads but the `excused` and those of a GPU's driver.
pub fn sleeping_threads(excused: &[i32]) -> Option<Vec<(i32, String)>> {
    sys::thread::all_sleeping(|id, name| excused.contains(&id) || quirks::is_helper_thread(name))
}
