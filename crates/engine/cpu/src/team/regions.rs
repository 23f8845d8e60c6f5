//! The memory that a team can reach, and the judgement of each access against it.

use std::ops::Range;
use std::sync::Arc;

use codegen_cpu::abi::Window;
use engine_shared::bindings::Bound;
use engine_shared::faults::{Detail, Problem, Subject, What};
use engine_shared::memory::Block;
use ir::{AccessId, Root, address};
use rustc_hash::FxHashMap;
use sys::mapping::Bytes;

use super::storage::Storage;
use super::view::{Owner, View};
use super::{Team, Visit};
use crate::launch::Run;
use crate::race::{Memory, Planes};

const WIDEST_ALIGNMENT: u64 = 128;

pub struct Region {
    pub start: u64,
    claim: Range<u64>,
    pub data: Bytes,
    pub subject: Subject,
    /// Local memory's. An allocation's comes and goes, so its block is asked.
    local_shadow: Option<Bytes>,
    /// What is wrong with any access to it, or with any write.
    refusal: Option<Problem>,
    pub cells: Option<Planes>,
    /// The runtime wants its footprint.
    pub tracked: bool,
}

impl Region {
    pub fn block(&self) -> Option<&Arc<Block>> {
        if let Subject::Block(block) = &self.subject { Some(block) } else { None }
    }

    pub fn memory(&self) -> Memory {
        if self.block().is_some() { Memory::Global } else { Memory::Local }
    }

    #[inline]
    pub fn shadow(&self) -> Option<Bytes> {
        self.block().map_or(self.local_shadow, |block| block.shadow())
    }

    #[inline]
    pub fn refuses(&self, writes: bool) -> Option<Problem> {
        self.refusal.filter(|problem| writes || *problem != Problem::ReadOnly)
    }
}

/// First the local arrays, then the argument block, then allocations as they are reached.
pub struct Regions {
    pub all: Vec<Region>,
    by_allocation: FxHashMap<u64, usize>,
    /// By access: its region if that is always the same, and otherwise the last.
    pub of_access: Vec<Option<usize>>,
    /// Owns the cells of local arrays.
    _local_cells: Vec<Vec<u64>>,
}

impl Regions {
    pub fn new(run: &Run, storage: &Storage) -> Regions {
        let synthetic = |start: u64, data: Bytes, subject: Subject| {
            let first = start >> address::SLOT_BITS << address::SLOT_BITS;
            let claim = first..first + (1 << address::SLOT_BITS);
            Region { start, claim, data, subject, local_shadow: None, refusal: None, cells: None, tracked: false }
        };
        let (mut all, mut local_cells) = (Vec::new(), Vec::new());
        for (number, (local, shift)) in run.bindings.locals.iter().zip(&run.watches.locals).enumerate() {
            let [data, shadow] = storage.local().map(|bytes| bytes.slice(local.offset, local.size));
            let cells = shift.map(|shift| {
                let words = local_cells.push_mut(vec![0u64; 3 * Planes::bytes_in_each(local.size, shift) / 8]);
                // SAFETY: the words live as long as the region, and are reached only through it.
                Planes::carve(
                    unsafe { Bytes::from_raw(words.as_mut_ptr() as usize, 8 * words.len()) },
                    0,
                    local.size,
                    shift,
                    false,
                )
            });
            let local_shadow = run.code.keeps_shadows.then_some(shadow);
            all.push(Region { local_shadow, cells, ..synthetic(local.address, data, Subject::Local(number)) });
        }
        let arguments = &run.bindings.arguments;
        // SAFETY: the launch outlives its teams, and writes to this region are refused.
        let data = unsafe { Bytes::from_raw(arguments.as_ptr() as usize, arguments.len()) };
        all.push(Region {
            refusal: Some(Problem::ReadOnly),
            ..synthetic(address::of(address::ARGUMENTS, 0), data, Subject::Arguments)
        });
        let mut regions =
            Regions { all, by_allocation: FxHashMap::default(), of_access: Vec::new(), _local_cells: local_cells };
        let fixed = |access: &ir::Access| regions.of_bound(run, run.bindings.bound(access.fixed_root()?));
        regions.of_access = run.kernel.prepared.accesses.iter().map(fixed).collect();
        regions
    }

    fn of_bound(&mut self, run: &Run, bound: Bound) -> Option<usize> {
        match bound {
            Bound::Block(block) => Some(self.of_block(run, &run.bindings.blocks[block])),
            Bound::Local(local) => Some(local),
            Bound::Arguments => Some(run.bindings.locals.len()),
            Bound::Nothing => None,
        }
    }

    fn of_block(&mut self, run: &Run, block: &Arc<Block>) -> usize {
        *self.by_allocation.entry(block.allocation.id).or_insert_with(|| {
            let (allocation, launch) = (&block.allocation, run.launch);
            let refusal = Problem::of_allocation(allocation, launch);
            self.all.push(Region {
                start: allocation.address,
                claim: block.placement.claim.clone(),
                data: block.data(),
                subject: Subject::Block(block.clone()),
                local_shadow: None,
                refusal,
                cells: run.cells_of(block),
                tracked: run.tracked.contains(&allocation.id),
            });
            self.all.len() - 1
        })
    }

    fn at(&mut self, run: &Run, pointer: u64) -> Option<usize> {
        match run.kernel.memory.find(pointer) {
            Some(block) => Some(self.of_block(run, &block)),
            None => self.of_bound(run, run.bindings.bound_at(pointer)),
        }
    }
}

impl Team<'_> {
    /// The bytes that the API keeps an access from, and whether its footprint is needed for nothing else.
    #[inline]
    pub(super) fn forbidden(&self, id: AccessId) -> Option<(&engine::RangeSet, bool)> {
        let (access, parameters) = (self.access(id), &self.run.kernel.prepared.kernel.parameters);
        let is_own =
            |rule: &&engine::Forbidden| access.fixed_root() == Some(Root::Argument(parameters[rule.parameter].offset));
        let rule = self.run.launch.forbidden.iter().find(is_own)?;
        Some((if access.writes() { &rule.writes } else { &rule.reads }, rule.suffices))
    }

    /// Lets compiled code do an access by itself, unless the engine has to see it.
    pub(super) fn open_window(&mut self, id: AccessId) {
        let access = &self.run.kernel.prepared.accesses[id as usize];
        let Some(region) = self.regions.of_access[id as usize].map(|region| &self.regions.all[region]) else { return };
        let counted_from = access.fixed_root().and_then(|root| self.run.bindings.pointer(root)).unwrap_or(0);
        let allowed = self.forbidden(id).filter(|(_, suffices)| *suffices).map(|(bytes, _)| {
            let gap = bytes.gap_around(counted_from.wrapping_sub(region.start), region.data.len() as u64);
            gap.start.next_multiple_of(WIDEST_ALIGNMENT).min(gap.end)..gap.end
        });
        let closed = region.refuses(access.writes()).is_some()
            || region.tracked && allowed.is_none()
            || region.cells.is_some() && self.watched[id as usize]
            || if access.atomic_scope().is_some() { self.run.timeline.synchronises } else { access.may_spin }
            || !counted_from.is_multiple_of(access.align.into());
        let Range { start, end } = allowed.unwrap_or(0..region.data.len() as u64);
        self.windows[id as usize] = Window {
            start: region.start + start,
            limit: if closed { 0 } else { (end - start + 1).saturating_sub(access.bytes().into()) },
            data: region.data.start() + start as usize,
            shadow: region.shadow().map_or(0, |shadow| shadow.start() + start as usize),
            claim_start: region.claim.start,
            claim_length: region.claim.end - region.claim.start,
        };
    }

    /// The region of an access whose origin is in `slot`.
    #[inline]
    pub(super) fn region_of(&mut self, visit: &Visit, id: AccessId, slot: usize, lane: usize) -> Option<usize> {
        let known = self.regions.of_access[id as usize];
        if self.run.kernel.prepared.accesses[id as usize].fixed_root().is_some() {
            return known;
        }
        let origin = visit.slots.address(slot, lane);
        if known.is_some_and(|known| self.regions.all[known].claim.contains(&origin)) {
            return known;
        }
        let region = self.regions.at(self.run, origin)?;
        self.regions.of_access[id as usize] = Some(region);
        self.open_window(id);
        Some(region)
    }

    /// The bytes of one lane's access, whose origin and address are in `slot` and the next. A fault is noted.
    #[inline]
    pub(super) fn view(&mut self, visit: &Visit, id: AccessId, slot: usize, lane: usize, bytes: u64) -> Option<View> {
        let (access, address) = (&self.run.kernel.prepared.accesses[id as usize], visit.slots.address(slot + 1, lane));
        let (start, view, refusal) = match self.region_of(visit, id, slot, lane) {
            Some(region) => self.region_view(region, access.writes()),
            None => self.view_without_region(visit, id, slot, lane)?,
        };
        let refusal = match (refusal, view.owner) {
            (Some(Problem::Divided), Owner::Region(region)) => {
                let fixed = access.fixed_root().and_then(|root| self.run.bindings.pointer(root));
                let origin = fixed.unwrap_or_else(|| visit.slots.address(slot, lane));
                let parts = &self.regions.all[region].block()?.allocation.parts;
                parts.judge(origin, address..address.saturating_add(bytes), access.writes()).map(Problem::Trespass)
            }
            _ => refusal,
        };
        let offset = address.wrapping_sub(start);
        let inside = offset.checked_add(bytes).is_some_and(|end| end <= view.size as u64);
        let misaligned = address & u64::from(access.align - 1) != 0
            && (self.run.launch.checks.memory || access.atomic_scope().is_some());
        let Some(problem) =
            refusal.or((!inside).then_some(Problem::Outside)).or(misaligned.then_some(Problem::Misaligned))
        else {
            return Some(View { offset: offset as usize, size: bytes as usize, ..view });
        };
        let subject = self.subject_of(view.owner);
        self.refuse(visit, lane, id, problem, Detail::Access { subject, address, offset: offset as i64, bytes });
        None
    }

    #[inline]
    fn region_view(&self, number: usize, writes: bool) -> (u64, View, Option<Problem>) {
        let region = &self.regions.all[number];
        (region.start, View::flat(Owner::Region(number), region.data, region.shadow()), region.refuses(writes))
    }

    pub(super) fn readable_view(&mut self, pointer: u64) -> Option<(u64, View)> {
        let region = self.regions.at(self.run, pointer)?;
        let (start, view, refusal) = self.region_view(region, false);
        refusal.is_none_or(|problem| problem == Problem::Divided).then_some((start, view))
    }

    /// Private memory, or a pointer whose origin is in no allocation, which is then judged by its address.
    fn view_without_region(
        &mut self,
        visit: &Visit,
        id: AccessId,
        slot: usize,
        lane: usize,
    ) -> Option<(u64, View, Option<Problem>)> {
        let (access, address) = (&self.run.kernel.prepared.accesses[id as usize], visit.slots.address(slot + 1, lane));
        let origin = match access.fixed_root() {
            Some(Root::Private(variable)) => self.private_address(visit.gang, variable),
            Some(root) => self.run.bindings.pointer(root).unwrap_or(0),
            None => visit.slots.address(slot, lane),
        };
        for pointer in [origin, address] {
            if let Some((start, view)) = self.private_view(visit.gang, pointer, lane) {
                return Some((start, view, None));
            }
        }
        if let Some(region) = self.regions.at(self.run, address) {
            return Some(self.region_view(region, access.writes()));
        }
        let problem = match address::split(origin).0 {
            _ if address < address::NULL_PAGES || origin < address::NULL_PAGES / 64 => Problem::Null,
            address::PRIVATE => Problem::Returned,
            _ => Problem::Foreign,
        };
        let (offset, bytes) = (address.wrapping_sub(origin) as i64, access.bytes().into());
        self.refuse(visit, lane, id, problem, Detail::Access { subject: Subject::Nothing, address, offset, bytes });
        None
    }

    pub(super) fn subject_of(&self, owner: Owner) -> Subject {
        match owner {
            Owner::Region(region) => self.regions.all[region].subject.clone(),
            Owner::Private(variable) => Subject::Private(variable),
        }
    }

    fn refuse(&mut self, visit: &Visit, lane: usize, access: AccessId, problem: Problem, detail: Detail) {
        self.note(visit, lane, What::Access { access, problem }, || detail);
    }
}
