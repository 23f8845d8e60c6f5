//! A slice as a kernel that marks, a bit for each cell, what is read and what is written of some allocations.
//!
//! Each thread has a plane for reads and one for writes. If no cell is written twice, and none both read and written,
//! nothing races. Bits do not say whose they are, so a work-item's accesses to one address have to be merged here: they
//! become one write, before them all and outside the loops that repeat them. A work-item that comes back to a cell in
//! another way makes the launch suspect, and leaves it to the slower inspector of [owners](super::Owners).

use ir::{Access, AccessId, BlockId, Flow, Function, Instruction, Op, SiteKind, Type, Value};
use rustc_hash::FxHashMap;

use super::Slice;
use super::cells::{cell_shift, distance, offset_of_word, with_words};
use crate::Prepared;

/// One access marks a run of bits that fits a word.
const MOST_CELLS: u32 = 64;

/// It takes the range of the launch, and [`arguments_with`](super::arguments_with) four words for each allocation: its
/// address, its size, and the offsets of its planes for reads and for writes.
pub struct Marker {
    /// It has the sites of [`SiteKind::Mark`].
    pub kernel: Prepared,
    /// By allocation: a cell has two to this many bytes.
    pub shifts: Vec<u32>,
}

impl Slice<'_> {
    /// Of a slice for [`super::Sight::WorkItem`]. Each list of `allocations` has all the accesses to one, and these go
    /// to no other. There is none for atomics, which share cells by design.
    pub fn marker(&self, allocations: &[Vec<AccessId>]) -> Option<Marker> {
        let prepared = self.prepared;
        let shifts = Vec::from_iter(allocations.iter().map(|ids| cell_shift(prepared, ids)));
        let numbered = allocations.iter().enumerate().flat_map(|(number, ids)| ids.iter().map(move |id| (*id, number)));
        let numbers = FxHashMap::from_iter(numbered);
        let cells = |id: AccessId| (prepared.accesses[id as usize].bytes() >> shifts[numbers[&id]]).max(1);
        let suits =
            |id: &AccessId| prepared.accesses[*id as usize].atomic_scope().is_none() && cells(*id) <= MOST_CELLS;
        numbers.keys().all(suits).then_some(())?;
        let (mut function, homes) = self.cut()?;
        self.merge_writes(&mut function, &homes);
        let kernel = self.kernel(function, |b, tables, id, mark| {
            let (number, once) = (numbers[&id], prepared.accesses[id as usize].writes());
            let word = |field: usize| offset_of_word(prepared, 4 * number + field);
            let offset = distance(b, mark.op.operands()[1], word(0));
            let [size, plane] = [1, 2 + usize::from(once)].map(|field| b.value(Op::Argument(word(field)), Type::I64));
            let kind = SiteKind::Mark { shift: shifts[number], cells: cells(id), once };
            b.effect(tables.site(b, kind, vec![offset, size, plane]));
        });
        Some(Marker { kernel: with_words(kernel, 4 * allocations.len()), shifts })
    }

    /// The access of a mark whose value the slice does not need, with its address and its size.
    fn place_of(&self, instruction: &Instruction) -> Option<(&Access, (Value, u32))> {
        let Op::Site(site, operands) = &instruction.op else { return None };
        (self.marks[*site as usize] && !self.relevance.sites[*site as usize]).then_some(())?;
        let access = &self.prepared.accesses[self.prepared.sites[*site as usize].kind.accesses().next()? as usize];
        Some((access, (operands[1], access.bytes())))
    }

    /// `homes` has the block of each value.
    fn merge_writes(&self, function: &mut Function, homes: &[BlockId]) {
        let (flow, mut merged) = (Flow::of(function), FxHashMap::<(Value, u32), (BlockId, Instruction)>::default());
        for (at, instruction) in function.positioned() {
            if let Some((_, place)) = self.place_of(instruction).filter(|(access, _)| access.writes()) {
                merged.entry(place).or_insert_with(|| (at.block, instruction.clone()));
            }
        }
        for block in function.block_ids() {
            function[block].instructions.retain(|instruction| {
                let common = self.place_of(instruction).and_then(|(_, place)| merged.get_mut(&place));
                let Some((common, _)) = common else { return true };
                while !flow.dominates(*common, block) {
                    *common = flow.dominator(*common);
                }
                false
            });
        }
        let mut merged = Vec::from_iter(merged);
        merged.sort_by_key(|(place, _)| *place);
        for ((address, _), (block, write)) in merged {
            let repeats = |header: &BlockId| !flow.is_in_loop(homes[address.index()], *header);
            let outermost = flow.loops_around(block).take_while(repeats).last();
            function[outermost.map_or(block, |header| flow.dominator(header))].instructions.push(write);
        }
    }
}
