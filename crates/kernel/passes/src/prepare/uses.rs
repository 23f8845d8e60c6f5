//! Finds where a value comes to matter.
//!
//! A value counts as used when something computed from it reaches an effect, a branch, a return or a phi. A select uses
//! only the arm that it takes, and an `and` or an `or` of booleans only an operand that decides it.
//!
//! One walk backwards gives each value its [`Use`]s, which are those of the values that are computed from it. Where
//! every path from a definition leads to a use, the definition stands for them all. That is the usual case, and it
//! keeps the lists short. It also stands for what does not fit a list.

use ir::{Binary, BlockId, Flow, Function, Op, Site, Terminator, Type, Value};
use smallvec::{SmallVec, smallvec};

const MOST_USES: usize = 3;
const MOST_GUARDS: usize = 3;

/// Just before an instruction, or before the terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Point {
    pub block: BlockId,
    pub instruction: usize,
}

/// A work-item that gets to a point uses the value there, if each guard is as it says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    pub at: Point,
    pub guards: SmallVec<[(Value, bool); 2]>,
}

impl Use {
    pub fn at(at: Point) -> Use {
        Use { at, guards: smallvec![] }
    }

    fn of_edge(function: &Function, from: BlockId, to: BlockId) -> Use {
        let guards = match function[from].terminator {
            Terminator::Branch { condition, then, .. } => smallvec![(condition, then == to)],
            _ => smallvec![],
        };
        Use { at: Point { block: from, instruction: function[from].instructions.len() }, guards }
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

    fn add_to(mut self, uses: &mut Vec<Use>, flow: &Flow) {
        self.guards.truncate(MOST_GUARDS);
        if uses.len() <= MOST_USES && !uses.iter().any(|known| known.covers(&self, flow)) {
            uses.retain(|known| !self.covers(known, flow));
            uses.push(self);
        }
    }
}

/// By value, for the results of instructions. Needs ordered blocks.
pub fn find(function: &Function, sites: &[Site], flow: &Flow) -> Vec<Vec<Use>> {
    let mut uses = vec![Vec::new(); function.types.len()];
    for into in function.block_ids() {
        for &(from, value) in function[into].phis.iter().flat_map(|phi| &phi.incoming) {
            Use::of_edge(function, from, into).add_to(&mut uses[value.index()], flow);
        }
    }
    for block in function.block_ids().rev() {
        let end = Point { block, instruction: function[block].instructions.len() };
        function[block].terminator.operands().iter().for_each(|it| Use::at(end).add_to(&mut uses[it.index()], flow));
        for (number, instruction) in function[block].instructions.iter().enumerate().rev() {
            let (op, at) = (&instruction.op, Point { block, instruction: number });
            for result in &instruction.results {
                let own = &mut uses[result.index()];
                if own.len() > MOST_USES || !own.is_empty() && cannot_be_avoided(function, block, own) {
                    *own = vec![Use::at(Point { instruction: number + 1, ..at })];
                }
            }
            let of_result = match op {
                Op::Site(site, _) if sites[*site as usize].kind.only_observes() => continue,
                _ if op.is_pure() => uses[instruction.results[0].index()].clone(),
                _ => vec![Use::at(at)],
            };
            for (position, operand) in op.operands().into_iter().enumerate() {
                for mut usage in of_result.iter().cloned() {
                    usage.guards.extend(guard(function, op, position));
                    usage.add_to(&mut uses[operand.index()], flow);
                }
            }
        }
    }
    uses
}

/// What has to hold for an operation's result to depend on one of its operands.
fn guard(function: &Function, op: &Op, position: usize) -> Option<(Value, bool)> {
    match *op {
        Op::Select(condition, ..) if position > 0 => Some((condition, position == 1)),
        // Only the first can excuse the second, or two values that decide alike would excuse each other.
        Op::Binary(kind @ (Binary::And | Binary::Or), a, b)
            if function.type_of(a) == Type::BOOL && a != b && position == 1 =>
        {
            Some((a, kind == Binary::And))
        }
        _ => None,
    }
}

fn cannot_be_avoided(function: &Function, start: BlockId, uses: &[Use]) -> bool {
    let has_block = |block| uses.iter().any(|usage| usage.at.block == block && usage.guards.is_empty());
    function.cannot_avoid(start, has_block, |from, to| uses.contains(&Use::of_edge(function, from, to)))
}
