//! Barriers and group algorithms.

use ir::{CollectiveKind, Combine, Fence, Order, Scope, SiteKind, Type, Value};
use llvm::value;

use super::control::Company;
use super::{Emitter, THREAD, call};
use crate::{abi, codes};

impl Emitter<'_> {
    pub(super) fn barrier(&mut self, site: u32, group: Scope, fence: Fence, company: &Company) {
        let reaches_out = fence.scope > group;
        if reaches_out {
            self.fence(Fence { order: Order::Acquire, ..fence });
        }
        if group == Scope::SubGroup {
            self.expect_whole_sub_group(site, company);
            self.wait_for_sub_group();
        } else {
            self.meet(site, company);
        }
        self.tick(group, fence.local, fence.global);
        if reaches_out {
            self.fence(fence);
        }
    }

    fn tick(&mut self, group: Scope, local: bool, global: bool) {
        call!(self, "tick"(ptr THREAD, i64 codes::of_scope(group), i64 u8::from(local), i64 u8::from(global)));
    }

    fn wait_for_sub_group(&mut self) {
        let lanes = self.sub_group();
        call!(self, "wait_for_lanes"(i64 lanes));
    }

    /// Gives whether the whole work-group has come.
    fn meet(&mut self, site: u32, company: &Company) -> String {
        if !self.module.barriers_may_diverge {
            call!(self, "wait_for_group"());
            return "true".into();
        }
        let present = self.widen(Type::BOOL, &company.present);
        let whole = call!(self, "meet"(ptr THREAD, i64 site, i64 present) -> i64);
        self.is_set(&whole)
    }

    fn is_whole(&mut self, company: &Company) -> String {
        let all = self.sub_group();
        value!(self.text, "icmp eq i64 {all}, {}", company.lanes)
    }

    fn expect_whole_sub_group(&mut self, site: u32, company: &Company) {
        if self.module.lockstep {
            let whole = self.is_whole(company);
            self.unless(&whole, |emitter| emitter.when(&company.present, |emitter| emitter.diverged(site, company)));
        }
    }

    fn diverged(&mut self, site: u32, company: &Company) {
        call!(self, "sub_group_diverged"(ptr THREAD, i64 site, i64 company.lanes));
    }

    pub(super) fn collective(&mut self, site: u32, operands: &[Value], results: &[Value], company: &Company) {
        let SiteKind::Collective { kind, group, partial, .. } = self.module.sites[site as usize].kind else { return };
        let may_be_few = partial || kind == CollectiveKind::Shuffle;
        if group == Scope::SubGroup {
            if !may_be_few {
                self.expect_whole_sub_group(site, company);
            }
            self.wait_for_sub_group();
            self.when(&company.present, |emitter| {
                if kind == CollectiveKind::Shuffle && emitter.module.lockstep {
                    emitter.expect_sources(site, operands[1], company);
                }
                emitter.exchange(kind, Some(company), operands, results);
            });
        } else {
            let whole = self.meet(site, company);
            let alone = |emitter: &mut Self| emitter.when(&company.present, |emitter| emitter.zero(results));
            self.either(&whole, super::LIKELY, |emitter| emitter.exchange(kind, None, operands, results), alone);
        }
        let watches = self.module.variant.accesses.iter().any(|treatment| treatment.races);
        if group == Scope::SubGroup && may_be_few && self.module.lockstep && watches {
            let whole = self.is_whole(company);
            let met = |emitter: &mut Self| drop(call!(emitter, "met"(ptr THREAD, i64 company.lanes)));
            self.either(&whole, "", |emitter| emitter.tick(group, true, true), met);
        } else if !partial || group == Scope::SubGroup {
            self.tick(group, true, true);
        }
    }

    /// A shuffle needs only those that it reads.
    fn expect_sources(&mut self, site: u32, source: Value, company: &Company) {
        let source = self.word(source);
        let lane = call!(self, "source_lane"(i64 self.module.variant.sub_group_size, i64 source) -> i64);
        let shifted = value!(self.text, "lshr i64 {}, {lane}", company.lanes);
        let is_absent = value!(self.text, "and i64 {shifted}, 1");
        let is_absent = value!(self.text, "xor i64 {is_absent}, 1");
        let wanting = call!(self, "ballot"(i64 company.lanes, i64 is_absent) -> i64);
        let any = self.is_set(&wanting);
        self.in_case(&any, |emitter| emitter.diverged(site, company));
    }

    /// The value, and then its unwritten bits, go through the sub-group's `company` or else the work-group.
    fn exchange(&mut self, kind: CollectiveKind, company: Option<&Company>, operands: &[Value], results: &[Value]) {
        let size = self.module.variant.sub_group_size;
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
            let identity = (ir::identity(operation, ty) & u64::MAX >> (64 - ty.bits())) as i64;
            let (operation, ty, own) = (codes::of_combine(operation), codes::of_type(ty), self.word(*input));
            let mut all = match company {
                Some(Company { lanes, .. }) => call!(self, "of_sub_group"(
                    i64 code, i64 operation, i64 ty, i64 identity, i64 size, i64 cluster, i64 lanes, i64 own, i64 source
                ) -> i64),
                None => {
                    call!(self, "of_work_group"(i64 code, i64 operation, i64 ty, i64 identity, i64 own, i64 source) -> i64)
                }
            };
            if spoils {
                let any = self.is_set(&all);
                all = value!(self.text, "sext i1 {any} to i64");
            }
            self.set_word(*result, &all);
        }
    }
}
