//! When commands run, and what orders them.
//!
//! # Method
//!
//! A command is *pending* from its submission until it runs, and *unfinished* until the host has waited for it. It runs
//! as late as possible, on the thread that needs it: at a wait, at a poll that repeats, when the host touches or frees
//! its memory, when too many are unfinished, and at the exit. So a missing wait goes wrong every time, and when a
//! command runs, those that it could race with are already known. The user may have commands run at once instead.
//!
//! Commands are ordered by events, by their queue, and by the host. Each carries its *history*, the commands before it
//! that still matter. At its submission it joins the [`users`] of all that it may touch, and is *contested* there if
//! one of them is not in its history and either writes. Only then is its exact footprint recorded, and [`race`]
//! compares it with theirs. What a command may touch is never less than what it does, so a footprint that is left out
//! could not have shown a race.
//!
//! The same order tells whether an event is ready for its [`reuse`], and an object for its [`teardown`].
//!
//! Commands run one at a time, in an order that their waits allow. Races are judged by histories and not by that order.
//!
//! # What it can miss
//!
//! These shortcuts can only miss a fault, since each adds order or forgets a command:
//!
//! - A finished wait orders every later submission, from any thread, because a SYCL `host_task` waits on one thread for
//!   what another then submits.
//! - Beyond [`WINDOW`] unfinished commands, the oldest count as waited for, which keeps time and memory flat.
//! - A kernel that follows pointers is assumed to reach every allocation only while that stays cheap (see [`usage`]).

mod event;
mod flag;
mod free;
mod ids;
mod lifetime;
mod past;
mod peers;
mod queue;
mod race;
mod reuse;
mod rules;
mod run;
mod stall;
mod submit;
mod teardown;
mod usage;
mod users;
mod wait;

use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use engine::Allocation;
use event::Signal;
pub use event::{Event, Times};
use flag::Flags;
pub use flag::SharedEvents;
use host::HostFault;
pub use ids::Submitted;
pub(crate) use ids::{Id, IdSet};
pub use lifetime::Lifetime;
use parking_lot::{Mutex, MutexGuard};
use protocol::HostStack;
pub use queue::{Order, Queue};
pub(crate) use run::Need;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
pub(crate) use users::{Key, ORDINARY, Protection, Trace, Users};
pub use wait::Patience;

use crate::Command;
use crate::guards::{Guards, claim_stack};
use crate::operand::Operands;

const WINDOW: usize = 1024;

pub(crate) type Signals = SmallVec<[Signal; 2]>;

#[derive(Default)]
pub(crate) struct Schedule {
    next_id: Id,
    /// One for each unfinished command.
    pub records: FxHashMap<Id, Record>,
    pub unfinished: IdSet,
    pub pending: IdSet,
    /// By queue: the last of its commands that have finished.
    last_finished: FxHashMap<usize, Id>,
    /// Finished commands that a pending one may race with.
    lingering: IdSet,
    /// The same, oldest first, each with the first id that was given out after it had finished.
    lingering_until: VecDeque<(Id, Id)>,
    /// Unfinished kernels that may reach any allocation.
    roaming: IdSet,
    roaming_debt: u64,
    pub users: FxHashMap<Key, Users>,
    /// How many unfinished commands could not be made to run when there were too many.
    backlog: usize,
    running: bool,
    turn: Option<Turn>,
    /// Frees that arrived while a command was running.
    deferred_frees: Vec<(Arc<Allocation>, HostStack)>,
    /// Memory that is freed when its last user has finished.
    idle_frees: FxHashMap<Key, (Arc<Allocation>, HostStack)>,
    /// How often each thread has asked about each command since it last submitted one.
    polls: FxHashMap<usize, FxHashMap<Id, u32>>,
    /// Threads in a wait that only another thread can end.
    stuck: Vec<(i32, HostStack)>,
    /// For the pending commands that have shared events.
    flags: FxHashMap<Id, Flags>,
    /// The process in which a thread serves [`peers`], if one does.
    courier: Option<sys::fork::Process>,
    exiting: bool,
    pub host: HostState,
}

/// The command that runs, or ran last.
#[derive(Clone, Copy)]
struct Turn {
    id: Id,
    /// The thread that runs it has only polled, or waits for a limited time.
    is_brief: bool,
}

pub(crate) struct Record {
    pub command: Arc<Command>,
    /// Tells queues apart.
    pub queue: usize,
    pub device: u32,
    /// Whether it is a launch that the user wants checked.
    is_selected: bool,
    /// Whether it counts as [owed](protocol::Count::Owed).
    is_owed: bool,
    /// The process that has submitted it. In a forked child its parent's commands do nothing.
    owner: sys::fork::Process,
    pub waits: Signals,
    pub end: Signal,
    uses: SmallVec<[Key; 4]>,
    pub operands: Operands,
    pub guards: Guards,
}

#[derive(Default)]
pub(crate) struct HostState {
    /// Buffers of system calls that are under way. Their allocations stay open.
    pub in_system_calls: Vec<(Key, u64, u64)>,
    /// Accesses that were let through before a command had run, to be judged when it has.
    pub late: Vec<(Id, Key, HostFault)>,
}

impl Schedule {
    pub fn begin_exit(&mut self) {
        self.exiting = true;
    }

    /// The pending commands that this process has submitted.
    pub fn leftovers(&self) -> IdSet {
        self.pending.iter().filter(|id| self.records[id].owner.owns_memory()).collect()
    }

    pub fn ends(&self, commands: &IdSet) -> Signals {
        commands.iter().filter_map(|id| Some(self.records.get(&id)?.end.clone())).collect()
    }

    /// The commands that a history still has to name.
    fn remembered(&self) -> IdSet {
        self.unfinished.or(&self.lingering)
    }
}

thread_local! {
    static HOLDS_SCHEDULE: Cell<bool> = const { Cell::new(false) };
}

/// Whether the runtime's own code is what this thread is running, so that a signal handler must not enter it.
pub(crate) fn is_locked_by_this_thread() -> bool {
    HOLDS_SCHEDULE.get()
}

pub(crate) struct Locked<'a>(MutexGuard<'a, Schedule>);

impl Locked<'_> {
    pub fn take(schedule: &Mutex<Schedule>) -> Locked<'_> {
        claim_stack();
        HOLDS_SCHEDULE.set(true);
        Locked(schedule.lock())
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        HOLDS_SCHEDULE.set(false);
    }
}

impl Deref for Locked<'_> {
    type Target = Schedule;

    fn deref(&self) -> &Schedule {
        &self.0
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut Schedule {
        &mut self.0
    }
}
