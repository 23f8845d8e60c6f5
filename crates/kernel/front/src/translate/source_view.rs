//! Describes the user's variables for a debugger, and keeps them in memory.

use ir::{SourceType, SourceTypeId};
use quirks::dpcpp::device_code::capture_of;
use spirv::debug::{self, Note};
use spirv::{Id, Instruction, Module};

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
        if let (Note::Variable { variable, value, is_address: true }, Some(_)) = (note, &self.translator.source)
            && let (Some(variable), Some(private)) =
                (self.module.variable(variable), self.variables.get(&self.root(value)))
        {
            self.describe(variable, private.address, self.module.is_indirect(instruction));
        }
    }

    /// Does nothing for a variable that is not the user's.
    pub fn describe(&mut self, variable: debug::Variable, address: llvm::Value<'p>, is_indirect: bool) {
        let (module, function) = (self.module, self.function);
        let path = module.path(variable.position.file).unwrap_or_default();
        let is_made_up =
            variable.name.is_empty() || variable.name.starts_with("__") || capture_of(&variable.name).is_some();
        // The `this` of a function has no file of its own.
        let home = module.scope(variable.scope).and_then(|scope| module.path(scope.file)).unwrap_or(path);
        let is_users = !is_made_up && !quirks::is_library_header(&home);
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
