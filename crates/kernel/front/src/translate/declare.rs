//! Declares functions, callers first. LLVM inlines in that order, which then copies each instruction once.

use rustc_hash::FxHashSet;
use spirv::Op;

use super::translator::Translator;
use crate::built_ins;
use crate::error::Result;
use crate::link::Item;

impl<'p> Translator<'p> {
    /// The types of a function's result and parameters.
    pub(super) fn shape(&mut self, function: Item) -> Result<Vec<llvm::Type<'p>>> {
        let ty = self.definition(function.with(self.definition(function)?.word(3)?))?;
        ty.word(1)?;
        ty.rest(1).iter().map(|&id| Ok(self.ty(function.with(id))?.llvm)).collect()
    }

    pub(super) fn function(&mut self, function: Item) -> Result<llvm::Value<'p>> {
        if !self.functions.contains_key(&function) {
            // What is wrong with one of them matters only if it is called after all, and shows again then.
            self.reached_from(function).into_iter().rev().for_each(|item| _ = self.declare(item));
        }
        self.declare(function)
    }

    /// The function of OpenCL C that an import stands for, if it is one.
    pub(super) fn built_in_function(&mut self, import: Item, name: &str) -> Option<llvm::Value<'p>> {
        if let Some(&known) = self.functions.get(&import) {
            return Some(known);
        }
        let shape = self.shape(import).ok().filter(|_| built_ins::may_be_named(name))?;
        let function = built_ins::supply(&mut self.symbols, name, shape[0], &shape[1..])?;
        self.functions.insert(import, function);
        Some(function)
    }

    fn declare(&mut self, function: Item) -> Result<llvm::Value<'p>> {
        if let Some(&known) = self.functions.get(&function) {
            return Ok(known);
        }
        let (name, shape) = (format!("f{}", self.linked.number(function)), self.shape(function)?);
        let declared = self.symbols.module.add_function(&name, shape[0], &shape[1..], false);
        self.functions.insert(function, declared);
        Ok(declared)
    }

    /// The functions that are not declared yet and that direct calls lead to, callees first.
    fn reached_from(&self, root: Item) -> Vec<Item> {
        let callees = |caller: Item| {
            let calls = self.linked.module(caller).body(caller.id).filter(|call| call.is(Op::FunctionCall));
            calls.filter_map(move |call| self.linked.resolve(caller.with(call.get(2)?)).ok())
        };
        let (mut order, mut seen, mut path) = (Vec::new(), FxHashSet::from_iter([root]), vec![(root, callees(root))]);
        while let Some((caller, rest)) = path.last_mut() {
            match rest.find(|callee| !self.functions.contains_key(callee) && seen.insert(*callee)) {
                Some(callee) => path.push((callee, callees(callee))),
                None => {
                    order.push(*caller);
                    path.pop();
                }
            }
        }
        order
    }
}
