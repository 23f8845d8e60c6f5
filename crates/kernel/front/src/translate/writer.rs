//! What is known while one function is being translated.

use std::rc::Rc;

use llvm::{Block, Builder, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Id, Instruction, Module};

use super::locations::Cursor;
use super::translator::Translator;
use super::types::Type;
use crate::error::{Result, unsupported, untranslatable};
use crate::link::Item;

/// The most scalars in one value, each of which becomes a value of its own.
const MAX_LEAVES: u64 = 1 << 16;

/// A value, with what SPIR-V says of its type.
#[derive(Clone)]
pub struct Operand<'p> {
    pub ty: Rc<Type<'p>>,
    pub value: Value<'p>,
}

/// A private variable.
#[derive(Clone)]
pub struct Private<'p> {
    pub declaration: usize,
    pub ty: Rc<Type<'p>>,
    pub address: Value<'p>,
}

/// What has to be known before a function's first instruction is built.
#[derive(Default)]
pub struct Survey {
    /// Of each value that the function defines.
    pub types: FxHashMap<Id, Id>,
    /// Values that are others under a new name, such as casts of pointers.
    pub aliases: FxHashMap<Id, Id>,
    /// How many ways lead from one block to another.
    pub edges: FxHashMap<(Id, Id), usize>,
    /// The debug record of each variable.
    pub records: FxHashMap<Id, Id>,
    /// The same for values, in optimised code.
    pub value_records: FxHashMap<Id, Id>,
    /// The values that are `OpUndef`.
    pub undefined: FxHashSet<Id>,
    /// Variables that the function's first stores write.
    pub stored_first: FxHashSet<Id>,
}

pub struct Writer<'t, 'p> {
    pub translator: &'t mut Translator<'p>,
    pub module: &'p Module,
    pub b: Builder<'p>,
    pub function: Item,
    pub is_esimd: bool,
    pub survey: Survey,
    pub values: FxHashMap<Id, Value<'p>>,
    /// What stands for each value that is used ahead of its definition, until the function is complete.
    pub stand_ins: FxHashMap<Id, Value<'p>>,
    pub variables: FxHashMap<Id, Private<'p>>,
    /// Of the results of access chains.
    pub places: FxHashMap<Id, crate::subscripts::Place>,
    pub blocks: FxHashMap<Id, Block<'p>>,
    /// The label of the current block, or zero before the first.
    pub block: Id,
    /// The places of the variables that optimised code has in registers, by their records and inlined calls.
    pub kept: FxHashMap<(Id, Option<Id>), Value<'p>>,
    pub callees: Vec<Item>,
    pub cursor: Option<Cursor<'p>>,
    /// Computes constants, ahead of all code. It is open until the function is complete.
    pub prologue: Block<'p>,
    /// How deep within a constant the work is.
    pub depth: usize,
}

impl<'p> Writer<'_, 'p> {
    pub fn root(&self, id: Id) -> Id {
        self.survey.aliases.get(&id).copied().unwrap_or(id)
    }

    /// A type that values may have.
    pub fn ty(&mut self, id: Id) -> Result<Rc<Type<'p>>> {
        let ty = self.translator.ty(self.function.with(id))?;
        if ty.leaves > MAX_LEAVES { unsupported(format!("a value of more than {MAX_LEAVES} scalars")) } else { Ok(ty) }
    }

    pub fn type_of(&mut self, value: Id) -> Result<Rc<Type<'p>>> {
        match self.survey.types.get(&value) {
            Some(&ty) => self.ty(ty),
            None => self.ty(self.module.definition(value)?.word(0)?),
        }
    }

    pub fn block_of(&mut self, label: Id) -> Block<'p> {
        *self.blocks.entry(label).or_insert_with(|| self.b.new_block())
    }

    /// Gives what is built next the source's current position.
    pub fn locate(&mut self) -> Option<llvm::Location<'p>> {
        let location = self.cursor.as_mut().map(|cursor| cursor.location(&mut self.translator.metadata));
        self.b.set_location(location);
        location
    }

    /// Puts what `write` builds into the prologue.
    pub fn hoist<T>(&mut self, write: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let here = self.b.block();
        self.b.resume(self.prologue);
        let result = write(self);
        self.b.resume(here);
        result
    }

    /// Makes a value an instruction's result.
    pub fn define(&mut self, instruction: Instruction, value: Value<'p>) -> Result<()> {
        if value.ty() != self.ty(instruction.word(0)?)?.llvm {
            return untranslatable(format!("{instruction} does not give a value of its type"));
        }
        // A stand-in will be gone, so it cannot be what another is replaced with.
        let value = if is_stand_in(value) { self.b.freeze(value) } else { value };
        match self.values.insert(instruction.word(1)?, value) {
            Some(_) => Err(instruction.error("defines a value again").into()),
            None => Ok(()),
        }
    }

    /// What stands for a value that is defined further on.
    pub fn stand_in(&mut self, id: Id, ty: llvm::Type<'p>) -> Value<'p> {
        *self.stand_ins.entry(id).or_insert_with(|| self.b.at_entry().freeze(ty.poison()).mark(STAND_IN))
    }
}

const STAND_IN: &str = "gpugrind.stand_in";

fn is_stand_in(value: Value) -> bool {
    value.is(llvm::Opcode::LLVMFreeze) && value.is_marked(STAND_IN)
}
