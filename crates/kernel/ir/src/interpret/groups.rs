//! Barriers and group algorithms.

use super::arithmetic::combine;
use super::item::{Item, Machine, Wait};
use super::outcome::Event;
use crate::scalar::{Bits, truncated};
use crate::{Builtin, CollectiveKind, Combine, Scope, Type, identity};

/// A work-item's linear id in the group that meets, and its part.
type Member = (u64, Wait);

/// Lets the earliest of a work-group's waiting work-items meet, and gives the scope of that, unless all have ended.
pub fn meet(items: &mut [Item], machine: &mut Machine) -> Option<Scope> {
    let waiting = items.iter().filter_map(|item| Some((item.progress(machine), item.ids, item.wait?)));
    let (earliest, first, wait) = waiting.min_by(|a, b| a.0.cmp(&b.0))?;
    let (start, size) = match wait.group {
        Scope::SubGroup => {
            (first.linear - first.builtin(Builtin::SubGroupLocalId), first.builtin(Builtin::SubGroupSize))
        }
        _ => (0, items.len() as u64),
    };
    let group = &mut items[start as usize..][..size as usize];
    let arrived = (0..).zip(&*group).filter(|(_, item)| item.progress(machine) == earliest);
    let members: Vec<Member> = arrived.filter_map(|(id, item)| Some((id, item.wait?))).collect();
    let is_absent = |id: Bits| id < size.into() && members.iter().all(|(present, _)| id != (*present).into());
    let diverged = match (wait.group, wait.partial, wait.algorithm) {
        (Scope::SubGroup, true, Some((CollectiveKind::Shuffle, _))) => {
            members.iter().any(|(_, own)| is_absent(own.source))
        }
        (Scope::SubGroup, true, _) => false,
        _ => members.len() < group.len(),
    };
    for member in &members {
        let item = &mut group[member.0 as usize];
        if diverged {
            item.record(machine, Event::Diverged, wait.location);
        }
        item.complete(wait.algorithm.into_iter().flat_map(|(kind, ty)| result(kind, ty, member, &members)));
    }
    Some(wait.group)
}

/// With its unwritten bits.
fn result(kind: CollectiveKind, ty: Type, &(id, own): &Member, members: &[Member]) -> [Bits; 2] {
    let total = |operation: Combine, counts: &dyn Fn(u64) -> bool| {
        let parts = members.iter().filter(|(other, _)| counts(*other));
        parts.fold([truncated(ty, identity(operation, ty).into()), 0], |[sum, spoilt], (_, part)| {
            [combine(operation, ty, sum, part.value), if part.unwritten == 0 { spoilt } else { Bits::MAX }]
        })
    };
    let of = |part: &Wait| [part.value, part.unwritten];
    match kind {
        CollectiveKind::Reduce(operation) => total(operation, &|_| true),
        CollectiveKind::ClusteredReduce(operation, size) => {
            let cluster = |id: u64| id / u64::from(size.max(1));
            total(operation, &|other| cluster(other) == cluster(id))
        }
        CollectiveKind::InclusiveScan(operation) => total(operation, &|other| other <= id),
        CollectiveKind::ExclusiveScan(operation) => total(operation, &|other| other < id),
        CollectiveKind::Shuffle => {
            of(members.iter().find(|(other, _)| own.source == (*other).into()).map_or(&own, |(_, part)| part))
        }
        CollectiveKind::First => of(&members[0].1),
        CollectiveKind::Ballot => {
            let votes = members.iter().filter(|(other, _)| *other < 32);
            votes.fold([0; 2], |[all, spoilt], (other, part)| {
                [all | part.value << other, spoilt | part.unwritten << other]
            })
        }
    }
}
