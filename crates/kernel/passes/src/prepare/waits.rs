//! Finds the loops that may be waiting for somebody else, and the values that steer them.
//!
//! Such a loop polls, and can go round without changing anything. Those that count, take tickets or retry a
//! compare-exchange with the value that they have just seen cannot, and are left alone.

use std::ops::RangeInclusive;

use ir::edit::Definitions;
use ir::{
    Access, AccessKind, AtomicKind, Binary, BlockId, Cast, Combine, Flow, Function, Op, Phi, Service, Site, SiteKind,
    Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Wait {
    pub header: BlockId,
    pub latch: BlockId,
    /// What the next iteration starts with, of all that decides a branch or an effect in the loop.
    pub state: Vec<Value>,
}

impl Wait {
    pub fn blocks(&self) -> impl Iterator<Item = BlockId> + use<> {
        (self.header.0..=self.latch.0).map(BlockId)
    }
}

/// Whether a site makes its iteration count as work, whatever its operands.
pub fn is_work(kind: &SiteKind, accesses: &[Access]) -> bool {
    match *kind {
        SiteKind::Atomic(id) => !accesses[id as usize].reads(),
        SiteKind::Service { ref service, .. } => matches!(service, Service::Print | Service::Clock),
        SiteKind::Copy { .. } | SiteKind::Fill(_) | SiteKind::Enter(_) => true,
        _ => false,
    }
}

/// Needs ordered blocks and sites.
pub fn find(function: &Function, flow: &Flow, sites: &[Site], accesses: &[Access]) -> Vec<Wait> {
    let (definitions, phis) = (Definitions::of(function), function.blocks.iter().flat_map(|block| &block.phis));
    let mut homes: FxHashMap<Value, u32> =
        function.positioned().flat_map(|(at, it)| it.results.iter().map(move |result| (*result, at.block.0))).collect();
    homes.extend(function.block_ids().flat_map(|id| function[id].phis.iter().map(move |phi| (phi.result, id.0))));
    let finder = Finder {
        function,
        flow,
        sites,
        accesses,
        definitions,
        homes,
        phis: phis.map(|phi| (phi.result, phi)).collect(),
    };
    function.block_ids().filter(|block| flow.is_header(*block)).filter_map(|header| finder.wait_at(header)).collect()
}

/// The numbers of a loop's blocks.
type Body = RangeInclusive<u32>;

struct Finder<'a> {
    function: &'a Function,
    flow: &'a Flow,
    sites: &'a [Site],
    accesses: &'a [Access],
    definitions: Definitions,
    /// The block that defines each value.
    homes: FxHashMap<Value, u32>,
    phis: FxHashMap<Value, &'a Phi>,
}

impl Finder<'_> {
    fn wait_at(&self, header: BlockId) -> Option<Wait> {
        let latch = self.flow.latches(header)[0];
        let (body, mut polls, mut steering) = (header.0..=latch.0, false, Vec::new());
        for block in body.clone().map(BlockId) {
            steering.extend(self.function[block].terminator.operands());
            for instruction in &self.function[block].instructions {
                let Op::Site(site, operands) = &instruction.op else { continue };
                let kind = &self.sites[*site as usize].kind;
                if self.flow.dominates(block, latch) && self.always_works(kind, operands, &body) {
                    return None;
                }
                polls |= kind.accesses().any(|id| self.accesses[id as usize].may_spin);
                if !matches!(kind, SiteKind::Probe { probe, .. } if !probe.aborts) {
                    steering.extend(operands);
                }
            }
        }
        let steering = self.sources(polls.then_some(steering)?, &body, |op| op.operands().to_vec());
        let mut state = Vec::new();
        for phi in self.function[header].phis.iter().filter(|phi| steering.contains(&phi.result)) {
            let &(_, next) = phi.incoming.iter().find(|(from, _)| *from == latch)?;
            if self.counts(phi.result, next, &body) || self.function.type_of(next).bits() > 64 {
                return None;
            }
            state.push(next);
        }
        Some(Wait { header, latch, state })
    }

    fn is_inside(&self, value: Value, body: &Body) -> bool {
        self.homes.get(&value).is_some_and(|home| body.contains(home))
    }

    /// The values of the loop that some are made from, through phis and the operands that `inputs` gives.
    fn sources(&self, mut waiting: Vec<Value>, body: &Body, inputs: fn(&Op) -> Vec<Value>) -> FxHashSet<Value> {
        let mut seen = FxHashSet::default();
        while let Some(value) = waiting.pop() {
            if self.is_inside(value, body) && seen.insert(value) {
                waiting.extend(self.definitions.op(value).into_iter().flat_map(inputs));
                waiting.extend(self.phis.get(&value).iter().flat_map(|phi| &phi.incoming).map(|(_, input)| input));
            }
        }
        seen
    }

    /// Whether `next` is `phi` plus a fixed step, which may wrap round a table.
    fn counts(&self, phi: Value, next: Value, body: &Body) -> bool {
        match self.definitions.op(next) {
            Some(&(Op::Binary(Binary::Add | Binary::Sub, a, b) | Op::Offset(a, b))) => {
                [(a, b), (b, a)].iter().any(|(own, step)| *own == phi && !self.is_inside(*step, body))
            }
            Some(&Op::Binary(Binary::And | Binary::URem | Binary::SRem, whole, _)) => self.counts(phi, whole, body),
            _ => false,
        }
    }

    fn always_works(&self, kind: &SiteKind, operands: &[Value], body: &Body) -> bool {
        let copied_from = |op: &Op| match *op {
            Op::Cast(Cast::Bits, input) => vec![input],
            Op::Select(_, a, b) => vec![a, b],
            _ => Vec::new(),
        };
        match kind.accesses().next().map(|id| self.accesses[id as usize].kind) {
            Some(AccessKind::Atomic { kind: AtomicKind::Update(Combine::Add), .. }) => {
                self.definitions.constant(operands[2]).is_some_and(|step| step != 0)
            }
            Some(AccessKind::Atomic { kind: AtomicKind::CompareExchange(_), .. }) => {
                let expected = self.sources(vec![operands[3]], body, copied_from);
                expected.iter().any(|value| matches!(self.definitions.op(*value), Some(Op::Site(..))))
            }
            _ => is_work(kind, self.accesses),
        }
    }
}
