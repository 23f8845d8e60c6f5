//! Shows a debugger the one work-item that is running.
//!
//! Pointers to private and local memory and to the arguments are only numbers. So that a debugger can follow them,
//! compiled code comes here after each write, and copies of those bytes are kept at the addresses that they spell.

use std::arch::naked_asm;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};

use codegen_cpu::abi;
use engine_shared::faults::{self, Subject};
use engine_shared::mapping::Bytes;
use ir::{Scope, address};
use parking_lot::Mutex;
use rustix::mm::{MapFlags, ProtFlags};

use super::{Next, Team};
use crate::race::Releases;

/// Its global, local and group id, for the launcher's script.
#[unsafe(export_name = "gpugrind_work_item")]
static WORK_ITEM: [[AtomicU64; 3]; 3] = [const { [const { AtomicU64::new(0) }; 3] }; 3];

/// The slots of addresses that have memory behind them.
static MIRRORED: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

fn mirror(start: u64, bytes: Bytes) {
    let (slot, length) = (start >> address::SLOT_BITS << address::SLOT_BITS, 1 << address::SLOT_BITS);
    let mut mirrored = MIRRORED.lock();
    let flags = MapFlags::PRIVATE | MapFlags::NORESERVE | MapFlags::FIXED_NOREPLACE;
    // SAFETY: the call fails rather than replace a mapping.
    let map =
        || unsafe { rustix::mm::mmap_anonymous(slot as *mut _, length, ProtFlags::READ | ProtFlags::WRITE, flags) };
    if start - slot + bytes.len() as u64 <= length as u64 && (mirrored.contains(&slot) || map().is_ok()) {
        mirrored.insert(slot);
        // SAFETY: the slot stays mapped, and only a debugger reads it.
        unsafe { Bytes::from_raw(start as usize, bytes.len()) }.copy_from(bytes);
    }
}

impl Team<'_> {
    pub(super) fn serve_under_debugger(&mut self, gang: usize, releases: &mut Releases) -> Next {
        let site = self.fibers.gang(gang).site;
        if site == abi::OBSERVE {
            self.show(gang);
            return Next::Continue;
        }
        // Barriers are calls too, so that stepping over one comes back to the same work-item.
        if self.run.code.sites[site as usize].kind.gathers() == Some(Scope::WorkGroup) {
            return Next::Wait;
        }
        let next = self.serve(gang, releases);
        self.stop_at_new_faults(gang);
        next
    }

    /// Reports at once what has happened for the first time. `gang` waits where it did so.
    pub(super) fn stop_at_new_faults(&mut self, gang: usize) {
        let new = self.results.tally.take_new(&mut self.run.shown_early.lock());
        if !new.entries.is_empty()
            && protocol::debugger::without_stopping(|| {
                faults::report(&self.run.scene(), new, None, &mut protocol::emit)
            })
        {
            self.show(gang);
            let context = &self.fibers.gang(gang).context;
            let frame = context.rsp + crate::fiber::VISIT_BYTES;
            // SAFETY: the gang waits in a visit, whose return address lies just below its caller's frame.
            unsafe { call_from(frame, *(frame as *const usize).sub(1), context.rbp, protocol::debugger::stop) };
        }
    }

    fn show(&self, gang: usize) {
        let ids = self.run.scene().ids((self.number, self.plans()[self.plan_number(gang)].first_item));
        WORK_ITEM.iter().flatten().zip(ids.as_flattened()).for_each(|(shown, id)| shown.store(*id, Ordering::Relaxed));
        let private = (0..).map_while(|number| self.private_view(gang, address::of(address::PRIVATE, number), 0));
        private.for_each(|(start, view)| mirror(start, view.data));
        for region in self.regions.all.iter().filter(|it| matches!(it.subject, Subject::Local(_) | Subject::Arguments))
        {
            mirror(region.start, region.data);
        }
    }
}

/// Calls `function` on a gang's stack, so that it seems to have been called by the code that waits there.
#[unsafe(naked)]
#[unsafe(export_name = "gpugrind_work_item_stops")]
unsafe extern "C" fn call_from(rsp: usize, rip: usize, rbp: usize, function: extern "C" fn()) {
    naked_asm!(
        ".cfi_startproc",
        "push rbx",
        "push r12",
        "push r13",
        "push r14",
        "mov r14, rsp",
        "mov rbx, rdi",
        "mov r12, rsi",
        "mov r13, rdx",
        "lea rsp, [rdi - 256]",
        "and rsp, -16",
        ".cfi_def_cfa rbx, 0",
        ".cfi_register rip, r12",
        ".cfi_register rbp, r13",
        "call rcx",
        "mov rsp, r14",
        "pop r14",
        "pop r13",
        "pop r12",
        "pop rbx",
        "ret",
        ".cfi_endproc",
    )
}
