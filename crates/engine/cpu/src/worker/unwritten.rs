//! Unwritten bits on their way into and out of memory, and where they came from.
//!
//! Compiled code follows such bits through its values. It comes here for a load whose shadow is not all written, for a
//! store of unwritten bits, and for a use of them. Moving them is no fault, since every struct may have padding.
//! Storing a result that was computed from them to global memory is one.
//!
//! Compiled code carries no origins. A report names the latest load of unwritten bytes among those that the value can
//! come from, or else the variable. That is a guess, which can name the wrong memory but never makes a finding.

use codegen_cpu::abi::MAX_LANES;
use engine_shared::faults::{Detail, What};
use engine_shared::memory::Origin;
use ir::shadow::COMPUTED;
use ir::{AccessId, Source, Use, VariableId};
use sys::mapping::Bytes;

use super::origins::Read;
use super::view::{Owner, View};
use super::{Next, SiteCall, Worker};

pub const WRITTEN: u8 = 0xff;

/// In a larger allocation, one store's origin is noted for a piece at a time: every struct may have padding.
const LARGEST_WITH_EXACT_ORIGINS: usize = 1 << 16;
const ORIGIN_PIECE: usize = 4096;

#[derive(Clone, Copy)]
pub struct Marks {
    pub unwritten: u64,
    pub computed: bool,
}

impl Worker<'_> {
    pub(super) fn forget_local_memory(&mut self) {
        if self.run.code.keeps_shadows && self.run.bindings.local_bytes > 0 {
            self.storage.local()[1].fill(0);
            self.group.written_locals = 0;
            self.written_prefixes.fill(0);
        }
    }

    /// What stands for a region in [`codegen_cpu::abi::Group::written_locals`].
    #[inline]
    pub(super) fn local_bit(&self, region: usize) -> u64 {
        if region < self.written_prefixes.len() { 1 << region } else { 0 }
    }

    /// After a barrier. Most local arrays are filled before the first one, and then need no look at their shadows.
    #[inline]
    pub(super) fn notice_written_locals(&mut self) {
        for (number, prefix) in self.written_prefixes.iter_mut().enumerate() {
            if self.group.written_locals >> number & 1 == 0
                && let Some(shadow) = self.regions.all[number].shadow()
            {
                let step = |at: usize| shadow.slice(at, (shadow.len() - at).min(64));
                while *prefix < shadow.len() && step(*prefix).is_all(WRITTEN) {
                    *prefix += 64;
                }
                self.group.written_locals |= u64::from(*prefix >= shadow.len()) << number;
            }
        }
    }

    /// A region's shadow, unless all of that is known to be written.
    #[inline(always)]
    pub(super) fn live_shadow(&self, region: usize) -> Option<Bytes> {
        self.regions.all[region].shadow().filter(|_| self.group.written_locals & self.local_bit(region) == 0)
    }

    pub(super) fn declare(&mut self, call: &SiteCall, variable: VariableId) -> Next {
        let address = self.private_address(call.gang, variable);
        let everyone = call.mask == self.plans()[self.plan_number(call.gang)].mask;
        for lane in call.lanes() {
            let Some((_, view @ View { shadow: Some(shadow), .. })) = self.private_view(call.gang, address, lane)
            else {
                break;
            };
            if everyone {
                shadow.fill(0);
                break;
            }
            view.fill(shadow, 0);
        }
        Next::Continue
    }

    /// What is unwritten of `size` bytes that an access reads, if anything.
    #[inline]
    pub(super) fn marks(
        &mut self,
        access: AccessId,
        lane: usize,
        view: &View,
        at: usize,
        size: usize,
    ) -> Option<Marks> {
        let all = u64::MAX >> (64 - 8 * size);
        let shadow = view.shadow.filter(|shadow| view.read(*shadow, at, size) != all)?;
        let block = if let Owner::Region(region) = view.owner { self.regions.all[region].block() } else { None };
        if let Some(block) = block.filter(|block| block.host_writes_unseen()) {
            block.notice_host_writes(view.offset + at, size);
        }
        let mut bytes = Some(view.read(shadow, at, size)).filter(|written| *written != all)?.to_le_bytes();
        let computed = block.is_none() && bytes.contains(&COMPUTED);
        bytes.iter_mut().filter(|byte| computed && **byte == COMPUTED).for_each(|byte| *byte = 0);
        let unwritten = !u64::from_le_bytes(bytes) & all;
        self.unwritten.count += 1;
        let (offset, reads) = (view.offset + at, &mut self.unwritten.reads[access as usize]);
        reads.resize(MAX_LANES, None);
        reads[lane] = Some(Read {
            serial: self.unwritten.count,
            group: self.number,
            owner: view.owner,
            offset,
            first_unwritten: unwritten.trailing_zeros() as usize / 8,
        });
        Some(Marks { unwritten, computed })
    }

    /// After a write of a value with unwritten bits. `read_by` is the access that has just read it, if that is known.
    pub(super) fn store_marks(
        &mut self,
        call: &SiteCall,
        lane: usize,
        view: &View,
        (at, size): (usize, usize),
        marks: Marks,
        read_by: Option<AccessId>,
    ) {
        let offset = view.offset + at;
        let block = if let Owner::Region(region) = view.owner { self.regions.all[region].block() } else { None };
        let piece = if view.data.len() > LARGEST_WITH_EXACT_ORIGINS || block.is_none() { ORIGIN_PIECE } else { size };
        let store = Some((self.number, call.id, view.owner, offset / piece));
        let origin = (self.unwritten.last_store != store).then(|| self.origin(call, lane, read_by)).flatten();
        self.unwritten.last_store = store;
        let Some(block) = block else {
            let written = if marks.computed { u64::from_ne_bytes([COMPUTED; 8]) } else { !marks.unwritten };
            view.shadow.inspect(|shadow| view.write(*shadow, at, size, written));
            if let Owner::Region(region) = view.owner
                && let Some(prefix) = self.written_prefixes.get_mut(region)
            {
                *prefix = offset.min(*prefix);
                self.group.written_locals &= !(1 << region);
            }
            self.unwritten.carried.extend(origin.map(|(origin, _)| (view.owner, origin)));
            return;
        };
        if marks.computed {
            block.mark_written(offset, size);
            return self.used_unwritten(call, lane, Use::StoredResult, read_by);
        }
        let had_shadow = block.shadow().is_some();
        view.write(block.shadow_for_unwritten(), at, size, !marks.unwritten);
        block.received_unwritten(offset, size);
        if let Some((origin, _)) = origin {
            block.set_origin(offset..(offset + piece).min(view.data.len()), &origin);
        }
        if !had_shadow || self.windows[call.site.kind.accesses().next().unwrap_or(0) as usize].shadow == 0 {
            (0..self.watched.len()).for_each(|access| self.open_window(access as AccessId));
        }
    }

    pub(super) fn used_unwritten(&mut self, call: &SiteCall, lane: usize, usage: Use, read_by: Option<AccessId>) {
        let what = What::Unwritten(usage);
        let shown = self.results.tally.would_show(call.id, what, (self.number, call.item(lane)));
        let (origin, read) = shown.then(|| self.origin(call, lane, read_by)).flatten().unzip();
        let read = read.flatten().map(|(access, read)| (access, self.subject_of(read.owner), read.offset as u64));
        self.note(call, lane, what, || Detail::Unwritten { origin, read });
    }

    fn origin(
        &self,
        call: &SiteCall,
        lane: usize,
        read_by: Option<AccessId>,
    ) -> Option<(Origin, Option<(AccessId, Read)>)> {
        let sources = || read_by.map(Source::Load).into_iter().chain(call.site.sources.iter().copied());
        let reads = sources().filter_map(|source| match source {
            Source::Load(access) => Some((access, self.unwritten.last_read(access, lane)?)),
            Source::Variable(_) => None,
        });
        let latest = reads.max_by_key(|(_, read)| read.serial);
        let variable = sources().find_map(|source| if let Source::Variable(id) = source { Some(id) } else { None });
        if let Some(variable) = variable.filter(|_| latest.is_none_or(|(_, read)| read.group != self.number)) {
            return Some((self.run.kernel.origin_of(variable), None));
        }
        // With more sources than the site lists, any read is a better guess than none.
        let all = (0..self.watched.len() as AccessId).filter_map(|id| Some((id, self.unwritten.last_read(id, lane)?)));
        let any = || all.max_by_key(|(_, read)| read.serial);
        let (access, read) = latest.or_else(any)?;
        let own = || self.run.execution().origin_in(&self.subject_of(read.owner), read.offset + read.first_unwritten);
        let origin = self.unwritten.carried.get(&read.owner).cloned().or_else(own)?;
        Some((origin, Some((access, read))))
    }
}
