//! Runs checked kernels on the host's cores.
//!
//! A kernel is compiled to vector code in which a *gang* of up to 32 work-items shares each instruction. That code does
//! what is plainly right by itself. Each access has a *window*, the bytes that it may touch unasked, and everything
//! else is a *site call* to a `worker`: faults, watched accesses, unwritten bytes, atomics, barriers, printing. So a
//! check is switched on for an access by closing its window, and a launch without faults or watched accesses hardly
//! leaves compiled code.
//!
//! A `launch` takes these steps:
//!
//! 1. It rules out what races it can. The other accesses are watched for a `race`.
//! 2. `tiling` deals its work-items out to groups and gangs, `kernel` chooses or compiles a variant for that, and `run`
//!    decides how many threads take part.
//! 3. On each thread of the `pool`, workers run groups and tally their faults.
//! 4. [`engine_shared::faults`] explains the tally.
//!
//! A faulty access is skipped, and a faulty load gives zeros. Since every access passes a window or a worker, no kernel
//! can reach the checker's own memory, even with all checks off.
//!
//! Only what a launch does is judged: a fault on a path that its inputs do not take is not found. One launch runs at a
//! time in a process, so a kernel that waits for another is given up, as is one that has come to a `stall`.

mod code;
mod combine;
mod effort;
mod execute;
mod fiber;
mod kernel;
mod launch;
mod marks;
mod pool;
mod race;
mod run;
mod slices;
mod stall;
#[cfg(test)]
mod tests;
mod tiling;
mod worker;

use std::ops::Range;
use std::sync::Arc;

use engine::{
    Allocation, BuildError, Contents, ContextId, Engine, Former, HostAccess, OutOfMemory, Place, Program, Request,
    Source,
};
use engine_shared::CoreKernel;
use engine_shared::memory::Memory;
use engine_shared::program::{CoreProgram, Variables};
use kernel::CpuKernel;
use protocol::{HostStack, Setup};
use sys::sharing::SharedFile;

/// The engine that needs no GPU.
pub struct CpuEngine {
    memory: Memory,
}

impl CpuEngine {
    /// An engine that follows those settings, and whose kernels report to that sink.
    pub fn new(setup: Setup) -> CpuEngine {
        CpuEngine { memory: Memory::new(setup) }
    }

    /// A kernel for the first device, from verified `ir` in place of a program.
    pub fn load(&self, kernel: ir::Kernel, context: ContextId) -> Result<Arc<dyn engine::Kernel>, BuildError> {
        Ok(Arc::new(CpuKernel::new(CoreKernel::from_ir(kernel, Variables::new(self.memory, context, 0))?)))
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

    fn download(&self, to: Place, from: Place, bytes: u64, unwritten: &mut dyn FnMut(Range<u64>)) {
        self.memory.download(to, from, bytes, unwritten);
    }

    fn fill(&self, to: Place, pattern: &[u8], bytes: u64) {
        self.memory.fill(to, pattern, bytes);
    }

    fn mark_unwritten(&self, allocation: &Allocation, offset: u64, bytes: u64) {
        self.memory.mark_unwritten(allocation, offset as usize, bytes as usize);
    }

    fn has_root_groups(&self) -> bool {
        true
    }

    fn can_share(&self) -> bool {
        true
    }

    fn share(&self, allocation: &Allocation, file: &SharedFile, keeps_bytes: bool) -> std::io::Result<()> {
        self.memory.share(allocation, file, keeps_bytes)
    }

    fn save(&self, allocation: &Allocation, offsets: Range<u64>, contents: &mut Contents) {
        self.memory.live_block(allocation).inspect(|block| block.save(offsets, contents));
    }

    fn allocate_again(&self, request: Request, former: Former) -> Result<Arc<Allocation>, OutOfMemory> {
        Ok(self.memory.allocate_again(request, former)?.allocation.clone())
    }

    fn restore(&self, allocation: &Allocation, contents: &Contents) {
        self.memory.live_block(allocation).inspect(|block| block.restore(contents));
    }

    fn build(&self, source: Source, context: ContextId, device: u32) -> Result<Arc<dyn Program>, BuildError> {
        let variables = Variables::new(self.memory, context, device);
        Ok(Arc::new(CoreProgram::build(source, variables, |core| Ok(Arc::new(CpuKernel::new(core))))?))
    }

    fn interrupt(&self, reason: &str) -> bool {
        run::interrupt(reason)
    }
}
