//! Contexts and their allocations: who may free what, and what is left at the exit.

use std::cell::Cell;
use std::sync::Arc;

use engine::{Allocation, ContextId, MemoryKind, Request};
use protocol::{Finding, HostStack, Kind, Limits, Role};
use quirks::{Caller, Habit};
use rustc_hash::FxHashMap;

use crate::{Cause, Error, Runtime, byte_count};

/// What a free does about unfinished commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    /// Nothing, so none may use the memory.
    AtOnce,
    /// It waits for those that may use the memory.
    Blocking,
}

thread_local! {
    /// The address that this thread's `sycl::free` was given, and whether its context has been checked. SYCL forbids
    /// freeing memory that is in use, even where its runtime happens to ask the driver for a blocking free.
    static SYCL_FREE: Cell<(u64, bool)> = const { Cell::new((0, false)) };
}

impl Runtime {
    /// The id is the API's handle, by which `sycl::free` names the context.
    pub fn add_context(&self, context: ContextId) {
        self.allocations.write().contexts.insert(context);
    }

    /// Its allocations stay, and count as leaks.
    pub fn remove_context(&self, context: ContextId) {
        self.allocations.write().contexts.remove(&context);
    }

    /// Memory that the program has to free, within the limits of its device's profile.
    pub fn allocate(&self, request: Request) -> Result<Arc<Allocation>, Error> {
        self.allocate_up_to(request, |limits| limits.largest_allocation)
    }

    /// The same, where the program has lifted the limit for one allocation. It still has to fit the device's memory.
    pub fn allocate_relaxed(&self, request: Request) -> Result<Arc<Allocation>, Error> {
        self.allocate_up_to(request, |limits| limits.global_memory)
    }

    fn allocate_up_to(&self, request: Request, largest: fn(&Limits) -> u64) -> Result<Arc<Allocation>, Error> {
        let Request { size, align, .. } = request;
        if size == 0 {
            return Err(self.misuse(Cause::InvalidSize, &request.stack, "an allocation of 0 bytes".into()));
        }
        if !align.is_power_of_two() {
            let message = format!("an allocation's alignment of {align} is not a power of two");
            return Err(self.misuse(Cause::InvalidAlignment, &request.stack, message));
        }
        let profile = self.profile(request.device.unwrap_or(0));
        let owner = request.device.filter(|_| request.kind == MemoryKind::Device);
        let used = owner.map_or(0, |device| self.used_memory(device));
        let available = largest(profile).min(profile.global_memory.saturating_sub(used));
        if size > available {
            // A program may look for the limit on purpose, and gets an error that it can handle.
            let message = format!("cannot allocate {size} bytes of {} memory", request.kind.name());
            let finding = Finding::warning(Kind::ResourceLimit, message);
            let finding = finding.at(Role::Call, request.stack, format!("at most {available} bytes are available"));
            self.report(self.with_fitting_profiles(finding, |other| {
                size <= largest(other).min(other.global_memory.saturating_sub(used))
            }));
            return Err(Error(Cause::OutOfMemory));
        }
        let allocation = self.allocate_in_engine(request)?;
        quirks::libomptarget::maps::allocating();
        let mut allocations = self.allocations.write();
        if let Some(device) = owner {
            *allocations.used.entry(device).or_default() += size;
        }
        allocations.live.insert(allocation.id, allocation.clone());
        Ok(allocation)
    }

    /// The bytes of device memory that this process holds on a device. A card's are spread evenly over its tiles.
    pub fn used_memory(&self, device: u32) -> u64 {
        let (allocations, seat) = (self.allocations.read(), self.node.seat(device));
        let own = |device: &u32| allocations.used.get(device).copied().unwrap_or(0);
        let share = seat.parent.map_or(0, |card| own(&card).div_ceil(self.node.seat(card).children.len() as u64));
        own(&device) + share + seat.children.iter().map(own).sum::<u64>()
    }

    /// For a request that no limit of the device forbids, so that a failure is gpugrind's. That is only a warning,
    /// since the program gets an error that it can handle.
    pub(crate) fn allocate_in_engine(&self, request: Request) -> Result<Arc<Allocation>, Error> {
        let (kind, stack) = (request.kind, request.stack.clone());
        self.engine.allocate(request).map_err(|error| {
            let finding =
                Finding::warning(Kind::Unsupported, format!("gpugrind has {error} of {} memory", kind.name()))
                    .at(Role::Call, stack, "this call fails as out of memory")
                    .note("the device's limits allow it, but gpugrind or this machine is out of addresses or memory");
            self.report(finding);
            Error(Cause::OutOfMemory)
        })
    }

    /// Memory behind an object of an API, which reports the leak itself.
    pub fn allocate_for_object(&self, request: Request) -> Result<Arc<Allocation>, Error> {
        self.allocate(request).inspect(|allocation| _ = self.allocations.write().of_objects.insert(allocation.id))
    }

    /// The live allocation of `context` that holds `address`.
    pub fn allocation_at(&self, context: ContextId, address: u64) -> Option<Arc<Allocation>> {
        let allocation = self.engine.locate(address)?;
        let holds = allocation.request.context == context && allocation.offset_of(address, 1).is_some();
        (holds && allocation.freed.get().is_none()).then_some(allocation)
    }

    /// Frees the allocation that starts at `address`. Any other pointer is reported, and nothing is freed then.
    pub fn free(&self, context: ContextId, address: u64, release: Release) -> Result<(), Error> {
        let stack = HostStack::capture();
        let (announced, knew_context) = SYCL_FREE.take();
        let by_sycl = announced == address;
        let allocation = self.allocation_to_free(address, &stack).map_err(|finding| {
            self.report_memory(*finding);
            Error(Cause::InvalidArgument)
        })?;
        if !(by_sycl && knew_context) {
            self.check_freeing_context(&allocation, context, &stack);
        }
        self.forget(&allocation).ok_or(Error(Cause::InvalidArgument))?;
        let is_queued = || self.has_users(&allocation) && Caller::of(&stack.0).frees_in_queue_order();
        if !self.checks.memory || (!by_sycl && (release == Release::Blocking || is_queued())) {
            self.wait_for_users(&allocation);
        }
        self.free_under_users(&allocation, stack);
        Ok(())
    }

    /// Takes an allocation off the books, unless another thread has.
    pub(crate) fn forget(&self, allocation: &Allocation) -> Option<()> {
        let mut allocations = self.allocations.write();
        allocations.live.remove(&allocation.id)?;
        allocations.of_objects.remove(&allocation.id);
        allocations.shared.remove(&allocation.id);
        let is_own = !allocations.imported.remove(&allocation.id);
        if let (MemoryKind::Device, Some(device), true) = (allocation.request.kind, allocation.request.device, is_own) {
            *allocations.used.entry(device).or_default() -= allocation.size();
        }
        Some(())
    }

    /// Judges a `sycl::free` before the SYCL runtime hides its faults. Returns whether it may go on.
    pub(crate) fn admit_sycl_free(&self, address: u64, context: Option<ContextId>) -> bool {
        let context = context.filter(|context| self.allocations.read().contexts.contains(context));
        let located = self.engine.locate(address);
        if !self.checks.memory || (located.is_none() && context.is_none()) {
            return true;
        }
        let stack = HostStack::capture();
        match self.allocation_to_free(address, &stack) {
            Ok(allocation) => {
                if let Some(context) = context {
                    self.check_freeing_context(&allocation, context, &stack);
                }
                SYCL_FREE.set((address, context.is_some()));
                true
            }
            Err(_) if located.is_some_and(|pool| !is_the_programs(&pool)) => true,
            Err(finding) => {
                self.report(*finding);
                false
            }
        }
    }

    fn allocation_to_free(&self, address: u64, stack: &HostStack) -> Result<Arc<Allocation>, Box<Finding>> {
        let invalid = |message: &str, label: &str| {
            Finding::error(Kind::InvalidFree, message).at(Role::Call, stack.clone(), label)
        };
        let Some(allocation) = self.engine.locate(address) else {
            let finding = invalid("free of a pointer that no USM allocation returned", "freed here");
            return Err(finding.help("memory from `new` or `malloc` goes back through `delete` or `free`").into());
        };
        let finding = if allocation.request.kind == MemoryKind::Variable {
            invalid("free of a program's variable", "freed here")
        } else if address != allocation.address {
            let side = if address > allocation.address { "after" } else { "before" };
            let distance = byte_count(address.abs_diff(allocation.address));
            invalid(&format!("free of a pointer {distance} {side} the start of an allocation"), "freed here")
                .help("free the pointer that the allocation returned")
        } else if allocation.freed.get().is_some() {
            invalid("memory is freed twice", "freed again here")
        } else {
            return Ok(allocation);
        };
        Err(allocation.explain(finding).into())
    }

    fn check_freeing_context(&self, allocation: &Allocation, context: ContextId, stack: &HostStack) {
        if allocation.request.context != context {
            let finding = Finding::error(Kind::WrongContext, "memory is freed through another context than its own")
                .at(Role::Call, stack.clone(), "freed here")
                .help("free it with the context, or a queue of the context, that allocated it");
            self.report_memory(allocation.explain(finding));
        }
    }

    /// Warns of `count` objects of an API that were created at one place and never released.
    pub fn report_unreleased(&self, noun: &str, count: u64, stack: HostStack) {
        let caller = Caller::of(&stack.0);
        if !caller.has(Habit::ManagesObjects) && !caller.has(Habit::KeepsMemoryUntilExit) {
            let what = if count == 1 { format!("1 {noun}") } else { format!("{count} {noun}s") };
            let finding = Finding::warning(Kind::Leak, format!("{what}, never released"));
            let finding = Finding { count, discriminator: Some(noun.into()), ..finding };
            self.report_memory(finding.at(Role::Allocation, stack, "created here"));
        }
    }

    pub(crate) fn report_leaks(&self) {
        if !self.checks.memory {
            return;
        }
        let mut sites: FxHashMap<HostStack, Vec<Arc<Allocation>>> = FxHashMap::default();
        let allocations = self.allocations.read();
        let is_due = |id: &u64| !allocations.of_objects.contains(id) && !allocations.imported.contains(id);
        for allocation in allocations.live.values().filter(|each| is_due(&each.id)) {
            sites.entry(allocation.request.stack.clone()).or_default().push(allocation.clone());
        }
        let mut sites: Vec<_> = sites.into_iter().collect();
        sites.sort_by_cached_key(|(_, lost)| lost.iter().map(|allocation| allocation.id).min());
        for (stack, lost) in sites {
            if !is_the_programs(&lost[0]) || Caller::of(&stack.0).has(Habit::KeepsMemoryUntilExit) {
                continue;
            }
            let size = lost.iter().map(|allocation| allocation.size()).sum();
            let bytes = byte_count(size);
            let kind = lost[0].request.kind.name();
            let spread = if lost.len() > 1 { format!(" in {} allocations", lost.len()) } else { String::new() };
            let finding = Finding::warning(Kind::Leak, format!("{bytes} of {kind} memory{spread}, never freed"));
            let finding = finding.at(Role::Allocation, stack, "allocated here").extent(0, 0, size);
            self.report(Finding { count: lost.len() as u64, ..finding });
        }
    }
}

/// Whether the program asked for an allocation, rather than a runtime for a buffer, a mapping or a pool.
pub(crate) fn is_the_programs(allocation: &Allocation) -> bool {
    allocation.handed_on.get().is_some() || {
        let caller = Caller::of(&allocation.request.stack.0);
        !caller.has(Habit::ManagesObjects) || caller.allocates_by_routine()
    }
}
