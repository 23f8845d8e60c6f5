//! What is known about a function while probes are placed in it.

use ir::edit::Definitions;
use ir::{BlockId, CollectiveKind, Flow, Function, Kernel, Op, Scope, SiteKind, Value};
use rustc_hash::FxHashMap;

use crate::addresses::beyond_addresses;
use crate::ranges::{Assumptions, Range, Ranges};
use crate::subscripts::Subscripts;

/// What a rule may know about the function in which it places a probe. It covers no value that a rule has made.
pub struct Context {
    /// The operation behind each value.
    pub definitions: Definitions,
    /// How addresses in strided arrays are made.
    pub subscripts: Subscripts,
    pub(crate) flow: Flow,
    beyond_addresses: Vec<bool>,
    ranges: Ranges,
    /// By site.
    collectives: FxHashMap<u32, (CollectiveKind, Scope, bool)>,
}

impl Context {
    pub(crate) fn of(kernel: &Kernel, function: &Function, assumptions: Assumptions) -> Context {
        let (definitions, flow) = (Definitions::of(function), Flow::of(function));
        let collective = |(number, site): (u32, &ir::Site)| match site.kind {
            SiteKind::Collective { kind, group, partial, .. } => Some((number, (kind, group, partial))),
            _ => None,
        };
        Context {
            ranges: Ranges::of(function, &definitions, &flow, assumptions),
            beyond_addresses: beyond_addresses(function, &kernel.sites),
            subscripts: Subscripts::of(kernel, function, &definitions),
            collectives: (0..).zip(&kernel.sites).filter_map(collective).collect(),
            definitions,
            flow,
        }
    }

    /// What an integer can be while that block runs.
    pub fn range(&self, value: Value, block: BlockId) -> Range {
        self.ranges.at(&self.flow, value, block)
    }

    /// Whether a value is only ever summed or multiplied into addresses, which have their own check.
    pub fn only_indexes(&self, value: Value) -> bool {
        !self.beyond_addresses[value.index()]
    }

    /// The group algorithm that a site is, as one of its own that orders nothing.
    pub fn collective(&self, op: &Op) -> Option<ir::Collective> {
        let Op::Site(site, operands) = op else { return None };
        let &(kind, group, partial) = self.collectives.get(site)?;
        Some(ir::Collective { kind, group, partial, orders: false, value: operands[0], source: Some(operands[1]) })
    }

    /// Whether a value can pass from one work-item to another without memory.
    pub fn has_collectives(&self) -> bool {
        !self.collectives.is_empty()
    }
}
