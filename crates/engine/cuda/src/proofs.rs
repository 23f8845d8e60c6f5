//! What a launch's arguments prove, so that it need not be checked on the GPU.
//!
//! An access is inside its memory if the lowest and the highest address that the range allows it are. Proofs are kept
//! with all that they assume, and serve a later launch only if each of those premises is the same.

use engine::Geometry;
use engine_shared::bindings::Bound;
use engine_shared::watch::{self, Watches};
use ir::{AccessId, Root};
use protocol::Checks;

use crate::run::Run;

pub struct Proofs {
    premises: Premises,
    /// Whether the launch gets a variant that relies on them.
    pub specialises: bool,
    pub watches: Watches,
    /// By access: whether it is always inside its memory, and aligned.
    pub inside: Vec<bool>,
    /// Whether every group makes the same accesses to local memory, between the same barriers.
    pub local_accesses_are_alike: bool,
    pub first_group_is_clean: bool,
}

#[derive(PartialEq)]
struct Premises {
    arguments: Vec<u8>,
    geometry: Geometry,
    checks: Checks,
    allocations: Vec<u64>,
    local_sizes: Vec<usize>,
}

impl Proofs {
    pub fn of(run: Run, last: Option<Proofs>, specialises: bool) -> Proofs {
        let Run { kernel, launch, bindings, .. } = run;
        let premises = Premises {
            arguments: bindings.arguments.clone(),
            geometry: launch.geometry,
            checks: launch.checks,
            allocations: bindings.blocks.iter().map(|block| block.allocation.id).collect(),
            local_sizes: bindings.locals.iter().map(|local| local.size).collect(),
        };
        if let Some(last) = last.filter(|last| last.premises == premises && last.specialises == specialises) {
            return last;
        }
        let may_race = launch.checks.races && launch.geometry.global_size() != [1; 3];
        let watches = if may_race {
            Watches::of(kernel, bindings, &launch.geometry, true)
        } else {
            Watches::none(kernel, bindings)
        };
        let proves = specialises && launch.geometry.is_uniform();
        let ids = 0..kernel.prepared.accesses.len() as AccessId;
        let inside = ids.map(|id| proves && is_inside(run, id).unwrap_or(false)).collect();
        let is_alike = |id: AccessId| kernel.race_facts().same_in_every_group[id as usize];
        let local_accesses_are_alike = proves && bindings.local_bytes > 0 && run.local_accesses().all(is_alike);
        Proofs { premises, specialises, watches, inside, local_accesses_are_alike, first_group_is_clean: false }
    }
}

fn is_inside(Run { kernel, launch, bindings, .. }: Run, id: AccessId) -> Option<bool> {
    let (prepared, access) = (&kernel.prepared, &kernel.prepared.accesses[id as usize]);
    let root = access.fixed_root()?;
    let (start, size) = match (root, bindings.bound(root)) {
        (Root::Private(variable) | Root::Local(variable), _) => (0, prepared.kernel.variables[variable.index()].size),
        (Root::ArgumentBlock, _) => (0, bindings.arguments.len() as u64),
        (_, Bound::Block(block)) => {
            (bindings.blocks[block].allocation.address, bindings.blocks[block].allocation.size())
        }
        (_, Bound::Local(local)) => (bindings.locals[local].address, bindings.locals[local].size as u64),
        (_, Bound::Arguments | Bound::Nothing) => return None,
    };
    let span = kernel.ownership().span(prepared, id, &bindings.arguments, watch::range_of(&launch.geometry))?;
    let (start, align) = (i128::from(start), i128::from(access.align));
    let is_aligned = span.lowest % align == 0 && (span.step >= align || span.lowest == span.highest);
    Some(is_aligned && span.lowest >= start && span.highest + i128::from(access.bytes()) <= start + i128::from(size))
}
