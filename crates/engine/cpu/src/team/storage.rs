//! A team's stacks, private memory and local memory. Mappings are kept for later launches.

use std::io;

use engine_shared::mapping::{Bytes, Mapping, PAGE};
use parking_lot::Mutex;

use crate::launch::Run;

const STACK_BYTES: usize = 8 << 20;
/// The private memory of a gang's calls, in all lanes together.
const CALL_BYTES: usize = 32 << 20;

static SPARE: Mutex<Vec<Mapping>> = Mutex::new(Vec::new());

pub struct Storage {
    mapping: Option<Mapping>,
    gangs: usize,
    private_bytes: usize,
    local_bytes: usize,
}

impl Storage {
    pub fn take(run: &Run, gangs: usize) -> io::Result<Storage> {
        let prepared = &run.kernel.prepared;
        let entry = prepared.frames[0].bytes as usize * run.tiling.layout.lanes as usize;
        let private_bytes = (entry + if prepared.frames.len() > 1 { CALL_BYTES } else { 0 }).next_multiple_of(64);
        let local_bytes = run.bindings.local_bytes;
        let length = (gangs * (STACK_BYTES + 2 * private_bytes) + 2 * local_bytes).next_multiple_of(PAGE);
        let spare = SPARE.lock().pop().filter(|spare| spare.len() >= length);
        let mapping = spare.map_or_else(|| Mapping::private(length.next_power_of_two()), Ok)?;
        Ok(Storage { mapping: Some(mapping), gangs, private_bytes, local_bytes })
    }

    fn bytes(&self, start: usize, length: usize) -> Bytes {
        self.mapping.as_ref().map_or(Bytes::default(), |mapping| mapping.bytes(start..start + length))
    }

    /// Stacks end at different offsets in their pages, so that their tops do not compete for cache sets.
    pub fn stack(&self, gang: usize) -> Bytes {
        self.bytes(gang * STACK_BYTES, STACK_BYTES - gang % 64 * 9 * 64)
    }

    /// The data and its shadow.
    pub fn private(&self, gang: usize) -> [Bytes; 2] {
        [0, 1].map(|part| {
            self.bytes(self.gangs * STACK_BYTES + (2 * gang + part) * self.private_bytes, self.private_bytes)
        })
    }

    /// The data and its shadow.
    pub fn local(&self) -> [Bytes; 2] {
        let start = self.gangs * (STACK_BYTES + 2 * self.private_bytes);
        [0, 1].map(|part| self.bytes(start + part * self.local_bytes, self.local_bytes))
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        SPARE.lock().extend(self.mapping.take());
    }
}
