//! Finds where a value comes to matter, so that an undefined one is reported only if it does.
//!
//! Optimisers compute a value before they know whether it is needed, and programs make values that they drop. So a
//! value counts as used when something computed from it reaches an effect, a branch, a return or a phi. A select uses
//! only the arm that it takes, and an `and` or an `or` of booleans only an operand that decides it.
//!
//! One walk backwards gives each value its [`Use`]s, which are those of the values that are computed from it. Where
//! every path from a definition leads to a use, the definition stands for them all. That is the usual case, and it
//! keeps the lists short. What does not fit a list is forgotten, which can hide a fault but not invent one.

use ir::{Binary, BlockId, Cast, Flow, Function, Op, Terminator, Type, Value};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

const MOST_USES: usize = 8;
const MOST_GUARDS: usize = 4;
/// A search for a path that avoids all uses gives up after this many blocks.
const LONGEST_SEARCH: usize = 64;

/// Just before an instruction, or before the terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Point {
    pub block: BlockId,
    pub instruction: usize,
}

impl Point {
    pub fn end_of(function: &Function, block: BlockId) -> Point {
        Point { block, instruction: function[block].instructions.len() }
    }
}

/// A work-item that gets to a point uses the value there, if each guard is as it says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    pub at: Point,
    pub guards: SmallVec<[(Value, bool); 2]>,
}

/// A value that goes into a phi as it is.
#[derive(Clone, Copy)]
pub struct Merge {
    pub from: BlockId,
    pub into: BlockId,
    pub phi: Value,
}

pub struct Uses {
    /// By value, without the merges.
    direct: Vec<Vec<Use>>,
    merges: Vec<Vec<Merge>>,
    /// The point after each value's definition.
    defined: Vec<Point>,
    beyond_addresses: Vec<bool>,
}

impl Use {
    fn at(at: Point) -> Use {
        Use { at, guards: smallvec![] }
    }

    fn of_edge(function: &Function, from: BlockId, to: BlockId) -> Use {
        let guards = match function[from].terminator {
            Terminator::Branch { condition, then, .. } => smallvec![(condition, then == to)],
            _ => smallvec![],
        };
        Use { at: Point::end_of(function, from), guards }
    }

    /// Whether `other` adds nothing.
    fn covers(&self, other: &Use, flow: &Flow) -> bool {
        let is_earlier = if self.at.block == other.at.block {
            self.at.instruction <= other.at.instruction
        } else {
            flow.dominates(self.at.block, other.at.block)
        };
        is_earlier && self.guards.iter().all(|guard| other.guards.contains(guard))
    }

    fn add_to(self, uses: &mut Vec<Use>, flow: &Flow) {
        if self.guards.len() <= MOST_GUARDS && !uses.iter().any(|known| known.covers(&self, flow)) {
            uses.retain(|known| !self.covers(known, flow));
            uses.insert(0, self);
            uses.truncate(MOST_USES);
        }
    }
}

impl Uses {
    pub fn of(function: &Function, flow: &Flow) -> Uses {
        let count = function.types.len();
        let mut uses = Uses {
            direct: vec![Vec::new(); count],
            merges: vec![Vec::new(); count],
            defined: vec![Point { block: BlockId(0), instruction: 0 }; count],
            beyond_addresses: beyond_addresses(function),
        };
        for into in function.block_ids() {
            for phi in &function[into].phis {
                uses.defined[phi.result.index()].block = into;
                for &(from, value) in &phi.incoming {
                    uses.merges[value.index()].push(Merge { from, into, phi: phi.result });
                }
            }
        }
        for block in function.block_ids().rev() {
            for value in function[block].terminator.operands() {
                Use::at(Point::end_of(function, block)).add_to(&mut uses.direct[value.index()], flow);
            }
            for (number, instruction) in function[block].instructions.iter().enumerate().rev() {
                let (op, at) = (&instruction.op, Point { block, instruction: number });
                for result in &instruction.results {
                    uses.defined[result.index()] = Point { instruction: number + 1, ..at };
                }
                let of_result = match op {
                    Op::Probe(..) => continue,
                    _ if op.is_pure() => uses.all(function, flow, instruction.results[0]),
                    _ => vec![Use::at(at)],
                };
                for (position, operand) in op.operands().into_iter().enumerate() {
                    for mut usage in of_result.iter().cloned() {
                        usage.guards.extend(guard(function, op, position));
                        usage.add_to(&mut uses.direct[operand.index()], flow);
                    }
                }
            }
        }
        uses
    }

    /// With every merge as a use.
    pub fn all(&self, function: &Function, flow: &Flow, value: Value) -> Vec<Use> {
        self.with_merges(function, flow, value, &self.merges[value.index()])
    }

    /// Sets apart the merges into phis that may go unused, such as a loop's last step. There is no need to if the
    /// value is sure to be used without them.
    pub fn apart_from_open_merges(&self, function: &Function, flow: &Flow, value: Value) -> (Vec<Use>, Vec<Merge>) {
        let is_sure = |value: Value, uses: &[Use]| uses == [Use::at(self.defined[value.index()])];
        let (sure, open): (Vec<Merge>, Vec<Merge>) =
            self.merges[value.index()].iter().partition(|it| is_sure(it.phi, &self.all(function, flow, it.phi)));
        let uses = self.with_merges(function, flow, value, &sure);
        if is_sure(value, &uses) { (uses, Vec::new()) } else { (uses, open) }
    }

    /// Whether a value is more than a term or a factor of addresses.
    pub fn goes_beyond_addresses(&self, value: Value) -> bool {
        self.beyond_addresses[value.index()]
    }

    fn with_merges(&self, function: &Function, flow: &Flow, value: Value, merges: &[Merge]) -> Vec<Use> {
        let mut uses = self.direct[value.index()].clone();
        merges.iter().for_each(|merge| Use::of_edge(function, merge.from, merge.into).add_to(&mut uses, flow));
        let defined = self.defined[value.index()];
        if cannot_be_avoided(function, defined.block, &uses) { vec![Use::at(defined)] } else { uses }
    }
}

/// What has to hold for an operation's result to depend on one of its operands.
fn guard(function: &Function, op: &Op, position: usize) -> Option<(Value, bool)> {
    match *op {
        Op::Select(condition, ..) if position > 0 => Some((condition, position == 1)),
        Op::Binary(kind @ (Binary::And | Binary::Or), a, b) if function.type_of(a) == Type::BOOL && a != b => {
            Some((if position == 0 { b } else { a }, kind == Binary::And))
        }
        _ => None,
    }
}

/// Whether every path from a block meets a use before it returns or comes back.
fn cannot_be_avoided(function: &Function, start: BlockId, uses: &[Use]) -> bool {
    let (mut waiting, mut seen) = (vec![start], FxHashSet::default());
    while let Some(block) = waiting.pop() {
        if uses.iter().any(|usage| usage.at.block == block && usage.guards.is_empty()) {
            continue;
        }
        let successors = function[block].terminator.successors();
        if successors.is_empty() || seen.len() > LONGEST_SEARCH {
            return false;
        }
        for next in successors.into_iter().filter(|next| !uses.contains(&Use::of_edge(function, block, *next))) {
            if next == start {
                return false;
            }
            waiting.extend(seen.insert(next).then_some(next));
        }
    }
    !uses.is_empty()
}

/// Walks back from all that is used. A step in an address passes that on only to what is not summed into it.
fn beyond_addresses(function: &Function) -> Vec<bool> {
    let count = function.types.len();
    // Each input comes with whether it is passed on linearly.
    let mut inputs: Vec<SmallVec<[(Value, bool); 3]>> = vec![smallvec![]; count];
    let mut waiting = Vec::new();
    for block in &function.blocks {
        for phi in &block.phis {
            inputs[phi.result.index()].extend(phi.incoming.iter().map(|(_, value)| (*value, true)));
        }
        for instruction in &block.instructions {
            let operands = instruction.op.operands().into_iter();
            match instruction.op {
                Op::Probe(..) => {}
                Op::Offset(pointer, bytes) => waiting.extend([(pointer, true), (bytes, false)]),
                ref op if op.is_pure() => inputs[instruction.results[0].index()]
                    .extend(operands.enumerate().map(|(position, value)| (value, is_linear(op, position)))),
                _ => waiting.extend(operands.map(|value| (value, true))),
            }
        }
        waiting.extend(block.terminator.operands().iter().map(|value| (*value, true)));
    }
    let mut known: Vec<Option<bool>> = vec![None; count];
    while let Some((value, is_beyond)) = waiting.pop() {
        if known[value.index()] < Some(is_beyond) {
            known[value.index()] = Some(is_beyond);
            waiting.extend(inputs[value.index()].iter().map(|&(input, is_linear)| (input, is_beyond || !is_linear)));
        }
    }
    known.into_iter().map(|it| it == Some(true)).collect()
}

fn is_linear(op: &Op, position: usize) -> bool {
    match op {
        Op::Binary(Binary::Add | Binary::Sub | Binary::Mul, ..) | Op::Cast(Cast::SignExtend | Cast::ZeroExtend, _) => {
            true
        }
        Op::Binary(Binary::Shl, ..) => position == 0,
        Op::Select(..) => position > 0,
        _ => false,
    }
}
