//! Watches the program's host code. This crate holds the mechanisms; an [`Observer`] judges what they see.
//!
//! Protected pages and signals catch the host's own accesses. The library that the launcher preloads catches what
//! raises no signal or reaches no driver: system calls, `free` and `sycl::free`. Without it, only those are missed.

mod crash;
mod empty_queue;
mod exception;
mod fault;
mod guard;
mod heap;
mod instruction;
mod interrupt;
mod io;
mod modules;
mod nvidia;
mod observer;
mod quarantine;
mod signals;
mod stacks;
mod sycl;

use std::sync::{Arc, Once, OnceLock};

pub use crash::abort;
pub use fault::close_held_pages;
pub use guard::{CopyEnd, Guard, unguarded};
pub use heap::shorter_block;
pub use interrupt::end_interrupted;
pub use observer::{FreedBlock, HostFault, Observer, SyclFree, Verdict};
pub use quarantine::freed_block;

static OBSERVER: OnceLock<Arc<dyn Observer>> = OnceLock::new();

/// Starts watching, for the rest of the process's life. Later calls do nothing.
pub fn watch(observer: Arc<dyn Observer>) {
    if OBSERVER.set(observer).is_err() {
        return;
    }
    let _ = protocol::send(&protocol::Message::Started);
    gpugrind_watch_crashes();
    stacks::ensure_alternate();
    interrupt::start();
    if protocol::settings().engine == protocol::EngineKind::Cuda {
        nvidia::wrap();
    }
    let checks = protocol::settings().checks;
    if checks.memory || checks.races {
        io::wrap();
        quarantine::wrap();
        sycl::wrap();
        empty_queue::wrap();
    }
}

/// The part of [`watch`] that needs no observer. The preloaded library calls it before a SYCL program's `main`.
#[unsafe(no_mangle)]
extern "C" fn gpugrind_watch_crashes() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // A crash handler could not read them.
        protocol::settings();
        modules::keep_own_loaded();
        exception::prepare();
        signals::take_over();
    });
}

fn observer() -> &'static dyn Observer {
    &**OBSERVER.get().expect("wrappers and handlers are installed after the observer")
}

/// Runs `work` unnoticed by code that is about to read `errno`.
fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the location is this thread's own, and always valid.
    unsafe {
        let errno = libc::__errno_location();
        let before = *errno;
        let result = work();
        *errno = before;
        result
    }
}
