//! Runs checked kernels on an NVIDIA GPU.
//!
//! Addresses, and the memory that the host can see, are those of [`engine_shared::memory`], so the checks on the host
//! are the CPU engine's. Device memory is `resident` on the GPU, shared memory gets there by `migration`, and the GPU
//! reaches the rest through the bus. A work-item is a thread, a work-group a block, and a sub-group a run of a warp's
//! lanes.
//!
//! A kernel cannot call back as it does on the CPU, so it judges its accesses itself, against tables that a `launch`
//! gives it. It counts its faults on the device, and [`engine_shared::faults`] explains them when the launch ends. A
//! test that the `proofs` show to be needless for the launch's arguments is left out of its code.
//!
//! Work-items really run at once, so where a race decides what a kernel does, the findings can differ between runs.
//! Where the GPU has no room for a shadow or for cells, or the device's detector cannot follow a chain of releases, the
//! launch goes on and says so as `unsupported`.

mod cuda;
mod kernel;
mod launch;
mod migration;
mod proofs;
mod resident;
mod run;
mod transfer;

use std::ops::Range;
use std::sync::Arc;

use codegen_ptx::{Target, Variant};
use cuda::Gpu;
use engine::{
    Allocation, BuildError, Contents, ContextId, Engine, Former, HostAccess, MemoryKind, Migration, OutOfMemory, Place,
    Program, Request, Source,
};
use engine_shared::CoreKernel;
use engine_shared::compiling::{compiling, from_compiler};
use engine_shared::memory::{Block, Memory};
use engine_shared::program::{CoreProgram, Variables};
use kernel::CudaKernel;
use protocol::{HostStack, Setup};
use resident::Resident;

/// Why this engine cannot run here, in a few words.
pub fn refusal() -> Option<String> {
    cuda::Device::find().err()
}

/// A program whose kernels are compiled to PTX when they are asked for, in two extreme variants. That needs no GPU, so
/// the dumps can be shown to NVIDIA's assembler anywhere.
pub fn rehearsal(source: Source, setup: Setup) -> Result<Arc<dyn Program>, BuildError> {
    let compile = |core: CoreKernel| {
        let size = core.info.required_sub_group_size.unwrap_or(16);
        for (variant, target) in [
            (Variant::general(&core.prepared, size), Target::OLDEST),
            (Variant::special(&core.prepared, size), Target::NEWEST),
        ] {
            let compiled = compiling(|| codegen_ptx::compile(&core.prepared, &variant, target)).flatten();
            compiled.map_err(from_compiler)?;
        }
        Ok(Arc::new(CudaKernel::new(core)) as _)
    };
    Ok(Arc::new(CoreProgram::build(source, Variables::new(Memory::new(setup).untracked(), ContextId(0), 0), compile)?))
}

/// The engine for the first GPU that `CUDA_VISIBLE_DEVICES` leaves. That is opened at its first use.
pub struct CudaEngine {
    memory: Memory,
}

impl CudaEngine {
    /// An engine that follows those settings, and whose kernels report to that sink.
    pub fn new(setup: Setup) -> CudaEngine {
        CudaEngine { memory: Memory::new(setup) }
    }

    /// A kernel for the first device, from verified `ir` in place of a program.
    pub fn load(&self, kernel: ir::Kernel, context: ContextId) -> Result<Arc<dyn engine::Kernel>, BuildError> {
        Ok(Arc::new(CudaKernel::new(CoreKernel::from_ir(kernel, Variables::new(self.memory, context, 0))?)))
    }

    /// Gives the GPU its side of the block that `allocate` makes.
    fn place(
        &self,
        kind: MemoryKind,
        allocate: impl FnOnce(Memory) -> Result<Arc<Block>, OutOfMemory>,
    ) -> Result<Arc<Allocation>, OutOfMemory> {
        if kind.host_can_access() {
            let block = allocate(self.memory)?;
            migration::enrol(&block, self.memory);
            return Ok(block.allocation.clone());
        }
        // Its shadow is on the GPU too.
        let block = allocate(self.memory.untracked())?;
        let place = || Gpu::with(|gpu| Resident::of(gpu, &block, self.memory));
        let placed = place().inspect_err(|_| launch::make_room(self.memory)).or_else(|_| place());
        match placed.inspect_err(|_| migration::make_room()).or_else(|_| place()) {
            Ok(_) => Ok(block.allocation.clone()),
            Err(error) => {
                self.complain(if error.is_out_of_memory() { Ok(()) } else { Err(error) }, "an allocation");
                self.memory.free(&block.allocation, HostStack::default());
                Err(OutOfMemory(block.allocation.size()))
            }
        }
    }

    /// The engine's interface has no errors but a lack of memory, so the others become findings.
    fn complain(&self, result: Result<(), cuda::Error>, doing: &str) {
        if let Err(error) = result {
            self.memory.setup.sink.emit(error.finding(doing));
        }
    }
}

impl Engine for CudaEngine {
    fn allocate(&self, request: Request) -> Result<Arc<Allocation>, OutOfMemory> {
        self.place(request.kind, |memory| memory.allocate(request, None))
    }

    fn free(&self, allocation: &Allocation, stack: HostStack) {
        migration::forget(allocation);
        self.memory.free(allocation, stack);
    }

    fn locate(&self, address: u64) -> Option<Arc<Allocation>> {
        self.memory.find(address).map(|block| block.allocation.clone())
    }

    fn set_host_access(&self, allocation: &Allocation, access: HostAccess) {
        match migration::find(allocation) {
            Some(movable) => movable.set_host_access(access),
            None => self.memory.set_host_access(allocation, access),
        }
    }

    fn migration(&self) -> Option<&dyn Migration> {
        Some(&migration::SharedMemory)
    }

    fn copy(&self, to: Place, from: Place, bytes: u64) {
        self.complain(transfer::copy(self.memory, to, from, bytes), "a copy");
    }

    fn download(&self, to: Place, from: Place, bytes: u64, unwritten: &mut dyn FnMut(Range<u64>)) {
        self.complain(transfer::copy_to_host(self.memory, to, from, bytes, unwritten), "a copy");
    }

    fn fill(&self, to: Place, pattern: &[u8], bytes: u64) {
        self.complain(transfer::fill(self.memory, to, pattern, bytes), "a fill");
    }

    fn mark_unwritten(&self, allocation: &Allocation, offset: u64, bytes: u64) {
        self.complain(transfer::mark_unwritten(self.memory, allocation, offset, bytes), "marking memory as unwritten");
    }

    fn save(&self, allocation: &Allocation, offsets: Range<u64>, contents: &mut Contents) {
        self.complain(transfer::save(self.memory, allocation, offsets, contents), "a capture");
    }

    fn allocate_again(&self, request: Request, former: Former) -> Result<Arc<Allocation>, OutOfMemory> {
        match former.freed {
            Some(_) => Ok(self.memory.allocate_again(request, former)?.allocation.clone()),
            None => self.place(request.kind, |memory| memory.allocate_again(request, former)),
        }
    }

    fn restore(&self, allocation: &Allocation, contents: &Contents) {
        self.complain(transfer::restore(self.memory, allocation, contents), "a replay");
    }

    fn build(&self, source: Source, context: ContextId, device: u32) -> Result<Arc<dyn Program>, BuildError> {
        let variables = Variables::new(self.memory, context, device);
        Ok(Arc::new(CoreProgram::build(source, variables, |core| Ok(Arc::new(CudaKernel::new(core))))?))
    }

    fn interrupt(&self, reason: &str) -> bool {
        launch::interrupt(reason)
    }
}
