//! The judgement of each access against the memory that its pointer came from.
//!
//! An access has an *origin*, the pointer that its address was computed from. The origin chooses the region, and the
//! address is tested against that region's bounds, or those of the sub-buffer that the access goes through. So an
//! overrun is found even where it lands in another allocation. Only a pointer whose origin is in no memory is judged by
//! its address.
//!
//! [`Worker::view`] is the whole judgement. A window holds only offsets that it would allow and that nothing else has
//! to see, so compiled code can never admit more. A window that is too narrow only costs a site call.

use codegen_cpu::abi::Window;
use engine_shared::faults::{Detail, Problem, Subject, What};
use ir::{AccessId, Root, address};

use super::regions::Region;
use super::routed::Route;
use super::view::{Owner, View};
use super::{SiteCall, Worker};

const WIDEST_ALIGNMENT: u64 = 128;

impl Worker<'_> {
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
        let Some(number) = self.regions.of_access[id as usize] else { return };
        let region = &self.regions.all[number];
        self.routes[id as usize] = self.watched[id as usize].then(|| Route::of(number, region, id, access)).flatten();
        let counted_from = access.fixed_root().and_then(|root| self.run.bindings.pointer(root)).unwrap_or(0);
        let gap_in = |bytes: &engine::RangeSet| {
            bytes.gap_around(counted_from.wrapping_sub(region.start), region.data.len() as u64)
        };
        let allowed = self.forbidden(id).filter(|(_, suffices)| *suffices).map(|(bytes, _)| gap_in(bytes));
        let closed = region.refuses(access).is_some()
            || region.tracked && allowed.is_none()
            || region.cells.is_some() && self.watched[id as usize]
            || if access.atomic_scope().is_some() { self.run.timeline.synchronises } else { access.may_spin }
            || !counted_from.is_multiple_of(access.align.into());
        let bounds = region.bounds_of(id);
        let allowed = allowed.unwrap_or(bounds.clone());
        let end = allowed.end.min(bounds.end);
        let start = allowed.start.max(bounds.start).next_multiple_of(WIDEST_ALIGNMENT).min(end);
        self.windows[id as usize] = Window {
            start: region.start + start,
            limit: if closed { 0 } else { (end - start + 1).saturating_sub(access.bytes().into()) },
            data: region.data.start() + start as usize,
            shadow: region.shadow().map_or(0, |shadow| shadow.start() + start as usize),
            local_bit: self.local_bit(number),
            claim_start: region.claim.start,
            claim_length: region.claim.end - region.claim.start,
        };
    }

    /// The region of an access whose origin is in `slot`.
    #[inline]
    pub(super) fn region_of(&mut self, call: &SiteCall, id: AccessId, slot: usize, lane: usize) -> Option<usize> {
        let known = self.regions.of_access[id as usize];
        if self.run.kernel.prepared.accesses[id as usize].fixed_root().is_some() {
            return known;
        }
        let origin = call.slots.address(slot, lane);
        if known.is_some_and(|known| self.regions.all[known].claim.contains(&origin)) {
            return known;
        }
        let region = self.regions.at(self.run, origin)?;
        self.regions.of_access[id as usize] = Some(region);
        self.open_window(id);
        Some(region)
    }

    /// The bytes of one lane's access, whose origin and address are in `slot` and the next. A fault is noted.
    /// There are none if the access is to be skipped.
    #[inline]
    pub(super) fn view(&mut self, call: &SiteCall, id: AccessId, slot: usize, lane: usize, bytes: u64) -> Option<View> {
        let (access, address) = (&self.run.kernel.prepared.accesses[id as usize], call.slots.address(slot + 1, lane));
        let (start, view, refusal) = match self.region_of(call, id, slot, lane) {
            Some(region) => self.region_view(region, access),
            None => self.view_without_region(call, id, slot, lane)?,
        };
        let refusal = match (refusal, view.owner) {
            (Some(Problem::Divided), Owner::Region(region)) => {
                let fixed = access.fixed_root().and_then(|root| self.run.bindings.pointer(root));
                let origin = fixed.unwrap_or_else(|| call.slots.address(slot, lane));
                let parts = &self.regions.all[region].block()?.allocation.parts;
                parts.judge(origin, address..address.saturating_add(bytes), access.writes()).map(Problem::Part)
            }
            _ => refusal,
        };
        let offset = address.wrapping_sub(start);
        let inside = offset.checked_add(bytes).is_some_and(|end| end <= view.size as u64);
        let misaligned = address & u64::from(access.align - 1) != 0
            && (self.run.launch.checks.memory || access.atomic_scope().is_some());
        let region = if let Owner::Region(region) = view.owner { Some(&self.regions.all[region]) } else { None };
        let admitted = inside && region.is_none_or(|region| region.admits(id, offset, bytes));
        let own = View { offset: offset as usize, size: bytes as usize, ..view };
        let problem = match refusal {
            Some(problem) => problem,
            None if !inside => Problem::Outside,
            None if misaligned => Problem::Misaligned,
            None if !admitted => Problem::Excluded,
            None => return Some(own),
        };
        let is_made = admitted
            && problem.leaves_memory_usable(region.and_then(Region::block).map(|block| &*block.allocation))
            && !(misaligned && access.atomic_scope().is_some());
        let subject = self.subject_of(view.owner);
        let made = match (&subject, offset.checked_sub(view.size as u64)) {
            (Subject::Local(local), Some(beyond)) => self.slack_view(*local, access, beyond, bytes),
            _ => is_made.then_some(own),
        };
        self.refuse(call, lane, id, problem, Detail::Access { subject, address, offset: offset as i64, bytes });
        made
    }

    #[inline]
    fn region_view(&self, number: usize, access: &ir::Access) -> (u64, View, Option<Problem>) {
        let region = &self.regions.all[number];
        (region.start, View::flat(Owner::Region(number), region.data, region.shadow()), region.refuses(access))
    }

    pub(super) fn readable_view(&mut self, pointer: u64) -> Option<(u64, View)> {
        let region = self.regions.at(self.run, pointer)?;
        let Region { start, data, refusal, .. } = self.regions.all[region];
        let view = View::flat(Owner::Region(region), data, self.regions.all[region].shadow());
        (!matches!(refusal, Some(Problem::Freed))).then_some((start, view))
    }

    /// Private memory, or a pointer whose origin is in no allocation, which is then judged by its address.
    fn view_without_region(
        &mut self,
        call: &SiteCall,
        id: AccessId,
        slot: usize,
        lane: usize,
    ) -> Option<(u64, View, Option<Problem>)> {
        let (access, address) = (&self.run.kernel.prepared.accesses[id as usize], call.slots.address(slot + 1, lane));
        let origin = match access.fixed_root() {
            Some(Root::Private(variable)) => self.private_address(call.gang, variable),
            Some(root) => self.run.bindings.pointer(root).unwrap_or(0),
            None => call.slots.address(slot, lane),
        };
        for pointer in [origin, address] {
            if let Some((start, view)) = self.private_view(call.gang, pointer, lane) {
                return Some((start, view, None));
            }
        }
        if let Some(region) = self.regions.at(self.run, address) {
            return Some(self.region_view(region, access));
        }
        let problem = match address::split(origin).0 {
            _ if address < address::NULL_PAGES || origin < address::NULL_PAGES / 64 => Problem::Null,
            address::PRIVATE => Problem::Returned,
            _ => Problem::Foreign,
        };
        let (offset, bytes) = (address.wrapping_sub(origin) as i64, access.bytes().into());
        self.refuse(call, lane, id, problem, Detail::Access { subject: Subject::Nothing, address, offset, bytes });
        None
    }

    pub(super) fn subject_of(&self, owner: Owner) -> Subject {
        match owner {
            Owner::Region(region) => self.regions.all[region].subject.clone(),
            Owner::Private(variable) => Subject::Private(variable),
            Owner::Slack => Subject::Nothing,
        }
    }

    fn refuse(&mut self, call: &SiteCall, lane: usize, access: AccessId, problem: Problem, detail: Detail) {
        self.note(call, lane, What::Access { access, problem }, || detail);
    }
}
