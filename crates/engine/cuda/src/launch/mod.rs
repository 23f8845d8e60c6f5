//! One launch: its memory and variant, its grids, and what comes back.
//!
//! It finds the [`memories`] in its reach. Proofs, the verdicts on earlier launches and the [`slices`] of an inspection
//! say which of them need [`cells`], and whether [`local_shadows`] are needed. From those and its [`footprints`]
//! follows the [`variant`] of the kernel. [`grids`] starts it, [`state`] describes it all to the GPU, [`waiting`] sees
//! it to its end, and [`records`] reads its faults. A launch without faults copies no report back, and one that repeats
//! the last copies no tables.

mod cells;
mod counting;
mod footprints;
mod grids;
mod local_shadows;
mod memories;
mod output;
mod records;
mod slices;
mod state;
mod variant;
mod waiting;
mod workspace;

use std::cell::Cell;

use counting::Counting;
use engine::{Capturable, Ending, Kernel, KernelInfo, Launch, Outcome, Reach, Surroundings};
use engine_shared::bindings::Bindings;
use engine_shared::faults;
use engine_shared::memory::Block;
use grids::Grids;
use memories::Memories;
use protocol::{Finding, Kind};
use slices::Slices;
use waiting::Waited;
use workspace::{TAGS, WORKSPACE, Workspace};

use crate::cuda::{Error, Gpu, Result};
use crate::kernel::CudaKernel;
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

    fn capturable(&self) -> Option<&dyn Capturable> {
        self.core.capturable()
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
        let (bindings, has_gap) = (&Bindings::of(core, launch), &Cell::new(false));
        let run = Run { gpu, kernel: core, launch, bindings, surroundings, has_gap, is_silent: false };
        run.execute(workspace, kernel, tracked)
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

impl Run<'_> {
    fn execute(self, workspace: &mut Workspace, kernel: &CudaKernel, tracked: &[u64]) -> Result<Outcome> {
        let Run { gpu, launch, bindings, .. } = self;
        let (history, items) = (&mut *kernel.history.lock(), self.items());
        if items == 0 {
            return Ok(Outcome { ending: Ending::Completed, footprints: Vec::new() });
        }
        let mut proofs = Proofs::of(self, history.proofs.take(), history.is_worth_specialising(items));
        let memories = &mut Memories::of(self, history.is_worth_moving_memory(items))?;
        let _running = workspace.signals.begin();

        let (mut watches, versioned) = (proofs.watches.clone(), memories.versioned());
        let contents = |block: &Block| versioned.contains(&block.allocation.id).then(|| block.version().into());
        let is_studied = proofs.specialises && (watches.any() || memories.local_shadows);
        let mut case =
            is_studied.then(|| kernel.verdicts.open((self.kernel, launch, bindings), &contents, &mut watches));
        if let Some(case) = &mut case {
            case.inspect(&mut history.inspectors, &mut Slices { gpu, workspace }, &mut TAGS.lock(), &mut watches);
        }
        let local = case.as_ref().filter(|_| memories.local_shadows).and_then(|it| local_shadows::premises(self, it));
        let repeats_locally = local.is_some_and(|premises| history.has_read_only_written(premises));

        memories.give_cells(self, &watches, &mut workspace.cells)?;
        let footprints = footprints::Bitmaps::give(self, memories, tracked, &mut workspace.footprints)?;
        let counting = &Counting::begin(self, &mut workspace.counting)?;
        let ran =
            Grids { run: self, history, proofs: &mut proofs, memories, workspace, counting }.run_all(repeats_locally);
        bindings.note_writes(self.kernel, None);
        let (number, waited) = ran?;
        history.proofs = Some(proofs);
        if let (Some(premises), Waited::Clean) = (local, &waited) {
            history.note_only_written(premises);
        }

        let execution = grids::execution(self, &history.codes[number]);
        let (ending, has_no_race) = records::report(self, &execution, memories, workspace, &waited)?;
        if matches!(waited, Waited::Stuck(_)) {
            return Ok(Outcome { ending, footprints: Vec::new() });
        }
        counting.add_visits(self)?;
        if ending == Ending::Completed {
            counting.judge(self, &execution)?;
        }
        if let (Some(case), Ending::Completed) = (case, ending) {
            case.conclude(has_no_race && !self.has_gap.get());
        }
        memories.give_back(self)?;
        Ok(Outcome { ending, footprints: footprints.read(self, &execution)? })
    }
}
