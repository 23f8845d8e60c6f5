//! Gives each value a register, by a linear scan over the ordered blocks.
//!
//! A gang runs blocks in their order and goes back only at the end of a loop, and an instruction writes all lanes. So a
//! value needs its register from its definition to its last use, and to the end of each loop that it is used in but not
//! made in. Lanes that leave a loop keep their values in phis, which therefore last from the start of that loop.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ir::{BlockId, Function, Terminator, Value};

use crate::steps::{Class, Register};

pub struct Allocation {
    /// By value. There is none for those that were left out, nor for those that nothing defines.
    pub registers: Vec<Option<Register>>,
    pub is_used: Vec<bool>,
    pub bytes: usize,
}

/// The first and the last position of a loop or of a lifetime.
#[derive(Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
}

/// Needs ordered blocks and closed loops. Values for which `is_constant` holds are left out.
pub fn allocate(function: &Function, room: usize, is_constant: impl Fn(Value) -> bool) -> Allocation {
    let (lifetimes, is_used) = lifetimes(function);
    let living = (0..).map(Value).zip(lifetimes).filter_map(|(value, span)| Some((value, span?)));
    let mut living = Vec::from_iter(living.filter(|(value, _)| !is_constant(*value)));
    living.sort_by_key(|(_, span)| span.start);
    let mut allocation = Allocation { registers: vec![None; is_used.len()], is_used, bytes: 0 };
    let mut taken: [BinaryHeap<Reverse<(u32, u32)>>; 4] = Default::default();
    for (value, span) in living {
        let class = Class::of(function.type_of(value));
        let (taken, bytes) = (&mut taken[class as usize], class.bytes(room));
        let offset = match taken.peek() {
            Some(&Reverse((end, offset))) if end < span.start => {
                taken.pop();
                offset
            }
            _ => {
                let offset = allocation.bytes.next_multiple_of(bytes.min(64));
                allocation.bytes = offset + bytes;
                offset as u32
            }
        };
        taken.push(Reverse((span.end, offset)));
        allocation.registers[value.index()] = Some(Register(offset));
    }
    allocation
}

/// Each block takes a position for its phis, one for each instruction, and one for its terminator.
fn block_spans(function: &Function) -> Vec<Span> {
    let mut next = 0;
    let span = |block: &ir::Block| {
        let start = next;
        next += block.instructions.len() as u32 + 2;
        Span { start, end: next - 1 }
    };
    function.blocks.iter().map(span).collect()
}

fn lifetimes(function: &Function) -> (Vec<Option<Span>>, Vec<bool>) {
    let blocks = block_spans(function);
    let mut loop_ends = vec![None; blocks.len()];
    for id in function.block_ids() {
        if let Terminator::Jump(header) = function[id].terminator
            && header <= id
        {
            loop_ends[header.index()] = Some(blocks[id.index()].end);
        }
    }
    let mut inputs: Vec<Vec<(BlockId, Value, Value)>> = vec![Vec::new(); blocks.len()];
    for (id, phi) in function.block_ids().flat_map(|id| function[id].phis.iter().map(move |phi| (id, phi))) {
        phi.incoming.iter().for_each(|(from, input)| inputs[from.index()].push((id, phi.result, *input)));
    }
    let count = function.types.len();
    let mut scan =
        Scan { spans: vec![None; count], defined_at: vec![0; count], is_used: vec![false; count], loops: Vec::new() };
    function.parameters.iter().for_each(|parameter| scan.define(*parameter, 0));
    for (id, &Span { start, end }) in function.block_ids().zip(&blocks) {
        while scan.loops.pop_if(|around| around.end < start).is_some() {}
        scan.loops.extend(loop_ends[id.index()].map(|end| Span { start, end }));
        function[id].phis.iter().for_each(|phi| scan.define(phi.result, start));
        for (instruction, position) in function[id].instructions.iter().zip(start + 1..) {
            instruction.op.operands().iter().for_each(|operand| scan.read(*operand, position));
            instruction.results.iter().for_each(|result| scan.define(*result, position));
        }
        function[id].terminator.operands().iter().for_each(|operand| scan.read(*operand, end));
        for &(target, phi, input) in &inputs[id.index()] {
            scan.read(input, end);
            let left = scan.loops.iter().find(|around| around.end < blocks[target.index()].start);
            scan.cover(phi, left.map_or(end, |left| left.start));
            scan.cover(phi, end);
        }
    }
    (scan.spans, scan.is_used)
}

struct Scan {
    spans: Vec<Option<Span>>,
    defined_at: Vec<u32>,
    is_used: Vec<bool>,
    /// Those around the current block, from the outermost.
    loops: Vec<Span>,
}

impl Scan {
    fn cover(&mut self, value: Value, position: u32) {
        let span = self.spans[value.index()].get_or_insert(Span { start: position, end: position });
        *span = Span { start: span.start.min(position), end: span.end.max(position) };
    }

    fn define(&mut self, value: Value, position: u32) {
        self.defined_at[value.index()] = position;
        self.cover(value, position);
    }

    fn read(&mut self, value: Value, position: u32) {
        let entered = self.loops.iter().find(|around| around.start > self.defined_at[value.index()]);
        self.cover(value, entered.map_or(position, |entered| entered.end));
        self.is_used[value.index()] = true;
    }
}
