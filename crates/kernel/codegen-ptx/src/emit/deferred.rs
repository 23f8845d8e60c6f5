//! Reports accesses that failed their test, later, so that no branch keeps loads from overlapping or loops from being
//! unrolled.
//!
//! A refused access touches nothing, so waiting does no harm. A report is due at the end of its block, and before
//! anything that may end the work-item or wait for others. A few accesses in loops wait until their function ends; of
//! those only the first address is kept.

use ir::{BlockId, Flow, Op, SiteKind, Type};
use llvm::Value;

use super::emitter::{Deferred, Emitter, Kept, call};
use super::memory::Memory;
use crate::Bounds;

/// Each one takes three registers for the rest of its function.
const MOST_KEPT: usize = 6;
/// The host is a bus away, so a loop asks it seldom whether to stop.
const ITERATIONS_BETWEEN_POLLS: u32 = 8192;

impl<'a> Emitter<'a> {
    /// Chooses from the innermost loops.
    pub(super) fn keep_faults_of_loops(&mut self) {
        let (flow, unit) = (Flow::of(self.function), self.unit);
        let mut blocks: Vec<BlockId> =
            self.function.block_ids().filter(|id| flow.innermost_loop(*id).is_some()).collect();
        blocks.sort_by_key(|id| std::cmp::Reverse(flow.loops_around(*id).count()));
        let tested = blocks.iter().flat_map(|id| &self.function[*id].instructions).filter_map(|instruction| {
            let Op::Site(site, _) = instruction.op else { return None };
            let (SiteKind::Load(id) | SiteKind::Store(id)) = unit.sites[site as usize].kind else { return None };
            let by = self.use_of(site, id, false);
            Some((by, by.access.fixed_root()?)).filter(|_| unit.variant.accesses[id as usize].bounds == Bounds::Tested)
        });
        let keep =
            |(by, root)| Kept { by, root, faults: self.counter(), step: self.b.variable(self.b.number(Type::I64)) };
        self.kept = tested.take(MOST_KEPT).map(keep).collect();
    }

    /// A variable that is zero when the function begins.
    fn counter(&self) -> llvm::Variable<'a> {
        let counter = self.b.variable(self.b.number(Type::I32));
        self.b.at_entry().set(counter, 0);
        counter
    }

    pub(super) fn defer(&mut self, access: Deferred<'a>) {
        let Some(&Kept { faults, step, .. }) = self.kept.iter().find(|kept| kept.by.id == access.by.id) else {
            return self.deferred.push(access);
        };
        let (b, before, first) = (self.b, self.b.get(faults), self.b.get(step));
        b.set(step, b.select(b.eq(before, 0), access.step, first));
        b.set(faults, b.add(before, b.select(access.allowed, b.i32(0), 1)));
    }

    pub(super) fn report_deferred(&mut self) {
        let once = self.b.i64(1);
        let accesses: Vec<_> = self.deferred.drain(..).map(|access| (access, once)).collect();
        self.report(&accesses);
    }

    /// All of their faults count against the work-item only while it `may_be_stuck` on their account.
    pub(super) fn report_kept(&mut self, may_be_stuck: bool) {
        let b = self.b;
        let take = |&Kept { by, root, faults, step }: &Kept<'a>| {
            let (count, step) = (b.get(faults), b.get(step));
            b.set(faults, 0);
            let (allowed, bytes) = (b.eq(count, 0), b.i64(by.access.bytes()));
            let times = if may_be_stuck { self.widen(count) } else { b.i64(1) };
            (Deferred { by, root, allowed, origin: self.pointer_of(root), step, bytes }, times)
        };
        self.report(&self.kept.iter().map(take).collect::<Vec<_>>());
    }

    /// Each access comes with how often it counts.
    fn report(&mut self, accesses: &[(Deferred<'a>, Value<'a>)]) {
        let b = self.b;
        self.unless(accesses.iter().fold(b.bool(true), |all, (access, _)| b.both(all, access.allowed)), |emitter| {
            for &(Deferred { by, root, allowed, origin, step, bytes }, times) in accesses {
                emitter.unless(allowed, |emitter| {
                    let Memory { offset, size, subject, .. } = emitter.memory_of(root);
                    let [address, offset] = [origin, offset].map(|start| b.add(start, step));
                    call!(emitter, refuse(emitter.thread, by.code(), subject, address, offset, bytes, size, times));
                });
            }
        });
    }

    /// At the end of an iteration of a loop that may never end.
    pub(super) fn poll(&mut self, site: u32) {
        let (b, iterations) = (self.b, self.counter());
        let count = b.add(b.get(iterations), 1);
        b.set(iterations, count);
        self.unless(b.ne(b.urem(count, ITERATIONS_BETWEEN_POLLS), 0), |emitter| {
            emitter.report_kept(true);
            call!(emitter, poll(emitter.thread, site));
        });
    }
}
