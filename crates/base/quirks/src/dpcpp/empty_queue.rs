//! Wraps `sycl::queue::ext_oneapi_empty`.
//!
//! Under the settings that gpugrind needs, the SYCL runtime does not ask the driver about an in-order queue whose last
//! command has no event: it answers "not empty" until somebody waits. So a program that keeps asking gets that wait.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use sys::{interpose, library};

use super::symbols::{EMPTY, KHR_EMPTY, WAIT};
use crate::table::DPCPP;

/// A program that asks this often, for this long, has nothing else to do.
const PERSISTENT_POLLS: u32 = 100;
const PERSISTENCE: Duration = Duration::from_millis(200);

struct Library {
    is_empty: unsafe extern "C-unwind" fn(*const c_void) -> bool,
    wait: unsafe extern "C-unwind" fn(*const c_void, &[usize; 4]),
}

static LIBRARY: OnceLock<Library> = OnceLock::new();

thread_local! {
    /// The queue that this thread has found busy every time of late, how often, and since when.
    static POLLS: Cell<Option<(usize, u32, Instant)>> = const { Cell::new(None) };
}

/// Starts to count the program's questions. Gives nothing if the runtime is not loaded.
pub fn wrap() -> Option<()> {
    let library = DPCPP.loaded().find(|it| it.symbol(EMPTY).is_some())?;
    // SAFETY: a mangled name spells out its signature, and the wrapper has that of both names.
    unsafe {
        let (is_empty, wait) = (library::function(library.symbol(EMPTY)?), library::function(library.symbol(WAIT)?));
        LIBRARY.set(Library { is_empty, wait }).ok()?;
        interpose::redirect(EMPTY, self::is_empty as _);
        interpose::redirect(KHR_EMPTY, self::is_empty as _);
    }
    Some(())
}

extern "C-unwind" fn is_empty(queue: *const c_void) -> bool {
    let (Some(library), earlier) = (LIBRARY.get(), POLLS.take()) else { return false };
    // SAFETY: this is the program's own argument.
    if unsafe { (library.is_empty)(queue) } {
        return true;
    }
    let (_, count, since) = earlier.filter(|polls| polls.0 == queue as usize).unwrap_or((0, 0, Instant::now()));
    if count < PERSISTENT_POLLS || since.elapsed() < PERSISTENCE {
        POLLS.set(Some((queue as usize, count.saturating_add(1), since)));
        return false;
    }
    // SAFETY: the queue is live, and zeros are a code location that names no place.
    unsafe { (library.wait)(queue, &[0; 4]) };
    true
}
