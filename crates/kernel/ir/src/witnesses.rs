//! Tells the loads that are only there for the race detector, and their conditions, from the program's own code.

use crate::{Access, BlockId, Function, Op, Site, Terminator};

/// The [witnesses](Access::is_witness) of one function.
pub struct Witnesses {
    /// By site.
    sites: Vec<bool>,
    /// By block.
    guards: Vec<bool>,
}

impl Witnesses {
    /// As the function is now. Later sites are none.
    pub fn of(function: &Function, sites: &[Site], accesses: &[Access]) -> Witnesses {
        let is_witness = |site: &Site| site.kind.accesses().any(|id| accesses[id as usize].is_witness);
        let mut found = Witnesses { sites: sites.iter().map(is_witness).collect(), guards: Vec::new() };
        let is_guard = |block: &crate::Block| {
            let Terminator::Branch { then, otherwise, .. } = block.terminator else { return false };
            let mut effects = function[then].instructions.iter().filter(|it| !it.op.is_pure()).peekable();
            effects.peek().is_some()
                && effects.all(|it| found.includes(&it.op))
                && matches!(function[then].terminator, Terminator::Jump(next) if next == otherwise)
                && function[otherwise].phis.is_empty()
        };
        found.guards = function.blocks.iter().map(is_guard).collect();
        found
    }

    /// Whether an operation is one of them.
    pub fn includes(&self, op: &Op) -> bool {
        matches!(op, Op::Site(site, _) if self.sites.get(*site as usize) == Some(&true))
    }

    /// Whether a block's branch decides nothing but whether one of them runs.
    pub fn is_guard(&self, block: BlockId) -> bool {
        self.guards[block.index()]
    }
}
