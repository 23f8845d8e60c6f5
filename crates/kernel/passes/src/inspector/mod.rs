//! Cuts a kernel down to the *slice* that decides where some of its accesses go.
//!
//! Most addresses depend only on ids, arguments and memory that the launch does not write. Then a launch can be cleared
//! of races before it runs, as the LRPD test does for loops (Rauchwerger and Padua, PLDI 1995), and the verdict holds
//! until one of those [`Inputs`] changes.
//!
//! 1. `doubt` finds the values that cannot be known beforehand, and the blocks that run or not by such a value.
//! 2. `relevance` goes back from the accesses to all that they depend on, through data and through `control`.
//! 3. `cut` drops the rest. At a branch that is in doubt, the slice takes one arm after the other.
//! 4. [`Slice::marker`], [`Slice::owners`] or [`Slice::rehearsal`] makes kernels of that, for an engine to run.
//!
//! A slice makes every access that the kernel can make, and maybe more. So it can only clear a launch: one that it
//! finds suspect is watched exactly.

mod cells;
mod control;
mod cut;
mod doubt;
mod marker;
mod numbering;
mod owners;
mod rehearsal;
mod relevance;
mod slicer;
mod tables;

use std::ops::Range;

use ir::{AccessId, AccessKind, AtomicKind, Op, Root, SiteKind};

pub use self::cells::arguments_with;
use self::doubt::Doubt;
pub use self::marker::Marker;
pub use self::owners::Owners;
use self::relevance::Relevance;
use self::slicer::is_variable;
pub use self::slicer::{Sight, Slicer};
use crate::Prepared;

/// What the accesses of a slice depend on, beside the launch's range.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// Bytes of the argument block.
    pub arguments: Vec<Range<u32>>,
    /// The reads of global memory.
    pub loads: Vec<AccessId>,
}

/// Some accesses of a kernel, with all that decides where they go.
pub struct Slice<'a> {
    prepared: &'a Prepared,
    slicer: &'a Slicer,
    /// By site: whether it makes one of those accesses.
    marks: Vec<bool>,
    doubt: Doubt,
    relevance: Relevance,
}

impl Slicer {
    /// There is none if one of the accesses goes where that sight cannot tell. `steady` says, by access, that the
    /// launch writes none of the global memory that it reads.
    pub fn slice<'a>(
        &'a self,
        prepared: &'a Prepared,
        accesses: &[AccessId],
        steady: &[bool],
        sight: Sight,
    ) -> Option<Slice<'a>> {
        let mut is_wanted = vec![false; prepared.accesses.len()];
        accesses.iter().for_each(|id| is_wanted[*id as usize] = true);
        let is_mark = |site: &ir::Site| site.kind.accesses().any(|id| is_wanted[id as usize]);
        let marks = Vec::from_iter(prepared.sites.iter().map(is_mark));
        let is_single = |id: &AccessId| prepared.accesses[*id as usize].count > 0;
        // Whether a compare-exchange writes, and what an acquire orders, depends on who comes first.
        let is_repeatable = |id: &AccessId| {
            let kind = prepared.accesses[*id as usize].kind;
            !prepared.needs.clocks && !matches!(kind, AccessKind::Atomic { kind: AtomicKind::CompareExchange(_), .. })
        };
        let suits = match sight {
            Sight::Launch => accesses.iter().all(is_repeatable),
            Sight::WorkItem => accesses.iter().all(is_single),
            Sight::AnyGroup => accesses.iter().all(|id| is_single(id) && is_repeatable(id)),
        };
        suits.then_some(())?;
        let doubt = Doubt::of(prepared, self, &marks, steady, sight);
        let relevance = Relevance::of(prepared, self, &marks, &doubt, sight)?;
        Some(Slice { prepared, slicer: self, marks, doubt, relevance })
    }
}

impl Slice<'_> {
    /// While those and the range stay the same, so do its accesses.
    pub fn inputs(&self) -> Inputs {
        let (function, mut inputs) = (&self.slicer.function, Inputs::default());
        for instruction in function.instructions() {
            match instruction.op {
                Op::Argument(offset) if self.relevance.values[instruction.results[0].index()] => {
                    inputs.arguments.push(offset..offset + function.type_of(instruction.results[0]).bytes());
                }
                Op::Site(site, _) if self.relevance.sites[site as usize] => {
                    let (SiteKind::Load(id) | SiteKind::Copy { from: id, .. }) =
                        self.prepared.sites[site as usize].kind
                    else {
                        continue;
                    };
                    let roots = &self.prepared.accesses[id as usize].roots;
                    if roots.contains(&Root::ArgumentBlock) {
                        inputs.arguments.push(0..self.prepared.argument_bytes);
                    }
                    if roots.iter().any(|root| is_global(self.prepared, *root)) {
                        inputs.loads.push(id);
                    }
                }
                _ => {}
            }
        }
        inputs
    }
}

fn is_global(prepared: &Prepared, root: Root) -> bool {
    root != Root::ArgumentBlock && !is_variable(prepared, root)
}
