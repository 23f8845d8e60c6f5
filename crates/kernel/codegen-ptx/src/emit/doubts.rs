//! Reports accesses that failed their test, later, so that no branch keeps loads from overlapping or loops from being
//! unrolled.

use std::fmt::Write;

use ir::{BlockId, Flow, Op, Root, SiteKind, Type};
use llvm::{effect, value};

use super::place::Memory;
use super::{Emitter, THREAD, call};
use crate::Bounds;
use crate::codes::Use;

/// Each one takes three registers for the rest of its function.
const MOST_KEPT: usize = 6;
/// The host is a bus away, so a loop asks it seldom whether to stop.
const ITERATIONS_BETWEEN_POLLS: u32 = 8192;

/// An access that is yet to be reported if it was not allowed.
pub struct Doubt<'a> {
    pub by: Use<'a>,
    pub root: Root,
    pub allowed: String,
    pub origin: String,
    /// From the origin to the address.
    pub step: String,
    pub bytes: String,
}

/// An access in a loop. Its first fault waits in variables until the function ends, or polls.
#[derive(Clone)]
pub struct Kept<'a> {
    by: Use<'a>,
    root: Root,
    faults: String,
    step: String,
}

impl<'a> Emitter<'a> {
    /// Chooses from the innermost loops.
    pub(super) fn keep_faults_of_loops(&mut self) {
        let (flow, module) = (Flow::of(self.function), self.module);
        let mut blocks: Vec<BlockId> =
            self.function.block_ids().filter(|id| flow.innermost_loop(*id).is_some()).collect();
        blocks.sort_by_key(|id| std::cmp::Reverse(flow.loops_around(*id).count()));
        let tested = blocks.iter().flat_map(|id| &self.function[*id].instructions).filter_map(|instruction| {
            let Op::Site(site, _) = instruction.op else { return None };
            let (SiteKind::Load(id) | SiteKind::Store(id)) = module.sites[site as usize].kind else { return None };
            let by = self.use_of(site, id, false);
            Some((by, by.access.fixed_root()?))
                .filter(|_| module.variant.accesses[id as usize].bounds == Bounds::Tested)
        });
        for (by, root) in tested.take(MOST_KEPT).collect::<Vec<_>>() {
            let (faults, step) = (self.text.variable("i32"), self.text.variable("i64"));
            let _ = writeln!(self.text.entry, "  store i32 0, ptr {faults}");
            self.kept.push(Kept { by, root, faults, step });
        }
    }

    pub(super) fn doubt(&mut self, doubt: Doubt<'a>) {
        let Some(Kept { faults, step, .. }) = self.kept.iter().find(|kept| kept.by.id == doubt.by.id) else {
            return self.doubts.push(doubt);
        };
        let (before, first) = (value!(self.text, "load i32, ptr {faults}"), value!(self.text, "load i64, ptr {step}"));
        let is_first = value!(self.text, "icmp eq i32 {before}, 0");
        let first = value!(self.text, "select i1 {is_first}, i64 {}, i64 {first}", doubt.step);
        let more = value!(self.text, "select i1 {}, i32 0, i32 1", doubt.allowed);
        let after = value!(self.text, "add i32 {before}, {more}");
        effect!(self.text, "store i64 {first}, ptr {step}");
        effect!(self.text, "store i32 {after}, ptr {faults}");
    }

    pub(super) fn report_doubts(&mut self) {
        let doubts = std::mem::take(&mut self.doubts).into_iter().map(|doubt| (doubt, "1".to_owned()));
        self.report(doubts.collect());
    }

    /// All of their faults count against the work-item only while it `may_be_stuck` on their account.
    pub(super) fn report_kept(&mut self, may_be_stuck: bool) {
        let kept = self.kept.clone();
        let take = |Kept { by, root, faults, step }| {
            let (count, step) =
                (value!(self.text, "load i32, ptr {faults}"), value!(self.text, "load i64, ptr {step}"));
            effect!(self.text, "store i32 0, ptr {faults}");
            let (allowed, bytes) = (value!(self.text, "icmp eq i32 {count}, 0"), by.access.bytes().to_string());
            let times = if may_be_stuck { self.widen(Type::I32, &count) } else { "1".into() };
            (Doubt { by, root, allowed, origin: self.pointer_of(root), step, bytes }, times)
        };
        let doubts = kept.into_iter().map(take).collect();
        self.report(doubts);
    }

    fn report(&mut self, doubts: Vec<(Doubt, String)>) {
        let all = doubts.iter().fold("true".to_owned(), |all, (doubt, _)| self.text.both(&all, &doubt.allowed));
        self.unless(&all, |emitter| {
            for (Doubt { by, root, allowed, origin, step, bytes }, times) in &doubts {
                emitter.unless(allowed, |emitter| {
                    let Memory { offset, size, subject, .. } = emitter.memory_of(*root);
                    let [address, offset] =
                        [origin, &offset].map(|start| value!(emitter.text, "add i64 {start}, {step}"));
                    call!(emitter, "refuse"(
                        ptr THREAD, i64 by, i64 subject, i64 address, i64 offset, i64 bytes, i64 size, i64 times
                    ));
                });
            }
        });
    }

    /// At the end of an iteration of a loop that may never end.
    pub(super) fn poll(&mut self, site: u32) {
        let iterations = self.text.variable("i32");
        let _ = writeln!(self.text.entry, "  store i32 0, ptr {iterations}");
        let before = value!(self.text, "load i32, ptr {iterations}");
        let count = value!(self.text, "add i32 {before}, 1");
        effect!(self.text, "store i32 {count}, ptr {iterations}");
        let since = value!(self.text, "urem i32 {count}, {ITERATIONS_BETWEEN_POLLS}");
        let is_early = value!(self.text, "icmp ne i32 {since}, 0");
        self.unless(&is_early, |emitter| {
            emitter.report_kept(true);
            call!(emitter, "poll"(ptr THREAD, i64 site));
        });
    }
}
