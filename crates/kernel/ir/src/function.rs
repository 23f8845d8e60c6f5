//! Functions, blocks and values.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use crate::{LocationId, Op, VariableId, index};

index!(
    /// An SSA value: an index into [`Function::types`].
    Value
);
index!(
    /// Index into [`Function::blocks`].
    BlockId
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// An integer of that many bits. Only widths 8, 16, 32 and 64 are loaded, stored or passed to the engine.
    Int(u16),
    F16,
    F32,
    F64,
    Pointer,
}

impl Type {
    pub const BOOL: Type = Type::Int(1);
    pub const I8: Type = Type::Int(8);
    pub const I16: Type = Type::Int(16);
    pub const I32: Type = Type::Int(32);
    pub const I64: Type = Type::Int(64);

    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Type::Int(bits) => bits.into(),
            Type::F16 => 16,
            Type::F32 => 32,
            Type::F64 | Type::Pointer => 64,
        }
    }

    #[inline]
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32 | Type::F64)
    }

    /// The integer type of the same width.
    pub fn as_int(self) -> Type {
        Type::Int(self.bits() as u16)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// What a pointer to this function holds: not zero, below 2^32, and the same in every kernel of a program.
    pub address: u32,
    pub parameters: Vec<Value>,
    pub returns: Vec<Type>,
    /// The private variables that each call keeps in memory.
    pub frame: Vec<VariableId>,
    pub blocks: Vec<Block>,
    /// The type of every value.
    pub types: Vec<Type>,
    /// The sums, differences, products and left shifts that the source computes in a signed type, where it promises
    /// that they fit. They wrap like any other; only checks care.
    pub no_signed_wrap: BTreeSet<Value>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Block {
    pub phis: Vec<Phi>,
    pub instructions: Vec<Instruction>,
    pub terminator: Terminator,
    /// Where the terminator is in the source.
    pub location: Option<LocationId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Phi {
    pub result: Value,
    /// One entry for each predecessor.
    pub incoming: Vec<(BlockId, Value)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Instruction {
    pub op: Op,
    pub results: SmallVec<[Value; 2]>,
    pub location: Option<LocationId>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Terminator {
    Jump(BlockId),
    /// The two targets differ.
    Branch {
        condition: Value,
        then: BlockId,
        otherwise: BlockId,
    },
    Return(Vec<Value>),
    /// The work-item leaves the function, with no result.
    #[default]
    Unreachable,
}

impl Function {
    pub fn new_value(&mut self, ty: Type) -> Value {
        self.types.push(ty);
        Value(self.types.len() as u32 - 1)
    }

    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.types[value.index()]
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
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
    pub fn successors(&self) -> SmallVec<[BlockId; 2]> {
        match *self {
            Terminator::Jump(target) => smallvec![target],
            Terminator::Branch { then, otherwise, .. } => smallvec![then, otherwise],
            Terminator::Return(_) | Terminator::Unreachable => smallvec![],
        }
    }

    pub fn successors_mut(&mut self) -> SmallVec<[&mut BlockId; 2]> {
        match self {
            Terminator::Jump(target) => smallvec![target],
            Terminator::Branch { then, otherwise, .. } => smallvec![then, otherwise],
            Terminator::Return(_) | Terminator::Unreachable => smallvec![],
        }
    }

    pub fn operands(&self) -> &[Value] {
        match self {
            Terminator::Branch { condition, .. } => std::slice::from_ref(condition),
            Terminator::Return(values) => values,
            Terminator::Jump(_) | Terminator::Unreachable => &[],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Value] {
        match self {
            Terminator::Branch { condition, .. } => std::slice::from_mut(condition),
            Terminator::Return(values) => values,
            Terminator::Jump(_) | Terminator::Unreachable => &mut [],
        }
    }
}
