//! A team's stacks, private memory and local memory. Mappings are kept for later launches.

use std::io;

use parking_lot::Mutex;
use sys::mapping::{Bytes, Mapping, PAGE};
use sys::stack::Stacks;

use crate::launch::Run;

/// The private memory of a gang's calls, in all lanes together.
const CALL_BYTES: usize = 32 << 20;

static SPARE: Mutex<Vec<Mapping>> = Mutex::new(Vec::new());

pub struct Storage {
    stacks: Stacks,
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
        let length = (2 * (gangs * private_bytes + local_bytes)).max(PAGE);
        let spare = SPARE.lock().pop().filter(|spare| spare.len() >= length);
        let mapping = spare.map_or_else(|| Mapping::private(length.next_power_of_two()), Ok)?;
        Ok(Storage { stacks: Stacks::take(gangs)?, mapping: Some(mapping), gangs, private_bytes, local_bytes })
    }

    fn bytes(&self, start: usize, length: usize) -> Bytes {
        self.mapping.as_ref().map_or(Bytes::default(), |mapping| mapping.bytes(start..start + length))
    }

    pub fn stack(&self, gang: usize) -> Bytes {
        self.stacks.get(gang)
    }

    /// The data and its shadow.
    pub fn private(&self, gang: usize) -> [Bytes; 2] {
        [0, 1].map(|part| self.bytes((2 * gang + part) * self.private_bytes, self.private_bytes))
    }

    /// The data and its shadow.
    pub fn local(&self) -> [Bytes; 2] {
        let start = self.gangs * 2 * self.private_bytes;
        [0, 1].map(|part| self.bytes(start + part * self.local_bytes, self.local_bytes))
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        SPARE.lock().extend(self.mapping.take());
    }
}
