//! Runs the kernels of an [inspection](engine_shared::inspection), ahead of the launch that they are about.

use std::cell::Cell;

use engine::Launch;
use engine_shared::CoreKernel;
use engine_shared::bindings::Bindings;
use engine_shared::faults::Tally;
use engine_shared::inspection::Runner;

use super::counting::Counting;
use super::grids::{self, Grids};
use super::memories::Memories;
use super::records;
use super::workspace::Workspace;
use crate::cuda::{Gpu, Result};
use crate::kernel::CudaKernel;
use crate::proofs::Proofs;
use crate::run::Run;

/// An interruption or a failure of the GPU outlasts a slice, so the launch itself meets it and reports it.
pub struct Slices<'a> {
    pub gpu: Gpu,
    pub workspace: &'a mut Workspace,
}

impl Runner for Slices<'_> {
    type Kernel = CudaKernel;

    fn adopt(&self, kernel: CoreKernel) -> CudaKernel {
        CudaKernel::new(kernel)
    }

    fn run(&mut self, kernel: &CudaKernel, launch: &Launch) -> Option<Tally> {
        let (bindings, has_gap) = (&Bindings::of(&kernel.core, launch), &Cell::new(false));
        let (gpu, surroundings) = (self.gpu, &engine::Alone);
        let run = Run { gpu, kernel: &kernel.core, launch, bindings, surroundings, has_gap, is_silent: true };
        let tally = self.tally(run, kernel);
        self.workspace.signals.clear();
        tally.ok().flatten().filter(|_| !has_gap.get())
    }
}

impl Slices<'_> {
    fn tally(&mut self, run: Run, kernel: &CudaKernel) -> Result<Option<Tally>> {
        let (history, workspace) = (&mut *kernel.history.lock(), &mut *self.workspace);
        let mut proofs = Proofs::of(run, history.proofs.take(), history.is_worth_specialising(run.items()));
        // Shared memory stays where the launch has put it.
        let memories = &mut Memories::of(run, false)?;
        memories.give_cells(run, &proofs.watches, &mut workspace.cells)?;
        let counting = &Counting::default();
        let (number, waited) =
            Grids { run, history, proofs: &mut proofs, memories, workspace, counting }.run_all(false)?;
        history.proofs = Some(proofs);
        records::tally(run, &grids::execution(run, &history.codes[number]), memories, workspace, &waited)
    }
}
