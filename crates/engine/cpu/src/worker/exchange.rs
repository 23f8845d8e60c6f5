//! Computes the results of group algorithms from the values in the gangs' slots.

use std::ops::Range;

use ir::{CollectiveKind, Combine, Type, identity};
use smallvec::SmallVec;

use super::SiteCall;
use super::slots::Slots;
use crate::combine::combine;

/// A value and its unwritten bits.
type Tracked = (u64, u64);
/// A gang's slots and one of its lanes.
type Member = (Slots, usize);

/// How one site's values lie in the slots.
#[derive(Clone, Copy)]
pub struct Values {
    pub ty: Type,
    pub result: Type,
    pub tracked: bool,
}

impl Values {
    #[inline(always)]
    pub fn read(self, (slots, lane): Member) -> Tracked {
        (slots.get(0, lane, self.ty), if self.tracked { slots.get(2, lane, self.ty) } else { 0 })
    }

    #[inline(always)]
    pub fn write(self, (slots, lane): Member, (value, unwritten): Tracked) {
        slots.set(2 + usize::from(self.tracked), lane, self.result, value);
        if self.tracked {
            slots.set(4, lane, self.result, unwritten);
        }
    }

    #[inline(always)]
    fn add(self, operation: Combine, (so_far, spoilt): Tracked, member: Member) -> Tracked {
        let (value, unwritten) = self.read(member);
        (combine(operation, self.ty, so_far, value), if unwritten == 0 { spoilt } else { u64::MAX })
    }

    fn reduce(self, operation: Combine, members: impl Iterator<Item = Member>) -> Tracked {
        members.fold((identity(operation, self.ty), 0), |all, member| self.add(operation, all, member))
    }

    /// Gives each member the result.
    #[inline(always)]
    pub fn reduce_for_all(self, operation: Combine, members: impl Iterator<Item = Member> + Clone) {
        let mut all = (identity(operation, self.ty), 0);
        for member in members.clone() {
            all = self.add(operation, all, member);
        }
        for member in members {
            self.write(member, all);
        }
    }

    pub fn scan(self, operation: Combine, inclusive: bool, members: impl Iterator<Item = Member>) {
        let mut before = (identity(operation, self.ty), 0);
        for member in members {
            let through = self.add(operation, before, member);
            self.write(member, if inclusive { through } else { before });
            before = through;
        }
    }
}

/// Gives each work-item its result. Returns false if one reads from a work-item that should be here and is not.
pub fn exchange_in_sub_group(
    kind: CollectiveKind,
    ty: Type,
    calls: &[SiteCall],
    items: Range<u32>,
    lanes: usize,
) -> bool {
    let values = Values {
        ty,
        result: if kind == CollectiveKind::Ballot { Type::I32 } else { ty },
        tracked: calls[0].site.tracked,
    };
    let mut by_id: SmallVec<[Option<Member>; 32]> = smallvec::smallvec![None; items.len()];
    for call in calls {
        call.lanes().for_each(|lane| by_id[(call.item(lane) - items.start) as usize] = Some((call.slots, lane)));
    }
    let members = || by_id.iter().flatten().copied();
    let to_all = |result: Tracked| members().for_each(|member| values.write(member, result));
    match kind {
        CollectiveKind::Reduce(operation) => to_all(values.reduce(operation, members())),
        CollectiveKind::First => to_all(members().next().map(|first| values.read(first)).unwrap_or_default()),
        CollectiveKind::Ballot => {
            let votes = by_id.iter().rev().map(|member| member.map(|member| values.read(member)).unwrap_or_default());
            to_all(votes.fold((0, 0), |(all, unwritten), (vote, bit)| (all << 1 | vote, unwritten << 1 | bit)));
        }
        CollectiveKind::InclusiveScan(operation) => values.scan(operation, true, members()),
        CollectiveKind::ExclusiveScan(operation) => values.scan(operation, false, members()),
        CollectiveKind::ClusteredReduce(operation, size) => {
            for cluster in by_id.chunks(size.max(1) as usize) {
                let total = values.reduce(operation, cluster.iter().flatten().copied());
                cluster.iter().flatten().for_each(|member| values.write(*member, total));
            }
        }
        CollectiveKind::Shuffle => {
            let wanted = |(slots, lane): Member| slots.get(1, lane, Type::I32) as usize;
            let source = |member| by_id.get(wanted(member));
            for member in members() {
                let result = match source(member) {
                    Some(&Some(present)) => values.read(present),
                    // As a GPU's register does, the vector still has what the absent lane held before the branch.
                    Some(None) if lanes >= items.len() => (values.read((member.0, wanted(member))).0, 0),
                    _ => values.read(member),
                };
                values.write(member, result);
            }
            return members().all(|member| source(member).is_none_or(Option::is_some));
        }
    }
    true
}
