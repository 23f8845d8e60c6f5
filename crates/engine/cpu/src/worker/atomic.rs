//! Atomic operations, one work-item after the other.

use ir::{AccessId, AccessKind, AtomicKind, Combine, Type, Use};
use sys::mapping::Bytes;

use super::view::{Owner, View};
use super::{Next, SiteCall, Worker};
use crate::combine::combine;
use crate::race::Memory;

impl Worker<'_> {
    pub(super) fn atomic(&mut self, call: &SiteCall, id: AccessId) -> Next {
        let access = self.access(id);
        let AccessKind::Atomic { kind, .. } = access.kind else { return Next::Continue };
        let operation = Operation { kind, ty: access.element };
        let left = SiteCall { mask: self.atomic_in_window(call, id, operation), ..*call };
        self.observe_served(&SiteCall { mask: call.mask & !left.mask, ..*call }, id);
        let mut faulty = false;
        for lane in left.lanes() {
            let view = self.view(call, id, 0, lane, access.bytes().into());
            faulty |= view.is_none();
            let old = view.map_or(0, |view| self.checked_atomic(call, lane, id, operation, &view));
            operation.give(call, lane, old);
        }
        self.after_access(call, access, faulty)
    }

    /// Serves lanes for as long as they order nothing, are inside and find written bytes. Returns the others.
    fn atomic_in_window(&mut self, call: &SiteCall, id: AccessId, operation: Operation) -> u32 {
        let is_only_watched = self.routes[id as usize].is_some()
            && !self.run.timeline.synchronises
            && !matches!(operation.kind, AtomicKind::CompareExchange(_));
        let open = (self.windows[id as usize].limit > 0 || is_only_watched) && self.access(id).fixed_root().is_some();
        let Some(region) = self.regions.of_access[id as usize].filter(|_| open) else { return call.mask };
        let region = &self.regions.all[region];
        let bounds = region.bounds_of(id);
        if region.tracked || !bounds.start.is_multiple_of(operation.ty.bytes().into()) {
            return call.mask;
        }
        let within = |bytes: Bytes| bytes.slice(bounds.start as usize, (bounds.end - bounds.start) as usize);
        let target = Target {
            start: region.start + bounds.start,
            data: within(region.data),
            shadow: region.shadow().map(within),
            shared: region.block().is_some(),
        };
        // The commonest operations get loops of their own, in which all that they do is known.
        match (operation.kind, operation.ty) {
            (kind @ AtomicKind::Update(Combine::Add), ty @ Type::I32) => Operation { kind, ty }.apply_all(call, target),
            (kind @ AtomicKind::Update(Combine::Add), ty @ Type::I64) => Operation { kind, ty }.apply_all(call, target),
            (kind @ AtomicKind::Update(Combine::Add), ty @ Type::F32) => Operation { kind, ty }.apply_all(call, target),
            _ => operation.apply_all(call, target),
        }
    }

    /// Shows the detector the lanes that [`Worker::atomic_in_window`] has served.
    fn observe_served(&mut self, call: &SiteCall, id: AccessId) {
        let Some(route) = self.routes[id as usize] else { return };
        for lane in call.lanes() {
            let is_closed = |cell: usize| self.detector.is_closed(&route.planes, route.memory, cell, id);
            if !route.cells_at(call.slots.address(1, lane)).all(is_closed)
                && let Some(view) = self.view(call, id, 0, lane, self.access(id).bytes().into())
            {
                self.observe(call, lane, id, &view, &|| false);
            }
        }
    }

    fn checked_atomic(&mut self, call: &SiteCall, lane: usize, id: AccessId, operation: Operation, view: &View) -> u64 {
        let AccessKind::Atomic { kind, order, scope } = self.access(id).kind else { return 0 };
        if !matches!(kind, AtomicKind::Store | AtomicKind::Exchange)
            && self.marks(id, lane, view, 0, view.size).is_some()
        {
            self.used_unwritten(call, lane, Use::Atomic, Some(id));
        }
        let memory =
            if let Owner::Region(region) = view.owner { self.regions.all[region].memory() } else { Memory::Local };
        let (run, item, address) = (self.run, call.item(lane), call.slots.address(1, lane));
        let mut held = run.timeline.synchronises.then(|| self.detector.clock.hold(&run.releases, address, memory));
        let new = |old: u64| operation.new_value(call, lane, old);
        let old = if memory == Memory::Global {
            view.data.update_atomically(view.offset, view.size, new)
        } else {
            let old = view.read(view.data, 0, view.size);
            new(old).inspect(|new| view.write(view.data, 0, view.size, *new));
            old
        };
        let wrote = new(old).is_some();
        if let Some(shadow) = view.shadow.filter(|_| wrote) {
            view.write(shadow, 0, view.size, u64::MAX);
        }
        match (&mut held, kind) {
            (None, _) => {}
            (Some(held), AtomicKind::Store) => held.overwrite(),
            (Some(held), AtomicKind::CompareExchange(failure)) if !wrote => {
                self.detector.clock.atomic_read(held, item, failure, scope)
            }
            (Some(held), _) => self.detector.clock.atomic_read(held, item, order, scope),
        }
        if !wrote && kind != AtomicKind::Load {
            self.observe_failed_exchange(call, lane, id, view);
        } else {
            self.observe(call, lane, id, view, &|| false);
        }
        if let Some(held) = held.as_mut().filter(|_| wrote) {
            self.detector.clock.atomic_write(held, item, order, scope);
        }
        old
    }
}

#[derive(Clone, Copy)]
struct Target {
    start: u64,
    data: Bytes,
    shadow: Option<Bytes>,
    /// Other threads can reach it.
    shared: bool,
}

#[derive(Clone, Copy)]
struct Operation {
    kind: AtomicKind,
    ty: Type,
}

impl Operation {
    #[inline(always)]
    fn new_value(self, call: &SiteCall, lane: usize, old: u64) -> Option<u64> {
        let operand = |number: usize| call.slots.get(2 + number, lane, self.ty);
        match self.kind {
            AtomicKind::Load => None,
            AtomicKind::Store | AtomicKind::Exchange => Some(operand(0)),
            AtomicKind::CompareExchange(_) => (old == operand(1)).then(|| operand(0)),
            AtomicKind::Update(operation) => Some(combine(operation, self.ty, old, operand(0))),
        }
    }

    #[inline(always)]
    fn give(self, call: &SiteCall, lane: usize, old: u64) {
        match self.kind {
            AtomicKind::Store => {}
            AtomicKind::Load => call.slots.set(2, lane, self.ty, old),
            AtomicKind::Exchange | AtomicKind::Update(_) => call.slots.set(3, lane, self.ty, old),
            AtomicKind::CompareExchange(_) => call.slots.set(4, lane, self.ty, old),
        }
    }

    /// Returns the lanes from the first one on that is not simply fine.
    #[inline(always)]
    fn apply_all(self, call: &SiteCall, target: Target) -> u32 {
        let size = self.ty.bytes() as usize;
        let offset_of = |lane: usize| {
            let offset = call.slots.address(1, lane).wrapping_sub(target.start) as usize;
            let written = |shadow: Bytes| shadow.read_int(offset, size) == u64::MAX >> (64 - 8 * size);
            (offset <= target.data.len() - size && offset.is_multiple_of(size) && target.shadow.is_none_or(written))
                .then_some(offset)
        };
        let first = call.mask.trailing_zeros() as usize;
        if target.shared && call.lanes().all(|lane| call.slots.address(1, lane) == call.slots.address(1, first)) {
            let Some(offset) = offset_of(first) else { return call.mask };
            target.data.update_atomically(offset, size, |before| {
                let step = |old: u64, lane: usize| {
                    self.give(call, lane, old);
                    self.new_value(call, lane, old).map_or(old, |new| new & u64::MAX >> (64 - 8 * size))
                };
                Some(call.lanes().fold(before, step)).filter(|after| *after != before)
            });
            return 0;
        }
        for lane in call.lanes() {
            let Some(offset) = offset_of(lane) else { return call.mask >> lane << lane };
            let old = if target.shared {
                target.data.update_atomically(offset, size, |old| self.new_value(call, lane, old))
            } else {
                let old = target.data.read_int(offset, size);
                self.new_value(call, lane, old).inspect(|new| target.data.write_int(offset, size, *new));
                old
            };
            self.give(call, lane, old);
        }
        0
    }
}
