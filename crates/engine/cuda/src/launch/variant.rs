//! Chooses what the code for a launch may assume.

use codegen_ptx::{Bounds, Treatment, Variant, abi};
use engine_shared::faults::Subject;
use engine_shared::watch::Watch;
use ir::{Access, Root};
use protocol::{Checks, GroupOrder};

use super::memories::{Memories, Memory};
use super::state::cells_are_shared;
use crate::proofs::Proofs;
use crate::run::Run;

/// More would take long to compile.
const MOST_CELLS_IN_LINE: u32 = 4;
const MOST_ACCESSES_IN_LINE: usize = 64;

/// `as_first` watches the accesses that are the same in every group. Unless it may assume `freely`, the variant serves
/// many launches.
pub fn describe(run: Run, memories: &Memories, proofs: &Proofs, as_first: bool, freely: bool) -> Variant {
    let Run { kernel, launch, bindings, .. } = run;
    let (accesses, geometry, specialises) = (&kernel.prepared.accesses, &launch.geometry, freely && proofs.specialises);
    // Without bounds, even a launch that is not checked could spoil the checks of others. A saved one is not trusted.
    let unchecked = specialises && kernel.setup().settings.checks == Checks::NONE && !kernel.setup().settings.replays;
    let treatment = |(id, access): (usize, &Access)| {
        let reached = || memories.all.iter().filter(|memory| memory.is_reached_by(run, access));
        let watch = proofs.watches.accesses[id];
        let footprint = reached().any(|memory| !memory.footprints.is_empty());
        let bounds = match is_plain(run, memories, id, access) {
            false => Bounds::LookedUp,
            true if specialises && proofs.inside[id] || unchecked && !footprint => Bounds::Untested,
            true => Bounds::Tested,
        };
        let is_written = || reached().any(|memory| memory.may_be_written(run));
        let is_global = access
            .fixed_root()
            .is_some_and(|root| !matches!(root, Root::Private(_)) && !kernel.prepared.is_local(root));
        let races = (watch == Watch::Always || watch == Watch::FirstGroup && as_first)
            && reached().any(|memory| memory.cells.is_some());
        // A first group runs once, so its code had better be short.
        let is_hot = specialises && watch == Watch::Always && bounds != Bounds::LookedUp && !footprint;
        Treatment {
            bounds,
            races,
            cells: reached()
                .next()
                .filter(|_| races && is_hot)
                .and_then(|memory| cells_in_line(run, memories, memory, access)),
            footprint,
            constant: specialises && is_global && !kernel.info.may_spin && !is_written(),
        }
    };
    let treatments: Vec<Treatment> = accesses.iter().enumerate().map(treatment).collect();
    let tracked = |access: &Access| !freely || memories.may_read_unwritten(run, access);
    let (global, narrow) = (geometry.global_size(), passes::NARROW_IDS - (1 << abi::ITEM_BITS));
    let has_local_cells = memories.all.iter().filter(|memory| memory.is_local() && memory.cells.is_some());
    let watches_locally = has_local_cells.into_iter().any(|memory| {
        accesses.iter().zip(&treatments).any(|(access, treatment)| treatment.races && memory.is_reached_by(run, access))
    });
    let offset =
        |local: &engine_shared::bindings::LocalArray| Some((local.variable?, abi::SCRATCH_BYTES + local.offset as u32));
    Variant {
        group_size: specialises.then_some(geometry.group_size),
        sub_group_size: geometry.sub_group_size,
        full_sub_groups: kernel.prepared.needs.sub_groups && geometry.has_full_sub_groups(),
        uniform: geometry.is_uniform(),
        flat: specialises && geometry.group_size[1..] == [1, 1] && geometry.group_count[1..] == [1, 1],
        narrow: geometry.groups() < narrow
            && (0..3).all(|axis| global[axis].saturating_add(geometry.offset[axis]) < narrow),
        reorders: run.order() != GroupOrder::Forward,
        tracked_loads: kernel.memory.tracks_written().then(|| accesses.iter().map(tracked).collect()),
        local_offsets: bindings.locals.iter().filter_map(offset).collect(),
        local_shadows: memories.local_shadows,
        local_cells: watches_locally,
        synchronises: kernel.prepared.needs.clocks && treatments.iter().any(|treatment| treatment.races),
        checks: Checks {
            races: accesses.iter().zip(&treatments).any(|(it, own)| it.is_witness && own.races),
            ..launch.checks
        },
        polls: !unchecked || kernel.info.may_spin,
        accesses: treatments,
    }
}

fn cells_in_line(run: Run, memories: &Memories, memory: &Memory, access: &Access) -> Option<codegen_ptx::Cells> {
    let (cells, prepared) = (memory.cells?, &run.kernel.prepared);
    let is_short = (1..=MOST_CELLS_IN_LINE).contains(&(access.bytes() >> cells.shift))
        && prepared.accesses.len() <= MOST_ACCESSES_IN_LINE;
    let is_simple = access.atomic_scope().is_none() && !prepared.needs.clocks;
    (is_short && is_simple && (!memory.is_local() || cells_are_shared(run, memories)))
        .then_some(codegen_ptx::Cells { shift: cells.shift, classes: cells.classes })
}

/// Whether only the offset of an access can be wrong, and only by leaving its memory.
fn is_plain(run: Run, memories: &Memories, id: usize, access: &Access) -> bool {
    let Some(root) = access.fixed_root() else { return false };
    let Some(memory) = memories.behind(run, root).map(|at| &memories.all[at]) else {
        return matches!(root, Root::Private(_));
    };
    let is_expected = match memory.subject {
        Subject::Local(_) => run.kernel.prepared.is_local(root),
        Subject::Arguments => root == Root::ArgumentBlock,
        _ => true,
    };
    is_expected
        && memory.bounds.get(id).is_none_or(|own| *own == (0..memory.size))
        && memory.problem.is_none_or(|problem| !problem.applies_to(access))
        && run.bindings.pointer(root).is_some_and(|pointer| pointer.is_multiple_of(access.align.into()))
}
