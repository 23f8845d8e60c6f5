//! Takes a page fault to the observer, and lets the instruction through if it says so.
//!
//! The pages are opened and the thread goes on with its trap flag set. The trap after that one instruction closes them
//! again. An instruction that needs several pages faults once for each, and the step gathers their openings. A repeated
//! copy or fill is done here at once, since it would trap after every element.
//!
//! While a page is open, other threads' accesses to it are missed.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

use protocol::HostStack;
use sys::signal::front::{Handled, Signal, Stepping};
use sys::unwind::Position;
use sys::x86::instruction::{Access, Faulted};
use sys::{memory, stack};

use crate::guard;
use crate::observer::{self, HostFault, Observer, Verdict, observer, settings};

/// As many pages as one gather can touch.
const MOST_HELD: usize = 16;

/// Pages that are open for one access, and close when this is dropped.
pub struct Opening {
    /// What to tell the observer, if it opened pages too.
    pub observed: Option<HostFault>,
    pub _guarded: Option<guard::Opened>,
}

impl Drop for Opening {
    fn drop(&mut self) {
        self.observed.iter().for_each(|access| observer::tell(|it| it.stepped(access)));
    }
}

/// The instruction that this thread is being stepped through.
struct Step {
    openings: Vec<Opening>,
    stepping: Stepping,
}

thread_local! {
    // Without a destructor it stays usable while the thread or the process ends.
    static STEP: ManuallyDrop<RefCell<Option<Step>>> = const { ManuallyDrop::new(RefCell::new(None)) };
    static HELD: ManuallyDrop<RefCell<Vec<Opening>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
    static IS_JUDGING: Cell<bool> = const { Cell::new(false) };
}

pub fn on_fault(signal: &mut Signal) -> Handled {
    let Some(observer) = observer().filter(|_| signal.is_protection_fault() && !IS_JUDGING.replace(true)) else {
        return Handled::No;
    };
    let handled = stack::on_large_stack(|| {
        let earlier = take_step(signal);
        judge(&*observer, signal, earlier)
    });
    IS_JUDGING.set(false);
    handled
}

fn judge(observer: &dyn Observer, signal: &mut Signal, mut openings: Vec<Opening>) -> Handled {
    let (address, faulted) = (signal.address, Faulted::decode(signal.registers));
    let Access { address: start, bytes, write } = faulted.access(signal.registers, address);
    let stack = HostStack(Position::interrupted(signal.registers).walk(&mut [0; HostStack::DEPTH]).into());
    let access = HostFault { address: start, bytes, write, stack };
    let verdict = observer.fault(&access);
    if verdict == Verdict::Fatal {
        return Handled::Fatally;
    }
    let guarded = guard::open(start..start.saturating_add(bytes));
    if verdict == Verdict::Step || guarded.is_some() {
        openings.push(Opening { observed: (verdict == Verdict::Step).then_some(access), _guarded: guarded });
    } else if verdict == Verdict::NotOurs {
        // Another thread may have opened the page since.
        let is_open = if write { memory::is_writable(address) } else { memory::is_readable(address) };
        if !is_open {
            return Handled::No;
        }
    }
    if !openings.is_empty() && !faulted.emulate_repeats(signal.registers) {
        if settings().debugger {
            hold_open(openings);
            return Handled::Yes;
        }
        STEP.with(|step| step.replace(Some(Step { openings, stepping: signal.begin_step() })));
    }
    Handled::Yes
}

/// A debugger would take the trap that ends a step for itself. So under one, the pages of a thread's last few accesses
/// stay open until [`close_held_pages`].
fn hold_open(openings: Vec<Opening>) {
    let oldest: Vec<Opening> = HELD.with(|held| {
        let mut held = held.borrow_mut();
        held.extend(openings);
        let surplus = held.len().saturating_sub(MOST_HELD);
        held.drain(..surplus).collect()
    });
    drop(oldest);
}

/// Shuts the pages that stayed open for this thread under a debugger.
pub fn close_held_pages() {
    drop(HELD.with(|held| held.take()));
}

/// Returns whether the trap ends a step of ours.
pub fn on_trap(signal: &mut Signal) -> bool {
    signal.registers.is_stepping() && stack::on_large_stack(|| !take_step(signal).is_empty())
}

fn take_step(signal: &mut Signal) -> Vec<Opening> {
    let Some(Step { openings, stepping }) = STEP.with(|step| step.take()) else { return Vec::new() };
    signal.end_step(stepping);
    openings
}
