//! One launch: its memory and variant, its grids, and what comes back.
//!
//! It finds the [`memories`] in its reach and gives them shadows, [`cells`] and [`footprints`]. From those and its
//! proofs follows the [`variant`] of the kernel. [`state`] describes it all to the GPU, [`waiting`] sees it to its end,
//! and [`records`] reads its faults. A launch without faults copies no report back, and one that repeats the last
//! copies no tables.

mod cells;
mod footprints;
mod memories;
mod output;
mod records;
mod state;
mod variant;
mod waiting;
mod workspace;

use std::ops::Range;
use std::time::Instant;

use engine::{Ending, Kernel, KernelInfo, Launch, Outcome, Reach, Surroundings};
use engine_shared::bindings::Bindings;
use engine_shared::watch::Watch;
use engine_shared::{Execution, faults};
use memories::Memories;
use protocol::{Finding, Kind};
use waiting::Waited;
use workspace::{WORKSPACE, Workspace};

use crate::cuda::{Error, Gpu, Result};
use crate::kernel::{Code, CudaKernel, History};
use crate::proofs::Proofs;
use crate::run::{OTHER_ENGINE, Run};

pub use waiting::interrupt;
pub use workspace::make_room;

impl Kernel for CudaKernel {
    fn info(&self) -> &KernelInfo {
        &self.core.info
    }

    fn reach(&self, launch: &Launch) -> Reach {
        self.core.reach(launch)
    }

    fn run(&self, launch: &Launch, tracked: &[u64], surroundings: &dyn Surroundings) -> Outcome {
        run(self, launch, tracked, surroundings)
    }
}

fn run(kernel: &CudaKernel, launch: &Launch, tracked: &[u64], surroundings: &dyn Surroundings) -> Outcome {
    let (mut workspace, core) = (WORKSPACE.lock(), &kernel.core);
    if core.info.features.root_barriers && launch.geometry.groups() > 1 {
        let finding = Finding::error(Kind::Unsupported, "the CUDA engine has no root groups of several work-groups");
        core.setup().sink.emit(faults::of_launch(core, launch, finding.help(OTHER_ENGINE)));
        return Outcome { ending: Ending::NotRun, footprints: Vec::new() };
    }
    let outcome = Gpu::with(|gpu| {
        let workspace = match &mut *workspace {
            Some(workspace) => workspace,
            empty => empty.insert(Workspace::new(gpu)?),
        };
        let run = Run { gpu, kernel: core, launch, bindings: &Bindings::of(core, launch), surroundings };
        run.execute(workspace, &mut kernel.history.lock(), tracked)
    });
    outcome.unwrap_or_else(|error| {
        core.setup().sink.emit(faults::of_launch(core, launch, failure(&error, launch)));
        Outcome { ending: if error.is_sticky() { Ending::Crashed } else { Ending::NotRun }, footprints: Vec::new() }
    })
}

fn failure(error: &Error, launch: &Launch) -> Finding {
    if error.is_crash() && !launch.checks.memory {
        let finding = Finding::error(Kind::InaccessibleMemory, format!("the kernel crashed on the GPU: {error}"));
        return finding.help("run with --checks=memory to see the access, and to go on after it");
    }
    error.blame().finding(format!("the CUDA engine cannot run this launch: {error}")).help(OTHER_ENGINE)
}

impl<'a> Run<'a> {
    fn execute(self, workspace: &mut Workspace, history: &mut History, tracked: &[u64]) -> Result<Outcome> {
        let geometry = &self.launch.geometry;
        if geometry.global_size().contains(&0) {
            return Ok(Outcome { ending: Ending::Completed, footprints: Vec::new() });
        }
        let (groups, items) = (geometry.groups(), geometry.global_size().iter().product());
        let mut proofs = Proofs::of(self, history.proofs.take(), history.is_worth_specialising(items));
        let mut memories = Memories::of(self, history.is_worth_moving_memory(items))?;
        memories.give_cells(self, &proofs.watches, &mut workspace.cells)?;
        let footprints = footprints::Bitmaps::give(self, &mut memories, tracked, &mut workspace.footprints)?;
        // Records name sites, which are the same in two variants only if both may assume freely.
        let has_room = proofs.first_group_is_clean || history.has_room_for(2);
        let _running = workspace.signals.begin();
        let mut run_groups = |groups: Range<u64>, proofs: &Proofs, as_first: bool| {
            let describe = |freely: bool| variant::describe(self, &memories, proofs, as_first, freely);
            let number = history.code_for(self.gpu, self.kernel, describe)?;
            let (code, started) = (&mut history.codes[number], Instant::now());
            memories.give_shadows(self, &code.sites)?;
            self.start(code, &memories, workspace, groups)?;
            let waited = workspace.signals.wait(self)?;
            history.last_time = started.elapsed();
            history.time_spent += history.last_time;
            Ok::<_, Error>((number, waited))
        };
        // The first group shows the races that are the same in all. Then the others, and later launches with these
        // arguments, need not be watched for them. It cannot run alone if it may wait for another.
        let has_sample = proofs.specialises
            && has_room
            && !self.kernel.info.may_spin
            && proofs.watches.accesses.contains(&Watch::FirstGroup);
        let (mut next, mut last) = (0, None);
        if has_sample && !proofs.first_group_is_clean {
            let (number, waited) = run_groups(0..1, &proofs, true)?;
            proofs.first_group_is_clean = matches!(waited, Waited::Clean);
            (next, last) = (1, Some((number, waited)));
        }
        let (number, waited) = match last {
            Some((number, waited)) if groups == 1 || waited.has_stopped() => (number, waited),
            _ => run_groups(next..groups, &proofs, !(has_sample && proofs.first_group_is_clean))?,
        };
        history.proofs = Some(proofs);
        let execution = self.execution(&history.codes[number]);
        let ending = records::report(self, &execution, &memories, workspace, &waited)?;
        if matches!(waited, Waited::Stuck(_)) {
            return Ok(Outcome { ending, footprints: Vec::new() });
        }
        memories.give_back(self)?;
        Ok(Outcome { ending, footprints: footprints.read(self, &execution)? })
    }

    fn start(self, code: &mut Code, memories: &Memories, workspace: &mut Workspace, groups: Range<u64>) -> Result<()> {
        let mut setting = state::Setting::of(self, code, memories, workspace)?;
        for first in groups.clone().step_by(setting.most_blocks as usize) {
            setting.state.first_group = first;
            code.set_state(self.gpu, setting.bytes(self))?;
            let blocks = (groups.end - first).min(setting.most_blocks.into()) as u32;
            code.module.start(self.gpu, blocks, self.launch.geometry.items_in_group(), setting.shared_bytes)?;
        }
        Ok(())
    }

    fn execution(self, code: &'a Code) -> Execution<'a> {
        let Run { kernel, launch, bindings, .. } = self;
        let (group_size, group_count) = (launch.geometry.group_size, launch.geometry.group_count);
        let synchronises = kernel.prepared.needs.clocks;
        Execution { kernel, launch, bindings, sites: &code.sites, group_size, group_count, synchronises }
    }
}
