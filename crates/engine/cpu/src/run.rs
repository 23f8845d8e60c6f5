//! What is decided before a launch starts, and what its threads share.
//!
//! [`Run::plan`] cuts the range into gangs, picks the variant of the code, and finds room for the cells of what is
//! watched. Threads then take runs of work-groups from one counter, keep their faults to
//! themselves, and hand them in at the end. [`Run::finish`] reports them. One launch runs at a time, so the request to
//! interrupt is a static, which compiled loops poll.
//!
//! A launch runs on one thread if its groups meet, or if it is small and has releases and acquires or watched global
//! memory, so that its report is the same each time. In a larger one, which two work-items a race names can vary.
//!
//! Only the schedule that happens is checked, so a fault on a path that only another order of groups takes is missed.
//! So is one in a group that had not run when the launch was ended.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use engine::{Ending, Footprint, Launch, Outcome, Outlook, Surroundings};
use engine_shared::bindings::Bindings;
use engine_shared::compiling::from_compiler;
use engine_shared::efficiency::{self, Samples, Sampling};
use engine_shared::faults::{self, Stall, Tally, Wait};
use engine_shared::memory::Block;
use engine_shared::watch::Watches;
use engine_shared::{Execution, Touched};
use parking_lot::Mutex;
use protocol::{Blame, Checks, Finding};
use rustc_hash::FxHashMap;

use crate::code::Code;
use crate::kernel::CpuKernel;
use crate::marks::Marks;
use crate::pool;
use crate::race::{self, Detector, Planes, Timeline};
use crate::stall::Standstill;
use crate::tiling::Tiling;

/// One thread runs a launch of up to this many work-items whose global memory is watched, so that the same pairs of
/// accesses meet each time.
const MOST_ITEMS_IN_ORDER: u64 = 1 << 14;

/// This many work-groups can wait at once, or more if the device that the program sees has room for more.
const RESIDENT_GROUPS: u64 = 512;

/// While set, every loop of a running kernel comes to the engine.
static ATTENTION: AtomicBool = AtomicBool::new(false);
/// `Some` while a launch runs, with the reason to end it if there is one.
static INTERRUPTION: Mutex<Option<Option<String>>> = Mutex::new(None);

pub fn interrupt(reason: &str) -> bool {
    let mut state = INTERRUPTION.lock();
    let Some(wanted) = state.as_mut() else { return false };
    *wanted = Some(reason.to_owned());
    ATTENTION.store(true, Ordering::Relaxed);
    true
}

pub struct Run<'a> {
    pub kernel: &'a CpuKernel,
    pub launch: &'a Launch,
    pub code: Arc<Code>,
    pub tiling: Tiling,
    pub bindings: &'a Bindings,
    pub watches: Watches,
    pub watches_any: bool,
    pub timeline: Timeline,
    pub releases: race::Releases,
    pub tracked: &'a [u64],
    /// A race in the first group's local memory makes all groups worth watching.
    pub raced_locally: AtomicBool,
    /// The faults that have been reported at once, for a debugger.
    pub shown_early: Mutex<Vec<faults::Key>>,
    pub threads: usize,
    /// Set for an inspector that needs them.
    pub marks: Option<&'a Marks>,
    /// By slot, if efficiency is judged in this launch.
    pub samples: Option<(Sampling, Vec<Mutex<Samples>>)>,
    /// Of an inspection, which only asks whether a probe is hit.
    pub is_slice: bool,
    pub standstill: Standstill,
    surroundings: &'a dyn Surroundings,
    /// Why the launch was given up, if it was.
    outlook: Mutex<Option<Outlook>>,
    next_group: AtomicU64,
    /// When the first groups were taken, if the code was quick then.
    quick_since: OnceLock<Instant>,
    ending: Mutex<Option<Ending>>,
    cells: Option<&'a race::Arena>,
    /// The cells of each allocation that has been reached, by its id.
    reached: Mutex<FxHashMap<u64, Reached>>,
    results: Mutex<Results>,
}

type Reached = (Arc<Block>, Option<Planes>);

/// What workers hand in.
#[derive(Default)]
pub struct Results {
    pub tally: Tally,
    pub touched: Touched,
    pub waits: Vec<Wait>,
    /// By counter.
    pub visits: Vec<u64>,
}

impl<'a> Run<'a> {
    pub fn plan(
        kernel: &'a CpuKernel,
        (launch, bindings): (&'a Launch, &'a Bindings),
        watches: Watches,
        tracked: &'a [u64],
        surroundings: &'a dyn Surroundings,
        cells: &'a mut Option<race::Arena>,
    ) -> Result<Run<'a>, protocol::Error> {
        let (mut needs, mut lanes) = (kernel.prepared.needs, kernel.preferred_lanes(&launch.geometry));
        needs.groups |= launch.checks.efficiency;
        if (kernel.setup().settings.assumes_lockstep || launch.checks.efficiency) && needs.groups {
            // The kernel's results, or its samples, are right only if a sub-group is one gang.
            (needs.sub_groups, lanes) = (true, kernel.setup().settings.lanes.unwrap_or(launch.geometry.sub_group_size));
        }
        let tiling = Tiling::of(&launch.geometry, needs, kernel.group_order, lanes, kernel.prepared.visits.counters);
        let items = tiling.items();
        bindings.blocks.iter().for_each(|block| block.settle());
        let checks = Checks { races: watches.any_witness, ..launch.checks };
        let code = kernel.code_for(bindings, &tiling, checks).map_err(from_compiler)?;
        let synchronises = needs.clocks && watches.any();
        let time_passes = synchronises || kernel.prepared.sites.iter().any(|site| site.kind.gathers().is_some());
        let (group_shift, mut first_tick) = (Timeline::group_shift(tiling.groups(), time_passes), 1);
        if watches.any_global() {
            let arena = match cells {
                Some(arena) => arena,
                None => cells.insert(
                    race::Arena::new().map_err(|error| Blame::Gap.error(format!("no room to check races: {error}")))?,
                ),
            };
            first_tick = arena.begin(tiling.groups() << group_shift);
        }
        let in_order = kernel.info.features.root_barriers
            || (synchronises || watches.any_global()) && items <= MOST_ITEMS_IN_ORDER;
        Ok(Run {
            timeline: Timeline {
                first_tick,
                group_shift,
                sub_group_shift: launch.geometry.sub_group_size.ilog2(),
                synchronises,
            },
            threads: if in_order { 1 } else { pool::threads(kernel.setup().settings).min(tiling.groups() as usize) },
            releases: race::Releases::default(),
            cells: cells.as_ref(),
            marks: None,
            samples: Sampling::of(kernel, launch)
                .map(|it| (it, (0..it.slots()).map(|_| it.no_samples().into()).collect())),
            is_slice: false,
            kernel,
            launch,
            code,
            tiling,
            bindings,
            watches_any: watches.any(),
            watches,
            tracked,
            raced_locally: AtomicBool::new(false),
            shown_early: Mutex::default(),
            standstill: Standstill::default(),
            surroundings,
            outlook: Mutex::new(None),
            next_group: AtomicU64::new(0),
            quick_since: OnceLock::new(),
            ending: Mutex::new(None),
            reached: Mutex::default(),
            results: Mutex::new(Results { visits: vec![0; kernel.prepared.visits.counters], ..Results::default() }),
        })
    }

    /// From now on it can be interrupted.
    pub fn begin(&self) {
        ATTENTION.store(false, Ordering::Relaxed);
        *INTERRUPTION.lock() = Some(None);
    }

    /// Whether its workers have seen all of it, and no race.
    pub fn clears_races(&self) -> bool {
        !self.has_ended() && self.results.lock().tally.clears_races()
    }

    /// Ends a launch that reports nothing. If that was cut short, the error is the reason of any interruption.
    pub fn into_tally(self) -> Result<Tally, Option<String>> {
        let interruption = INTERRUPTION.lock().take().flatten();
        Detector::forget_overflow();
        if self.has_ended() || interruption.is_some() { Err(interruption) } else { Ok(self.results.into_inner().tally) }
    }

    /// Emits what the workers have handed in.
    pub fn finish(mut self, emit: &mut dyn FnMut(Vec<Finding>)) -> Outcome {
        let interruption = INTERRUPTION.lock().take().flatten();
        Detector::forget_overflow();
        self.reached.lock().values().for_each(|(block, _)| block.settle());
        self.bindings.note_writes(self.kernel, Some(&mut self.reached.lock().values().map(|(block, _)| block)));
        let results = std::mem::take(&mut *self.results.lock());
        self.kernel.add_visits(&results.visits);
        let tally = Tally { cut_short: self.has_ended(), ..results.tally };
        emit(faults::findings(&self.execution(), tally, interruption.as_deref()));
        if let Some(outlook) = self.outlook.lock().take() {
            let never_started = self.tiling.groups().saturating_sub(self.next_group.load(Ordering::Relaxed));
            let stall = Stall { waits: results.waits, names_all_groups: true, never_started, outlook };
            emit(vec![stall.finding(&self.execution())]);
        }
        if let Some((sampling, samples)) = self.samples.take().filter(|_| !self.has_ended()) {
            efficiency::report(
                &self.execution(),
                &sampling,
                &Vec::from_iter(samples.into_iter().map(Mutex::into_inner)),
            );
        }
        let footprints: Vec<Footprint> = results.touched.into_footprints(&self.execution());
        Outcome { ending: self.ending.lock().unwrap_or(Ending::Completed), footprints }
    }

    /// For two work-items of a group that runs, which may be several of the program's.
    pub fn share_a_sub_group(&self, group: u64, items: [u32; 2]) -> bool {
        let geometry = &self.launch.geometry;
        if self.tiling.keeps_groups {
            return items[0] / geometry.sub_group_size == items[1] / geometry.sub_group_size;
        }
        let (execution, [width, height, _]) = (self.execution(), geometry.group_size.map(u64::from));
        let sub_group = |[_, [x, y, z], group]: [[u64; 3]; 3]| {
            (group, (x + width * (y + height * z)) / u64::from(geometry.sub_group_size))
        };
        sub_group(execution.ids((group, items[0]))) == sub_group(execution.ids((group, items[1])))
    }

    pub fn has_groups_left(&self) -> bool {
        self.next_group.load(Ordering::Relaxed) < self.tiling.groups()
    }

    /// The linear number of the group that starts after `position` others.
    #[inline]
    pub fn group_at(&self, position: u64) -> u64 {
        self.kernel.group_order.group_at(position, self.tiling.groups())
    }

    /// How many work-groups may be resident, while some have yet to start.
    pub fn room(&self) -> Option<u64> {
        self.has_groups_left().then(|| self.surroundings.resident_groups().max(RESIDENT_GROUPS))
    }

    /// Gives up a launch that stands still, unless something outside it may yet release it.
    pub fn end_unless_awaited(&self) {
        let polled = engine_shared::polled(self.kernel, self.bindings);
        match polled.map_or(Outlook::Open, |polled| self.surroundings.outlook(&polled)) {
            Outlook::Open => self.standstill.answered(),
            outlook => *self.outlook.lock() = (self.end(Ending::Stalled) == Ending::Stalled).then_some(outlook),
        }
    }

    pub fn execution(&self) -> Execution<'_> {
        Execution {
            kernel: self.kernel,
            launch: self.launch,
            bindings: self.bindings,
            sites: &self.code.sites,
            group_size: self.tiling.group_size,
            group_count: self.tiling.group_count,
            synchronises: self.timeline.synchronises,
            peek: Box::new(|block, offset, length| Some(block.peek(offset, length))),
        }
    }

    /// The positions of the next groups to run. Later ones come in smaller runs, so that threads finish together.
    pub fn take_groups(&self) -> std::ops::Range<u64> {
        let groups = self.tiling.groups();
        let left = groups.saturating_sub(self.next_group.load(Ordering::Relaxed));
        if left > 0 && self.code.is_quick() {
            // The other threads' groups have only begun.
            let done = (groups - left).saturating_sub(self.threads as u64 - 1);
            let elapsed = self.quick_since.get_or_init(Instant::now).elapsed();
            self.kernel.consider_tuning(&self.code, self.launch, elapsed, [done, groups]);
        }
        let one_by_one = self.kernel.info.may_spin || self.code.is_quick();
        let count = if one_by_one { 1 } else { (left / (8 * self.threads as u64)).clamp(1, 256) };
        let first = self.next_group.fetch_add(count, Ordering::Relaxed);
        first.min(groups)..(first + count).min(groups)
    }

    /// Whether gangs hold less than a sub-group, and so have to wait for each other at its operations.
    pub fn splits_sub_groups(&self) -> bool {
        self.tiling.layout.lanes < self.tiling.layout.sub_group_size
    }

    /// Whether each gang needs a stack of its own.
    pub fn suspends(&self) -> bool {
        self.kernel.prepared.needs.suspension || self.splits_sub_groups()
    }

    pub fn has_ended(&self) -> bool {
        self.ending.lock().is_some()
    }

    pub fn wants_attention(&self) -> bool {
        ATTENTION.load(Ordering::Relaxed)
    }

    pub fn attention_address(&self) -> usize {
        ATTENTION.as_ptr() as usize
    }

    /// Ends the launch on all threads. Returns the ending that came first.
    pub fn end(&self, ending: Ending) -> Ending {
        ATTENTION.store(true, Ordering::Relaxed);
        *self.ending.lock().get_or_insert(ending)
    }

    /// The cells of an allocation, if it is watched.
    pub fn cells_of(&self, block: &Arc<Block>) -> Option<Planes> {
        let make = || {
            let known = self.bindings.blocks.iter().position(|known| Arc::ptr_eq(known, block));
            let shift = known.map_or(self.watches.elsewhere, |known| self.watches.blocks[known])?;
            self.cells?.take(block.data().len(), shift, self.threads > 1)
        };
        self.reached.lock().entry(block.allocation.id).or_insert_with(|| (block.clone(), make())).1
    }

    pub fn hand_in(&self, results: Results) {
        let mut all = self.results.lock();
        all.tally.absorb(results.tally);
        all.touched.absorb(results.touched);
        all.waits.extend(results.waits);
        all.visits.iter_mut().zip(results.visits).for_each(|(all, own)| *all += own);
    }
}
