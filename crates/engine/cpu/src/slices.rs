//! Runs the kernels of an [inspection](engine_shared::inspection).

use engine::Launch;
use engine_shared::CoreKernel;
use engine_shared::bindings::Bindings;
use engine_shared::faults::Tally;
use engine_shared::inspection::Runner;
use protocol::Settings;

use crate::execute::execute;
use crate::kernel::CpuKernel;
use crate::marks::{MOST_THREADS, Marks, Planes};
use crate::run::Run;
use crate::{pool, race};

pub struct Slices<'a> {
    pub cells: &'a mut Option<race::Arena>,
    pub marks: &'a mut Option<Marks>,
    pub settings: &'a Settings,
    /// It is passed on to the launch itself, which reports it.
    pub interruption: Option<String>,
}

impl Runner for Slices<'_> {
    type Kernel = CpuKernel;

    fn adopt(&self, kernel: CoreKernel) -> CpuKernel {
        CpuKernel::new(kernel)
    }

    fn run(&mut self, kernel: &CpuKernel, launch: &Launch) -> Option<Tally> {
        (self.interruption.is_none() && kernel.classes.len() <= race::MOST_ACCESSES).then_some(())?;
        let bindings = &Bindings::of(kernel, launch);
        let watches = kernel.unproven(launch, bindings);
        let mut run = Run::plan(kernel, (launch, bindings), watches, &[], &engine::Alone, self.cells).ok()?;
        (run.marks, run.is_slice) = (self.marks.as_ref(), true);
        run.begin();
        execute(&run);
        run.into_tally().map_err(|interruption| self.interruption = interruption).ok()
    }

    fn has_planes(&self) -> bool {
        pool::size(self.settings) <= MOST_THREADS
    }

    fn mark(&mut self, kernel: &CpuKernel, cells: &[u64], launch: &dyn Fn(&[[u64; 2]]) -> Launch) -> Option<Vec<bool>> {
        let planes = Planes::lay_out(cells)?;
        if self.marks.is_none() {
            *self.marks = Some(Marks::new().ok()?);
        }
        let offsets = Vec::from_iter(planes.iter().map(|planes| [planes.reads as u64, planes.writes as u64]));
        let is_whole = self.run(kernel, &launch(&offsets)).is_some_and(|tally| !tally.retired);
        let marks = self.marks.as_ref()?;
        Some(planes.into_iter().map(|planes| marks.sweep(self.settings, planes) && is_whole).collect())
    }
}
