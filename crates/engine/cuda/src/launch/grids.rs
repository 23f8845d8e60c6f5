//! Runs a launch's work-groups: all at once, or the first one ahead where it stands for the others.
//!
//! The first group shows the races that are the same in all, and the reads of unwritten local memory if all accesses to
//! that are the same. If it is clean, the other groups do without those checks, and so do later launches with these
//! arguments.

use std::ops::Range;
use std::time::Instant;

use engine_shared::Execution;
use engine_shared::watch::Watch;

use super::counting::Counting;
use super::memories::Memories;
use super::waiting::Waited;
use super::workspace::Workspace;
use super::{local_shadows, state, variant};
use crate::cuda::Result;
use crate::kernel::{Code, History};
use crate::proofs::Proofs;
use crate::run::Run;

/// A launch that is ready to start.
pub struct Grids<'a> {
    pub run: Run<'a>,
    pub history: &'a mut History,
    pub proofs: &'a mut Proofs,
    pub memories: &'a mut Memories,
    pub workspace: &'a mut Workspace,
    pub counting: &'a Counting,
}

impl Grids<'_> {
    /// Gives the position of the code that ran last. `repeats_locally` says that a launch with the same accesses to
    /// local memory has read nothing unwritten.
    pub fn run_all(mut self, repeats_locally: bool) -> Result<(usize, Waited)> {
        let Grids { run, .. } = self;
        let may_drop_shadows = self.memories.local_shadows
            && self.proofs.specialises
            && (repeats_locally || self.proofs.local_accesses_are_alike)
            && !local_shadows::may_get_unwritten(run, self.history, self.memories, self.proofs);
        self.memories.local_shadows &= !(may_drop_shadows && repeats_locally);
        // Records name sites, which are the same in two variants only if both may assume freely. And a group cannot run
        // alone if it may wait for another.
        let has_sample = self.proofs.specialises
            && (self.proofs.first_group_is_clean || self.history.has_room_for(2))
            && !run.kernel.info.may_spin
            && (may_drop_shadows && self.memories.local_shadows || self.watches_first_group());
        let mut groups = 0..run.launch.geometry.groups();
        if has_sample && !self.proofs.first_group_is_clean {
            let (number, waited) = self.run_groups(0..1, true)?;
            self.proofs.first_group_is_clean = matches!(waited, Waited::Clean);
            groups.start = 1;
            if groups.is_empty() || waited.has_stopped() {
                return Ok((number, waited));
            }
        }
        let follows_sample = has_sample && self.proofs.first_group_is_clean;
        self.memories.local_shadows &= !(may_drop_shadows && follows_sample);
        self.run_groups(groups, !follows_sample)
    }

    fn watches_first_group(&self) -> bool {
        let watched = || self.memories.all.iter().filter(|memory| memory.cells.is_some());
        let mut accesses = self.run.kernel.prepared.accesses.iter().zip(&self.proofs.watches.accesses);
        accesses.any(|(it, watch)| *watch == Watch::FirstGroup && watched().any(|own| own.is_reached_by(self.run, it)))
    }

    fn run_groups(&mut self, groups: Range<u64>, as_first: bool) -> Result<(usize, Waited)> {
        let Grids { run, history, proofs, memories, workspace, counting } = self;
        let describe = |freely: bool| variant::describe(*run, memories, proofs, as_first, freely);
        let number = history.code_for(run.gpu, run.kernel, describe)?;
        let (code, started) = (&mut history.codes[number], Instant::now());
        memories.give_shadows(*run, &code.sites)?;
        let mut setting = state::Setting::of(*run, code, memories, workspace)?;
        counting.describe(&mut setting.state);
        for first in groups.clone().step_by(setting.most_blocks as usize) {
            setting.state.first_group = first;
            code.set_state(run.gpu, setting.bytes(*run))?;
            let blocks = (groups.end - first).min(setting.most_blocks.into()) as u32;
            code.module.start(run.gpu, blocks, run.launch.geometry.items_in_group(), setting.shared_bytes)?;
        }
        let waited = workspace.signals.wait(*run)?;
        history.last_time = started.elapsed();
        history.time_spent += history.last_time;
        Ok((number, waited))
    }
}

/// How a launch has run with that code.
pub fn execution<'a>(run @ Run { kernel, launch, bindings, .. }: Run<'a>, code: &'a Code) -> Execution<'a> {
    let (group_size, group_count) = (launch.geometry.group_size, launch.geometry.group_count);
    let synchronises = kernel.prepared.needs.clocks;
    let peek = Box::new(move |block: &_, offset, length| super::output::peek(run, block, offset, length));
    Execution { kernel, launch, bindings, sites: &code.sites, group_size, group_count, synchronises, peek }
}
