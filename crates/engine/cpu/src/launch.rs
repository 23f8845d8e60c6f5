//! A launch from its start to its findings.
//!
//! A kernel's last launch says how long this one will take. If that is less than waking a thread, the caller begins
//! alone, and gets help only when the guess proves wrong.

use std::time::{Duration, Instant};

use engine::{Ending, Kernel, KernelInfo, Launch, Outcome, Reach, Surroundings};
use engine_shared::{CoreKernel, faults};
use parking_lot::Mutex;
use protocol::Finding;

use crate::kernel::CpuKernel;
use crate::run::Run;
use crate::{pool, race, worker};

/// A launch this short is over before another thread could wake up.
const SHORT: Duration = Duration::from_micros(40);

/// Also makes launches take turns.
static CELLS: Mutex<Option<race::Arena>> = Mutex::new(None);

impl Kernel for CpuKernel {
    fn info(&self) -> &KernelInfo {
        &self.info
    }

    fn reach(&self, launch: &Launch) -> Reach {
        CoreKernel::reach(self, launch)
    }

    fn run(&self, launch: &Launch, tracked: &[u64], surroundings: &dyn Surroundings) -> Outcome {
        run(self, launch, tracked, surroundings, &mut |finding| self.setup().sink.emit(finding))
    }
}

pub fn run(
    kernel: &CpuKernel,
    launch: &Launch,
    tracked: &[u64],
    surroundings: &dyn Surroundings,
    emit: &mut dyn FnMut(Finding),
) -> Outcome {
    let mut cells = CELLS.lock();
    if launch.geometry.global_size().contains(&0) {
        return Outcome { ending: Ending::Completed, footprints: Vec::new() };
    }
    match Run::plan(kernel, launch, tracked, surroundings, &mut cells) {
        Ok(run) => execute(run, emit),
        Err(error) => {
            emit(faults::of_launch(kernel, launch, error.into()));
            Outcome { ending: Ending::NotRun, footprints: Vec::new() }
        }
    }
}

fn execute(run: Run, emit: &mut dyn FnMut(Finding)) -> Outcome {
    let (started, items) = (Instant::now(), run.tiling.items());
    run.begin();
    let expects_short = run.kernel.has_run() && run.kernel.expected_time(items) < SHORT;
    // A group that waits for a later one would keep the caller from ever getting help.
    if run.threads > 1 && expects_short && !run.kernel.prepared.needs.idles {
        worker::work(&run, &|| started.elapsed() < 2 * SHORT);
    }
    if run.has_groups_left() {
        pool::on_each(run.kernel.setup().settings, run.threads, &|| worker::work(&run, &|| true));
    }
    run.kernel.record_time(started.elapsed(), items);
    run.finish(emit)
}
