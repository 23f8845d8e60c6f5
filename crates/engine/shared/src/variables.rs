//! The memory of a program's variables.

use std::sync::Arc;

use engine::{BuildError, ContextId, MemoryKind, OutOfMemory, Request};
use ir::Global;
use parking_lot::Mutex;
use protocol::{Blame, HostStack};
use rustc_hash::FxHashMap;

use crate::memory::{Block, Memory};

/// A program's global and constant variables, by key. They are freed when the program and its kernels are gone.
pub struct Variables {
    /// Where they are allocated.
    pub memory: Memory,
    context: ContextId,
    device: u32,
    blocks: Mutex<FxHashMap<String, Arc<Block>>>,
}

impl Variables {
    /// None has memory until a kernel that uses it is made.
    pub fn new(memory: Memory, context: ContextId, device: u32) -> Arc<Variables> {
        Arc::new(Variables { memory, context, device, blocks: Mutex::default() })
    }

    /// The size of those that kernels may write, among the ones that have their memory so far.
    pub(crate) fn writable_bytes(&self) -> u64 {
        let blocks = self.blocks.lock();
        blocks.values().filter(|block| !block.allocation.request.read_only).map(|block| block.allocation.size()).sum()
    }

    /// As [`Program::adopt_variable`](engine::Program::adopt_variable).
    pub(crate) fn adopt(&self, key: &str, allocation: &engine::Allocation) {
        self.blocks.lock().extend(self.memory.live_block(allocation).map(|block| (key.to_owned(), block)));
    }

    /// The memory of each of `globals`. Those that are new get their initial values.
    pub fn place(&self, globals: &[Global]) -> Result<Vec<Arc<Block>>, BuildError> {
        let mut known = self.blocks.lock();
        let new: Vec<&Global> = globals.iter().filter(|global| !known.contains_key(&global.key)).collect();
        for global in &new {
            let request = Request {
                kind: MemoryKind::Variable,
                size: global.size,
                align: global.align.into(),
                context: self.context,
                device: Some(self.device),
                read_only: global.read_only,
                stack: HostStack::default(),
            };
            let block = self.memory.allocate(request, global.name.clone()).map_err(|error| self.no_room(error))?;
            block.data().slice(0, global.initial.len()).copy_from_slice(&global.initial);
            block.mark_written(0, block.data().len());
            known.insert(global.key.clone(), block);
        }
        for global in new {
            let data = known[&global.key].data();
            for relocation in &global.relocations {
                let address = known[&globals[relocation.pointee.index()].key].allocation.address;
                data.write(
                    relocation.offset as usize,
                    data.read::<u64>(relocation.offset as usize).wrapping_add(address),
                );
            }
        }
        Ok(globals.iter().map(|global| known[&global.key].clone()).collect())
    }

    /// The program is to blame only if the device would have no room either.
    fn no_room(&self, OutOfMemory(size): OutOfMemory) -> BuildError {
        let most = self.memory.setup.settings.limits.largest_allocation;
        if size > most {
            Blame::Limit.error(format!("a variable has {size} bytes, but the device allows {most}"))
        } else {
            Blame::Gap.error(format!("gpugrind has no room for a variable of {size} bytes"))
        }
    }
}

impl Drop for Variables {
    fn drop(&mut self) {
        self.blocks.get_mut().values().for_each(|block| self.memory.free(&block.allocation, HostStack::default()));
    }
}
