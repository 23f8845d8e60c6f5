//! Watches the program's host code. This crate holds the mechanisms; an [`Observer`] judges what they see.
//!
//! Host code is not instrumented. Instead, pages that it must not touch are protected. When it does, the instruction is
//! decoded and judged, and then single-stepped with its pages open, so a correct program runs as it would have. The
//! library that the launcher preloads catches what raises no signal or reaches no driver: system calls, `free`, and the
//! SYCL runtime's allocation and `sycl::free`. Without it, only those are missed.
//!
//! What is reported has happened, since it is an access that faulted or a byte that changed. Missed are the accesses of
//! other threads during a step, reads of ordinary memory that shares its page with other data (see [`Guard`]), and
//! system calls that are not wrapped. The manual's page on watching the host has the whole list.

mod crash;
mod fault;
mod guard;
mod heap;
mod interrupt;
mod io;
mod leaving;
mod observer;
mod quarantine;
mod unseen;
mod wrapping;

use std::sync::Arc;

use libc::{SIGINT, SIGSEGV, SIGTERM, SIGTRAP};
use protocol::{Channel, Message};
use quirks::dpcpp;
use sys::signal::front::{self, Handled, Handlers, Signal};

pub use crash::abort;
pub use fault::close_held_pages;
pub use guard::{CopyEnd, Guard, unguarded};
pub use heap::shorter_block;
pub use interrupt::end_interrupted;
pub use observer::{FreedBlock, HostFault, Observer, Verdict};
pub use quarantine::freed_block;
pub use quirks::dpcpp::accessor::SyclSubBuffer;
pub use quirks::dpcpp::free::SyclFree;

/// Starts watching, for the rest of the process's life. Later calls do nothing.
pub fn watch(channel: &'static Channel, observer: Arc<dyn Observer>) {
    if !observer::install(observer) {
        return;
    }
    let _ = channel.send(&Message::Started);
    watch_crashes(channel);
    sys::stack::ensure_alternate();
    sys::thread::prepare();
    interrupt::start();
    leaving::wrap();
    guard::lift_in_children();
    if channel.setup().settings.engine == protocol::EngineKind::Cuda {
        quirks::exit::drop_early_handlers();
    }
    let checks = channel.setup().settings.checks;
    if checks != protocol::Checks::NONE {
        dpcpp::buffer::wrap(|| protocol::HostStack::capture().0);
        dpcpp::accessor::wrap(dpcpp::accessor::Listener {
            sub_buffer: |sub_buffer| observer::tell(|it| it.sycl_sub_buffer(sub_buffer)),
            own_buffer: |bytes| observer::tell(|it| it.sycl_own_buffer(bytes)),
        });
    }
    if checks.memory || checks.races {
        io::wrap();
        quarantine::wrap();
        dpcpp::allocate::wrap(dpcpp::allocate::Listener {
            allocated: |address| observer::tell(|it| it.sycl_allocated(address)),
            allocated_in_order: |address, bytes| observer::tell(|it| it.sycl_allocated_in_order(address, bytes)),
        });
        dpcpp::free::wrap(|call, free| match observer::observer() {
            Some(observer) => observer.sycl_free(call, free),
            None => free(),
        });
        dpcpp::empty_queue::wrap();
        quirks::libomptarget::maps::wrap(|addresses, item| observer::tell(|it| it.mapped(addresses, item)));
    }
}

/// After [`watch`], also shows the observer the calls by which memory could be reached without a fault. Returns whether
/// it can, which takes the preloaded library.
pub fn watch_all_accesses() -> bool {
    io::wrap();
    unseen::wrap();
    sys::interpose::original(c"read").is_some()
}

/// The part of [`watch`] that needs no observer, and so can begin before the program uses a GPU.
pub fn watch_crashes(channel: &'static Channel) {
    if observer::install_channel(channel) {
        sys::library::keep_own_loaded();
        quirks::exception::prepare();
        front::take_over(Handlers { first, last });
    }
}

fn first(signal: &mut Signal) -> Handled {
    let number = signal.number;
    match number {
        SIGSEGV => fault::on_fault(signal),
        SIGTRAP if fault::on_trap(signal) || interrupt::on_trap(signal) => Handled::Yes,
        _ => Handled::No,
    }
}

fn last(signal: &Signal) {
    match signal.number {
        SIGINT | SIGTERM => interrupt::on_signal(signal.number),
        _ => sys::stack::on_large_stack(|| crash::report(signal)),
    }
}
