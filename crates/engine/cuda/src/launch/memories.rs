//! The memory that a launch can reach, and its shadows.

use std::cell::{Cell, LazyCell};
use std::ops::Range;
use std::sync::Arc;

use codegen_ptx::abi;
use engine_shared::bindings::Bound;
use engine_shared::faults::{Problem, Subject};
use engine_shared::memory::Block;
use ir::{Access, Root, Scope, Site, SiteKind, address};

use crate::cuda::{Result, Span};
use crate::migration::{self, Lease};
use crate::resident::Resident;
use crate::run::Run;

/// Pointers from memory may lead to any of many small allocations, which the host would then fetch one by one.
const SMALLEST_MOVED_ON_A_CHANCE: u64 = 1 << 16;

/// In the order of their addresses, which is that of their subjects on the device.
pub struct Memories {
    pub all: Vec<Memory>,
    /// For local and for global memory.
    pub stamps: [abi::Stamps; 2],
    pub local_cell_bytes: u64,
    /// Whether local memory has a shadow.
    pub local_shadows: bool,
}

pub struct Memory {
    pub subject: Subject,
    /// What the kernel's roots call it. Pointers from memory can lead to any.
    pub bound: Option<Bound>,
    pub start: u64,
    pub size: u64,
    pub problem: Option<Problem>,
    /// For a live allocation.
    pub resident: Option<Arc<Resident>>,
    /// For shared memory that is on the GPU.
    pub lease: Option<Lease>,
    pub has_unwritten: bool,
    pub shadow: Cell<u64>,
    pub cells: Option<Cells>,
    /// By access, if the runtime wants them.
    pub footprints: Vec<u64>,
    /// By access: the offsets that it may touch. Empty unless a sub-buffer lies in it.
    pub bounds: Vec<Range<u64>>,
}

/// Where the race detector's cells of one memory are.
#[derive(Clone, Copy)]
pub struct Cells {
    /// For local memory, from the start of a group's cells.
    pub address: u64,
    pub bytes: u64,
    pub shift: u32,
    pub classes: u32,
}

impl Memory {
    fn new(subject: Subject, bound: Option<Bound>, start: u64, size: u64) -> Memory {
        let (shadow, footprints) = Default::default();
        Memory {
            subject,
            bound,
            start,
            size,
            problem: None,
            resident: None,
            lease: None,
            has_unwritten: false,
            shadow,
            cells: None,
            footprints,
            bounds: Vec::new(),
        }
    }

    fn of_block(run: Run, block: Arc<Block>, bound: Option<Bound>) -> Result<Memory> {
        let allocation = &block.allocation;
        let mut memory = Memory::new(Subject::Block(block.clone()), bound, allocation.address, allocation.size());
        memory.problem = Problem::of_allocation(allocation, run.launch, &run.kernel.setup().settings.limits);
        if let Some(problem @ (Problem::Freed | Problem::OtherContext | Problem::NotResident)) = memory.problem
            && !problem.leaves_memory_usable(Some(allocation))
        {
            return Ok(memory);
        }
        memory.bounds = run.bindings.bounds_in(run.kernel, &block);
        memory.resident = Some(Resident::of(run.gpu, &block, run.kernel.memory)?);
        Ok(memory)
    }

    /// Finds out whether an allocation has unwritten bytes, once it is where the launch will reach it.
    fn settle(&mut self, run: Run) -> Result<()> {
        let Some((block, resident)) = self.block().zip(self.resident.as_ref()) else { return Ok(()) };
        // The host may write while such a kernel runs, which only its own side can notice.
        let meets_host = || {
            let mut accesses = run.kernel.prepared.accesses.iter();
            accesses.any(|access| access.may_spin && access.atomic_scope() == Some(Scope::System))
        };
        let mut marks = resident.marks.lock();
        let known = match self.is_across_bus() {
            _ if !run.kernel.memory.tracks_written() => None,
            true if meets_host() => Some(marks.mark_written(run.gpu, 0, self.size)),
            true => Some(marks.take_from_host(run.gpu, block)),
            false => Some(marks.settle(run.gpu)),
        };
        known.map(|known| run.if_room(known, "follow uninitialised values")).transpose()?;
        let has_unwritten = !marks.is_written();
        drop(marks);
        self.has_unwritten = has_unwritten;
        Ok(())
    }

    fn is_across_bus(&self) -> bool {
        self.lease.is_none() && self.block().is_some_and(|block| block.host_writes_unseen())
    }

    /// Where the GPU finds an allocation's bytes.
    pub fn data(&self) -> Option<Span> {
        self.lease.as_ref().map(|lease| lease.data).or(self.resident.as_ref().map(|resident| resident.data))
    }

    pub fn block(&self) -> Option<&Arc<Block>> {
        if let Subject::Block(block) = &self.subject { Some(block) } else { None }
    }

    pub fn is_local(&self) -> bool {
        matches!(self.subject, Subject::Local(_))
    }

    pub fn is_reached_by(&self, run: Run, access: &Access) -> bool {
        let leads_here = |root: &Root| match (root, run.bindings.bound(*root)) {
            (Root::Private(_), _) => false,
            (_, Bound::Nothing) => roams(run, *root),
            (_, bound) => Some(bound) == self.bound,
        };
        access.roots.iter().any(leads_here)
    }

    pub fn may_be_written(&self, run: Run) -> bool {
        run.kernel.prepared.accesses.iter().any(|access| access.writes() && self.is_reached_by(run, access))
    }
}

/// Puts each shared allocation wholly on the GPU or wholly on the host.
fn move_shared(run: Run, all: &mut [Memory], is_long: bool) -> Result<()> {
    let is_polled = |memory: &Memory| {
        let mut polls = run.kernel.prepared.accesses.iter().filter(|access| may_wait_at(run, access));
        memory.is_across_bus() && polls.any(|access| memory.is_reached_by(run, access))
    };
    // The host may need any of the launch's memory before it lets the launch go on.
    let awaits_host = all.iter().any(is_polled);
    let may_leave_host = LazyCell::new(migration::may_leave_host);
    for memory in all.iter_mut().filter(|memory| memory.resident.is_some()) {
        let Some(movable) = memory.block().and_then(|block| migration::find(&block.allocation)) else { continue };
        let is_worth_it = is_long && (memory.bound.is_some() || memory.size >= SMALLEST_MOVED_ON_A_CHANCE);
        if !awaits_host && (movable.is_on_gpu() || is_worth_it && *may_leave_host) {
            memory.lease = movable.lend(run.gpu, 0..memory.size, memory.may_be_written(run))?;
        }
        if memory.lease.is_none() {
            drop(movable.hold_here(0..memory.size, true));
        }
    }
    Ok(())
}

/// An update that a loop repeats, or whose result it uses, is a wait only if the loop can idle or the host is in scope.
/// In a function that is called, the loop may be the caller's.
fn may_wait_at(run: Run, access: &Access) -> bool {
    let prepared = &run.kernel.prepared;
    let may_be_for_host = prepared.needs.idles || !access.writes() || access.atomic_scope() == Some(Scope::System);
    let is_atomic_read = access.atomic_scope().is_some() && access.reads();
    may_be_for_host && (access.may_spin || is_atomic_read && prepared.kernel.functions.len() > 1)
}

/// A pointer whose origin is in no memory is judged by its address, unless it is null.
fn roams(run: Run, root: Root) -> bool {
    let is_stray =
        || run.bindings.bound(root) == Bound::Nothing && run.bindings.pointer(root) >= Some(address::NULL_PAGES);
    root == Root::Unknown || is_stray()
}

impl Memories {
    /// Shared memory on the host goes to the GPU only for a launch that `is_long`.
    pub fn of(run: Run, is_long: bool) -> Result<Memories> {
        let Run { kernel, bindings, .. } = run;
        let mut all = Vec::new();
        for (number, local) in bindings.locals.iter().enumerate() {
            all.push(Memory::new(Subject::Local(number), Some(Bound::Local(number)), local.address, local.size as u64));
        }
        let (start, size) = (address::of(address::ARGUMENTS, 0), bindings.arguments.len() as u64);
        all.push(Memory {
            problem: Some(Problem::ReadOnly),
            ..Memory::new(Subject::Arguments, Some(Bound::Arguments), start, size)
        });
        for (number, block) in bindings.blocks.iter().enumerate() {
            all.push(Memory::of_block(run, block.clone(), Some(Bound::Block(number)))?);
        }
        if kernel.prepared.accesses.iter().flat_map(|access| &access.roots).any(|root| roams(run, *root)) {
            let is_new = |block: &Arc<Block>| !bindings.blocks.iter().any(|known| Arc::ptr_eq(known, block));
            for block in kernel.memory.all().into_iter().filter(is_new) {
                all.push(Memory::of_block(run, block, None)?);
            }
        }
        all.sort_by_key(|memory| memory.start);
        move_shared(run, &mut all, is_long)?;
        all.iter_mut().try_for_each(|memory| memory.settle(run))?;
        let wanted = kernel.memory.tracks_written() && bindings.local_bytes > 0;
        let fits = run.fixed_shared_bytes() + 2 * bindings.local_bytes as u64 <= run.gpu.device.shared_bytes.into();
        if wanted && !fits {
            run.admit("the GPU has too little shared memory to follow uninitialised values through local memory");
        }
        Ok(Memories { all, stamps: Default::default(), local_cell_bytes: 0, local_shadows: wanted && fits })
    }

    /// The position of the memory behind a root.
    pub fn behind(&self, run: Run, root: Root) -> Option<usize> {
        let bound = run.bindings.bound(root);
        self.all.iter().position(|memory| memory.bound == Some(bound))
    }

    pub fn subject(&self, code: u64) -> Subject {
        let number = code as u32 / abi::SUBJECT_KINDS;
        match code as u32 % abi::SUBJECT_KINDS {
            abi::NO_SUBJECT => Subject::Nothing,
            abi::PRIVATE_SUBJECT => Subject::Private(ir::VariableId(number)),
            _ => self.all.get(number as usize).map_or(Subject::Nothing, |memory| memory.subject.clone()),
        }
    }

    /// The ids of the allocations whose versions show every write, which those that the host can write do not.
    pub fn versioned(&self) -> Vec<u64> {
        let on_gpu = self.all.iter().filter(|it| it.bound.is_some() && it.resident.is_some() && !it.is_across_bus());
        on_gpu.filter_map(|memory| Some(memory.block()?.allocation.id)).collect()
    }

    /// The accesses that may store unwritten bits, in the variant with these sites.
    pub fn carriers<'a>(&'a self, run: Run<'a>, sites: &'a [Site]) -> impl Iterator<Item = &'a Access> {
        let accesses = &run.kernel.prepared.accesses;
        sites.iter().filter_map(move |site| match site.kind {
            SiteKind::Store(to) if site.tracked => Some(&accesses[to as usize]),
            SiteKind::Copy { to, from } if self.may_read_unwritten(run, &accesses[from as usize]) => {
                Some(&accesses[to as usize])
            }
            _ => None,
        })
    }

    /// An allocation needs its shadow if it has unwritten bytes, or if the variant with these sites may store some.
    pub fn give_shadows(&self, run: Run, sites: &[Site]) -> Result<()> {
        for memory in self.all.iter().filter(|memory| run.kernel.memory.tracks_written() && memory.shadow.get() == 0) {
            let Some(resident) = &memory.resident else { continue };
            let may_receive =
                || memory.bound.is_some() && self.carriers(run, sites).any(|access| memory.is_reached_by(run, access));
            if memory.has_unwritten || may_receive() {
                let writes = memory.may_be_written(run);
                let mut marks = resident.marks.lock();
                match run.if_room(marks.lend(run.gpu, writes), "follow uninitialised values")? {
                    Some(shadow) => memory.shadow.set(shadow.address),
                    None => marks.mark_written(run.gpu, 0, memory.size)?,
                }
            }
        }
        Ok(())
    }

    pub fn may_read_unwritten(&self, run: Run, access: &Access) -> bool {
        let has_shadow = |root: &Root| match self.behind(run, *root).map(|at| &self.all[at]) {
            Some(memory) if memory.is_local() => self.local_shadows,
            Some(memory) => memory.has_unwritten,
            None => true,
        };
        access.kind == ir::AccessKind::Read && access.roots.iter().any(has_shadow)
    }

    /// Gives the host what is its due after the launch.
    pub fn give_back(&self, run: Run) -> Result<()> {
        self.all.iter().flat_map(|memory| &memory.lease).for_each(Lease::return_if_awaited);
        for memory in self.all.iter().filter(|memory| memory.shadow.get() != 0) {
            if let Some((block, resident)) = memory.block().zip(memory.resident.as_ref())
                && memory.is_across_bus()
                && memory.may_be_written(run)
            {
                resident.marks.lock().give_to_host(run.gpu, block)?;
            }
        }
        Ok(())
    }
}
