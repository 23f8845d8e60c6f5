//! Joins modules by the names of their imports and exports.

use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Id, Op};

use crate::error::{Result, invalid, unsupported};

/// One SPIR-V binary.
#[derive(Clone, Debug)]
pub struct Module {
    /// As the program gave them, in either byte order.
    pub bytes: Arc<[u8]>,
    /// The bits of specialisation constants, by id.
    pub specializations: Vec<(u32, u64)>,
}

/// An id of one module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Item {
    pub unit: usize,
    pub id: Id,
}

impl Item {
    /// Another id of the same module.
    pub fn with(self, id: Id) -> Item {
        Item { id, ..self }
    }
}

pub struct Unit {
    pub module: spirv::Module,
    pub specializations: FxHashMap<u32, u64>,
    /// Added to an id, gives a number that is unique in the program.
    base: u32,
}

#[derive(Default)]
pub struct Linked {
    pub units: Vec<Unit>,
    /// Where several modules define a name, the first wins.
    exports: FxHashMap<String, Item>,
    pub is_covered: bool,
    coverage: OnceLock<Coverage>,
}

#[derive(Default)]
pub struct Coverage {
    pub map: coverage::Map,
    /// For each unit, by the labels of blocks.
    marks: Vec<FxHashMap<Id, coverage::Marks>>,
}

impl Coverage {
    pub fn marks_of(&self, block: Item) -> Option<&coverage::Marks> {
        self.marks.get(block.unit)?.get(&block.id)
    }
}

impl Linked {
    pub fn new(modules: Vec<Module>) -> Result<Linked> {
        let mut linked = Linked::default();
        let mut next = 1u32;
        for (unit, source) in modules.into_iter().enumerate() {
            let module = spirv::Module::parse(&source.bytes)?;
            for &id in module.functions.iter().chain(&module.variables) {
                if let Some(linkage) = module.linkage(id).filter(|linkage| !linkage.imported) {
                    linked.exports.entry(linkage.name).or_insert(Item { unit, id });
                }
            }
            let Some(end) = next.checked_add(module.bound()) else { return unsupported("a program with so many ids") };
            let base = std::mem::replace(&mut next, end);
            linked.units.push(Unit { module, specializations: source.specializations.into_iter().collect(), base });
        }
        Ok(linked)
    }

    /// It is empty unless the program `is_covered`.
    pub fn coverage(&self) -> &Coverage {
        self.coverage.get_or_init(|| {
            let mut map = coverage::Map::default();
            let marks = self.units.iter().filter(|_| self.is_covered).map(|unit| map.add_spirv(&unit.module)).collect();
            Coverage { map, marks }
        })
    }

    pub fn module(&self, item: Item) -> &spirv::Module {
        &self.units[item.unit].module
    }

    /// Not zero, and different for each function and variable of the program.
    pub fn number(&self, item: Item) -> u32 {
        self.units[item.unit].base.wrapping_add(item.id)
    }

    fn entry_points(&self) -> impl Iterator<Item = (&str, Item)> {
        self.units.iter().enumerate().flat_map(|(unit, Unit { module, .. })| {
            module.entry_points.iter().map(move |entry| (entry.name.as_str(), Item { unit, id: entry.function }))
        })
    }

    pub fn kernel_names(&self) -> Vec<String> {
        let mut seen = FxHashSet::default();
        self.entry_points().filter(|(name, _)| seen.insert(*name)).map(|(name, _)| name.to_owned()).collect()
    }

    pub fn kernel(&self, name: &str) -> Option<Item> {
        self.entry_points().find(|(found, _)| *found == name).map(|(_, item)| item)
    }

    /// Lists some ids of every module.
    pub fn items<'l>(&'l self, list: fn(&spirv::Module) -> &[Id]) -> impl Iterator<Item = Item> + 'l {
        let units = self.units.iter().enumerate();
        units.flat_map(move |(unit, Unit { module, .. })| list(module).iter().map(move |&id| Item { unit, id }))
    }

    pub fn variable(&self, name: &str) -> Option<Item> {
        let variables = || self.items(|module| &module.variables);
        let for_host = variables().find(|item| self.module(*item).host_name(item.id).is_some_and(|host| host == name));
        for_host
            .or_else(|| self.exports.get(name).copied().filter(|export| variables().any(|item| item == *export)))
            .or_else(|| variables().find(|item| self.module(*item).name(item.id).is_some_and(|own| own == name)))
    }

    /// The definition of a function or a variable.
    pub fn resolve(&self, item: Item) -> Result<Item> {
        let module = self.module(item);
        let Some(linkage) = module.linkage(item.id) else { return Ok(item) };
        let is_variable = !module.definition(item.id)?.is(Op::Function);
        match self.exports.get(&linkage.name) {
            Some(&export) if linkage.imported || is_variable => Ok(export),
            None if linkage.imported && quirks::ocloc::is_built_in(&linkage.name) => {
                unsupported(format!("the built-in `{}`", linkage.name))
            }
            None if linkage.imported => invalid(format!("{} is imported, but no module defines it", linkage.name)),
            _ => Ok(item),
        }
    }

    pub fn missing_imports(&self, supplied: impl Fn(Item, &str) -> bool) -> Vec<String> {
        let mut missing = Vec::new();
        for (unit, Unit { module, .. }) in self.units.iter().enumerate() {
            let import = |id: &Id| {
                let name = module.linkage(*id).filter(|linkage| linkage.imported)?.name;
                let built_in = module.decoration(*id, Decoration::BuiltIn).is_some();
                let is_there = built_in || self.exports.contains_key(&name) || supplied(Item { unit, id: *id }, &name);
                (!is_there).then_some((*id, name))
            };
            missing.extend(module.variables.iter().filter_map(import).map(|(_, name)| name));
            let functions: Vec<_> = module.functions.iter().filter_map(import).collect();
            if !functions.is_empty() {
                let code = module.functions.iter().flat_map(|&function| module.body(function));
                let called = code.filter(|call| call.is(Op::FunctionCall)).filter_map(|call| call.get(2));
                let used: FxHashSet<Id> = called.chain(module.addressed_functions.iter().copied()).collect();
                missing.extend(functions.into_iter().filter(|(id, _)| used.contains(id)).map(|(_, name)| name));
            }
        }
        missing.sort();
        missing.dedup();
        missing
    }
}
