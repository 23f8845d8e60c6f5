//! Functions, blocks and values.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use crate::{BlockId, LocationId, Op, Type, Value, VariableId};

/// What one work-item does in a call.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Function {
    /// For reports and debuggers.
    pub name: String,
    /// What a pointer to this function holds: not zero, below 2^32, and the same in every kernel of a program.
    pub address: u32,
    /// The values that a call defines.
    pub parameters: Vec<Value>,
    /// The types of its results.
    pub returns: Vec<Type>,
    /// The private variables that each call keeps in memory.
    pub frame: Vec<VariableId>,
    /// The first is the entry.
    pub blocks: Vec<Block>,
    /// The type of every value.
    pub types: Vec<Type>,
    /// The sums, differences, products and left shifts that the source computes in a signed type, where it promises
    /// that they fit. They wrap like any other; only checks care.
    pub no_signed_wrap: BTreeSet<Value>,
}

/// A basic block.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Block {
    /// They take their values all at once, on entering the block.
    pub phis: Vec<Phi>,
    /// In the order in which they run.
    pub instructions: Vec<Instruction>,
    /// How it ends.
    pub terminator: Terminator,
    /// Where the terminator is in the source.
    pub location: Option<LocationId>,
}

/// A value that depends on the edge by which its block was entered.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Phi {
    /// The value that it defines.
    pub result: Value,
    /// One entry for each predecessor.
    pub incoming: Vec<(BlockId, Value)>,
}

/// An operation with its results.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Instruction {
    /// What it does, and to which operands.
    pub op: Op,
    /// The values that it defines.
    pub results: SmallVec<[Value; 2]>,
    /// Where it is in the source.
    pub location: Option<LocationId>,
}

/// How a block ends.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Terminator {
    /// Goes on there.
    Jump(BlockId),
    /// The two targets differ.
    Branch {
        /// A boolean.
        condition: Value,
        /// Where to go if it is true.
        then: BlockId,
        /// Where to go if it is false.
        otherwise: BlockId,
    },
    /// One value for each of [`Function::returns`].
    Return(Vec<Value>),
    /// The work-item leaves the function, whose results are zero.
    #[default]
    Unreachable,
}

/// A place in a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The block that it is in.
    pub block: BlockId,
    /// Counts the block's phis, then its instructions, then its terminator.
    pub line: usize,
}

impl Function {
    /// A value that something has yet to define.
    pub fn new_value(&mut self, ty: Type) -> Value {
        self.types.push(ty);
        Value(self.types.len() as u32 - 1)
    }

    /// An empty block that nothing leads to yet.
    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId(self.blocks.len() as u32 - 1)
    }

    /// Panics for a value that this function lacks.
    pub fn type_of(&self, value: Value) -> Type {
        self.types[value.index()]
    }

    /// It does not borrow the function, so the blocks can be changed on the way.
    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    /// Those of all blocks, in order.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    /// The instructions of all blocks, each with its position.
    pub fn positioned(&self) -> impl Iterator<Item = (Position, &Instruction)> {
        self.block_ids().flat_map(move |block| {
            let lines = (self[block].phis.len()..).map(move |line| Position { block, line });
            lines.zip(&self[block].instructions)
        })
    }

    /// The position of a block's terminator.
    pub fn end_of(&self, block: BlockId) -> Position {
        Position { block, line: self[block].phis.len() + self[block].instructions.len() }
    }
}

impl std::ops::Index<BlockId> for Function {
    type Output = Block;

    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }
}

impl std::ops::IndexMut<BlockId> for Function {
    fn index_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.index()]
    }
}

impl Terminator {
    /// The blocks that it can go to.
    pub fn successors(&self) -> SmallVec<[BlockId; 2]> {
        match *self {
            Terminator::Jump(target) => smallvec![target],
            Terminator::Branch { then, otherwise, .. } => smallvec![then, otherwise],
            Terminator::Return(_) | Terminator::Unreachable => smallvec![],
        }
    }

    /// As [`Terminator::successors`], to redirect them.
    pub fn successors_mut(&mut self) -> SmallVec<[&mut BlockId; 2]> {
        match self {
            Terminator::Jump(target) => smallvec![target],
            Terminator::Branch { then, otherwise, .. } => smallvec![then, otherwise],
            Terminator::Return(_) | Terminator::Unreachable => smallvec![],
        }
    }

    /// The values that it reads.
    pub fn operands(&self) -> &[Value] {
        match self {
            Terminator::Branch { condition, .. } => std::slice::from_ref(condition),
            Terminator::Return(values) => values,
            Terminator::Jump(_) | Terminator::Unreachable => &[],
        }
    }

    /// As [`Terminator::operands`], to replace them.
    pub fn operands_mut(&mut self) -> &mut [Value] {
        match self {
            Terminator::Branch { condition, .. } => std::slice::from_mut(condition),
            Terminator::Return(values) => values,
            Terminator::Jump(_) | Terminator::Unreachable => &mut [],
        }
    }
}
