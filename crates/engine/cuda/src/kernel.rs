//! A kernel, and its variants on the GPU.

use std::time::Duration;

use cache::Key;
use codegen_ptx::Variant;
use engine_shared::CoreKernel;
use engine_shared::compiling::{compiling, from_compiler};
use engine_shared::inspection::Inspectors;
use engine_shared::verdicts::Verdicts;
use ir::Site;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cuda::{Buffer, Error, Gpu, Module, Result, Span};
use crate::proofs::Proofs;

/// A launch of this many work-items is worth a variant of its own, and so is any after the kernel has run this long.
const MANY_ITEMS: u64 = 1 << 16;
const WORTH_COMPILING: Duration = Duration::from_millis(200);
/// Shared memory is moved to the GPU for a launch of this many work-items, or after one that has taken this long.
const ENOUGH_TO_MOVE: (u64, Duration) = (1 << 12, Duration::from_micros(300));
const MOST_VARIANTS: usize = 12;
/// Then all are forgotten.
const MOST_PREMISES: usize = 1 << 12;

pub struct CudaKernel {
    pub core: CoreKernel,
    pub history: Mutex<History>,
    pub verdicts: Verdicts,
}

#[derive(Default)]
pub struct History {
    pub codes: Vec<Code>,
    pub time_spent: Duration,
    pub last_time: Duration,
    /// Those of the last launch, which the next one often repeats.
    pub proofs: Option<Proofs>,
    pub inspectors: Inspectors<CudaKernel>,
    /// Of variants without local shadows: whether they may store unwritten bits there.
    pub carries_to_local: FxHashMap<Variant, bool>,
    /// The premises of launches that have read nothing unwritten from local memory.
    only_written: FxHashSet<Key>,
}

/// One variant, loaded.
pub struct Code {
    pub variant: Variant,
    pub module: Module,
    pub sites: Vec<Site>,
    pub barriers_may_diverge: bool,
    /// What the GPU has of these two, so that a launch which repeats the last one copies nothing.
    state: Vec<u8>,
    tables: Vec<u8>,
    tables_buffer: Option<Buffer>,
}

impl CudaKernel {
    pub fn new(core: CoreKernel) -> CudaKernel {
        CudaKernel { core, history: Mutex::default(), verdicts: Verdicts::default() }
    }
}

impl History {
    pub fn is_worth_specialising(&self, items: u64) -> bool {
        items >= MANY_ITEMS || self.time_spent >= WORTH_COMPILING
    }

    pub fn is_worth_moving_memory(&self, items: u64) -> bool {
        items >= ENOUGH_TO_MOVE.0 || self.last_time >= ENOUGH_TO_MOVE.1
    }

    pub fn has_read_only_written(&self, premises: Key) -> bool {
        self.only_written.contains(&premises)
    }

    pub fn note_only_written(&mut self, premises: Key) {
        if self.only_written.len() == MOST_PREMISES {
            self.only_written.clear();
        }
        self.only_written.insert(premises);
    }

    pub fn has_room_for(&self, variants: usize) -> bool {
        self.codes.len() + variants <= MOST_VARIANTS
    }

    /// The position of the variant that `describe` gives. It is told whether to assume as much as it likes.
    pub fn code_for(&mut self, gpu: Gpu, kernel: &CoreKernel, describe: impl Fn(bool) -> Variant) -> Result<usize> {
        let find = |wanted: &Variant| self.codes.iter().position(|code| code.variant == *wanted);
        let mut wanted = describe(true);
        if !self.has_room_for(1) && find(&wanted).is_none() {
            wanted = describe(false);
        }
        if let Some(known) = find(&wanted) {
            return Ok(known);
        }
        self.codes.push(Code::build(gpu, kernel, wanted)?);
        Ok(self.codes.len() - 1)
    }
}

impl Code {
    fn build(gpu: Gpu, kernel: &CoreKernel, variant: Variant) -> Result<Code> {
        let target = gpu.device.target;
        let compile = || {
            let key = kernel.key.with(&(&variant, target));
            let compiled = cache::get_or_make(kernel.setup().settings, key, || {
                codegen_ptx::compile(&kernel.prepared, &variant, target)
            });
            let compiled = compiled.map_err(from_compiler)?;
            Ok::<_, Error>((Gpu::with(|gpu| Module::load(gpu, &compiled.ptx))?, compiled))
        };
        let compilation = protocol::Compilation::Kernel(kernel.info.name.clone());
        let (module, codegen_ptx::Compiled { sites, barriers_may_diverge, .. }) =
            kernel.setup().while_compiling(compilation, || compiling(compile)).map_err(from_compiler)??;
        let (state, tables) = Default::default();
        Ok(Code { variant, module, sites, barriers_may_diverge, state, tables, tables_buffer: None })
    }

    pub fn set_state(&mut self, gpu: Gpu, state: Vec<u8>) -> Result<()> {
        if state != self.state {
            self.module.state.write(gpu, &state)?;
            self.state = state;
        }
        Ok(())
    }

    /// Room for the tables, which hold their own addresses.
    pub fn room_for_tables(&mut self, gpu: Gpu, bytes: u64) -> Result<Span> {
        let (span, is_new) = Buffer::grow(&mut self.tables_buffer, gpu, bytes)?;
        if is_new {
            self.tables.clear();
        }
        Ok(span)
    }

    pub fn set_tables(&mut self, gpu: Gpu, room: Span, tables: Vec<u8>) -> Result<()> {
        if tables != self.tables {
            room.write(gpu, &tables)?;
            self.tables = tables;
        }
        Ok(())
    }
}
