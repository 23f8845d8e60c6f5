//! What a worker remembers in order to say where an unwritten value came from.

use engine_shared::memory::Origin;
use ir::AccessId;
use rustc_hash::FxHashMap;

use super::view::Owner;

pub struct Origins {
    /// By access and lane: the last read of unwritten bytes.
    pub reads: Vec<Vec<Option<Read>>>,
    pub count: u64,
    /// Where the unwritten bytes that were last stored in a local or private array came from.
    pub carried: FxHashMap<Owner, Origin>,
    /// The group, site, memory and piece of the last store of unwritten bytes.
    pub last_store: Option<(u64, u32, Owner, usize)>,
}

#[derive(Clone, Copy)]
pub struct Read {
    pub serial: u64,
    pub group: u64,
    pub owner: Owner,
    pub offset: usize,
    /// Counted from `offset`.
    pub first_unwritten: usize,
}

impl Origins {
    /// That of another lane if this one has none, since values also move between lanes.
    pub fn last_read(&self, access: AccessId, lane: usize) -> Option<Read> {
        let reads = &self.reads[access as usize];
        reads.get(lane)?.or_else(|| reads.iter().flatten().copied().max_by_key(|read| read.serial))
    }

    pub fn new(accesses: usize) -> Origins {
        Origins { reads: vec![Vec::new(); accesses], count: 0, carried: FxHashMap::default(), last_store: None }
    }
}
