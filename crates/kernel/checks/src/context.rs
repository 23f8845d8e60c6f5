//! What is known about a function while probes are placed in it.

use ir::edit::Definitions;
use ir::{BlockId, Flow, Function, Kernel, Value};

use crate::ranges::{Range, Ranges};
use crate::subscripts::Subscripts;
use crate::uses::Uses;

/// What a rule may know about the function in which it places a probe. It covers no value that a rule has made.
pub struct Context {
    /// The operation behind each value.
    pub definitions: Definitions,
    /// How addresses in strided arrays are made.
    pub subscripts: Subscripts,
    pub(crate) flow: Flow,
    pub(crate) uses: Uses,
    ranges: Ranges,
}

impl Context {
    pub(crate) fn of(kernel: &Kernel, function: &Function) -> Context {
        let (definitions, flow) = (Definitions::of(function), Flow::of(function));
        Context {
            ranges: Ranges::of(function, &definitions, &flow),
            uses: Uses::of(function, &flow),
            subscripts: Subscripts::of(kernel, function, &definitions),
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
        !self.uses.goes_beyond_addresses(value)
    }
}
