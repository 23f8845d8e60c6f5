//! What can be said about races before a kernel runs, so that accesses which cannot race are not watched,
//! and about bounds, from the same reading of addresses.

mod addresses;
mod bounds;
mod branches;
mod envelope;
mod equation;
pub mod intervals;
mod invariance;
mod ownership;
mod reader;
mod residue;
mod sum;
mod switches;

pub use addresses::{Ownership, Range};
pub use bounds::Span;
use ir::{Access, AccessId, Binary, Op, Root, Scope, Space};
pub use switches::Switches;

use crate::Prepared;

/// What holds for every launch of a kernel. Each list goes by access.
pub struct RaceFacts {
    /// For an access to one local array: those that may race with it, itself included if it may.
    pub rivals: Vec<Vec<AccessId>>,
    /// Whether an access touches the same bytes between the same barriers in every work-group.
    pub same_in_every_group: Vec<bool>,
}

impl Ownership {
    /// What names the stretch between two barriers in which two accesses to local or to global memory can meet.
    pub fn meeting(&self, accesses: [AccessId; 2], is_local: bool) -> Option<u32> {
        let [own, other] = accesses.map(|id| &self.intervals[usize::from(is_local)][id as usize]);
        own.first_common(other)
    }

    /// The bytes by which an address moves for each step of its index, if it is a pointer and one index.
    pub fn step_of(&self, address: ir::Value) -> Option<i64> {
        let &Op::Offset(_, bytes) = self.definitions.op(address)? else { return None };
        let &Op::Binary(Binary::Mul, _, step) = self.definitions.op(bytes)? else { return None };
        self.definitions.constant(step)
    }
}

impl RaceFacts {
    /// Time grows with the square of the accesses to local memory.
    pub fn of(prepared: &Prepared) -> RaceFacts {
        let intervals = intervals::of(prepared, Space::Local);
        let accesses = || prepared.accesses.iter().zip(&intervals);
        let in_group = |access: &Access| access.atomic_scope().is_some_and(|scope| scope >= Scope::WorkGroup);
        let rivals_of = |(access, own): (&Access, &intervals::Intervals)| {
            let Some(root) = access.fixed_root().filter(|root| prepared.is_local(*root)) else { return Vec::new() };
            let is_rival = |other: &Access, theirs: &intervals::Intervals| {
                (access.writes() || other.writes())
                    && !(in_group(access) && in_group(other))
                    && other.roots.iter().any(|other| *other == root || *other == Root::Unknown)
                    && own.meets(theirs)
            };
            accesses().zip(0..).filter(|((other, theirs), _)| is_rival(other, theirs)).map(|(_, id)| id).collect()
        };
        RaceFacts {
            rivals: accesses().map(rivals_of).collect(),
            same_in_every_group: invariance::of_accesses(prepared),
        }
    }
}
