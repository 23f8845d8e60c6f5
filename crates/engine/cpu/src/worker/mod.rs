//! A *worker* runs work-groups one after the other on one thread: their gangs, and all that the engine does for them.
//!
//! It owns what a group needs: local memory, the gangs' stacks and private memory, a window for each access, and a view
//! of the race detector. A thread has one worker, and more only while groups wait for each other; [`schedule`] says who
//! runs when.
//!
//! When a gang leaves compiled code, [`Worker::serve`] takes its [`SiteCall`] to the module for that kind of site.
//! There the lanes are served in order, with operands and results in [`slots`]. An access is judged in [`bounds`],
//! shown to the detector in [`watching`], and has its shadow moved in [`unwritten`]. The ways for whole gangs in
//! [`access`], [`routed`] and [`atomic`] report nothing: at the first lane that is not plainly right, they leave the
//! rest to that general way.
//!
//! Workers share only global memory and its cells. Each tallies for itself, and hands that in when it is done.

mod access;
mod atomic;
mod bounds;
mod bulk;
mod calls;
mod collective;
mod debugger;
mod exchange;
mod gang;
mod idling;
mod origins;
mod progress;
mod regions;
mod root;
mod routed;
mod samples;
mod schedule;
mod services;
mod site_call;
mod slack;
mod slots;
mod storage;
mod unwritten;
mod view;
mod visits;
mod watching;

use codegen_cpu::abi::{self, Plan};
use engine::Ending;
use engine_shared::faults::{Detail, Key, What};
use gang::GangState;
use ir::{Scope, SiteKind};
use site_call::{Next, SiteCall};
use slots::Slots;
use storage::Storage;

use crate::fiber::{Entry, Fibers};
use crate::marks::Marks;
use crate::race::{Clock, Detector};
use crate::run::{Results, Run};
use crate::tiling::Shape;

pub use schedule::work;

/// A gang is dropped after this many faulty accesses, since the zeros that it reads may keep a loop going for ever.
const MOST_FAULTS_OF_A_GANG: u32 = 20_000;
/// After this many on one thread, nothing more is to be learnt, and gangs are dropped much sooner.
const MOST_FAULTS_AT_LEISURE: u64 = 1 << 20;
/// A gang yields after this many accesses that may be part of a spin loop.
const POLLS_IN_A_TURN: u32 = 32;

pub struct Worker<'a> {
    run: &'a Run<'a>,
    /// That of the running group.
    shape: &'a Shape,
    storage: Storage,
    fibers: Fibers,
    gangs: Vec<GangState>,
    /// Compiled code reads these two.
    group: Box<abi::Group>,
    windows: Box<[abi::Window]>,
    /// The linear number of the running group.
    number: u64,
    /// How many groups come before it in the order of starting. The race detector knows groups by this.
    position: u64,
    regions: regions::Regions,
    /// By access: whether its races are looked for in this group.
    watched: Vec<bool>,
    /// By access: how it is served while it is watched.
    routes: Vec<Option<routed::Route>>,
    detector: Detector<'a>,
    unwritten: origins::Origins,
    /// For each local array that has a [`Worker::local_bit`]: how many of its first bytes are known to be written.
    written_prefixes: Vec<usize>,
    results: Results,
    visits: visits::Visits,
    faulty_calls: u64,
    /// The group that has last written past one of its local arrays.
    slack_is_of: Option<u64>,
    /// Barriers that a finding shows already, as where the others wait.
    shown_waiting: Vec<u32>,
    /// A gang that has come to a root barrier with its group, which now waits for the others.
    at_root_barrier: Option<usize>,
    output: Vec<u8>,
}

impl<'a> Worker<'a> {
    /// A worker for the groups of one shape. The engine's own groups may also be smaller.
    fn new(run: &'a Run<'a>, shape: &'a Shape) -> std::io::Result<Worker<'a>> {
        let (tiling, geometry) = (&run.tiling, &run.launch.geometry);
        let gangs = if run.suspends() { shape.plans.len() } else { 1 };
        let storage = Storage::take(run, gangs)?;
        let visits = visits::Visits::new(shape.plans.len(), run.kernel.prepared.visits.counters);
        let group = Box::new(abi::Group {
            local_size: shape.size.map(u64::from),
            full_size: tiling.group_size.map(u64::from),
            count: tiling.group_count,
            global_size: geometry.global_size(),
            global_offset: geometry.offset,
            dimensions: geometry.dimensions,
            items: shape.size.iter().product(),
            attention: run.attention_address(),
            marks: run.marks.map_or(0, Marks::of_this_thread),
            program: run.code.program(),
            visits: visits.lanes.as_ptr() as usize,
            ..abi::Group::default()
        });
        let accesses = run.kernel.prepared.accesses.len();
        let mut worker = Worker {
            run,
            shape,
            fibers: Fibers::new(gangs),
            gangs: (0..gangs).map(|gang| GangState { stack: storage.stack(gang), ..GangState::default() }).collect(),
            windows: vec![abi::Window::default(); accesses.max(1)].into(),
            number: 0,
            position: 0,
            regions: regions::Regions::new(run, &storage),
            watched: vec![false; accesses],
            routes: vec![None; accesses],
            detector: Detector::new(Clock::new(run.timeline, group.items as usize), &run.kernel.classes),
            unwritten: origins::Origins::new(accesses),
            written_prefixes: vec![0; if run.code.keeps_shadows { run.bindings.locals.len().min(64) } else { 0 }],
            results: Results::default(),
            visits,
            faulty_calls: 0,
            slack_is_of: None,
            shown_waiting: Vec::new(),
            at_root_barrier: None,
            output: Vec::new(),
            group,
            storage,
        };
        worker.choose_watched(false);
        (0..gangs).for_each(|gang| worker.restart(gang));
        Ok(worker)
    }

    fn restart(&mut self, gang: usize) {
        let entry = Entry {
            code: self.run.code.entry(),
            group: &raw const *self.group as usize,
            windows: self.windows.as_ptr() as usize,
            arguments: self.run.bindings.arguments.as_ptr() as usize,
        };
        self.fibers.reset(gang, self.gangs[gang].stack, entry);
        self.gangs[gang].activations.clear();
        self.show_frame(gang);
    }

    fn lanes(&self) -> usize {
        self.run.tiling.layout.lanes as usize
    }

    fn plans(&self) -> &'a [Plan] {
        &self.shape.plans
    }

    fn plan_number(&self, gang: usize) -> usize {
        (self.fibers.gang(gang).plan - self.plans().as_ptr() as usize) / size_of::<Plan>()
    }

    #[inline(always)]
    fn call_of(&self, gang: usize) -> SiteCall<'a> {
        let abi::Gang { site: id, mask, .. } = *self.fibers.gang(gang);
        SiteCall {
            gang,
            id,
            site: &self.run.code.sites[id as usize],
            mask,
            first_item: self.plans()[self.plan_number(gang)].first_item,
            slots: self.slots_of(gang),
        }
    }

    #[inline(always)]
    fn slots_of(&self, gang: usize) -> Slots {
        Slots::new(self.fibers.slots(gang, self.gangs[gang].stack), self.lanes())
    }

    fn serve(&mut self, gang: usize) -> Next {
        let call = &self.call_of(gang);
        match call.site.kind {
            SiteKind::Load(access) => self.load(call, access),
            SiteKind::Store(access) => self.store(call, access),
            SiteKind::Atomic(access) => self.atomic(call, access),
            SiteKind::Copy { to, from } => self.copy(call, to, from),
            SiteKind::Fill(access) => self.fill(call, access),
            SiteKind::Declare(variable) => self.declare(call, variable),
            SiteKind::Fence(fence) => {
                std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
                if self.run.timeline.synchronises {
                    call.lanes().for_each(|lane| self.detector.clock.fence(call.item(lane), fence));
                }
                Next::Continue
            }
            SiteKind::Collective { .. } if call.mask == 0 => {
                self.met_already(call);
                Next::Continue
            }
            SiteKind::Barrier { .. } | SiteKind::Collective { .. } if self.run.splits_sub_groups() => Next::Wait,
            SiteKind::Barrier { .. } | SiteKind::Collective { .. } => {
                self.meet(Scope::SubGroup, &[gang], gang..gang + 1);
                Next::Continue
            }
            SiteKind::Service { ref service, ref operands } => self.service(call, service, operands),
            SiteKind::Unwritten(usage) => {
                call.lanes().for_each(|lane| self.used_unwritten(call, lane, usage, None));
                Next::Continue
            }
            SiteKind::Undefined { ref operands } => self.used_undefined(call, operands),
            SiteKind::Probe { ref probe, ref operands } => self.probe(call, probe, operands),
            SiteKind::Loop => {
                if self.run.end(Ending::Interrupted) == Ending::Interrupted {
                    call.lanes().for_each(|lane| self.note(call, lane, What::Interrupted, || Detail::None));
                }
                Next::EndLaunch
            }
            SiteKind::Idle => self.idled(call),
            SiteKind::Progress(_) => Next::Continue,
            SiteKind::Sample { gauge, has_address } => self.sample(call, gauge, has_address),
            SiteKind::Mark { .. } | SiteKind::Visit { .. } => unreachable!("compiled code sets its bits by itself"),
            SiteKind::Enter(function) => self.enter(call, function),
            SiteKind::Leave => self.leave(call),
        }
    }

    /// After an access: drops a gang that keeps faulting, and lets others run beside one that keeps polling.
    fn after_access(&mut self, call: &SiteCall, access: &ir::Access, faulty: bool) -> Next {
        let state = &mut self.gangs[call.gang];
        if faulty {
            state.has_moved = true;
            (state.faulty_calls, self.faulty_calls) = (state.faulty_calls + 1, self.faulty_calls + 1);
            if state.faulty_calls > if self.faulty_calls > MOST_FAULTS_AT_LEISURE { 16 } else { MOST_FAULTS_OF_A_GANG }
            {
                self.results.tally.retired = true;
                return Next::Retire;
            }
        }
        state.polls += u32::from(access.may_spin);
        if state.polls < POLLS_IN_A_TURN { Next::Continue } else { Next::Yield }
    }

    /// Counts a fault against a work-item. `detail` is asked for if this is the one to show.
    fn note(&mut self, call: &SiteCall, lane: usize, what: What, detail: impl FnOnce() -> Detail) {
        let callers = || self.gangs[call.gang].activations.iter().map(|activation| activation.site).collect();
        self.results.tally.add(Key { site: call.id, what }, (self.number, call.item(lane)), || (detail(), callers()));
    }
}
