//! Barriers and group algorithms.

use ir::{CollectiveKind, Combine, Fence, Half, Order, Scope, SiteKind, Type, Value};

use super::emitter::{Emitter, Odds, call};
use crate::{abi, codes};

/// The work-items that do an operation together.
#[derive(Clone, Copy)]
pub struct Participants<'a> {
    /// Whether this one is among them.
    pub present: llvm::Value<'a>,
    /// The lanes of its sub-group that are.
    pub lanes: llvm::Value<'a>,
}

impl<'a> Emitter<'a> {
    /// The lanes of the warp that are this work-item's sub-group.
    pub(super) fn sub_group(&self) -> llvm::Value<'a> {
        call!(self, sub_group(self.unit.variant.sub_group_size) -> i64)
    }

    pub(super) fn barrier(&mut self, site: u32, group: Scope, fence: Fence, participants: Participants<'a>) {
        let reaches_out = fence.scope > group;
        if reaches_out {
            self.fence(Fence { order: Order::Acquire, ..fence });
        }
        if group == Scope::SubGroup {
            self.expect_whole_sub_group(site, participants);
            call!(self, wait_for_lanes(self.sub_group()));
        } else {
            self.meet(site, participants);
        }
        if fence.half() != Some(Half::Wait) {
            self.tick(group, fence.local, fence.global);
        }
        if let Some(half) = fence.half() {
            let [local, global] = [fence.local, fence.global].map(|fenced| u8::from(fenced && half == Half::Arrival));
            call!(self, await_group(self.thread, local, global));
        }
        if reaches_out {
            self.fence(fence);
        }
    }

    fn tick(&self, group: Scope, local: bool, global: bool) {
        call!(self, tick(self.thread, codes::of_scope(group), u8::from(local), u8::from(global)));
    }

    /// Gives whether the whole work-group has come.
    fn meet(&self, site: u32, participants: Participants<'a>) -> llvm::Value<'a> {
        if !self.unit.barriers_may_diverge {
            call!(self, wait_for_group());
            return self.b.bool(true);
        }
        let compares = self.unit.sites.iter().any(|site| matches!(site.kind, SiteKind::Progress(Scope::WorkGroup)));
        self.b.ne(call!(self, meet(self.thread, site, self.widen(participants.present), u8::from(compares)) -> i64), 0)
    }

    fn is_whole(&self, participants: Participants<'a>) -> llvm::Value<'a> {
        self.b.eq(self.sub_group(), participants.lanes)
    }

    fn expect_whole_sub_group(&mut self, site: u32, participants: Participants<'a>) {
        if self.unit.lockstep {
            self.unless(self.is_whole(participants), |emitter| {
                emitter.when(participants.present, |emitter| emitter.diverged(site, participants));
            });
        }
    }

    fn diverged(&self, site: u32, participants: Participants<'a>) {
        call!(self, sub_group_diverged(self.thread, site, participants.lanes));
    }

    pub(super) fn collective(
        &mut self,
        site: u32,
        operands: &[Value],
        results: &[Value],
        participants: Participants<'a>,
    ) {
        let SiteKind::Collective { kind, group, partial, orders, .. } = self.unit.sites[site as usize].kind else {
            return;
        };
        let may_be_few = partial || kind == CollectiveKind::Shuffle;
        if group == Scope::SubGroup {
            if !may_be_few {
                self.expect_whole_sub_group(site, participants);
            }
            call!(self, wait_for_lanes(self.sub_group()));
            self.when(participants.present, |emitter| {
                if kind == CollectiveKind::Shuffle && emitter.unit.lockstep {
                    emitter.expect_sources(site, operands[1], participants);
                }
                emitter.exchange(kind, Some(participants.lanes), operands, results);
            });
        } else {
            let whole = self.meet(site, participants);
            let alone = |emitter: &mut Self| emitter.when(participants.present, |emitter| emitter.zero(results));
            self.either(whole, Odds::Likely, |emitter| emitter.exchange(kind, None, operands, results), alone);
        }
        if !orders {
            return;
        }
        let watches = self.unit.variant.accesses.iter().any(|treatment| treatment.races);
        if group == Scope::SubGroup && may_be_few && self.unit.lockstep && watches {
            let met = |emitter: &mut Self| call!(emitter, met(emitter.thread, participants.lanes));
            self.either(self.is_whole(participants), Odds::Even, |emitter| emitter.tick(group, true, true), met);
        } else {
            self.tick(group, true, true);
        }
    }

    /// A shuffle needs only those that it reads.
    fn expect_sources(&mut self, site: u32, source: Value, participants: Participants<'a>) {
        let (b, lanes) = (self.b, participants.lanes);
        let lane = call!(self, source_lane(self.unit.variant.sub_group_size, self.word(source)) -> i64);
        let wanting = call!(self, ballot(lanes, b.xor(b.and(b.lshr(lanes, lane), 1), 1)) -> i64);
        self.in_case(b.ne(wanting, 0), |emitter| emitter.diverged(site, participants));
    }

    /// The value, and then its unwritten bits, go through these lanes of the sub-group or else the work-group.
    fn exchange(&self, kind: CollectiveKind, lanes: Option<llvm::Value<'a>>, operands: &[Value], results: &[Value]) {
        let (b, size) = (self.b, self.unit.variant.sub_group_size);
        let (code, operation, cluster) = match kind {
            CollectiveKind::Reduce(operation) => (abi::REDUCE, Some(operation), size),
            CollectiveKind::ClusteredReduce(operation, cluster) => {
                (abi::REDUCE, Some(operation), cluster.clamp(1, size))
            }
            CollectiveKind::InclusiveScan(operation) => (abi::INCLUSIVE_SCAN, Some(operation), size),
            CollectiveKind::ExclusiveScan(operation) => (abi::EXCLUSIVE_SCAN, Some(operation), size),
            CollectiveKind::Shuffle => (abi::SHUFFLE, None, size),
            CollectiveKind::First => (abi::FIRST, None, size),
            CollectiveKind::Ballot => (abi::BALLOT, None, size),
        };
        let source = self.word(operands[1]);
        for (input, result) in operands.iter().step_by(2).zip(results) {
            let spoils = *result != results[0] && operation.is_some();
            let (ty, operation) = (self.function.type_of(*input), operation.filter(|_| !spoils).unwrap_or(Combine::Or));
            let identity = ir::identity(operation, ty) & u64::MAX >> (64 - ty.bits());
            let (operation, ty, own) = (codes::of_combine(operation), codes::of_type(ty), self.word(*input));
            let all = match lanes {
                Some(lanes) => {
                    call!(self, of_sub_group(code, operation, ty, identity, size, cluster, lanes, own, source) -> i64)
                }
                None => call!(self, of_work_group(code, operation, ty, identity, own, source) -> i64),
            };
            self.set_word(*result, if spoils { b.resize_signed(b.ne(all, 0), Type::I64) } else { all });
        }
    }
}
