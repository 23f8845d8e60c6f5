//! Makes values leave a loop only through phis, where each lane keeps the value of its own last iteration.

use ir::{BlockId, Flow, Function, Phi, Value};
use rustc_hash::FxHashMap;

/// Needs ordered blocks.
pub fn close_loops(function: &mut Function, flow: &Flow) {
    let mut closer = Closer { flow, defined_in: FxHashMap::default(), carried: FxHashMap::default(), phis: Vec::new() };
    for block in function.block_ids().filter(|block| flow.innermost_loop(*block).is_some()) {
        let phis = function[block].phis.iter().map(|phi| &phi.result);
        let results = function[block].instructions.iter().flat_map(|instruction| &instruction.results);
        closer.defined_in.extend(phis.chain(results).map(|value| (*value, block)));
    }
    let mut blocks = std::mem::take(&mut function.blocks);
    for (block, id) in blocks.iter_mut().zip((0..).map(BlockId)) {
        for (from, value) in block.phis.iter_mut().flat_map(|phi| &mut phi.incoming) {
            *value = closer.value_in(function, *value, *from);
        }
        let operands = block.instructions.iter_mut().flat_map(|instruction| instruction.op.operands_mut());
        for value in operands.chain(block.terminator.operands_mut()) {
            *value = closer.value_in(function, *value, id);
        }
    }
    function.blocks = blocks;
    for (block, phi) in closer.phis {
        function[block].phis.push(phi);
    }
}

struct Closer<'a> {
    flow: &'a Flow,
    defined_in: FxHashMap<Value, BlockId>,
    carried: FxHashMap<(Value, BlockId), Value>,
    phis: Vec<(BlockId, Phi)>,
}

impl Closer<'_> {
    fn value_in(&mut self, function: &mut Function, value: Value, user: BlockId) -> Value {
        let Some(&home) = self.defined_in.get(&value) else { return value };
        let left = self.flow.loops_around(home).take_while(|header| !self.flow.is_in_loop(user, *header)).last();
        let Some(header) = left else { return value };
        let mut exit = user;
        while !self.flow.is_in_loop(self.flow.dominator(exit), header) {
            exit = self.flow.dominator(exit);
        }
        if let Some(known) = self.carried.get(&(value, exit)) {
            return *known;
        }
        let result = function.new_value(function.type_of(value));
        self.carried.insert((value, exit), result);
        let predecessors = &self.flow.predecessors[exit.index()];
        let incoming = predecessors.iter().map(|from| (*from, self.value_in(function, value, *from))).collect();
        self.phis.push((exit, Phi { result, incoming }));
        result
    }
}
