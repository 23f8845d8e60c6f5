//! Each index names an entry of its table, so that nothing after the verifier has to ask.

use super::flaw::{Flaws, Invariant};
use crate::{
    Callee, Function, FunctionId, Kernel, LocationId, Op, Position, Root, SiteKind, Source, Space, Symbol, Value,
    VariableId,
};

struct Checker<'a> {
    kernel: &'a Kernel,
    flaws: &'a mut Flaws,
    position: Option<Position>,
}

pub fn check(kernel: &Kernel, flaws: &mut Flaws) {
    let mut checker = Checker { kernel, flaws, position: None };
    checker.tables();
    for (id, function) in (0..).map(FunctionId).zip(&kernel.functions) {
        (checker.flaws.function, checker.position) = (id, None);
        checker.function(function);
    }
}

impl Checker<'_> {
    fn require(&mut self, holds: bool, message: &str) {
        if !holds {
            self.flaws.add(Invariant::Reference, self.position, message);
        }
    }

    fn entry<T>(&mut self, table: &[T], number: u32, what: &str) {
        if number as usize >= table.len() {
            self.require(false, &format!("there is no {what}{number}"));
        }
    }

    fn location(&mut self, location: Option<LocationId>) {
        location.into_iter().for_each(|id| self.entry(&self.kernel.locations, id.0, "location @"));
    }

    fn variable(&mut self, id: VariableId) {
        self.entry(&self.kernel.variables, id.0, "var");
    }

    fn callee(&mut self, id: FunctionId) {
        self.entry(&self.kernel.functions, id.0, "fn");
        self.require(id.0 != 0, "the entry cannot be called");
    }

    fn tables(&mut self) {
        let kernel = self.kernel;
        let entry = kernel.functions.first();
        self.require(
            entry.is_some_and(|entry| entry.parameters.is_empty()),
            "a kernel needs a first function without parameters",
        );
        let mut ends =
            kernel.parameters.iter().map(|parameter| u64::from(parameter.offset) + u64::from(parameter.size));
        let table = kernel.global_addresses.map_or(0, |start| u64::from(start) + 8 * kernel.globals.len() as u64);
        let fits = |end: u64| end <= kernel.argument_bytes.into();
        self.require(ends.all(fits) && fits(table), "the argument block is too short for what it holds");
        for (number, location) in kernel.locations.iter().enumerate() {
            self.require(
                location.inlined_at.is_none_or(|call| call.index() < number),
                "a location comes before its call",
            );
        }
        kernel.variables.iter().for_each(|variable| self.location(variable.declared));
        for global in &kernel.globals {
            self.location(global.declared);
            global.relocations.iter().for_each(|relocation| self.entry(&kernel.globals, relocation.pointee.0, "g"));
            let mut ends = global.relocations.iter().map(|relocation| relocation.offset.saturating_add(8));
            let fits = global.initial.len() as u64 <= global.size && ends.all(|end| end <= global.size);
            self.require(fits, "a global is too small for its initial value");
        }
        for access in &kernel.accesses {
            self.location(access.location);
            for root in &access.roots {
                if let Root::Local(id) | Root::Private(id) = root {
                    self.variable(*id);
                }
            }
        }
        for site in &kernel.sites {
            self.location(site.location);
            site.kind.accesses().for_each(|id| self.entry(&kernel.accesses, id, "access "));
            match site.kind {
                SiteKind::Declare(id) => self.variable(id),
                SiteKind::Enter(id) => self.callee(id),
                _ => {}
            }
            for source in &site.sources {
                match *source {
                    Source::Variable(id) => self.variable(id),
                    Source::Load(id) => self.entry(&kernel.accesses, id, "access "),
                }
            }
        }
    }

    fn values(&mut self, function: &Function, values: &[Value]) {
        values.iter().for_each(|value| self.entry(&function.types, value.0, "value "));
    }

    fn function(&mut self, function: &Function) {
        self.require(!function.blocks.is_empty(), "a function has no block");
        self.values(function, &function.parameters);
        function.frame.iter().for_each(|id| self.variable(*id));
        for (position, instruction) in function.positioned() {
            self.position = Some(position);
            self.location(instruction.location);
            self.values(function, &instruction.op.operands());
            self.values(function, &instruction.results);
            self.op(function, &instruction.op);
        }
        for (block, contents) in function.block_ids().zip(&function.blocks) {
            for (line, phi) in contents.phis.iter().enumerate() {
                self.position = Some(Position { block, line });
                self.values(function, &[phi.result]);
                for &(from, value) in &phi.incoming {
                    self.entry(&function.blocks, from.0, "b");
                    self.values(function, &[value]);
                }
            }
            self.position = Some(function.end_of(block));
            self.location(contents.location);
            self.values(function, contents.terminator.operands());
            contents.terminator.successors().iter().for_each(|target| self.entry(&function.blocks, target.0, "b"));
        }
    }

    fn op(&mut self, function: &Function, op: &Op) {
        match *op {
            Op::Undefined(id) => self.variable(id),
            Op::Symbol(Symbol::Variable(id)) | Op::Declare(id) => {
                self.variable(id);
                let is_private = self.kernel.variables.get(id.index()).is_some_and(|it| it.space == Space::Private);
                self.require(
                    !is_private || function.frame.contains(&id),
                    "the variable is not in this function's frame",
                );
            }
            Op::Symbol(Symbol::Global(id)) => self.entry(&self.kernel.globals, id.0, "g"),
            Op::Call(Callee::Direct(id), _) => self.callee(id),
            Op::Site(id, _) => self.entry(&self.kernel.sites, id, "site "),
            _ => {}
        }
    }
}
