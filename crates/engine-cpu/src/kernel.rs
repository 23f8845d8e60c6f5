//! A kernel, and the choice among its compiled variants.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use compiler::{Access, Layout, Ownership, Prepared, RaceFacts, Root, Variant};
use engine::{BuildError, Geometry, Kernel, KernelInfo, Launch, LocalArray, Outcome, Reach, Reached};
use ir::{LocationId, Space, VariableId};
use parking_lot::Mutex;
use protocol::{Finding, Frame, Kind};

use crate::cache::Key;
use crate::code::Code;
use crate::launch::bindings::{Bindings, Bound};
use crate::memory::{Block, Memory, Origin};
use crate::program::Variables;
use crate::race::{Class, MOST_ACCESSES};

/// A launch is worth a variant of its own once the kernel has run for as long as compiling takes.
const WORTH_COMPILING: Duration = Duration::from_millis(30);
/// A first launch of this many work-items is taken to be worth it.
const MANY_ITEMS: u64 = 1 << 12;
/// A longer kernel would spill more than it gains, and take longer to compile.
const MOST_ACCESSES_FOR_32_LANES: usize = 32;
const MOST_VARIANTS: usize = 8;

pub struct CpuKernel {
    pub prepared: Prepared,
    pub memory: Memory,
    pub globals: Vec<Arc<Block>>,
    /// Sorted, and without private variables.
    pub roots: Vec<Root>,
    /// By access. In a kernel with a compare-exchange each follows once more as a read, which is all that a failed one is.
    pub classes: Vec<Class>,
    pub may_spin: bool,
    /// Overrides the choice of how many work-items share a vector.
    pub lanes: Option<u32>,
    info: KernelInfo,
    key: Key,
    _variables: Arc<Variables>,
    race_facts: OnceLock<RaceFacts>,
    ownership: OnceLock<Ownership>,
    declarations: OnceLock<Vec<Origin>>,
    gains_from_32: OnceLock<bool>,
    variants: Mutex<Variants>,
    /// In the last launch. Zero before the first.
    picoseconds_for_an_item: AtomicU64,
}

#[derive(Default)]
struct Variants {
    built: Vec<Arc<Code>>,
    /// Since the last one was built.
    time_spent: Duration,
}

fn frames(kernel: &ir::Kernel, location: Option<LocationId>) -> Vec<Frame> {
    let frame = |at: &ir::Location| Frame {
        function: Some(at.function.clone()).filter(|name| !name.is_empty()),
        file: Some(at.file.clone()),
        line: Some(at.line).filter(|line| *line > 0),
        column: Some(at.column).filter(|column| *column > 0),
    };
    kernel.inlining_chain(location).map(frame).collect()
}

fn classes(accesses: &[Access]) -> Vec<Class> {
    let class = |access: &Access| Class { writes: access.writes(), atomic: access.atomic_scope() };
    let may_fail = |access: &Access| {
        matches!(access.kind, compiler::AccessKind::Atomic { kind: ir::AtomicKind::CompareExchange(_), .. })
    };
    let failures = if accesses.iter().any(may_fail) { accesses } else { &[] };
    accesses.iter().map(class).chain(failures.iter().map(|access| Class { writes: false, ..class(access) })).collect()
}

impl CpuKernel {
    pub fn new(prepared: Prepared, key: Key, variables: Arc<Variables>) -> Result<CpuKernel, BuildError> {
        let kernel = &prepared.kernel;
        let all_roots = prepared.accesses.iter().flat_map(|access| access.roots.iter().copied());
        let mut roots: Vec<Root> = all_roots.filter(|root| !matches!(root, Root::Private(_) | Root::Unknown)).collect();
        roots.sort();
        roots.dedup();
        let local_array = |variable: &ir::Variable| LocalArray {
            name: variable.name.clone(),
            size: variable.size,
            declared: frames(kernel, variable.declared),
        };
        let info = KernelInfo {
            name: kernel.name.clone(),
            parameters: kernel.parameters.clone(),
            local_arrays: kernel
                .variables
                .iter()
                .filter(|variable| variable.space == Space::Local && !variable.written_by_all)
                .map(local_array)
                .collect(),
            private_bytes: prepared.frames.iter().map(|frame| frame.bytes).sum(),
            required_group_size: kernel.required_group_size,
            required_sub_group_size: kernel.required_sub_group_size,
            features: prepared.features,
        };
        Ok(CpuKernel {
            memory: variables.memory,
            globals: variables.place(&kernel.globals, &kernel.functions)?,
            roots,
            classes: classes(&prepared.accesses),
            may_spin: prepared.accesses.iter().any(|access| access.may_spin),
            lanes: protocol::settings().lanes,
            info,
            key,
            _variables: variables,
            race_facts: OnceLock::new(),
            ownership: OnceLock::new(),
            declarations: OnceLock::new(),
            gains_from_32: OnceLock::new(),
            variants: Mutex::default(),
            picoseconds_for_an_item: AtomicU64::new(0),
            prepared,
        })
    }

    pub fn frames(&self, location: Option<LocationId>) -> Vec<Frame> {
        frames(&self.prepared.kernel, location)
    }

    pub fn pointer_name(&self, offset: u32) -> Option<String> {
        self.prepared.kernel.pointer_names.iter().find(|(at, _)| *at == offset).map(|(_, name)| name.clone())
    }

    pub fn global_of(&self, block: &Arc<Block>) -> Option<&ir::Global> {
        Some(&self.prepared.kernel.globals[self.globals.iter().position(|own| Arc::ptr_eq(own, block))?])
    }

    pub fn origin_of(&self, variable: VariableId) -> Origin {
        let origin = |variable: &ir::Variable| Origin::Variable {
            name: variable.name.clone(),
            space: variable.space,
            declared: self.frames(variable.declared).into(),
        };
        self.declarations.get_or_init(|| self.prepared.kernel.variables.iter().map(origin).collect())[variable.index()]
            .clone()
    }

    pub fn race_facts(&self) -> &RaceFacts {
        self.race_facts.get_or_init(|| RaceFacts::of(&self.prepared))
    }

    pub fn ownership(&self) -> &Ownership {
        self.ownership.get_or_init(|| Ownership::of(&self.prepared))
    }

    /// Says so if it cannot.
    pub fn can_check_races(&self, launch: &Launch) -> bool {
        let fits = self.classes.len() <= MOST_ACCESSES;
        if !fits {
            let message =
                format!("races are not looked for in a kernel with more than {MOST_ACCESSES} loads and stores");
            protocol::emit(crate::faults::of_launch(self, launch, Finding::warning(Kind::Unsupported, message)));
        }
        fits
    }

    /// Two vectors of work-items at a time hide latency and halve the checks, unless that makes them less regular.
    pub fn preferred_lanes(&self, geometry: &Geometry) -> u32 {
        // An ESIMD thread brings its own vectors.
        if geometry.sub_group_size == 1 {
            return 1;
        }
        let items: u64 = geometry.global_size().iter().product();
        let gains_from_32 = || {
            let layout = |lanes| Layout { lanes, sub_group_size: lanes, rows: true, whole: true, narrow: true };
            let [narrow, wide] = [16, 32].map(|lanes| compiler::irregularity(&self.prepared, layout(lanes)));
            wide <= narrow && self.prepared.accesses.len() <= MOST_ACCESSES_FOR_32_LANES
        };
        self.lanes.unwrap_or_else(|| match items {
            1 => 1,
            _ if self.prepared.needs.sub_groups => geometry.sub_group_size,
            MANY_ITEMS..
                if (geometry.group_size[0].is_multiple_of(32) || !self.prepared.needs.groups)
                    && *self.gains_from_32.get_or_init(gains_from_32) =>
            {
                32
            }
            _ => 16,
        })
    }

    pub fn has_run(&self) -> bool {
        self.picoseconds_for_an_item.load(Ordering::Relaxed) > 0
    }

    pub fn expected_time(&self, items: u64) -> Duration {
        Duration::from_nanos(self.picoseconds_for_an_item.load(Ordering::Relaxed).saturating_mul(items) / 1000)
    }

    pub fn record_time(&self, time: Duration, items: u64) {
        self.picoseconds_for_an_item
            .store((time.as_nanos() as u64).saturating_mul(1000) / items + 1, Ordering::Relaxed);
        self.variants.lock().time_spent += time;
    }

    /// A variant that assumes less than a launch offers is a little slower, which is cheaper than compiling again
    /// until the kernel has run for a while.
    pub fn code_for(&self, bindings: &Bindings, layout: Layout, items: u64) -> Result<Arc<Code>, compiler::Error> {
        let tracked = |access: &Access| self.may_read_unwritten(access, bindings);
        let tracked_loads = self.memory.tracks_written().then(|| self.prepared.accesses.iter().map(tracked).collect());
        let mut wanted = Variant { layout, tracked_loads };
        let mut variants = self.variants.lock();
        if let Some(exact) = variants.built.iter().find(|code| code.variant == wanted) {
            return Ok(exact.clone());
        }
        let is_hot = variants.built.len() < MOST_VARIANTS
            && (variants.time_spent >= WORTH_COMPILING || variants.built.is_empty() && items >= MANY_ITEMS);
        if !is_hot {
            if let Some(enough) = variants.built.iter().find(|code| code.variant.serves(&wanted)) {
                return Ok(enough.clone());
            }
            wanted.layout.whole = false;
            if !variants.built.is_empty() {
                wanted.tracked_loads.iter_mut().for_each(|loads| loads.fill(true));
            }
        }
        let code = Arc::new(Code::build(&self.prepared, self.key, wanted)?);
        variants.built.push(code.clone());
        variants.time_spent = Duration::ZERO;
        Ok(code)
    }

    fn may_read_unwritten(&self, access: &Access, bindings: &Bindings) -> bool {
        let has_shadow = |root: &Root| match bindings.bound(*root) {
            Bound::Block(block) => bindings.blocks[block].shadow().is_some(),
            Bound::Arguments => false,
            Bound::Local(_) | Bound::Nothing => true,
        };
        access.kind == compiler::AccessKind::Read && access.roots.iter().any(has_shadow)
    }
}

impl Kernel for CpuKernel {
    fn info(&self) -> &KernelInfo {
        &self.info
    }

    fn reach(&self, launch: &Launch) -> Reach {
        let bindings = Bindings::of(self, launch);
        let any = |test: &dyn Fn(&Root) -> bool, does: fn(&Access) -> bool| {
            self.prepared.accesses.iter().any(|access| does(access) && access.roots.iter().any(test))
        };
        let reached = |(number, block): (usize, &Arc<Block>)| {
            let leads_there = |root: &Root| bindings.bound(*root) == Bound::Block(number);
            let (reads, writes) = (any(&leads_there, Access::reads), any(&leads_there, Access::writes));
            Reached { allocation: block.allocation.clone(), reads, writes }
        };
        let is_unknown = |root: &Root| *root == Root::Unknown;
        Reach {
            known: bindings.blocks.iter().enumerate().map(reached).collect(),
            reads_anywhere: any(&is_unknown, Access::reads),
            writes_anywhere: any(&is_unknown, Access::writes),
        }
    }

    fn run(&self, launch: &Launch, tracked: &[u64]) -> Outcome {
        crate::launch::run(self, launch, tracked, &mut protocol::emit)
    }
}
