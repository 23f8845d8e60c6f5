//! Describes the user's variables for a debugger, and keeps them in memory.

use ir::{SourceType, SourceTypeId};
use llvm::Shape;
use quirks::dpcpp::device_code::capture_of;
use spirv::debug::{self, Note};
use spirv::{Id, Instruction, Module, Op};

use super::writer::Writer;
use crate::form::Described;
use crate::symbols;

/// The last line that has code within a scope.
fn last_line(module: &Module, function: Id, scope: Id) -> u32 {
    let (mut is_inside, mut line, mut last) = (false, 0, 0);
    for instruction in module.body(function) {
        match module.note(instruction) {
            Some(Note::Scope { scope: inner, .. }) => is_inside = module.scopes_around(inner).any(|it| it == scope),
            Some(Note::Line(position)) => line = position.line,
            None if is_inside => last = last.max(line),
            _ => {}
        }
    }
    last
}

impl<'p> Writer<'_, 'p> {
    /// Describes a private variable, if the note is of one.
    pub fn describe_noted(&mut self, note: Note, instruction: Instruction) {
        let (Note::Variable { variable: id, value, is_address }, Some(_)) = (note, &self.translator.source) else {
            return;
        };
        let Some(variable) = self.module.variable(id) else { return };
        let indirections = self.module.indirections(instruction);
        if !is_address {
            self.keep_value(id, variable, (indirections == Some(0)).then_some(value));
        } else if let (Some(private), Some(count @ ..=1)) = (self.variables.get(&self.root(value)), indirections) {
            self.describe(variable, private.address, count == 1);
        }
    }

    /// Optimised code only says what an integer now holds, or that it no longer knows. For a finding, that gets a place
    /// in memory. A debugger would show it where it is out of date, and let the user set it to no effect.
    fn keep_value(&mut self, id: Id, variable: debug::Variable, value: Option<Id>) -> Option<()> {
        let is_users = self.module.path(variable.position.file).is_some_and(|path| quirks::is_users_source(&path));
        let (b, call) = (self.b, self.cursor.as_ref().filter(|_| is_users && self.translator.keeps_values)?.call());
        let is_defined = |id: &Id| {
            self.values.contains_key(id)
                || self.module.find(*id).is_some_and(|it| it.is(Op::Constant) || it.is(Op::ConstantNull))
        };
        let value = value.map(|id| self.root(id)).filter(|id| is_defined(id) && !self.survey.undefined.contains(id));
        let number = value
            .and_then(|id| self.value(id).ok())
            .filter(|it| matches!(it.ty().shape(), Shape::Scalar(ir::Type::Int(..=64))));
        self.locate();
        let place = match self.kept.get(&(id, call)) {
            Some(place) => *place,
            None => {
                let place = number.map(|_| b.at_entry().alloca(b.number(ir::Type::I64).vector(2)))?;
                self.describe(variable, place, false);
                *self.kept.entry((id, call)).or_insert(place)
            }
        };
        match number {
            Some(number) => _ = b.store(b.resize_signed(number, ir::Type::I64), place),
            // Its other half is never written.
            None => b.copy((place, 8), (b.at(place, 8), 8), b.i64(8), false),
        }
        Some(())
    }

    /// Does nothing for a variable that is not the user's.
    pub fn describe(&mut self, variable: debug::Variable, address: llvm::Value<'p>, is_indirect: bool) {
        let (module, function) = (self.module, self.function);
        let path = module.path(variable.position.file).unwrap_or_default();
        let is_made_up =
            variable.name.is_empty() || variable.name.starts_with("__") || capture_of(&variable.name).is_some();
        // The `this` of a function has no file of its own.
        let home = module.scope(variable.scope).and_then(|scope| module.path(scope.file)).unwrap_or(path);
        let is_users = !is_made_up && quirks::is_users_source(&home);
        let Some(source) = self.translator.source.as_mut().filter(|_| is_users) else { return };
        let first_line = if variable.is_parameter { 0 } else { variable.position.line };
        let mut ty = source.ty(module, function.with(variable.ty), 0);
        if is_indirect {
            source.types.push(SourceType::Pointer { to: ty, is_reference: true });
            ty = SourceTypeId(source.types.len() as u32 - 1);
        }
        let described = Described {
            ty,
            name: variable.name,
            is_parameter: variable.is_parameter,
            lines: first_line..=last_line(module, function.id, variable.scope).max(first_line),
        };
        let index = source.variables.len();
        source.variables.push(described);
        self.locate();
        symbols::describe(self.b, address, index);
    }
}
