//! A kernel, and the choice among its compiled variants.

use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use cache::Key;
use codegen_cpu::{Layout, Variant};
use engine::{Geometry, Launch};
use engine_shared::CoreKernel;
use engine_shared::bindings::{Bindings, Bound};
use engine_shared::compiling::from_compiler;
use engine_shared::inspection::Inspectors;
use engine_shared::verdicts::Verdicts;
use engine_shared::watch::Watches;
use ir::{Access, Root};
use parking_lot::Mutex;
use protocol::{Checks, Finding, GroupOrder, Kind};
use rustc_hash::FxHashMap;

use crate::code::Code;
use crate::effort::{self, Demand, MANY_ITEMS, Progress};
use crate::race::{Class, MOST_ACCESSES};
use crate::tiling::Tiling;

/// A launch is worth a variant of its own once the kernel has run for as long as compiling takes.
const WORTH_COMPILING: Duration = Duration::from_millis(30);
/// A longer kernel would spill more than it gains, and take longer to compile.
const MOST_ACCESSES_FOR_32_LANES: usize = 32;
const MOST_VARIANTS: usize = 8;
/// Then all are forgotten.
const MOST_PROOFS: usize = 16;
/// Watching a launch that is smaller and shorter than these costs less than proving that it is needless.
const FEWEST_ITEMS_FOR_PROOF: u64 = 4096;
const TIME_OF_A_PROOF: Duration = Duration::from_micros(30);

pub struct CpuKernel {
    core: CoreKernel,
    /// By access. In a kernel with a compare-exchange each follows once more as a read, which is all that a failed one
    /// is.
    pub classes: Vec<Class>,
    /// Overrides the choice of how many work-items share a vector.
    pub lanes: Option<u32>,
    pub group_order: GroupOrder,
    gains_from_32: OnceLock<bool>,
    variants: Mutex<Variants>,
    /// In the last launch. Zero before the first.
    picoseconds_for_an_item: AtomicU64,
    pub watching: Mutex<Watching>,
    /// What proofs have left of recent launches, by their range and arguments.
    proofs: Mutex<FxHashMap<Key, Watches>>,
    pub verdicts: Verdicts,
    pub inspectors: Mutex<Inspectors<CpuKernel>>,
}

/// What its launches under the race detector have taken.
#[derive(Clone, Copy, Default)]
pub struct Watching {
    pub in_all: Duration,
    /// The last one's time and work-items.
    pub last: Option<(Duration, u64)>,
}

#[derive(Default)]
struct Variants {
    built: Vec<Arc<Code>>,
    /// Since the last one was tuned.
    time_spent: Duration,
}

fn classes(accesses: &[Access]) -> Vec<Class> {
    let class = |access: &Access| Class { writes: access.writes(), atomic: access.atomic_scope() };
    let may_fail = |access: &Access| {
        matches!(access.kind, ir::AccessKind::Atomic { kind: ir::AtomicKind::CompareExchange(_), .. })
    };
    let failures = if accesses.iter().any(may_fail) { accesses } else { &[] };
    accesses.iter().map(class).chain(failures.iter().map(|access| Class { writes: false, ..class(access) })).collect()
}

impl Deref for CpuKernel {
    type Target = CoreKernel;

    #[inline]
    fn deref(&self) -> &CoreKernel {
        &self.core
    }
}

impl CpuKernel {
    pub fn new(core: CoreKernel) -> CpuKernel {
        CpuKernel {
            classes: classes(&core.prepared.accesses),
            lanes: core.setup().settings.lanes,
            group_order: core.setup().settings.group_order,
            gains_from_32: OnceLock::new(),
            variants: Mutex::default(),
            picoseconds_for_an_item: AtomicU64::new(0),
            watching: Mutex::default(),
            proofs: Mutex::default(),
            verdicts: Verdicts::default(),
            inspectors: Mutex::default(),
            core,
        }
    }

    /// What has to be watched for races, after the proofs that the launch is worth.
    pub fn unproven(&self, launch: &Launch, bindings: &Bindings) -> Watches {
        let items: u64 = launch.geometry.global_size().iter().product();
        if !(launch.checks.races && items > 1 && self.can_check_races(launch)) {
            return Watches::none(self, bindings);
        }
        let is_long = |(time, before): (Duration, u64)| time.mul_f64(items as f64 / before as f64) > TIME_OF_A_PROOF;
        let watched = self.watching.lock().last;
        let proves = items >= FEWEST_ITEMS_FOR_PROOF
            || watched.map_or_else(|| !self.has_run() || self.expected_time(items) > TIME_OF_A_PROOF, is_long);
        if !proves {
            return Watches::of(self, bindings, &launch.geometry, false);
        }
        let allocations = Vec::from_iter(bindings.blocks.iter().map(|block| block.allocation.id));
        let (premises, mut proofs) =
            (Key::default().with(&(&bindings.arguments, launch.geometry, allocations)), self.proofs.lock());
        if proofs.len() == MOST_PROOFS && !proofs.contains_key(&premises) {
            proofs.clear();
        }
        proofs.entry(premises).or_insert_with(|| Watches::of(self, bindings, &launch.geometry, true)).clone()
    }

    /// Says so if it cannot.
    fn can_check_races(&self, launch: &Launch) -> bool {
        let fits = self.classes.len() <= MOST_ACCESSES;
        if !fits {
            let message =
                format!("races are not looked for in a kernel with more than {MOST_ACCESSES} loads and stores");
            self.setup().sink.emit(engine_shared::faults::of_launch(
                self,
                launch,
                Finding::warning(Kind::Unsupported, message),
            ));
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
            let layout = |lanes| Layout {
                lanes,
                sub_group_size: lanes,
                full_sub_groups: false,
                rows: true,
                whole: true,
                narrow: true,
            };
            let [narrow, wide] = [16, 32].map(|lanes| codegen_cpu::irregularity(&self.prepared, layout(lanes)));
            wide <= narrow
                && self.prepared.accesses.iter().filter(|it| !it.is_witness).count() <= MOST_ACCESSES_FOR_32_LANES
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

    /// A launch in which quick code `was_replaced` says nothing of the code that runs from now on.
    pub fn record_time(&self, time: Duration, items: u64, was_replaced: bool) {
        self.picoseconds_for_an_item
            .store((time.as_nanos() as u64).saturating_mul(1000) / items + 1, Ordering::Relaxed);
        let mut variants = self.variants.lock();
        variants.time_spent = if was_replaced { Duration::ZERO } else { variants.time_spent + time };
    }

    /// A variant that assumes less than a launch offers is a little slower, which is cheaper than compiling again
    /// until the kernel has run for a while.
    pub fn code_for(&self, bindings: &Bindings, tiling: &Tiling, checks: Checks) -> Result<Arc<Code>, passes::Error> {
        let (layout, items, groups) = (tiling.layout, tiling.items(), tiling.groups());
        let tracked = |access: &Access| self.may_read_unwritten(access, bindings);
        let tracked_loads = self.memory.tracks_written().then(|| self.prepared.accesses.iter().map(tracked).collect());
        let mut wanted = Variant { layout, checks, tracked_loads };
        let mut variants = self.variants.lock();
        if let Some(exact) = variants.built.iter().find(|code| code.variant == wanted) {
            return Ok(exact.clone());
        }
        let patience = variants.built.iter().filter_map(|code| effort::patience(code.tuning_time)).max();
        let is_hot = variants.built.len() < MOST_VARIANTS && variants.time_spent >= patience.unwrap_or(WORTH_COMPILING);
        if !is_hot && (items < MANY_ITEMS || !variants.built.is_empty()) {
            if let Some(enough) = variants.built.iter().find(|code| code.variant.serves(&wanted)) {
                return Ok(enough.clone());
            }
            wanted.layout.whole = false;
            if !variants.built.is_empty() {
                wanted.tracked_loads.iter_mut().for_each(|loads| loads.fill(true));
            }
        }
        let code =
            Arc::new(Code::build(self, wanted, if is_hot { Demand::Hot } else { Demand::Launch { items, groups } })?);
        variants.built.push(code.clone());
        if !code.is_quick() {
            variants.time_spent = Duration::ZERO;
        }
        Ok(code)
    }

    /// Tunes the quick code of a running launch, if that is now worth it. The other threads go on meanwhile.
    pub fn consider_tuning(&self, code: &Code, launch: &Launch, elapsed: Duration, [groups_done, groups]: [u64; 2]) {
        let progress = Progress { before: self.variants.lock().time_spent, elapsed, groups_done, groups };
        if effort::repays_tuning(self.setup().settings, code.tuning_time, progress)
            && let Err(error) = code.tune(self)
        {
            self.setup().sink.emit(engine_shared::faults::of_launch(self, launch, from_compiler(error).into()));
        }
    }

    fn may_read_unwritten(&self, access: &Access, bindings: &Bindings) -> bool {
        let has_shadow = |root: &Root| match bindings.bound(*root) {
            Bound::Block(block) => bindings.blocks[block].shadow().is_some(),
            Bound::Arguments => false,
            Bound::Local(_) | Bound::Nothing => true,
        };
        access.kind == ir::AccessKind::Read && access.roots.iter().any(has_shadow)
    }
}
