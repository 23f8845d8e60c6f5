//! What is known while one kernel is being translated.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::locations::Metadata;
use super::source_types::Descriptions;
use super::types::Type;
use crate::error::Result;
use crate::form::Declaration;
use crate::link::{Item, Linked};
use crate::symbols::Symbols;

pub struct Translator<'p> {
    pub linked: &'p Linked,
    pub symbols: Symbols<'p>,
    pub types: Types<'p>,
    pub metadata: Metadata<'p>,
    pub globals: Globals,
    pub declarations: Vec<Declaration>,
    /// Those that are declared, with a body or without.
    pub functions: FxHashMap<Item, llvm::Value<'p>>,
    /// Functions that pointers may lead to.
    pub exported: Vec<Item>,
    /// Whether the subscript of an accessor is still a call.
    pub marks_accessors: bool,
    /// What is left of the steps that working out constants may take.
    pub fuel: u64,
    /// The kernel's, or the one that its code has turned out to need.
    pub sub_group_size: Option<u32>,
    /// How the whole kernel rounds floats of so many bits, if not to the nearest.
    pub roundings: FxHashMap<u32, spirv::FPRoundingMode>,
    /// Whether any function is ESIMD.
    pub has_esimd: bool,
    pub surfaces: Vec<usize>,
    /// Only for a debugger.
    pub source: Option<Descriptions>,
    /// Whether the variables that optimised code has in registers are described too.
    pub keeps_values: bool,
    /// Whether its blocks get their marks of coverage.
    pub marks_visits: bool,
}

#[derive(Default)]
pub struct Types<'p> {
    pub known: FxHashMap<Item, Rc<Type<'p>>>,
    /// By members and whether they are packed, so that modules agree on structs.
    pub structs: FxHashMap<(Vec<llvm::Type<'p>>, bool), llvm::Type<'p>>,
    pub depth: usize,
}

#[derive(Default)]
pub struct Globals {
    pub list: Vec<ir::Global>,
    pub declared: Vec<Option<ir::Location>>,
    pub ids: FxHashMap<Item, ir::GlobalId>,
    /// The declarations of local and private variables.
    pub locals: FxHashMap<Item, usize>,
    /// Initial values that are yet to be worked out.
    pub pending: Vec<(ir::GlobalId, Item)>,
}

impl<'p> Translator<'p> {
    pub fn new(linked: &'p Linked, module: &'p llvm::Module) -> Self {
        Translator {
            linked,
            symbols: Symbols::new(module),
            types: Types::default(),
            metadata: Metadata::new(module),
            globals: Globals::default(),
            declarations: Vec::new(),
            functions: FxHashMap::default(),
            exported: Vec::new(),
            marks_accessors: false,
            fuel: 1 << 26,
            sub_group_size: None,
            roundings: FxHashMap::default(),
            has_esimd: false,
            surfaces: Vec::new(),
            source: None,
            keeps_values: false,
            marks_visits: false,
        }
    }

    pub fn definition(&self, item: Item) -> Result<spirv::Instruction<'p>> {
        Ok(self.linked.module(item).definition(item.id)?)
    }
}
