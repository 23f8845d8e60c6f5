//! What is followed through a function, and what of its code is no use of that.

use ir::{BlockId, Function, Terminator, Witnesses};

use super::choices::Choices;
use crate::rule::Spread;

pub struct Subject<'a> {
    pub spread: Spread,
    /// By site: whether it is a mark of that spread.
    pub marks: &'a [bool],
    pub witnesses: &'a Witnesses,
    pub choices: &'a Choices,
}

impl Subject<'_> {
    pub fn is_mark(&self, site: u32) -> bool {
        self.marks.get(site as usize) == Some(&true)
    }

    /// Whether the end of a block uses its operands.
    pub fn ends_in_use(&self, function: &Function, block: BlockId) -> bool {
        let counts =
            self.spread == Spread::Forbidden || matches!(function[block].terminator, Terminator::Branch { .. });
        counts && !self.witnesses.is_guard(block) && !self.choices.branches.contains(&block)
    }
}
