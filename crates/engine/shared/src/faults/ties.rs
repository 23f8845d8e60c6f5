//! Says which findings are one fault, as [ties](protocol::Tie) that the launcher follows.
//!
//! Some have one origin: an allocation that was never written or has been freed, an array between two barriers, the
//! work-items that left early. Others follow from what gpugrind has done about a fault: the zero of a skipped load, the
//! bytes of a skipped store, or a barrier that let work-items go on alone.

use std::collections::BTreeSet;

use ir::{AccessId, Scope, SiteKind, Space};
use passes::Feeder;
use protocol::{Cause, Tie};

use super::race::seed_among;
use super::tally::Entry;
use super::{Case, Detail, Elsewhere, Key, Problem, Subject, What};
use crate::bindings::Bound;
use crate::memory::{Block, Origin};

/// Of a kernel's stores, so many are followed back.
const MOST_STORES: usize = 256;

/// Changes with the allocation's contents.
fn zeros_in(block: &Block) -> Cause {
    Cause::of(("zeros", block.allocation.id, block.version()))
}

impl Case<'_> {
    pub(super) fn ties(&self, all: &[(Key, Entry)]) -> Vec<Tie> {
        let mut ties = match (self.key.what, &self.entry.detail) {
            (What::Access { access, problem }, &Detail::Access { ref subject, address, offset, .. }) => {
                let mut ties = self.of_refusal(problem, subject, (address, offset), access);
                ties.extend(self.spoilt_by_refusal(problem, subject, access).into_iter().map(Tie::Spoils));
                ties
            }
            (What::Race { access, other, .. }, Detail::Race { subject, conflict, .. }) => {
                self.of_race([access, other], subject, conflict.distance)
            }
            (What::Unwritten(usage), Detail::Unwritten { origin: Some(origin), .. }) => {
                self.of_unwritten(usage, origin)
            }
            (What::Divergence, Detail::Divergence { arrived, elsewhere, .. }) => {
                self.of_divergence(arrived, *elsewhere)
            }
            _ => Vec::new(),
        };
        let operands = match self.key.what {
            What::Access { .. } | What::Race { .. } => 0..2,
            What::Probe => 0..usize::MAX,
            _ => 0..0,
        };
        ties.extend(
            self.feeders(self.key.site, operands)
                .into_iter()
                .flat_map(|it| self.wrong_values(it, all))
                .map(Tie::Follows),
        );
        let diverges = all.iter().any(|(key, _)| key.what == What::Divergence);
        ties.retain(|tie| diverges || *tie != Tie::Follows(self.cause("divergence")));
        ties
    }

    /// One within this kernel.
    fn cause(&self, parts: impl std::hash::Hash) -> Cause {
        Cause::of((&self.execution.kernel.prepared.kernel.name, parts))
    }

    fn memory(&self, subject: &Subject) -> Cause {
        match subject {
            Subject::Block(block) => Cause::of(block.allocation.id),
            Subject::Local(local) => self.cause(("local", local)),
            Subject::Private(variable) => self.cause(variable),
            Subject::Arguments | Subject::Nothing => self.cause("no memory"),
        }
    }

    fn gaps_in(&self, origin: &Origin) -> Cause {
        match origin {
            Origin::Allocation(allocation) => allocation.gaps(),
            Origin::Variable { name, declared, .. } => self.cause(("gaps", name, declared)),
        }
    }

    fn gaps_of(&self, subject: &Subject) -> Option<Cause> {
        match subject {
            Subject::Block(block) => Some(block.allocation.gaps()),
            _ => Some(self.gaps_in(&self.execution.origin_in(subject, 0)?)),
        }
    }

    fn feeders(&self, site: u32, operands: std::ops::Range<usize>) -> Vec<Feeder> {
        let kernel = self.execution.kernel;
        if operands.is_empty() { Vec::new() } else { kernel.feeders().of_operands(&kernel.prepared, site, operands) }
    }

    fn blocks_of(&self, access: AccessId) -> impl Iterator<Item = &Block> {
        let bindings = self.execution.bindings;
        self.access(access).roots.iter().filter_map(|root| match bindings.bound(*root) {
            Bound::Block(number) => Some(&*bindings.blocks[number]),
            _ => None,
        })
    }

    fn of_refusal(
        &self,
        problem: Problem,
        subject: &Subject,
        (address, offset): (u64, i64),
        access: AccessId,
    ) -> Vec<Tie> {
        let (memory, Entry { first, last, work_items, .. }) = (self.memory(subject), self.entry);
        let (by_whom, line) = (self.cause((first, last, work_items)), self.cause(("address", self.location())));
        let allocations = BTreeSet::from_iter(self.execution.bindings.blocks.iter().map(|block| block.allocation.id));
        let overrun = match subject {
            Subject::Block(block) if offset >= 0 => Some(block.allocation.overrun()),
            _ => None,
        };
        let own = match problem {
            Problem::Outside | Problem::Excluded => vec![
                Tie::Shares(Cause::of((memory, by_whom, offset < 0))),
                // A missing guard, an allocation that is too short, and a wrong index or range.
                Tie::Resembles(self.cause(("outside", memory)), None),
                Tie::Resembles(overrun.unwrap_or(Cause::of((memory, offset))), None),
                Tie::Resembles(by_whom, Some(memory)),
                // Two arrays that take turns as the source and the target.
                Tie::Shares(self.cause((self.key.site, allocations))),
            ],
            Problem::Misaligned | Problem::Part(_) => vec![Tie::Resembles(Cause::of((memory, problem)), None)],
            Problem::Foreign => vec![Tie::Shares(Cause::of(address.wrapping_sub(offset as u64)))],
            Problem::Null => Vec::from_iter(self.access(access).fixed_root().map(|root| Tie::Shares(self.cause(root)))),
            Problem::Returned => Vec::new(),
            _ => vec![Tie::Shares(Cause::of((memory, problem)))],
        };
        own.into_iter().chain([Tie::Follows(line)]).collect()
    }

    fn spoilt_by_refusal(&self, problem: Problem, subject: &Subject, id: AccessId) -> Vec<Cause> {
        let (prepared, access) = (&self.execution.kernel.prepared, self.access(id));
        let allocation = if let Subject::Block(block) = subject { Some(&*block.allocation) } else { None };
        if problem.leaves_memory_usable(allocation) {
            return Vec::new();
        }
        let mut spoilt = Vec::from_iter(self.gaps_of(subject).filter(|_| access.writes()));
        if access.reads() {
            spoilt.push(self.cause(("zero", id)));
            let stores = (0..).zip(&prepared.sites).filter_map(|(site, it)| match it.kind {
                SiteKind::Store(store) => self.blocks_of(store).next().map(|_| (site, store)),
                _ => None,
            });
            let is_fed =
                |(site, _): &(u32, AccessId)| self.feeders(*site, 2..usize::MAX).iter().any(|it| it.access == id);
            spoilt.extend(
                stores.take(MOST_STORES).filter(is_fed).flat_map(|(_, store)| self.blocks_of(store)).map(zeros_in),
            );
        }
        spoilt
    }

    /// What may have made a load give something else than on a GPU.
    fn wrong_values(&self, Feeder { access, is_own }: Feeder, all: &[(Key, Entry)]) -> Vec<Cause> {
        let was_skipped = all.iter().any(|(key, refused)| {
            matches!(key.what, What::Access { access: own, .. } if own == access)
                && (!is_own || (refused.first..=refused.last).contains(&self.entry.first))
        });
        let earlier = self.blocks_of(access).flat_map(|block| [zeros_in(block), block.allocation.gaps()]);
        earlier.chain(was_skipped.then(|| self.cause(("zero", access)))).collect()
    }

    fn of_race(&self, accesses: [AccessId; 2], subject: &Subject, distance: Scope) -> Vec<Tie> {
        let (kernel, memory, is_local) =
            (self.execution.kernel, self.memory(subject), matches!(subject, Subject::Local(_)));
        // One helper for atomic sums of floats serves many arrays and kernels, and no barrier would mend it.
        if let Some(seed) = seed_among(accesses.map(|id| self.access(id))) {
            let place = kernel.prepared.inlining_chain(seed.location).next().map(|at| (&at.file, at.line));
            return vec![Tie::Shares(place.map_or(self.cause(("seed", memory)), |place| Cause::of(("seed", place))))];
        }
        if distance >= Scope::Device {
            return vec![Tie::Shares(self.cause(("race", memory))), Tie::Resembles(self.cause("race"), Some(memory))];
        }
        let stretch = self.cause(("stretch", kernel.ownership().meeting(accesses, is_local)));
        let mut ties = vec![Tie::Shares(Cause::of((stretch, memory))), Tie::Resembles(stretch, Some(memory))];
        ties.push(Tie::Follows(self.cause("divergence")));
        ties.extend((!is_local).then(|| Tie::Shares(self.cause(("race", memory)))));
        // A read that comes too early finds nothing there. A lost update is no reason for that.
        let [writer, reader] = if self.access(accesses[0]).writes() { accesses } else { [accesses[1], accesses[0]] };
        let site = kernel.prepared.sites.iter().position(|site| site.kind.accesses().any(|id| id == writer));
        let updates = site.is_some_and(|site| {
            self.feeders(site as u32, 2..usize::MAX).iter().any(|it| it.access == reader && it.is_own)
        });
        let is_early = is_local && self.access(reader).reads() && !updates;
        ties.extend(self.gaps_of(subject).filter(|_| is_early).map(Tie::Spoils));
        ties
    }

    fn of_unwritten(&self, usage: ir::Use, origin: &Origin) -> Vec<Tie> {
        let gaps = self.gaps_in(origin);
        let mut ties = vec![Tie::Follows(gaps), Tie::Shares(Cause::of(("unwritten", gaps)))];
        ties.extend(
            matches!(origin, Origin::Variable { space: Space::Local, .. })
                .then(|| Tie::Follows(self.cause("divergence"))),
        );
        ties.extend((usage == ir::Use::Address).then(|| Tie::Spoils(self.cause(("address", self.location())))));
        ties
    }

    fn of_divergence(&self, arrived: &[u32], elsewhere: Elsewhere) -> Vec<Tie> {
        let mut ties = vec![
            Tie::Shares(self.cause(("arrived", arrived))),
            Tie::Resembles(self.cause("barriers"), None),
            Tie::Spoils(self.cause("divergence")),
        ];
        if matches!(elsewhere, Elsewhere::Finished | Elsewhere::Branch) {
            let (accesses, gaps) =
                (&self.execution.kernel.prepared.accesses, |block: &Block| Tie::Spoils(block.allocation.gaps()));
            let writes = (0..accesses.len() as AccessId).filter(|id| !self.access(*id).reads());
            ties.extend(writes.take(MOST_STORES).flat_map(|id| self.blocks_of(id)).map(gaps));
        }
        ties
    }
}
