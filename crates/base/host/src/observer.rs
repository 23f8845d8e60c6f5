//! What the runtime is told about the host, and what it answers.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use protocol::{Channel, HostStack, Settings};
use quirks::dpcpp::accessor::SyclSubBuffer;
use quirks::dpcpp::free::SyclFree;
use sys::fork::{self, Visit};

/// Signal handlers and wrappers of the C library have no argument for these two.
static CHANNEL: OnceLock<&Channel> = OnceLock::new();
static OBSERVER: OnceLock<Arc<dyn Observer>> = OnceLock::new();

/// Returns whether it is the first.
pub(crate) fn install(observer: Arc<dyn Observer>) -> bool {
    OBSERVER.set(observer).is_ok()
}

/// Returns whether it is the first.
pub(crate) fn install_channel(channel: &'static Channel) -> bool {
    CHANNEL.set(channel).is_ok()
}

pub(crate) fn channel() -> &'static Channel {
    CHANNEL.get().expect("wrappers and handlers are installed after the channel")
}

pub(crate) fn settings() -> &'static Settings {
    channel().setup().settings
}

/// There is none before it is installed, and none in a stranded child.
pub(crate) fn observer() -> Option<Visiting> {
    Some(Visiting { observer: &**OBSERVER.get().filter(|_| !fork::is_stranded())?, _visit: Visit::begin() })
}

pub(crate) struct Visiting {
    observer: &'static dyn Observer,
    _visit: Visit,
}

impl Deref for Visiting {
    type Target = dyn Observer;

    fn deref(&self) -> &Self::Target {
        self.observer
    }
}

/// Tells the observer of something, if there is one.
pub(crate) fn tell(news: impl FnOnce(&dyn Observer)) {
    if let Some(observer) = observer() {
        news(&*observer);
    }
}

/// An access by the host to a protected page.
#[derive(Clone, Debug)]
pub struct HostFault {
    /// The first byte of the access, which may lie just before the page that faulted.
    pub address: u64,
    /// As the instruction's operand has it, or one if that cannot be told.
    pub bytes: u64,
    /// A read-modify-write counts as a write.
    pub write: bool,
    /// From the instruction or the system call outwards.
    pub stack: HostStack,
}

/// What is to become of an access that has faulted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The program's own handler gets the signal, or the program crashes with a `host-crash`.
    NotOurs,
    /// The pages are open for good: run the instruction again.
    Retry,
    /// The observer has opened its pages for this one instruction. [`Observer::stepped`] follows.
    Step,
    /// The access cannot go on and has been reported. The process dies of the signal, with no `host-crash`.
    Fatal,
}

/// The judge of what the host does. Calls come on the program's own threads, except for `interrupt`.
pub trait Observer: Send + Sync {
    /// The host touched a mapped page that forbids it. This runs in a signal handler, but on a large stack and
    /// for a synchronous signal, so it may take the driver's locks and use the driver's heap. It must not call
    /// `malloc`.
    fn fault(&self, access: &HostFault) -> Verdict;

    /// The access for which pages were opened is over. One instruction can need several openings, and several
    /// threads can be stepping at once; each opening gets its own call.
    fn stepped(&self, access: &HostFault);

    /// The program is about to hand a buffer to the operating system, which fails on a protected page without a
    /// signal. Returns whether pages were opened just for this call, so that `stepped` has to follow.
    ///
    /// This sees all I/O of the program, also from its signal handlers: rule a buffer out before taking a lock.
    fn system_call(&self, address: u64, bytes: u64, write: bool, stack: &dyn Fn() -> HostStack) -> bool;

    /// From now on the memory around an address, or else any that there is, may be reached unseen. It is only called
    /// for an engine that moves memory, and as with `system_call` an address has to be ruled out before taking a lock.
    fn losing_sight(&self, address: Option<u64>);

    /// The SYCL runtime has returned this address to the program, which has to free it.
    fn sycl_allocated(&self, address: u64);

    /// The SYCL runtime has returned this address for that many bytes, to be used in a queue's or a graph's order.
    fn sycl_allocated_in_order(&self, address: u64, bytes: u64);

    /// The program has made an accessor for this sub-buffer.
    fn sycl_sub_buffer(&self, sub_buffer: SyclSubBuffer);

    /// The SYCL runtime has a buffer of that many bytes for its own ends.
    fn sycl_own_buffer(&self, bytes: u64);

    /// These addresses on a device are the copy of an item of a `map` clause, which has this text.
    fn mapped(&self, addresses: std::ops::Range<u64>, item: &str);

    /// Wraps `sycl::free`, also the calls that never reach a driver. `free` runs the real one and may be left out.
    /// It can throw a C++ exception, so it must not run under `catch_unwind` or with a lock held.
    fn sycl_free(&self, call: SyclFree, free: &mut dyn FnMut());

    /// The program is freeing a block of ordinary memory that a [`Guard`](crate::Guard) covers. The copies that
    /// name it have to run now, while it still holds its bytes.
    fn freeing_guarded(&self, block: &FreedBlock);

    /// The program is about to end or to become another, without its exit handlers. It goes on if `exec` fails. The
    /// call may come from one of its signal handlers.
    fn leaving(&self);

    /// Ctrl-C, a request to terminate or `--timeout`; called on a thread of its own. `reason` starts the message.
    /// Returns whether a finding has been or will be made; [`end_interrupted`](crate::end_interrupted) then ends
    /// the process. Otherwise, or after a few seconds, the process ends anyway.
    fn interrupt(&self, reason: &str) -> bool;
}

/// A block that the program gave to `free` or `delete`.
#[derive(Clone, Debug)]
pub struct FreedBlock {
    /// The pointer that the program freed.
    pub address: u64,
    /// As the allocator rounded it up.
    pub size: u64,
    /// Where it was freed.
    pub stack: HostStack,
}
