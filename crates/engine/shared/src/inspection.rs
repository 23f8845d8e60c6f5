//! Clears memories of races before a launch runs, by running [slices](passes::inspector) of its kernel.
//!
//! Allocations are inspected over the whole range: by a [`Marker`] if the engine has planes for one, and for their
//! [`Owners`] if that leaves them suspect. Local arrays are rehearsed by one work-group under the race detector. None
//! of these writes the program's memory or reports anything: what stays suspect is watched in the launch itself.
//!
//! An inspector that fails is left out of the next launch, then of the next three, and so on, so that a kernel which
//! shares memory in ways that it cannot clear pays little for it.

use std::sync::Arc;

use engine::{Allocation, Argument, ContextId, Geometry, Launch, MemoryKind, Request};
use ir::AccessId;
use passes::inspector::{Marker, Owners, Sight, arguments_with};
use protocol::{Checks, HostStack};
use rustc_hash::FxHashMap;

use crate::CoreKernel;
use crate::bindings::Bound;
use crate::faults::{Tally, What};
use crate::memory::{Block, Memory};
use crate::verdicts::{Case, Standing, Suspect};
use crate::watch::Watches;
use cache::Key;

/// A kernel gets no more, since each is compiled.
const MOST_INSPECTORS: usize = 16;
const LONGEST_PAUSE: u32 = 255;

/// What an inspection needs of its engine.
pub trait Runner {
    /// A kernel with its machine code.
    type Kernel;

    /// Gives a slice room for its code.
    fn adopt(&self, kernel: CoreKernel) -> Self::Kernel;

    /// Runs a slice, watching what no proof clears if the launch checks races, and reports nothing. There is no tally
    /// if it did not run to its end.
    fn run(&mut self, kernel: &Self::Kernel, launch: &Launch) -> Option<Tally>;

    /// Whether it can [`mark`](Runner::mark).
    fn has_planes(&self) -> bool {
        false
    }

    /// Runs a [`Marker`] for allocations with those numbers of cells, and says of each whether it is clear. `launch` is
    /// given the offsets of their planes.
    fn mark(&mut self, _: &Self::Kernel, _cells: &[u64], _launch: &dyn Fn(&[[u64; 2]]) -> Launch) -> Option<Vec<bool>> {
        None
    }
}

/// In the order in which they are tried.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Method {
    Marker,
    Owners,
    Rehearsal,
}

/// Those of one kernel.
pub struct Inspectors<K>(FxHashMap<Key, Inspector<K>>);

impl<K> Default for Inspectors<K> {
    fn default() -> Self {
        Inspectors(FxHashMap::default())
    }
}

struct Inspector<K> {
    /// There is none if the slice cannot be made.
    code: Option<Code<K>>,
    /// For how many launches it was last left out, and for how many more it will be.
    pause: u32,
    pause_left: u32,
}

enum Code<K> {
    Marker { kernel: K, shifts: Vec<u32> },
    Owners { plan: Box<Owners>, claim: K, test: K },
    Rehearsal(K),
}

/// The memory for tags, which all inspections of an engine share.
pub struct Tags {
    least_bytes: u64,
    block: Option<Arc<Block>>,
    /// All tags in the block are below this.
    next: u32,
}

impl Tags {
    /// It is allocated at its first use, and then has at least that size.
    pub const fn new(least_bytes: u64) -> Tags {
        Tags { least_bytes, block: None, next: 1 }
    }

    /// Frees the memory until its next use.
    pub fn release(&mut self, memory: Memory) {
        self.block.take().inspect(|block| memory.free(&block.allocation, HostStack::default()));
    }

    /// The address of that many bytes, and the first of `count` tags that they do not hold.
    fn take(&mut self, memory: Memory, bytes: u64, count: u32) -> Option<(u64, u32)> {
        let suffices = |block: &Arc<Block>| block.allocation.size() >= bytes && self.next.checked_add(count).is_some();
        if let Some(spent) = self.block.take_if(|block| !suffices(block)) {
            memory.free(&spent.allocation, HostStack::default());
        }
        if self.block.is_none() {
            let request = Request {
                kind: MemoryKind::Device,
                size: bytes.max(self.least_bytes),
                align: 64,
                context: ContextId(0),
                device: None,
                read_only: false,
                stack: HostStack::default(),
            };
            (self.block, self.next) = (memory.untracked().allocate(request, None).ok(), 1);
        }
        let first = self.next;
        self.next = first.checked_add(count)?;
        Some((self.block.as_ref()?.allocation.address, first))
    }
}

impl Case<'_> {
    /// Takes the memories that an inspection clears out of `watches`.
    pub fn inspect<R: Runner>(
        &mut self,
        inspectors: &mut Inspectors<R::Kernel>,
        runner: &mut R,
        tags: &mut Tags,
        watches: &mut Watches,
    ) {
        let methods = [Method::Marker, Method::Owners, Method::Rehearsal].into_iter();
        for method in methods.skip(usize::from(!runner.has_planes())) {
            self.inspect_by(method, inspectors, runner, tags, watches);
        }
    }

    fn inspect_by<R: Runner>(
        &mut self,
        method: Method,
        inspectors: &mut Inspectors<R::Kernel>,
        runner: &mut R,
        tags: &mut Tags,
        watches: &mut Watches,
    ) {
        for batch in self.batches(method) {
            let accesses = Vec::from_iter(batch.iter().map(|number| self.suspects[*number].accesses.clone()));
            let (first, known) = (&self.suspects[batch[0]], &mut inspectors.0);
            let steady = if first.study.reads_itself { self.steady_with(&accesses[0]) } else { self.steady.clone() };
            let key = Key::default().with(&(&accesses, &steady, method));
            if known.len() == MOST_INSPECTORS && !known.contains_key(&key) {
                continue;
            }
            let make =
                || Inspector { code: self.code(runner, key, &accesses, &steady, method), pause: 0, pause_left: 0 };
            let inspector = known.entry(key).or_insert_with(make);
            let Some(code) = inspector.code.as_ref().filter(|_| inspector.pause_left == 0) else {
                inspector.pause_left = inspector.pause_left.saturating_sub(1);
                continue;
            };
            let cleared = match code {
                Code::Marker { kernel, shifts } => self.mark(runner, &batch, kernel, shifts),
                Code::Owners { plan, claim, test } => self.find_owners(runner, tags, &batch, plan, [claim, test]),
                Code::Rehearsal(kernel) => self.rehearse(runner, kernel).then_some(batch),
            };
            let cleared = cleared.unwrap_or_default();
            inspector.pause = if cleared.is_empty() { LONGEST_PAUSE.min(2 * inspector.pause + 1) } else { 0 };
            inspector.pause_left = inspector.pause;
            for number in cleared {
                self.suspects[number].standing = Standing::Inspected;
                watches.clear(self.kernel, self.bindings, self.suspects[number].bound);
            }
        }
    }

    /// The numbers of the suspects that are inspected together. One that relies on its own words is by itself, so that
    /// no other verdict comes to rely on them.
    fn batches(&self, method: Method) -> Vec<Vec<usize>> {
        let mut batches = vec![Vec::new()];
        let suits = |suspect: &Suspect| {
            suspect.standing == Standing::Watched
                && suspect.study.inspected.is_some()
                && matches!(suspect.bound, Bound::Local(_)) == (method == Method::Rehearsal)
        };
        for (number, suspect) in self.suspects.iter().enumerate().filter(|(_, suspect)| suits(suspect)) {
            if suspect.study.reads_itself { batches.push_mut(Vec::new()) } else { &mut batches[0] }.push(number);
        }
        batches.retain(|batch| !batch.is_empty());
        batches
    }

    fn code<R: Runner>(
        &self,
        runner: &R,
        key: Key,
        accesses: &[Vec<AccessId>],
        steady: &[bool],
        method: Method,
    ) -> Option<Code<R::Kernel>> {
        let (prepared, slicer, mut all) = (&self.kernel.prepared, self.kernel.slicer()?, accesses.concat());
        let adopt = |slice, name: &str| Some(runner.adopt(self.kernel.derive(slice, &(key, name)).ok()?));
        let sight = if method == Method::Rehearsal { Sight::AnyGroup } else { Sight::WorkItem };
        let slice = slicer.slice(prepared, &all, steady, sight)?;
        Some(match method {
            Method::Rehearsal => Code::Rehearsal(adopt(slice.rehearsal()?, "rehearsal")?),
            Method::Marker => {
                let Marker { kernel, shifts } = slice.marker(accesses)?;
                Code::Marker { kernel: adopt(kernel, "marker")?, shifts }
            }
            Method::Owners => {
                all.retain(|id| prepared.accesses[*id as usize].writes());
                let plan = Box::new(slice.owners(&slicer.slice(prepared, &all, steady, sight)?, accesses)?);
                Code::Owners {
                    claim: adopt(plan.claim.clone(), "claim")?,
                    test: adopt(plan.test.clone(), "test")?,
                    plan,
                }
            }
        })
    }

    /// The launch, without the rules that would only keep a slice from its memory.
    fn bare_launch(&self, geometry: Geometry, arguments: Vec<Argument>, checks: Checks) -> Launch {
        let (sub_buffers, forbidden, residency, stack) = Default::default();
        Launch { geometry, arguments, checks, stack, label: None, sub_buffers, forbidden, residency, ..*self.launch }
    }

    /// For an inspector of allocations, with its own words.
    fn launch_with(&self, words: impl IntoIterator<Item = u64>) -> Launch {
        let argument = Argument::Value(arguments_with(&self.bindings.arguments, words));
        self.bare_launch(self.launch.geometry, vec![argument], Checks::NONE)
    }

    fn allocations(&self, batch: &[usize]) -> Vec<&Allocation> {
        let of = |number: &usize| match self.suspects[*number].bound {
            Bound::Block(block) => Some(&*self.bindings.blocks[block].allocation),
            _ => None,
        };
        batch.iter().filter_map(of).collect()
    }

    /// Gives those of the batch in which no written cell is touched again.
    fn mark<R: Runner>(
        &self,
        runner: &mut R,
        batch: &[usize],
        kernel: &R::Kernel,
        shifts: &[u32],
    ) -> Option<Vec<usize>> {
        let allocations = self.allocations(batch);
        let cells = Vec::from_iter(allocations.iter().zip(shifts).map(|(it, shift)| it.size().div_ceil(1 << shift)));
        let words = |(it, &[reads, writes]): (&&Allocation, &[u64; 2])| [it.address, it.size(), reads, writes];
        let launch = |planes: &[[u64; 2]]| self.launch_with(allocations.iter().zip(planes).flat_map(words));
        let are_clear = runner.mark(kernel, &cells, &launch)?;
        Some(batch.iter().zip(are_clear).filter_map(|(number, is_clear)| is_clear.then_some(*number)).collect())
    }

    /// Gives those of the batch in which each written cell has one owner.
    fn find_owners<R: Runner>(
        &self,
        runner: &mut R,
        tags: &mut Tags,
        batch: &[usize],
        plan: &Owners,
        [claim, test]: [&R::Kernel; 2],
    ) -> Option<Vec<usize>> {
        let (geometry, mut places, mut bytes) = (self.launch.geometry, Vec::new(), 0);
        for (position, allocation) in self.allocations(batch).into_iter().enumerate() {
            places.push([bytes, allocation.address]);
            bytes += plan.tag_bytes(position, allocation.size()).next_multiple_of(64);
        }
        let items = u32::try_from(geometry.groups().checked_mul(geometry.items_in_group().into())?).ok()?;
        let (address, first) = tags.take(self.kernel.memory, bytes, items.checked_add(1)?)?;
        places.iter_mut().for_each(|[offset, _]| *offset += address);
        let launch = self.launch_with([first.into(), (first + items).into()].into_iter().chain(places.concat()));
        runner.run(claim, &launch).filter(|tally| !tally.retired)?;
        let tally = runner.run(test, &launch).filter(|tally| !tally.retired)?;
        let hits = tally.entries.keys().filter(|key| key.what == What::Probe);
        let shared =
            Vec::from_iter(hits.filter_map(|key| plan.subjects.get(&key.site)).map(|position| batch[*position]));
        Some(batch.iter().copied().filter(|number| !shared.contains(number)).collect())
    }

    fn rehearse<R: Runner>(&self, runner: &mut R, kernel: &R::Kernel) -> bool {
        let geometry = Geometry { group_count: [1; 3], ..self.launch.geometry };
        let launch = self.bare_launch(geometry, self.launch.arguments.clone(), Checks { races: true, ..Checks::NONE });
        runner.run(kernel, &launch).is_some_and(|mut tally| {
            // An arm that the kernel never takes may go anywhere.
            tally.entries.retain(|key, _| !matches!(key.what, What::Access { .. }));
            tally.clears_races()
        })
    }
}
