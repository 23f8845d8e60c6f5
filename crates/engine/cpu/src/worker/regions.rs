//! The memory that a worker can reach.

use std::ops::Range;
use std::sync::Arc;

use engine_shared::bindings::Bound;
use engine_shared::faults::{Problem, Subject};
use engine_shared::memory::Block;
use ir::{AccessId, address};
use rustc_hash::FxHashMap;
use sys::mapping::Bytes;

use super::storage::Storage;
use crate::race::{Memory, Planes};
use crate::run::Run;

pub struct Region {
    pub start: u64,
    pub claim: Range<u64>,
    pub data: Bytes,
    pub subject: Subject,
    /// Local memory's. An allocation's comes and goes, so its block is asked.
    local_shadow: Option<Bytes>,
    /// What is wrong with all accesses to it, or with some.
    pub refusal: Option<Problem>,
    pub cells: Option<Planes>,
    /// The runtime wants its footprint.
    pub tracked: bool,
    /// By access: the offsets that it may touch. Empty unless a sub-buffer or a header lies in it.
    pub bounds: Vec<Range<u64>>,
}

impl Region {
    pub fn block(&self) -> Option<&Arc<Block>> {
        if let Subject::Block(block) = &self.subject { Some(block) } else { None }
    }

    pub fn memory(&self) -> Memory {
        if self.block().is_some() { Memory::Global } else { Memory::Local }
    }

    #[inline]
    pub fn shadow(&self) -> Option<Bytes> {
        self.block().map_or(self.local_shadow, |block| block.shadow())
    }

    /// Whether an access that is inside also keeps to its own bounds.
    #[inline]
    pub fn admits(&self, id: AccessId, offset: u64, bytes: u64) -> bool {
        self.bounds.get(id as usize).is_none_or(|own| own.start <= offset && offset + bytes <= own.end)
    }

    /// The offsets that an access may touch.
    #[inline]
    pub fn bounds_of(&self, id: AccessId) -> Range<u64> {
        self.bounds.get(id as usize).cloned().unwrap_or(0..self.data.len() as u64)
    }

    #[inline]
    pub fn refuses(&self, access: &ir::Access) -> Option<Problem> {
        self.refusal.filter(|problem| problem.applies_to(access))
    }
}

/// First the local arrays, then the argument block, then allocations as they are reached.
pub struct Regions {
    pub all: Vec<Region>,
    by_allocation: FxHashMap<u64, usize>,
    /// By access: its region if that is always the same, and otherwise the last.
    pub of_access: Vec<Option<usize>>,
    /// Owns the cells of local arrays.
    _local_cells: Vec<Vec<u64>>,
}

impl Regions {
    pub fn new(run: &Run, storage: &Storage) -> Regions {
        let synthetic = |start: u64, data: Bytes, subject: Subject| {
            let first = start >> address::SLOT_BITS << address::SLOT_BITS;
            let claim = first..first + (1 << address::SLOT_BITS);
            Region {
                start,
                claim,
                data,
                subject,
                local_shadow: None,
                refusal: None,
                cells: None,
                tracked: false,
                bounds: Vec::new(),
            }
        };
        let (mut all, mut local_cells) = (Vec::new(), Vec::new());
        for (number, (local, shift)) in run.bindings.locals.iter().zip(&run.watches.locals).enumerate() {
            let [data, shadow] = storage.local().map(|bytes| bytes.slice(local.offset, local.size));
            let cells = shift.map(|shift| {
                let words = local_cells.push_mut(vec![0u64; 3 * Planes::bytes_in_each(local.size, shift) / 8]);
                // SAFETY: the words live as long as the region, and are reached only through it.
                Planes::carve(
                    unsafe { Bytes::from_raw(words.as_mut_ptr() as usize, 8 * words.len()) },
                    0,
                    local.size,
                    shift,
                    false,
                )
            });
            let local_shadow = run.code.keeps_shadows.then_some(shadow);
            all.push(Region { local_shadow, cells, ..synthetic(local.address, data, Subject::Local(number)) });
        }
        let arguments = &run.bindings.arguments;
        // SAFETY: the launch outlives its workers, and writes to this region are refused.
        let data = unsafe { Bytes::from_raw(arguments.as_ptr() as usize, arguments.len()) };
        all.push(Region {
            refusal: Some(Problem::ReadOnly),
            ..synthetic(address::of(address::ARGUMENTS, 0), data, Subject::Arguments)
        });
        let mut regions =
            Regions { all, by_allocation: FxHashMap::default(), of_access: Vec::new(), _local_cells: local_cells };
        let fixed = |access: &ir::Access| regions.of_bound(run, run.bindings.bound(access.fixed_root()?));
        regions.of_access = run.kernel.prepared.accesses.iter().map(fixed).collect();
        regions
    }

    fn of_bound(&mut self, run: &Run, bound: Bound) -> Option<usize> {
        match bound {
            Bound::Block(block) => Some(self.of_block(run, &run.bindings.blocks[block])),
            Bound::Local(local) => Some(local),
            Bound::Arguments => Some(run.bindings.locals.len()),
            Bound::Nothing => None,
        }
    }

    fn of_block(&mut self, run: &Run, block: &Arc<Block>) -> usize {
        *self.by_allocation.entry(block.allocation.id).or_insert_with(|| {
            let (allocation, launch) = (&block.allocation, run.launch);
            let refusal = Problem::of_allocation(allocation, launch, &run.kernel.setup().settings.limits);
            self.all.push(Region {
                start: allocation.address,
                claim: block.placement.claim.clone(),
                data: block.data(),
                subject: Subject::Block(block.clone()),
                local_shadow: None,
                refusal,
                cells: run.cells_of(block),
                tracked: run.tracked.contains(&allocation.id),
                bounds: run.bindings.bounds_in(run.kernel, block),
            });
            self.all.len() - 1
        })
    }

    pub fn at(&mut self, run: &Run, pointer: u64) -> Option<usize> {
        match run.kernel.memory.find(pointer) {
            Some(block) => Some(self.of_block(run, &block)),
            None => self.of_bound(run, run.bindings.bound_at(pointer)),
        }
    }
}
