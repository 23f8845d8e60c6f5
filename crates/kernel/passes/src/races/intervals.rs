//! Which barrier may be the last one before each access. Within a group, two can only race if they share one.

use std::collections::BTreeSet;

use ir::{Op, Scope, Space};

use crate::Prepared;

/// The sites of those barriers, with `None` for the kernel's start. An access in a callee may follow any.
#[derive(Clone, Debug, Default)]
pub struct Intervals(Option<BTreeSet<Option<u32>>>);

impl Intervals {
    /// The first barrier that both may follow, by its site. None stands for the start, or for any.
    pub fn first_common(&self, other: &Intervals) -> Option<u32> {
        *self.0.as_ref()?.intersection(other.0.as_ref()?).next()?
    }

    pub fn meets(&self, other: &Intervals) -> bool {
        self.0.as_ref().zip(other.0.as_ref()).is_none_or(|(own, theirs)| !own.is_disjoint(theirs))
    }
}

/// By access, counting the barriers that fence that space.
pub fn of(prepared: &Prepared, space: Space) -> Vec<Intervals> {
    let function = &prepared.kernel.functions[0];
    let mut intervals = vec![Intervals::default(); prepared.accesses.len()];
    let mut entering = vec![BTreeSet::new(); function.blocks.len()];
    entering[0].insert(None);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for id in function.block_ids() {
            let mut last = entering[id.index()].clone();
            for instruction in &function[id].instructions {
                let Op::Site(site, _) = instruction.op else { continue };
                let kind = &prepared.sites[site as usize].kind;
                let fences = |fence: ir::Fence| if space == Space::Local { fence.local } else { fence.global };
                let separates = kind.fence_of_group().is_some_and(|fence| fences(fence) && fence.half().is_none());
                if kind.gathers() == Some(Scope::WorkGroup) && separates {
                    last = BTreeSet::from([Some(site)]);
                }
                kind.accesses().for_each(|access| intervals[access as usize] = Intervals(Some(last.clone())));
            }
            for successor in function[id].terminator.successors() {
                let known = &mut entering[successor.index()];
                changed |= successor <= id && !known.is_superset(&last);
                known.extend(&last);
            }
        }
    }
    intervals
}
