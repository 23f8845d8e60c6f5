//! Shows a debugger the one work-item that is running.
//!
//! Pointers to private and local memory and to the arguments are only numbers. So that a debugger can follow them,
//! compiled code comes here after each write, and copies of those bytes are kept at the addresses that they spell.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use codegen_cpu::abi;
use engine_shared::faults::{self, Subject};
use ir::{Scope, address};
use parking_lot::Mutex;
use sys::mapping::{Bytes, Mapping};

use super::{Next, Worker};

/// Its global, local and group id, for the launcher's script.
#[unsafe(export_name = "gpugrind_work_item")]
static WORK_ITEM: [[AtomicU64; 3]; 3] = [const { [const { AtomicU64::new(0) }; 3] }; 3];

/// The slots of addresses that have memory behind them.
static MIRRORED: Mutex<BTreeMap<u64, &Mapping>> = Mutex::new(BTreeMap::new());

fn mirror(start: u64, bytes: Bytes) {
    let (slot, length) = (start >> address::SLOT_BITS << address::SLOT_BITS, 1 << address::SLOT_BITS);
    let (mut mirrored, offset) = (MIRRORED.lock(), (start - slot) as usize);
    if !mirrored.contains_key(&slot) {
        mirrored.extend(Mapping::private_at(slot as usize, length).map(|mapping| (slot, mapping.leak())));
    }
    if let Some(mapping) = mirrored.get(&slot).filter(|_| offset + bytes.len() <= length) {
        mapping.bytes(offset..offset + bytes.len()).copy_from(bytes);
    }
}

impl Worker<'_> {
    pub(super) fn serve_under_debugger(&mut self, gang: usize) -> Next {
        let site = self.fibers.gang(gang).site;
        if site == abi::OBSERVE {
            self.show(gang);
            return Next::Continue;
        }
        // Barriers are calls too, so that stepping over one comes back to the same work-item.
        if self.run.code.sites[site as usize].kind.gathers() == Some(Scope::WorkGroup) {
            return Next::Wait;
        }
        let next = self.serve(gang);
        self.stop_at_new_faults(gang);
        next
    }

    /// Reports at once what has happened for the first time. `gang` waits where it did so.
    pub(super) fn stop_at_new_faults(&mut self, gang: usize) {
        let new = self.results.tally.take_new(&mut self.run.shown_early.lock());
        if !new.entries.is_empty()
            && protocol::debugger::without_stopping(|| {
                self.run.kernel.setup().sink.emit_all(faults::findings(&self.run.execution(), new, None));
            })
        {
            self.show(gang);
            // SAFETY: the gang waits in its call of the site.
            unsafe { self.fibers.gang(gang).context.call_from_caller(protocol::debugger::stop) };
        }
    }

    fn show(&self, gang: usize) {
        let ids = self.run.execution().ids((self.number, self.plans()[self.plan_number(gang)].first_item));
        WORK_ITEM.iter().flatten().zip(ids.as_flattened()).for_each(|(shown, id)| shown.store(*id, Ordering::Relaxed));
        let private = (0..).map_while(|number| self.private_view(gang, address::of(address::PRIVATE, number), 0));
        private.for_each(|(start, view)| mirror(start, view.data));
        for region in self.regions.all.iter().filter(|it| matches!(it.subject, Subject::Local(_) | Subject::Arguments))
        {
            mirror(region.start, region.data);
        }
    }
}
