//! Takes a page fault to the observer, and lets the instruction through if it says so.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

use libc::{REG_EFL, REG_RIP, siginfo_t, ucontext_t};
use protocol::HostStack;
use unwind::Position;

use crate::instruction::{self, Faulted, register, set_register};
use crate::{HostFault, Verdict, guard, observer, signals, stacks};

const TRAP_FLAG: u64 = 1 << 8;

/// As many pages as one gather can touch.
const MOST_HELD: usize = 16;

/// The code of a fault on a page that is mapped.
const SEGV_ACCERR: i32 = 2;

#[derive(Clone, Copy)]
pub enum Handled {
    Yes,
    No,
    Fatally,
}

/// Pages that are open for one access, and close when this is dropped.
pub struct Opening {
    /// What to tell the observer, if it opened pages too.
    pub observed: Option<HostFault>,
    pub _guarded: Option<guard::Opened>,
}

impl Drop for Opening {
    fn drop(&mut self) {
        self.observed.iter().for_each(|access| observer().stepped(access));
    }
}

/// The instruction that this thread is being stepped through.
struct Step {
    openings: Vec<Opening>,
    /// Other signals wait meanwhile, so that their handlers cannot start a step within this one.
    signal_mask: u64,
}

thread_local! {
    // Without a destructor it stays usable while the thread or the process ends.
    static STEP: ManuallyDrop<RefCell<Option<Step>>> = const { ManuallyDrop::new(RefCell::new(None)) };
    static HELD: ManuallyDrop<RefCell<Vec<Opening>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
    static IS_JUDGING: Cell<bool> = const { Cell::new(false) };
}

pub fn on_fault(info: &siginfo_t, context: &mut ucontext_t) -> Handled {
    // SAFETY: every SIGSEGV has this field.
    let address = unsafe { info.si_addr() } as u64;
    let is_fetch = address.wrapping_sub(register(context, REG_RIP)) < 16;
    if info.si_code != SEGV_ACCERR || is_fetch || crate::OBSERVER.get().is_none() || IS_JUDGING.replace(true) {
        return Handled::No;
    }
    let handled = stacks::on_large_stack(|| {
        let earlier = take_step(context);
        judge(address, context, earlier)
    });
    IS_JUDGING.set(false);
    handled
}

fn judge(address: u64, context: &mut ucontext_t, mut openings: Vec<Opening>) -> Handled {
    let faulted = Faulted::decode(context);
    let instruction::Access { address: start, bytes, write } = faulted.access(context, address);
    let stack = HostStack(Position::interrupted(context).walk(&mut [0; HostStack::DEPTH]).into());
    let access = HostFault { address: start, bytes, write, stack };
    let verdict = observer().fault(&access);
    if verdict == Verdict::Fatal {
        return Handled::Fatally;
    }
    let guarded = guard::open(start..start.saturating_add(bytes));
    if verdict == Verdict::Step || guarded.is_some() {
        openings.push(Opening { observed: (verdict == Verdict::Step).then_some(access), _guarded: guarded });
    } else if verdict == Verdict::NotOurs {
        // Another thread may have opened the page since.
        let is_open = if write { guard::is_writable(address) } else { unwind::is_readable(address as usize) };
        if !is_open {
            return Handled::No;
        }
    }
    if !openings.is_empty() && !faulted.emulate_repeats(context) {
        if protocol::settings().debugger {
            hold_open(openings);
            return Handled::Yes;
        }
        let mask = signals::bits(&mut context.uc_sigmask);
        let signal_mask = std::mem::replace(mask, !signals::NEVER_BLOCKED);
        set_register(context, REG_EFL, register(context, REG_EFL) | TRAP_FLAG);
        STEP.with(|step| step.replace(Some(Step { openings, signal_mask })));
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

pub fn close_held_pages() {
    if protocol::settings().debugger {
        drop(HELD.with(|held| held.take()));
    }
}

/// Returns whether the trap ends a step of ours.
pub fn on_trap(context: &mut ucontext_t) -> bool {
    register(context, REG_EFL) & TRAP_FLAG != 0 && stacks::on_large_stack(|| !take_step(context).is_empty())
}

fn take_step(context: &mut ucontext_t) -> Vec<Opening> {
    let Some(Step { openings, signal_mask }) = STEP.with(|step| step.take()) else { return Vec::new() };
    *signals::bits(&mut context.uc_sigmask) = signal_mask;
    set_register(context, REG_EFL, register(context, REG_EFL) & !TRAP_FLAG);
    openings
}
