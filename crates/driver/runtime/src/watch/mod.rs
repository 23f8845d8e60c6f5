//! Judges what the host does to memory that is not its own at the moment.
//!
//! The program's own code is not instrumented. Instead the `host` crate sees its page faults, system calls and frees.
//! [`usm`] judges those on an engine's memory, whose pages [`protection`] keeps shut while commands may touch them, and
//! [`ordinary`] those on memory that a copy names. For an engine that keeps shared memory on its device, a fault may
//! also only ask for a [`migration`].
//!
//! A fault on an allocation is only a suspicion. The commands that use it are run at once, and the access is a
//! `host-race` only if it meets the exact bytes that one of them has touched. Otherwise the free pages around it are
//! opened, or the one instruction is stepped over.
//!
//! What this can miss:
//!
//! - After a finding, or too many steps, an allocation stays open until its next command.
//! - An access that meets only a kernel's atomics is let through, since an instruction does not show whether it is
//!   atomic.
//! - Where a copy shares a page with other data, reads go unseen, and writes are noticed only by changed bytes.

mod migration;
mod ordinary;
mod protection;
mod usm;

use engine::{ContextId, Touch, TouchKind};
use host::{FreedBlock, HostFault, Observer, SyclFree, SyclSubBuffer, Verdict};
use protocol::{Finding, HostStack, Kind, Role};

use crate::guards::any_guards;
use crate::schedule::is_locked_by_this_thread;
use crate::{Command, Runtime, byte_count};

pub(crate) struct Watcher(pub &'static Runtime);

impl Observer for Watcher {
    fn fault(&self, access: &HostFault) -> Verdict {
        if self.0.contain("a page fault", || self.0.fetch_if_that_is_all(access)) == Some(true) {
            return Verdict::Retry;
        }
        if is_locked_by_this_thread() {
            // Our own frames can lie where a function that returned too early had a copy's memory.
            return if any_guards() { Verdict::Step } else { Verdict::NotOurs };
        }
        let judge = || match self.0.allocation_under(access) {
            Some(allocation) => self.0.usm_fault(&allocation, access),
            None => self.0.ordinary_fault(access),
        };
        self.0.contain("a page fault", judge).unwrap_or(Verdict::NotOurs)
    }

    fn stepped(&self, access: &HostFault) {
        if !is_locked_by_this_thread() {
            self.0.contain("a page fault", || self.0.close_after(access));
        }
    }

    fn system_call(&self, address: u64, bytes: u64, write: bool, stack: &dyn Fn() -> HostStack) -> bool {
        if bytes == 0 || is_locked_by_this_thread() {
            return false;
        }
        let access = || HostFault { address, bytes, write, stack: stack() };
        let judge = || match self.0.engine.locate(address) {
            Some(allocation) => self.0.usm_system_call(&allocation, &access()),
            None => {
                if any_guards() {
                    self.0.judge_ordinary(&access());
                }
                false
            }
        };
        self.0.contain("a system call", judge).unwrap_or(false)
    }

    fn losing_sight(&self, address: Option<u64>) {
        if !is_locked_by_this_thread() {
            self.0.contain("a system call", || self.0.keep_on_host(address));
        }
    }

    fn sycl_allocated(&self, address: u64) {
        if let Some(allocation) = self.0.engine.locate(address).filter(|allocation| allocation.address == address) {
            allocation.handed_on.get_or_init(|| ());
        }
    }

    fn sycl_allocated_in_order(&self, address: u64, bytes: u64) {
        self.0.declare_size(address, bytes);
    }

    fn sycl_sub_buffer(&self, sub_buffer: SyclSubBuffer) {
        self.0.contain("an accessor", || self.0.declare_sub_buffer(sub_buffer));
    }

    fn sycl_own_buffer(&self, bytes: u64) {
        self.0.allocations.write().own_buffers.insert(bytes);
    }

    fn mapped(&self, addresses: std::ops::Range<u64>, item: &str) {
        // An item that ends earlier is a part of what another has mapped.
        let allocation = self.0.engine.locate(addresses.start);
        if let Some(allocation) = allocation.filter(|it| it.address + it.size() == addresses.end) {
            allocation.mapped_as.get_or_init(|| item.to_owned());
        }
    }

    fn sycl_free(&self, call: SyclFree, free: &mut dyn FnMut()) {
        let context = call.context.map(|handle| ContextId(handle as u64));
        if self.0.contain("sycl::free", || self.0.admit_sycl_free(call.address, context)).unwrap_or(true) {
            free();
        }
    }

    fn freeing_guarded(&self, block: &FreedBlock) {
        if !is_locked_by_this_thread() {
            self.0.contain("a free", || self.0.ordinary_free(block));
        }
    }

    fn leaving(&self) {
        self.0.contain("the exit", || self.0.catch_up());
    }

    fn interrupt(&self, reason: &str) -> bool {
        self.0.contain("an interruption", || self.0.interrupt(reason)).unwrap_or(false)
    }
}

fn verb(write: bool) -> &'static str {
    if write { "writes" } else { "reads" }
}

fn conflicts(access: &HostFault, kind: TouchKind) -> bool {
    access.write || kind == TouchKind::Write
}

fn host_race(access: &HostFault, command: &Command, touch: &Touch) -> Finding {
    let (ours, theirs, noun) = (verb(access.write), verb(touch.kind == TouchKind::Write), command.noun());
    let memory = touch.name.as_ref().map_or("memory".into(), |name| format!("`{name}`"));
    let message = format!("the host {ours} {memory} that an unfinished {noun} {theirs}");
    let label = format!("the host {ours} {} here", byte_count(access.bytes));
    let finding = Finding::error(Kind::HostRace, message).at(Role::Access, access.stack.clone(), label);
    command.explain(finding, Role::OtherAccess, touch).help(format!("wait for the {noun} before this access"))
}
