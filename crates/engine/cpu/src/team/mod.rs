//! A *team* runs work-groups one after the other on one thread: their gangs, and all that the engine does for them.

mod access;
mod atomic;
mod bulk;
mod calls;
mod collective;
mod debugger;
mod exchange;
mod regions;
mod scattered;
mod schedule;
mod services;
mod slots;
mod storage;
mod unwritten;
mod view;
mod watching;

use codegen_cpu::abi::{self, Plan};
use engine::Ending;
use engine_shared::faults::{Detail, Key, What};
use ir::{Scope, Site, SiteKind};
use slots::Slots;
use storage::Storage;
use sys::mapping::Bytes;

use crate::fiber::{Entry, Fibers};
use crate::launch::tiling::Shape;
use crate::launch::{Results, Run};
use crate::race::{Clock, Releases, Watcher};

pub use schedule::work;

/// A gang is dropped after this many faulty accesses, since the zeros that it reads may keep a loop going for ever.
const MOST_FAULTS_OF_A_GANG: u32 = 20_000;
/// After this many on one worker, nothing more is to be learnt, and gangs are dropped much sooner.
const MOST_FAULTS_AT_LEISURE: u64 = 1 << 20;

pub struct Team<'a> {
    run: &'a Run<'a>,
    /// That of the running group.
    shape: &'a Shape,
    storage: Storage,
    fibers: Fibers,
    members: Vec<Member>,
    /// Compiled code reads these two.
    group: Box<abi::Group>,
    windows: Box<[abi::Window]>,
    /// The linear number of the running group.
    number: u64,
    regions: regions::Regions,
    /// By access: whether its races are looked for in this group.
    watched: Vec<bool>,
    watcher: Watcher<'a>,
    unwritten: unwritten::Trail,
    results: Results,
    faulty_visits: u64,
    /// Barriers that a finding shows already, as where the others wait.
    shown_waiting: Vec<u32>,
    output: Vec<u8>,
}

/// The engine's own state for a gang.
#[derive(Default)]
struct Member {
    stack: Bytes,
    state: schedule::State,
    calls: Vec<calls::Call>,
    faulty_visits: u32,
    polls: u32,
}

/// A gang at a site.
#[derive(Clone, Copy)]
struct Visit<'a> {
    gang: usize,
    id: u32,
    site: &'a Site,
    mask: u32,
    first_item: u32,
    slots: Slots,
}

/// What a gang does after a visit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Next {
    Continue,
    /// Lets the others run first.
    Yield,
    /// For the rest of its sub-group.
    Wait,
    Retire,
    EndLaunch,
}

impl Visit<'_> {
    fn lanes(&self) -> impl Iterator<Item = usize> + use<> {
        lanes_of(self.mask)
    }

    fn item(&self, lane: usize) -> u32 {
        self.first_item + lane as u32
    }
}

fn lanes_of(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

impl<'a> Team<'a> {
    /// A team for the groups of one shape. The engine's own groups may also be smaller.
    fn new(run: &'a Run<'a>, shape: &'a Shape) -> std::io::Result<Team<'a>> {
        let (tiling, geometry) = (&run.tiling, &run.launch.geometry);
        let gangs = if run.suspends() { shape.plans.len() } else { 1 };
        let storage = Storage::take(run, gangs)?;
        let group = Box::new(abi::Group {
            local_size: shape.size.map(u64::from),
            full_size: tiling.group_size.map(u64::from),
            count: tiling.group_count,
            global_size: geometry.global_size(),
            global_offset: geometry.offset,
            dimensions: geometry.dimensions,
            items: shape.size.iter().product(),
            attention: run.attention_address(),
            ..abi::Group::default()
        });
        let accesses = run.kernel.prepared.accesses.len();
        let mut team = Team {
            run,
            shape,
            fibers: Fibers::new(gangs),
            members: (0..gangs).map(|gang| Member { stack: storage.stack(gang), ..Member::default() }).collect(),
            windows: vec![abi::Window::default(); accesses.max(1)].into(),
            number: 0,
            regions: regions::Regions::new(run, &storage),
            watched: vec![false; accesses],
            watcher: Watcher::new(Clock::new(run.timeline, group.items as usize), &run.kernel.classes),
            unwritten: unwritten::Trail::new(accesses),
            results: Results::default(),
            faulty_visits: 0,
            shown_waiting: Vec::new(),
            output: Vec::new(),
            group,
            storage,
        };
        team.choose_watched(false);
        (0..gangs).for_each(|gang| team.restart(gang));
        Ok(team)
    }

    fn restart(&mut self, gang: usize) {
        let entry = Entry {
            code: self.run.code.entry,
            group: &raw const *self.group as usize,
            windows: self.windows.as_ptr() as usize,
            arguments: self.run.bindings.arguments.as_ptr() as usize,
        };
        self.fibers.reset(gang, self.members[gang].stack, entry);
        self.members[gang].calls.clear();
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
    fn visit_of(&self, gang: usize) -> Visit<'a> {
        let abi::Gang { site: id, mask, .. } = *self.fibers.gang(gang);
        Visit {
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
        Slots::new(self.fibers.slots(gang, self.members[gang].stack), self.lanes())
    }

    fn serve(&mut self, gang: usize, releases: &mut Releases) -> Next {
        let visit = &self.visit_of(gang);
        match visit.site.kind {
            SiteKind::Load(access) => self.load(visit, access),
            SiteKind::Store(access) => self.store(visit, access),
            SiteKind::Atomic(access) => self.atomic(visit, access, releases),
            SiteKind::Copy { to, from } => self.copy(visit, to, from),
            SiteKind::Fill(access) => self.fill(visit, access),
            SiteKind::Declare(variable) => self.declare(visit, variable),
            SiteKind::Fence(fence) => {
                std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
                if self.run.timeline.synchronises {
                    visit.lanes().for_each(|lane| self.watcher.clock.fence(visit.item(lane), fence));
                }
                Next::Continue
            }
            SiteKind::Collective { .. } if visit.mask == 0 => {
                self.met_already(visit);
                Next::Continue
            }
            SiteKind::Barrier { .. } | SiteKind::Collective { .. } if self.run.splits_sub_groups() => Next::Wait,
            SiteKind::Barrier { .. } | SiteKind::Collective { .. } => {
                self.meet(Scope::SubGroup, &[gang], gang..gang + 1);
                Next::Continue
            }
            SiteKind::Service { ref service, ref operands } => self.service(visit, service, operands),
            SiteKind::Unwritten(usage) => {
                visit.lanes().for_each(|lane| self.used_unwritten(visit, lane, usage, None));
                Next::Continue
            }
            SiteKind::Probe { ref probe, ref operands } => self.probe(visit, probe, operands),
            SiteKind::Loop => {
                if self.run.end(Ending::Interrupted) == Ending::Interrupted {
                    visit.lanes().for_each(|lane| self.note(visit, lane, What::Interrupted, || Detail::None));
                }
                Next::EndLaunch
            }
            SiteKind::Enter(function) => self.enter(visit, function),
            SiteKind::Leave => self.leave(visit),
        }
    }

    /// After an access: drops a gang that keeps faulting, and lets others run beside one that keeps polling.
    fn after_access(&mut self, visit: &Visit, access: &ir::Access, faulty: bool) -> Next {
        let member = &mut self.members[visit.gang];
        if faulty {
            (member.faulty_visits, self.faulty_visits) = (member.faulty_visits + 1, self.faulty_visits + 1);
            if member.faulty_visits
                > if self.faulty_visits > MOST_FAULTS_AT_LEISURE { 16 } else { MOST_FAULTS_OF_A_GANG }
            {
                self.results.tally.retired = true;
                return Next::Retire;
            }
        }
        member.polls += u32::from(access.may_spin);
        if member.polls < schedule::POLLS_IN_A_TURN { Next::Continue } else { Next::Yield }
    }

    /// Counts a fault against a work-item. `detail` is asked for if this is the one to show.
    fn note(&mut self, visit: &Visit, lane: usize, what: What, detail: impl FnOnce() -> Detail) {
        let callers = || self.members[visit.gang].calls.iter().map(|call| call.site).collect();
        self.results.tally.add(Key { site: visit.id, what }, (self.number, visit.item(lane)), || (detail(), callers()));
    }
}
