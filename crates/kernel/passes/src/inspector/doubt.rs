//! Finds what a slice cannot know.
//!
//! Doubt starts at what is out of sight, such as a load of memory that the launch writes. It spreads to all that is
//! computed from that, and to a variable that is given such a value. At a branch it spreads to the blocks before the
//! arms rejoin, and to the phis that tell the arms apart. A loop that is in doubt is *open*: nothing that changes from
//! one of its iterations to the next is known, so one stands for all.

use ir::{BlockId, Builtin, Instruction, Op, Root, Service, SiteKind, Terminator, Value};
use rustc_hash::FxHashSet;

use super::control::region;
use super::slicer::{Sight, Slicer, is_variable};
use crate::Prepared;

pub struct Doubt {
    /// By value.
    values: Vec<bool>,
    /// By block, as are the next two: whether it is in doubt that it runs.
    pub blocks: Vec<bool>,
    /// Whether it is the header of an open loop.
    pub open_loops: Vec<bool>,
    /// Whether a marked site may run in it or after it.
    pub leads_to_mark: Vec<bool>,
    variables: FxHashSet<Root>,
}

impl Doubt {
    pub fn of(prepared: &Prepared, slicer: &Slicer, marks: &[bool], steady: &[bool], sight: Sight) -> Doubt {
        let (function, count) = (&slicer.function, slicer.function.blocks.len());
        let doubt = Doubt {
            values: vec![false; function.types.len()],
            blocks: vec![false; count],
            open_loops: vec![false; count],
            leads_to_mark: leading_to_marks(slicer, marks),
            variables: FxHashSet::default(),
        };
        let mut spreader = Spreader { prepared, slicer, steady, sight, doubt, changed: true };
        let mut is_spread = vec![false; count];
        while std::mem::take(&mut spreader.changed) {
            for block in function.block_ids() {
                spreader.through(block);
                let is_doubtful = spreader.doubt.has_branch(&function[block].terminator);
                if is_doubtful && !std::mem::replace(&mut is_spread[block.index()], true) {
                    spreader.past_branch(block);
                }
            }
        }
        spreader.doubt
    }

    pub fn has(&self, value: Value) -> bool {
        self.values.get(value.index()) == Some(&true)
    }

    pub fn has_branch(&self, terminator: &Terminator) -> bool {
        matches!(terminator, Terminator::Branch { condition, .. } if self.has(*condition))
    }

    /// Of a branch whose other arm only ends the work-item, as far as marks go. To take it always adds accesses, and
    /// passes the same barriers.
    pub fn only_arm_with_marks(&self, slicer: &Slicer, branch: BlockId) -> Option<BlockId> {
        let mut arms = slicer.function[branch].terminator.successors();
        arms.retain(|arm| self.leads_to_mark[arm.index()]);
        arms.first().copied().filter(|_| arms.len() == 1 && slicer.control.flow.innermost_loop(branch).is_none())
    }
}

fn leading_to_marks(Slicer { function, control }: &Slicer, marks: &[bool]) -> Vec<bool> {
    let is_mark = |instruction: &Instruction| matches!(instruction.op, Op::Site(site, _) if marks[site as usize]);
    let mut waiting = Vec::from_iter(function.block_ids().filter(|id| function[*id].instructions.iter().any(is_mark)));
    let mut leads = vec![false; function.blocks.len()];
    while let Some(block) = waiting.pop() {
        if !std::mem::replace(&mut leads[block.index()], true) {
            waiting.extend(&control.flow.predecessors[block.index()]);
        }
    }
    leads
}

struct Spreader<'a> {
    prepared: &'a Prepared,
    slicer: &'a Slicer,
    steady: &'a [bool],
    sight: Sight,
    doubt: Doubt,
    changed: bool,
}

impl Spreader<'_> {
    fn add(&mut self, value: Value) {
        self.changed |= !std::mem::replace(&mut self.doubt.values[value.index()], true);
    }

    fn through(&mut self, block: BlockId) {
        let (prepared, function) = (self.prepared, &self.slicer.function);
        for phi in &function[block].phis {
            if phi.incoming.iter().any(|(_, value)| self.doubt.has(*value)) {
                self.add(phi.result);
            }
        }
        for Instruction { op, results, .. } in &function[block].instructions {
            let is_doubtful = self.is_out_of_sight(op) || op.operands().iter().any(|value| self.doubt.has(*value));
            if is_doubtful {
                results.iter().for_each(|result| self.add(*result));
            }
            let Op::Site(site, _) = op else { continue };
            let accesses = prepared.sites[*site as usize].kind.accesses().map(|id| &prepared.accesses[id as usize]);
            for write in accesses.filter(|access| access.writes()) {
                // A slice must not repeat a write that may go to global memory.
                let may_stray = write.roots.iter().any(|root| !is_variable(prepared, *root));
                if is_doubtful || may_stray || self.doubt.blocks[block.index()] {
                    write.roots.iter().for_each(|root| self.changed |= self.doubt.variables.insert(*root));
                }
            }
        }
    }

    fn is_out_of_sight(&self, op: &Op) -> bool {
        use Builtin::{GlobalId, GlobalSize, GroupCount, GroupId};
        match op {
            Op::Builtin(GlobalId(_) | GroupId(_) | GlobalSize(_) | GroupCount(_)) => self.sight == Sight::AnyGroup,
            Op::Site(site, _) => match &self.prepared.sites[*site as usize].kind {
                SiteKind::Load(id) | SiteKind::Copy { from: id, .. } => {
                    let access = &self.prepared.accesses[*id as usize];
                    access.may_spin || !access.roots.iter().all(|root| self.sees(*root, self.steady[*id as usize]))
                }
                SiteKind::Store(_) | SiteKind::Fill(_) => false,
                SiteKind::Collective { .. } => self.sight != Sight::Launch,
                SiteKind::Service { service, .. } => !matches!(service, Service::Image(_)),
                _ => true,
            },
            _ => false,
        }
    }

    fn sees(&self, root: Root, is_steady: bool) -> bool {
        if !is_variable(self.prepared, root) {
            return root == Root::ArgumentBlock || is_steady && root != Root::Unknown;
        }
        // A pointer that cannot be traced may lead to any variable.
        let is_clean = [root, Root::Unknown].iter().all(|root| !self.doubt.variables.contains(root));
        is_clean && (self.sight == Sight::Launch || !self.prepared.is_local(root))
    }

    fn past_branch(&mut self, branch: BlockId) {
        if self.doubt.only_arm_with_marks(self.slicer, branch).is_none() {
            self.between(branch, self.slicer.control.rejoin(branch));
        }
    }

    /// It is in doubt which way a work-item takes from `start` to `end`.
    fn between(&mut self, start: BlockId, end: BlockId) {
        let Slicer { function, control } = self.slicer;
        let inside = region(function, &function[start].terminator.successors(), end);
        self.changed = true;
        for &block in inside.iter().chain([&end]) {
            self.doubt.blocks[block.index()] |= block != end;
            if block == end || control.flow.dominates(control.flow.dominator(block), start) {
                function[block].phis.iter().for_each(|phi| self.add(phi.result));
            }
        }
        for header in control.flow.loops_around(start).filter(|header| inside.contains(header)) {
            if !std::mem::replace(&mut self.doubt.open_loops[header.index()], true) {
                self.between(header, control.after_loop(header));
            }
        }
    }
}
