//! An engine without memory. Its kernels report the footprints that they were given.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use engine::*;
use gpugrind_runtime::{Command, Error, Event, Order, Queue, Runtime};
use protocol::{Blame, Collector, Finding, Frame, HostStack, Settings, Setup};

pub const CONTEXT: ContextId = ContextId(1);
pub const BLAMES: [Blame; 4] = [Blame::Program, Blame::Limit, Blame::Gap, Blame::Bug];
/// The engine has no room for a larger allocation.
pub const SPACING: u64 = 1 << 20;

#[derive(Default)]
pub struct Log {
    allocations: Mutex<Vec<Arc<Allocation>>>,
    ran: Mutex<Vec<u32>>,
    running: AtomicBool,
    /// How many accesses went to freed memory.
    pub met_freed: AtomicUsize,
}

impl Engine for Log {
    fn allocate(&self, request: Request) -> Result<Arc<Allocation>, OutOfMemory> {
        if request.size > SPACING {
            return Err(OutOfMemory(request.size));
        }
        let mut allocations = self.allocations.lock().unwrap();
        let id = allocations.len() as u64 + 1;
        allocations.push(Arc::new(Allocation {
            declared: Default::default(),
            id,
            address: id * SPACING,
            request,
            freed: OnceLock::new(),
            handed_on: OnceLock::new(),
            mapped_as: OnceLock::new(),
            purpose: OnceLock::new(),
            array: OnceLock::new(),
            parts: Default::default(),
            unrounded: Default::default(),
            resident_on: Default::default(),
        }));
        Ok(allocations.last().unwrap().clone())
    }

    fn free(&self, allocation: &Allocation, stack: HostStack) {
        assert!(!self.running.load(Ordering::SeqCst));
        allocation.freed.set(stack).unwrap();
    }

    fn locate(&self, address: u64) -> Option<Arc<Allocation>> {
        self.allocations.lock().unwrap().get((address / SPACING).checked_sub(1)? as usize).cloned()
    }

    fn set_host_access(&self, _: &Allocation, _: HostAccess) {}

    fn copy(&self, _: Place, _: Place, _: u64) {}

    fn fill(&self, _: Place, _: &[u8], _: u64) {
        panic!("no memory to fill");
    }

    /// Fails with the blame that the device's number stands for in [`BLAMES`].
    fn build(&self, _: Source, _: ContextId, device: u32) -> Result<Arc<dyn Program>, BuildError> {
        Err(BLAMES[device as usize].error("no compiler"))
    }

    fn interrupt(&self, _: &str) -> bool {
        false
    }
}

#[derive(Clone)]
pub struct Access {
    pub allocation: Arc<Allocation>,
    pub kind: TouchKind,
    pub atomic: Option<ir::Scope>,
    pub bytes: Vec<Range<u64>>,
}

impl Access {
    pub fn plain(allocation: &Arc<Allocation>, kind: TouchKind, bytes: Range<u64>) -> Access {
        Access { allocation: allocation.clone(), kind, atomic: None, bytes: std::iter::once(bytes).collect() }
    }
}

struct Scripted {
    line: u32,
    accesses: Vec<Access>,
    info: KernelInfo,
    log: Arc<Log>,
}

impl Kernel for Scripted {
    fn info(&self) -> &KernelInfo {
        &self.info
    }

    fn reach(&self, _: &Launch) -> Reach {
        let reached = |access: &Access| {
            let writes = access.kind == TouchKind::Write;
            Reached { allocation: access.allocation.clone(), reads: !writes, writes }
        };
        Reach { known: self.accesses.iter().map(reached).collect(), ..Reach::default() }
    }

    fn run(&self, _: &Launch, tracked: &[u64], _: &dyn engine::Surroundings) -> Outcome {
        assert!(!self.log.running.swap(true, Ordering::SeqCst));
        self.log.ran.lock().unwrap().push(self.line);
        let mut footprints: Vec<Footprint> = Vec::new();
        for Access { allocation, kind, atomic, bytes } in self.accesses.iter().cloned() {
            let frames = vec![Frame { line: Some(self.line), ..Frame::default() }];
            let touch =
                Touch { kind, atomic, frames, name: None, bytes: bytes.into(), parameter: None, offender: None };
            if allocation.freed.get().is_some() {
                self.log.met_freed.fetch_add(1, Ordering::Relaxed);
            } else if let Some(footprint) = footprints.iter_mut().find(|each| each.allocation.id == allocation.id) {
                footprint.touches.push(touch);
            } else if tracked.contains(&allocation.id) {
                footprints.push(Footprint { allocation, touches: vec![touch] });
            }
        }
        self.log.running.store(false, Ordering::SeqCst);
        Outcome { ending: Ending::Completed, footprints }
    }
}

pub struct Bench {
    pub runtime: &'static Runtime,
    pub log: Arc<Log>,
    sink: &'static Collector,
}

impl Bench {
    pub fn new() -> Bench {
        Bench::with(Settings::default())
    }

    pub fn with(settings: Settings) -> Bench {
        let (log, (setup, sink)) = (Arc::new(Log::default()), Setup::collecting(settings));
        Bench { runtime: Runtime::new(log.clone(), setup), log, sink }
    }

    pub fn queue(&self, order: Order) -> Queue {
        Queue::new(CONTEXT, 0, order)
    }

    pub fn allocate(&self) -> Arc<Allocation> {
        self.try_allocate(SPACING / 2).unwrap()
    }

    pub fn try_allocate(&self, size: u64) -> Result<Arc<Allocation>, Error> {
        let (kind, stack) = (MemoryKind::Device, HostStack::default());
        let request = Request { kind, size, align: 1, context: CONTEXT, device: Some(0), read_only: false, stack };
        self.runtime.allocate(request)
    }

    /// `line` names it in the log and in findings.
    pub fn kernel(&self, line: u32, accesses: Vec<Access>) -> Command {
        let info = KernelInfo {
            may_spin: false,
            features: Default::default(),
            name: String::new(),
            parameters: Vec::new(),
            local_arrays: Vec::new(),
            private_bytes: 0,
            required_group_size: None,
            required_sub_group_size: None,
        };
        let kernel = Arc::new(Scripted { line, accesses, info, log: self.log.clone() });
        let geometry = Geometry::single(16);
        self.runtime.launch((CONTEXT, 0), kernel, geometry, Vec::new(), gpugrind_runtime::Dispatch::Plain).unwrap()
    }

    pub fn submit(&self, queue: &Queue, command: Command, after: &[Event], signal: Option<&Event>) {
        self.runtime.submit(queue, &Arc::new(command), after, signal).unwrap();
    }

    pub fn ran(&self) -> Vec<u32> {
        self.log.ran.lock().unwrap().clone()
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.sink.findings()
    }
}
