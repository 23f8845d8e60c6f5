//! Runs checked kernels on the host's cores.
//!
//! Compiled code does what is plainly right by itself, and hands everything else to a [`worker`]: faults, watched
//! accesses, atomics, barriers. Findings are tallied there and explained in [`engine_shared::faults`] when the launch ends.

mod code;
mod combine;
mod fiber;
mod kernel;
mod launch;
mod pool;
mod race;
mod run;
#[cfg(test)]
mod tests;
mod tiling;
mod worker;

use std::sync::Arc;

use engine::{Allocation, BuildError, ContextId, Engine, HostAccess, OutOfMemory, Place, Program, Request, Source};
use engine_shared::memory::Memory;
use engine_shared::program::{CoreProgram, Variables};
use kernel::CpuKernel;
use protocol::{HostStack, Setup};

pub struct CpuEngine {
    memory: Memory,
}

impl CpuEngine {
    /// An engine that follows those settings, and whose kernels report to that sink.
    pub fn new(setup: Setup) -> CpuEngine {
        CpuEngine { memory: Memory::new(setup) }
    }
}

impl Engine for CpuEngine {
    fn allocate(&self, request: Request) -> Result<Arc<Allocation>, OutOfMemory> {
        Ok(self.memory.allocate(request, None)?.allocation.clone())
    }

    fn free(&self, allocation: &Allocation, stack: HostStack) {
        self.memory.free(allocation, stack);
    }

    fn locate(&self, address: u64) -> Option<Arc<Allocation>> {
        self.memory.find(address).map(|block| block.allocation.clone())
    }

    fn set_host_access(&self, allocation: &Allocation, access: HostAccess) {
        self.memory.set_host_access(allocation, access);
    }

    fn copy(&self, to: Place, from: Place, bytes: u64) {
        self.memory.copy(to, from, bytes);
    }

    fn fill(&self, to: Place, pattern: &[u8], bytes: u64) {
        self.memory.fill(to, pattern, bytes);
    }

    fn mark_unwritten(&self, allocation: &Allocation, offset: u64, bytes: u64) {
        self.memory.mark_unwritten(allocation, offset as usize, bytes as usize);
    }

    fn build(&self, source: Source, context: ContextId, device: u32) -> Result<Arc<dyn Program>, BuildError> {
        let variables = Variables::new(self.memory, context, device);
        Ok(Arc::new(CoreProgram::build(source, variables, |core| Ok(Arc::new(CpuKernel::new(core))))?))
    }

    fn interrupt(&self, reason: &str) -> bool {
        run::interrupt(reason)
    }
}
