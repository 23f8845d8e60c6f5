//! A worker's stacks, private memory and local memory. Mappings are kept for later launches.

use std::io;

use codegen_cpu::abi::LOCAL_MARGIN;
use parking_lot::Mutex;
use sys::mapping::{Bytes, Mapping, PAGE};
use sys::stack::Stacks;

use crate::run::Run;

/// The private memory of a gang's calls, in all lanes together.
const CALL_BYTES: usize = 32 << 20;

/// What follows each local array, for [`super::slack`].
pub const SLACK_BYTES: usize = 1024;

static SPARE: Mutex<Vec<&Mapping>> = Mutex::new(Vec::new());

/// The latest spare mapping that is long enough. If there is none, the short ones give their pages back.
fn take_spare(length: usize) -> Option<&'static Mapping> {
    let mut spare = SPARE.lock();
    let found = spare.iter().rposition(|mapping| mapping.len() >= length);
    if found.is_none() {
        spare.iter().for_each(|mapping| mapping.discard(0..mapping.len()));
    }
    found.map(|position| spare.remove(position))
}

pub struct Storage {
    stacks: Stacks,
    mapping: &'static Mapping,
    gangs: usize,
    private_bytes: usize,
    local_bytes: usize,
    slack_bytes: usize,
}

impl Storage {
    pub fn take(run: &Run, gangs: usize) -> io::Result<Storage> {
        let prepared = &run.kernel.prepared;
        let entry = prepared.frames[0].bytes as usize * run.tiling.layout.lanes as usize;
        let private_bytes = (entry + if prepared.frames.len() > 1 { CALL_BYTES } else { 0 }).next_multiple_of(64);
        let local_bytes = run.bindings.local_bytes;
        let slack_bytes = run.bindings.locals.len() * SLACK_BYTES;
        let length = (2 * (gangs * private_bytes + local_bytes + LOCAL_MARGIN) + slack_bytes).max(PAGE);
        let stacks = Stacks::take(gangs)?;
        let mapping =
            take_spare(length).map_or_else(|| Mapping::private(length.next_power_of_two()).map(Mapping::leak), Ok)?;
        Ok(Storage { stacks, mapping, gangs, private_bytes, local_bytes, slack_bytes })
    }

    fn bytes(&self, start: usize, length: usize) -> Bytes {
        self.mapping.bytes(start..start + length)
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
        let start = self.gangs * 2 * self.private_bytes + LOCAL_MARGIN;
        [0, 1].map(|part| self.bytes(start + part * self.local_bytes, self.local_bytes))
    }

    pub fn slack(&self) -> Bytes {
        self.bytes(2 * (self.gangs * self.private_bytes + self.local_bytes + LOCAL_MARGIN), self.slack_bytes)
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        SPARE.lock().push(self.mapping);
    }
}
