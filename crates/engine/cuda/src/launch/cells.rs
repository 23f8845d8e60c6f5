//! Room for the race detector's cells, and the layout of its stamps.

use codegen_ptx::abi::{self, Field, Stamps};
use engine_shared::bindings::Bound;
use engine_shared::watch::{Watch, Watches};
use ir::Scope;

use super::memories::{Cells, Memories, Memory};
use crate::cuda::{Buffer, Gpu, Result, Span};
use crate::run::Run;

/// The highest number would let a stamp be all ones.
const LAST_LAUNCH: u64 = (1 << (64 - abi::LAUNCH_SHIFT)) - 2;

/// The cells of global memory. Stamps of earlier launches are told by their number, so it is seldom cleared.
#[derive(Default)]
pub struct Arena {
    buffer: Option<Buffer>,
    launch: u64,
    /// Beyond this, what it holds is not from a launch with a lower number.
    prepared: u64,
}

impl Arena {
    fn begin(&mut self, gpu: Gpu, bytes: u64) -> Result<Span> {
        let (span, is_new) = Buffer::grow(&mut self.buffer, gpu, bytes)?;
        if is_new || self.launch == LAST_LAUNCH {
            (self.launch, self.prepared) = (0, 0);
        }
        let kept = self.prepared.min(bytes);
        span.slice(kept, bytes - kept).fill(gpu, 0)?;
        (self.launch, self.prepared) = (self.launch + 1, self.prepared.max(bytes));
        Ok(span)
    }
}

impl Memories {
    pub fn give_cells(&mut self, run: Run, watches: &Watches, arena: &mut Arena) -> Result<()> {
        if !watches.any() {
            return Ok(());
        }
        let (Some(local), Some(global)) = (stamps(run, 1), stamps(run, run.launch.geometry.groups())) else {
            run.admit("the CUDA engine does not look for races in a launch with this many work-groups");
            return Ok(());
        };
        let mut taken = [0, 0];
        for memory in &mut self.all {
            let end = &mut taken[usize::from(!memory.is_local())];
            memory.cells = cells_of(run, watches, memory, *end);
            *end += memory.cells.map_or(0, |cells| cells.bytes);
        }
        self.local_cell_bytes = taken[0];
        let room =
            (taken[1] > 0).then(|| run.if_room(arena.begin(run.gpu, taken[1]), "look for races in global memory"));
        let room = room.transpose()?.flatten();
        for memory in self.all.iter_mut().filter(|memory| !memory.is_local()) {
            memory.cells =
                memory.cells.zip(room).map(|(cells, room)| Cells { address: room.address + cells.address, ..cells });
        }
        self.stamps = [local, Stamps { launch: room.map_or(0, |_| arena.launch << abi::LAUNCH_SHIFT), ..global }];
        Ok(())
    }
}

fn cells_of(run: Run, watches: &Watches, memory: &Memory, address: u64) -> Option<Cells> {
    let prepared = &run.kernel.prepared;
    let shift = match memory.bound {
        Some(Bound::Local(local)) => {
            let is_set_up_by_all =
                |variable: ir::VariableId| prepared.kernel.variables[variable.index()].written_by_all;
            watches.locals[local].filter(|_| !run.bindings.locals[local].variable.is_some_and(is_set_up_by_all))
        }
        _ if memory.resident.is_none() || memory.block()?.allocation.request.read_only => None,
        Some(Bound::Block(block)) => watches.blocks[block],
        _ => watches.elsewhere,
    }?;
    let watched = prepared.accesses.iter().zip(&watches.accesses).filter(|(_, watch)| **watch != Watch::Never);
    let users = watched.map(|(access, _)| access).filter(|access| memory.is_reached_by(run, access));
    let (classes, shift) = users.fold((0, shift), |(classes, shift), access| {
        (classes | codegen_ptx::classes_of(access), shift.min(access.granule().ilog2()))
    });
    let words = 2 * classes.count_ones() - (classes >> abi::WRITE & 1);
    let bytes = (memory.size.div_ceil(1 << shift) * 8 * u64::from(words)).next_multiple_of(64);
    Some(Cells { address, bytes, shift, classes })
}

/// The bits that ids leave count barriers.
fn stamps(run: Run, groups: u64) -> Option<Stamps> {
    let (prepared, geometry) = (&run.kernel.prepared, &run.launch.geometry);
    let bits_for = |count: u64| count.next_power_of_two().ilog2();
    let (access, lane) = (bits_for(prepared.accesses.len() as u64), geometry.sub_group_size.ilog2());
    let (sub_group, group) =
        (bits_for(geometry.items_in_group().div_ceil(geometry.sub_group_size).into()), bits_for(groups));
    let left = (abi::LAUNCH_SHIFT - abi::TAG_BITS).checked_sub(access + lane + sub_group + group)?;
    let releases = if prepared.needs.clocks { (left / 3).min(8) } else { 0 };
    let left = left - releases;
    let has = |scope: Scope| prepared.sites.iter().any(|site| site.kind.gathers() == Some(scope));
    let sub_time = match (has(Scope::SubGroup), has(Scope::WorkGroup)) {
        (true, true) => left / 2,
        (true, false) => left,
        (false, _) => 0,
    };
    let mut shift = abi::TAG_BITS;
    let [access, releases, lane, sub_time, sub_group, time, group] =
        [access, releases, lane, sub_time, sub_group, left - sub_time, group].map(|bits| {
            shift += bits;
            Field { mask: ((1 << bits) - 1) << (shift - bits), shift: (shift - bits).into() }
        });
    Some(Stamps { launch: 1 << abi::LAUNCH_SHIFT, group, time, sub_group, sub_time, lane, releases, access })
}
