//! Decides which gang runs next, and brings gangs together at barriers.
//!
//! In a *round*, each ready gang of a group runs until it waits at a barrier, finishes, or has polled for too long.
//! When none is ready, those at the earliest barrier go on. If that is not all of the group, it is reported as a
//! divergence and they go on regardless, so a wrong barrier never hangs a launch.
//!
//! Groups start in the order that the settings ask for, and normally run to their end. One whose work-items keep
//! polling stays resident while the thread starts another, so a group may also wait for a later one. Where they
//! provably idle, that is done only when [`crate::stall`] has found all threads idle, since each resident group slows
//! every hand-over down. With root barriers, all groups are resident from the start.
//!
//! This is one schedule of many, but the race detector judges by what orders accesses and not by which came first.

use std::collections::VecDeque;
use std::ops::Range;

use codegen_cpu::abi::{self, Plan};
use engine::Ending;
use ir::{Scope, SiteKind};
use protocol::{Finding, Kind};

use super::gang::Status;
use super::idling::Lap;
use super::{Next, Worker, root};
use crate::run::Run;
use crate::stall::{Laps, Step};

/// Rounds of yielding gangs before a group counts as stalled.
const ROUNDS_IN_A_TURN: u32 = 8;
/// Turns without any group finishing before one more becomes resident.
const TURNS_BEFORE_ADMISSION: u32 = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    Finished,
    Stalled,
    AtRootBarrier,
    EndLaunch,
}

/// Runs groups until there are no more, or `goes_on` says to leave the rest.
pub fn work(run: &Run, goes_on: &dyn Fn() -> bool) {
    let (workers, laps) = Default::default();
    let mut scheduler = Scheduler { run, goes_on, positions: 0..0, workers, laps };
    run.standstill.join();
    let meets = run.kernel.info.features.root_barriers;
    let all = || if meets { scheduler.run_root_group() } else { scheduler.run_groups() };
    if let Err(error) = sys::x86::with_default_arithmetic(all) {
        run.end(Ending::Abandoned);
        let finding = Finding::error(Kind::Unsupported, format!("no memory for the work-items' stacks: {error}"));
        run.kernel.setup().sink.emit(engine_shared::faults::of_launch(run.kernel, run.launch, finding));
    }
    run.standstill.leave();
    scheduler.workers.into_iter().for_each(Worker::finish);
}

struct Scheduler<'a> {
    run: &'a Run<'a>,
    goes_on: &'a dyn Fn() -> bool,
    /// Those of the groups that it has taken and not yet started.
    positions: Range<u64>,
    workers: Vec<Worker<'a>>,
    laps: Laps,
}

impl<'a> Scheduler<'a> {
    fn next_position(&mut self) -> Option<u64> {
        if self.positions.is_empty() && (self.goes_on)() {
            self.positions = self.run.take_groups();
        }
        self.positions.next()
    }

    fn admit(&mut self) -> std::io::Result<()> {
        if let Some(position) = self.next_position() {
            self.workers.push(self.worker_for(position)?);
        }
        Ok(())
    }

    fn worker_for(&self, position: u64) -> std::io::Result<Worker<'a>> {
        let tiling = &self.run.tiling;
        let id = if tiling.keeps_groups { tiling.group_id(self.run.group_at(position)) } else { [0; 3] };
        let mut worker = Worker::new(self.run, tiling.shape_of(id))?;
        worker.begin(position);
        Ok(worker)
    }

    /// Starts up to that many groups beside the resident ones.
    fn admit_more(&mut self, count: usize) -> std::io::Result<()> {
        let run = self.run;
        (0..count)
            .take_while(|_| run.room().is_some_and(|room| run.standstill.admit(room)))
            .try_for_each(|_| self.admit())
    }

    /// After each resident group has had a turn. Returns whether they have only idled.
    #[cold]
    fn end_lap(&mut self) -> std::io::Result<bool> {
        let Run { kernel, standstill, .. } = self.run;
        let lap = kernel.prepared.needs.idles.then(|| self.workers.iter_mut().map(Worker::lap).max()).flatten();
        let Some(lap @ (Lap::Quiet | Lap::Moved)) = lap else { return Ok(false) };
        self.workers.iter_mut().for_each(Worker::begin_lap);
        if lap == Lap::Moved {
            self.laps.has_moved = true;
            return Ok(false);
        }
        match standstill.after_quiet_lap(&mut self.laps, self.run.room()) {
            Step::Wait => std::thread::yield_now(),
            Step::StartGroups => self.admit_more(self.workers.len())?,
            Step::AskAround => self.run.end_unless_awaited(),
        }
        Ok(true)
    }

    fn run_groups(&mut self) -> std::io::Result<()> {
        let (mut current, mut stalled_turns) = (0, 0);
        self.admit()?;
        while let Some(worker) = self.workers.get_mut(current) {
            match worker.take_turn() {
                Turn::EndLaunch => break,
                Turn::Finished => {
                    (stalled_turns, self.laps.has_moved) = (0, true);
                    if self.run.wants_attention() {
                        self.run.end(Ending::Interrupted);
                        break;
                    }
                    match self.next_position() {
                        Some(next) if self.workers[current].suits(next) => self.workers[current].begin(next),
                        Some(next) => {
                            self.workers.remove(current).finish();
                            self.workers.insert(current, self.worker_for(next)?);
                        }
                        None => self.workers.remove(current).finish(),
                    }
                }
                Turn::Stalled | Turn::AtRootBarrier => {
                    (current, stalled_turns) = (current + 1, stalled_turns + 1);
                    if current == self.workers.len() && self.end_lap()? {
                        stalled_turns = 0;
                    } else if stalled_turns == TURNS_BEFORE_ADMISSION {
                        stalled_turns = 0;
                        self.admit_more(1)?;
                    }
                }
            }
            if current >= self.workers.len() {
                current = 0;
            }
        }
        Ok(())
    }

    /// Runs all groups of the launch, each from one root barrier to the next.
    fn run_root_group(&mut self) -> std::io::Result<()> {
        while let Some(position) = self.next_position() {
            self.workers.push(self.worker_for(position)?);
        }
        let (mut running, mut stalled_turns) = (VecDeque::from_iter(0..self.workers.len()), 0);
        while let Some(current) = running.pop_front() {
            match self.workers[current].take_turn() {
                Turn::EndLaunch => break,
                Turn::Stalled => {
                    running.push_back(current);
                    stalled_turns = (stalled_turns + 1) % running.len();
                    if stalled_turns == 0 {
                        self.end_lap()?;
                    }
                }
                Turn::Finished | Turn::AtRootBarrier => {
                    self.laps.has_moved = true;
                    self.workers[current].flush_output();
                }
            }
            if running.is_empty() {
                running.extend(root::meet(&mut self.workers));
            }
        }
        Ok(())
    }
}

impl Worker<'_> {
    /// Compiled code reads the size of its group only once.
    fn suits(&self, position: u64) -> bool {
        let Run { launch, tiling, .. } = self.run;
        launch.geometry.is_uniform()
            || !tiling.keeps_groups
            || tiling.shape_of(tiling.group_id(self.run.group_at(position))).size == self.shape.size
    }

    fn begin(&mut self, position: u64) {
        self.flush_output();
        let number = self.run.group_at(position);
        let follows = number == self.number + 1 && self.group.id[0] + 1 < self.group.count[0];
        let id = if follows {
            [self.group.id[0] + 1, self.group.id[1], self.group.id[2]]
        } else {
            self.run.tiling.group_id(number)
        };
        let was_first = std::mem::replace(&mut self.position, position) == 0;
        self.number = number;
        self.visits.settle();
        let slot = self.run.samples.as_ref().and_then(|(sampling, _)| sampling.slot_of(number));
        self.group.sampled = slot.map_or(0, |slot| slot as u32 + 1);
        (self.group.id, self.group.first_global_id) = (id, self.run.tiling.first_global_id(id));
        self.shape = self.run.tiling.shape_of(id);
        if was_first || position == 0 {
            self.choose_watched(position == 0);
        }
        self.begin_watching();
        self.forget_local_memory();
        let (plans, suspends) = (self.plans().as_ptr_range(), self.run.suspends());
        for gang in 0..self.gangs.len() {
            let first = plans.start as usize + gang * size_of::<Plan>();
            if self.gangs[gang].status == Status::Retired {
                self.restart(gang);
            }
            let record = self.fibers.gang_mut(gang);
            record.plan = first;
            record.plan_end = if suspends { first + size_of::<Plan>() } else { plans.end as usize };
            record.site = abi::FINISHED;
            let state = &mut self.gangs[gang];
            state.status = if first < plans.end as usize { Status::Ready } else { Status::Waiting };
            (state.faulty_calls, state.spin) = (0, None);
        }
    }

    fn finish(mut self) {
        self.flush_output();
        self.begin_watching();
        self.results.waits = self.waits().collect();
        self.results.visits = self.visits.totals();
        self.run.hand_in(std::mem::take(&mut self.results));
    }

    fn take_turn(&mut self) -> Turn {
        let mut rounds = 0;
        loop {
            if self.round() == Next::EndLaunch {
                return Turn::EndLaunch;
            }
            if (0..self.gangs.len()).all(|gang| self.fibers.gang(gang).site == abi::FINISHED) {
                return Turn::Finished;
            }
            let released = self.run.splits_sub_groups() && self.release_sub_groups();
            if self.gangs.iter().any(|state| state.status == Status::Ready) {
                rounds += u32::from(!released);
                if rounds == ROUNDS_IN_A_TURN {
                    return Turn::Stalled;
                }
            } else if !self.release(Scope::WorkGroup, 0..self.gangs.len()) {
                return Turn::Finished;
            } else if self.at_root_barrier.is_some() {
                return Turn::AtRootBarrier;
            }
        }
    }

    /// Runs each ready gang until it waits or yields.
    fn round(&mut self) -> Next {
        let (mut next, everyone) = (None, self.gangs.iter().all(|state| state.status == Status::Ready));
        for gang in (0..self.gangs.len()).rev() {
            if self.gangs[gang].status == Status::Ready {
                (self.gangs[gang].status, self.gangs[gang].has_run) = (Status::Waiting, true);
                self.fibers.link(gang, next);
                next = Some(gang);
            }
        }
        let mut together = everyone;
        while let Some(gang) = next {
            // SAFETY: `restart` gave every gang this worker's tables and stacks, and `begin` the launch's plans.
            let Some(caller) = (unsafe { self.fibers.resume(gang) }) else {
                next = (together && self.pass_together()).then_some(0);
                continue;
            };
            let is_debugged = self.run.kernel.prepared.kernel.source_view.is_some();
            let outcome = if is_debugged { self.serve_under_debugger(caller) } else { self.serve(caller) };
            together &= outcome == Next::Continue;
            next = match outcome {
                Next::Continue => Some(caller),
                Next::EndLaunch => return Next::EndLaunch,
                Next::Wait => self.fibers.successor(caller),
                Next::Yield => {
                    (self.gangs[caller].status, self.gangs[caller].polls) = (Status::Ready, 0);
                    self.fibers.successor(caller)
                }
                Next::Retire => self.retire(caller),
            };
        }
        Next::Continue
    }

    /// The commonest end of a round: all work-items are at one site, and the same round can begin again.
    #[inline]
    fn pass_together(&mut self) -> bool {
        let (&abi::Gang { site, progress, .. }, plans) = (self.fibers.gang(0), self.plans());
        let Some(kind) = self.run.code.sites.get(site as usize).map(|site| &site.kind) else { return false };
        if matches!(kind, SiteKind::Barrier { group: Scope::Device, .. }) {
            return false;
        }
        let gangs = 0..self.gangs.len();
        let is_here = |gang: &abi::Gang, all: u32| (gang.site, gang.mask, gang.progress) == (site, all, progress);
        if !gangs.clone().all(|gang| is_here(self.fibers.gang(gang), plans[gang].mask)) {
            return false;
        }
        if matches!(kind, SiteKind::Collective { .. }) {
            self.exchange_in_work_group(&self.call_of(0), gangs);
        }
        self.notice_written_locals();
        if let Some(fence) = kind.fence_of_group().filter(|_| self.run.watches_any) {
            self.detector.clock.barrier(Scope::WorkGroup, 0..self.group.items, fence);
        }
        true
    }

    /// Drops a gang's work-items, and says who runs next.
    fn retire(&mut self, gang: usize) -> Option<usize> {
        let record = self.fibers.gang_mut(gang);
        record.plan += size_of::<Plan>();
        record.site = abi::FINISHED;
        if record.plan == record.plan_end {
            self.gangs[gang].status = Status::Retired;
            return self.fibers.successor(gang);
        }
        self.restart(gang);
        self.gangs[gang].faulty_calls = 0;
        Some(gang)
    }

    fn release_sub_groups(&mut self) -> bool {
        let each = self.run.tiling.layout.sub_group_size as usize / self.lanes();
        let mut released = false;
        for first in (0..self.gangs.len()).step_by(each) {
            let gangs = first..(first + each).min(self.gangs.len());
            if self.gangs[gangs.clone()].iter().all(|state| state.status != Status::Ready) {
                released |= self.release(Scope::SubGroup, gangs);
            }
        }
        released
    }

    /// Lets those of `gangs` go on that wait for their group at the earliest site. None of them can run otherwise.
    fn release(&mut self, group: Scope, gangs: Range<usize>) -> bool {
        let site_of = |gang: usize| self.fibers.gang(gang).site;
        let sites = &self.run.code.sites;
        let gathers = |site: &u32| sites.get(*site as usize).is_some_and(|site| site.kind.gathers() == Some(group));
        let first = site_of(gangs.start);
        let agreed = gangs.clone().all(|gang| site_of(gang) == first);
        let earliest =
            if agreed { Some(first).filter(gathers) } else { gangs.clone().map(site_of).filter(gathers).min() };
        let Some(site) = earliest else { return false };
        let present: smallvec::SmallVec<[usize; 64]> = gangs.clone().filter(|gang| site_of(*gang) == site).collect();
        if agreed {
            self.compare_progress(group, &present);
        }
        self.meet(group, &present, gangs);
        self.notice_written_locals();
        if self.run.kernel.prepared.kernel.source_view.is_some() {
            self.stop_at_new_faults(present[0]);
        }
        present.iter().for_each(|gang| self.gangs[*gang].status = Status::Ready);
        true
    }
}
