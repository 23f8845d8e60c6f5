//! What is known of a kernel before an engine compiles it.

use std::sync::{Arc, OnceLock};

use engine::{BuildError, KernelInfo, LocalArray, Source};
use ir::{LocationId, Root, Space, VariableId};
use parking_lot::Mutex;
use passes::inspector::Slicer;
use passes::{Feeders, Gauge, Ownership, Prepared, RaceFacts, Switches};
use protocol::coverage::Point;
use protocol::{Cause, Counters, Frame, Setup};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::compiling::{compiling, from_compiler};
use crate::memory::{Block, Memory, Origin};
use crate::variables::Variables;
use cache::Key;

/// Lifts a kernel again, with its [`ir::SourceView`].
pub type Relift = Box<dyn Fn() -> Option<ir::Kernel> + Send + Sync>;

/// The size of its work-groups, and the logarithm of their number.
type LaunchShape = ([u32; 3], u32);

/// A prepared kernel with the memory of its variables. An engine wraps it with its machine code.
pub struct CoreKernel {
    /// Its code, sites and accesses.
    pub prepared: Prepared,
    /// That of its engine.
    pub memory: Memory,
    /// The memory of each of the kernel's global variables, in their order.
    pub globals: Vec<Arc<Block>>,
    /// Sorted, and without private variables.
    pub roots: Vec<Root>,
    /// What the runtime sees of it.
    pub info: KernelInfo,
    /// Stands for its code. An engine adds its variant and its target.
    pub key: Key,
    variables: Arc<Variables>,
    race_facts: OnceLock<RaceFacts>,
    ownership: OnceLock<Ownership>,
    switches: OnceLock<Switches>,
    slicer: OnceLock<Option<Slicer>>,
    declarations: OnceLock<Vec<Origin>>,
    pub(crate) relift: Option<Relift>,
    /// That of its program, if launches are captured.
    pub(crate) source: Option<Source>,
    /// If coverage is counted: each point that it can run, with its counter.
    pub(crate) points: Option<Vec<(Point, u32)>>,
    /// They are taken at the first launch, if the sink has any.
    pub(crate) counters: OnceLock<Option<Counters>>,
    gauges: OnceLock<Vec<Gauge>>,
    /// For efficiency: how many of each shape it has had, and how many since the last that was sampled.
    pub(crate) launches: Mutex<FxHashMap<LaunchShape, [u64; 2]>>,
    as_written: OnceLock<Option<ir::Kernel>>,
    feeders: OnceLock<Feeders>,
    /// The faults for which a work-item has been retraced. The launcher shows only the first of each.
    pub(crate) retraced: Mutex<FxHashSet<Cause>>,
}

pub(crate) fn frame(at: &ir::Location) -> Frame {
    Frame {
        function: Some(at.function.clone()).filter(|name| !name.is_empty()),
        file: Some(at.file.clone()),
        line: Some(at.line).filter(|line| *line > 0),
        column: Some(at.column).filter(|column| *column > 0),
    }
}

fn frames(kernel: &ir::Kernel, location: Option<LocationId>) -> Vec<Frame> {
    kernel.inlining_chain(location).map(frame).collect()
}

impl CoreKernel {
    /// Of a kernel that comes from no program.
    pub fn from_ir(kernel: ir::Kernel, variables: Arc<Variables>) -> Result<CoreKernel, BuildError> {
        let key = Key::default().with(&kernel.to_string());
        let prepared = compiling(|| passes::prepare(kernel)).flatten().map_err(from_compiler)?;
        CoreKernel::new(prepared, key, variables)
    }

    /// Fails if there is no room for its variables.
    pub fn new(prepared: Prepared, key: Key, variables: Arc<Variables>) -> Result<CoreKernel, BuildError> {
        let kernel = &prepared.kernel;
        let local_array = |variable: &ir::Variable| LocalArray {
            name: variable.name.clone(),
            size: variable.size,
            declared: frames(kernel, variable.declared),
        };
        let info = KernelInfo {
            may_spin: prepared.accesses.iter().any(|access| access.may_spin),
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
        Ok(CoreKernel {
            memory: variables.memory,
            globals: variables.place(&kernel.globals)?,
            roots: prepared.roots(),
            info,
            key,
            variables,
            race_facts: OnceLock::new(),
            ownership: OnceLock::new(),
            switches: OnceLock::new(),
            slicer: OnceLock::new(),
            declarations: OnceLock::new(),
            relift: None,
            source: None,
            points: None,
            counters: OnceLock::new(),
            gauges: OnceLock::new(),
            launches: Mutex::default(),
            as_written: OnceLock::new(),
            feeders: OnceLock::new(),
            retraced: Mutex::default(),
            prepared,
        })
    }

    /// A kernel that was made from this one, and that `name` tells from the others. It tracks no written bytes.
    pub(crate) fn derive(&self, prepared: Prepared, name: &impl std::hash::Hash) -> Result<CoreKernel, BuildError> {
        let derived = CoreKernel::new(prepared, self.key.with(name), self.variables.clone())?;
        Ok(CoreKernel { memory: self.memory.untracked(), ..derived })
    }

    /// The settings and the sink of its engine.
    pub fn setup(&self) -> Setup {
        self.memory.setup
    }

    /// A place in the source and the calls that it was inlined through, from the innermost.
    pub fn frames(&self, location: Option<LocationId>) -> Vec<Frame> {
        frames(&self.prepared.kernel, location)
    }

    /// The user's name for the pointer at an offset in the argument block.
    pub fn pointer_name(&self, offset: u32) -> Option<String> {
        self.prepared.kernel.pointer_names.iter().find(|(at, _)| *at == offset).map(|(_, name)| name.clone())
    }

    /// The variable that a block holds, if this kernel uses it.
    pub fn global_of(&self, block: &Arc<Block>) -> Option<&ir::Global> {
        Some(&self.prepared.kernel.globals[self.globals.iter().position(|own| Arc::ptr_eq(own, block))?])
    }

    /// What to blame for the unwritten bytes of a local or private variable.
    pub fn origin_of(&self, variable: VariableId) -> Origin {
        let origin = |variable: &ir::Variable| Origin::Variable {
            name: variable.name.clone(),
            space: variable.space,
            holds: variable.holds,
            declared: self.frames(variable.declared).into(),
        };
        self.declarations.get_or_init(|| self.prepared.kernel.variables.iter().map(origin).collect())[variable.index()]
            .clone()
    }

    /// The kernel with the source's types and variables, if it has debug information. It is lifted at the first use.
    pub(crate) fn as_written(&self) -> Option<(&ir::Kernel, &ir::SourceView)> {
        let relift = self.relift.as_ref().filter(|_| !self.prepared.kernel.locations.is_empty())?;
        let kernel = self.as_written.get_or_init(relift).as_ref()?;
        Some((kernel, kernel.source_view.as_ref()?))
    }

    pub(crate) fn gauges(&self) -> &[Gauge] {
        self.gauges.get_or_init(|| passes::gauges(&self.prepared))
    }

    pub(crate) fn feeders(&self) -> &Feeders {
        self.feeders.get_or_init(|| Feeders::of(&self.prepared))
    }

    /// Which local accesses can meet between two barriers. It is worked out at the first use.
    pub fn race_facts(&self) -> &RaceFacts {
        self.race_facts.get_or_init(|| RaceFacts::of(&self.prepared))
    }

    pub(crate) fn switches(&self) -> &Switches {
        self.switches.get_or_init(|| Switches::of(&self.prepared))
    }

    /// What proves that addresses belong to one work-item. It is worked out at the first use.
    pub fn ownership(&self) -> &Ownership {
        self.ownership.get_or_init(|| Ownership::of(&self.prepared))
    }

    /// What makes its slices, if it can have any. It is worked out at the first use.
    pub(crate) fn slicer(&self) -> Option<&Slicer> {
        self.slicer.get_or_init(|| Slicer::of(&self.prepared)).as_ref()
    }
}
