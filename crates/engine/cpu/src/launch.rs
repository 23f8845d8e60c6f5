//! A launch from its start to its findings.
//!
//! Races are ruled out by the cheapest means that is worth its cost: a proof, the verdict on a launch like this one,
//! and an inspection. Each only saves time, since what is left is watched.

use std::time::Duration;

use engine::{Capturable, Ending, Kernel, KernelInfo, Launch, Outcome, Reach, Surroundings};
use engine_shared::bindings::Bindings;
use engine_shared::inspection::Tags;
use engine_shared::memory::Block;
use engine_shared::watch::Watches;
use engine_shared::{CoreKernel, faults};
use parking_lot::Mutex;
use protocol::Finding;

use crate::execute::execute;
use crate::kernel::CpuKernel;
use crate::marks::Marks;
use crate::race;
use crate::run::{self, Run};
use crate::slices::Slices;

/// A kernel's slices are worked out for a launch of this size, or once it has been watched for this long.
const WORTH_STUDYING: (u64, Duration) = (1 << 12, Duration::from_millis(1));
/// The same for compiling them.
const WORTH_INSPECTING: (u64, Duration) = (1 << 17, Duration::from_millis(20));
/// More would take longer to hash than a work-item takes to watch.
const MOST_HASHED_FOR_AN_ITEM: u64 = 256;
/// Only addresses. With that many, tags seldom have to move to memory that is yet to be touched.
const ROOM_FOR_TAGS: u64 = 1 << 30;

/// Also makes launches take turns.
static SHADOWS: Mutex<(Option<race::Arena>, Option<Marks>, Tags)> = Mutex::new((None, None, Tags::new(ROOM_FOR_TAGS)));

impl Kernel for CpuKernel {
    fn info(&self) -> &KernelInfo {
        &self.info
    }

    fn reach(&self, launch: &Launch) -> Reach {
        CoreKernel::reach(self, launch)
    }

    fn run(&self, launch: &Launch, tracked: &[u64], surroundings: &dyn Surroundings) -> Outcome {
        run(self, launch, tracked, surroundings, &mut |findings| self.setup().sink.emit_all(findings))
    }

    fn capturable(&self) -> Option<&dyn Capturable> {
        CoreKernel::capturable(self)
    }
}

pub fn run(
    kernel: &CpuKernel,
    launch: &Launch,
    tracked: &[u64],
    surroundings: &dyn Surroundings,
    emit: &mut dyn FnMut(Vec<Finding>),
) -> Outcome {
    let (cells, marks, tags) = &mut *SHADOWS.lock();
    let items: u64 = launch.geometry.global_size().iter().product();
    if items == 0 {
        return Outcome { ending: Ending::Completed, footprints: Vec::new() };
    }
    let bindings = &Bindings::of(kernel, launch);
    let mut watches = kernel.unproven(launch, bindings);
    let is_worth = |(many, long): (u64, Duration)| items >= many || kernel.watching.lock().in_all >= long;
    let contents = |block: &Block| contents(block, items);
    let open = |watches: &mut Watches| {
        let is_due = watches.any() && is_worth(WORTH_STUDYING);
        is_due.then(|| kernel.verdicts.open((kernel, launch, bindings), &contents, watches))
    };
    let (mut case, mut slices) =
        (open(&mut watches), Slices { cells, marks, settings: kernel.setup().settings, interruption: None });
    if let Some(case) = case.as_mut().filter(|_| is_worth(WORTH_INSPECTING)) {
        case.inspect(&mut kernel.inspectors.lock(), &mut slices, tags, &mut watches);
    }
    let run = match Run::plan(kernel, (launch, bindings), watches, tracked, surroundings, slices.cells) {
        Ok(run) => run,
        Err(error) => {
            emit(vec![faults::of_launch(kernel, launch, error.into())]);
            return Outcome { ending: Ending::NotRun, footprints: Vec::new() };
        }
    };
    run.begin();
    slices.interruption.iter().for_each(|reason| _ = run::interrupt(reason));
    let time = execute(&run);
    if run.watches_any {
        let mut watching = kernel.watching.lock();
        (watching.in_all, watching.last) = (watching.in_all + time, Some((time, items)));
    }
    let is_clean = run.clears_races();
    // A launch may only now have turned out to be long.
    let case = case.or_else(|| (is_clean && time >= WORTH_STUDYING.1).then(|| open(&mut run.watches.clone()))?);
    let outcome = run.finish(emit);
    case.filter(|_| outcome.ending == Ending::Completed).into_iter().for_each(|case| case.conclude(is_clean));
    outcome
}

/// What the host can write has no version to go by.
fn contents(block: &Block, items: u64) -> Option<u128> {
    if !block.host_writes_unseen() && !block.is_shared() {
        return Some(block.version().into());
    }
    let is_short = block.allocation.size() <= items.saturating_mul(MOST_HASHED_FOR_AN_ITEM);
    (is_short && block.allocation.freed.get().is_none()).then(|| block.digest())
}
