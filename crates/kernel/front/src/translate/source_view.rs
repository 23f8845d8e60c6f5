//! Describes the user's variables for a debugger, and keeps them in memory.

use std::fmt::Write;

use ir::{Encoding, SourceMember, SourceType, SourceTypeId};
use spirv::debug::{self, Note, Record};
use spirv::{Id, Instruction, Module};

use super::function::Writer;
use crate::descriptions::{self, MAX_NESTING, VOID};
use crate::form::{DESCRIBE, Described};
use crate::link::Item;

const REFERENCE_FLAGS: u32 = 3 << 11;

pub type Descriptions = descriptions::Descriptions<Item>;

impl Descriptions {
    fn ty(&mut self, module: &Module, item: Item, depth: usize) -> SourceTypeId {
        let Some(record) = module.record(item.id).filter(|_| depth < MAX_NESTING) else { return VOID };
        if matches!(record.kind, debug::TYPE_QUALIFIER | debug::TYPE_TEMPLATE) {
            return record.id(0).map_or(VOID, |inner| self.ty(module, item.with(inner), depth + 1));
        }
        self.intern(item, |all| {
            read_type(module, record, &mut |part| all.ty(module, item.with(part), depth + 1))
                .unwrap_or(SourceType::Void)
        })
    }
}

fn read_type(module: &Module, record: Record, part: &mut dyn FnMut(Id) -> SourceTypeId) -> Option<SourceType> {
    let name = record.text(0);
    Some(match record.kind {
        debug::TYPE_BASIC => {
            let encoding = match record.number(2)? {
                2 => Encoding::Boolean,
                3 => Encoding::Float,
                4 | 5 => Encoding::Signed,
                _ => Encoding::Unsigned,
            };
            SourceType::Scalar { name, bits: record.constant(1)?, encoding }
        }
        debug::TYPE_POINTER => {
            SourceType::Pointer { to: part(record.id(0)?), is_reference: record.number(2)? & REFERENCE_FLAGS != 0 }
        }
        debug::TYPEDEF => SourceType::Alias { name, of: part(record.id(1)?) },
        debug::TYPE_VECTOR => SourceType::Array { element: part(record.id(0)?), lengths: vec![record.number(1)?] },
        debug::TYPE_ARRAY => {
            // Lengths stand beside lower bounds of zero, in a list or in a record for each.
            let in_range = |index| {
                let range = module.record(record.id(index)?)?;
                (0..3).filter_map(|bound| range.constant(bound)).max()
            };
            let lengths = (1..record.operands.len()).filter_map(|index| record.constant(index).or(in_range(index)));
            SourceType::Array { element: part(record.id(0)?), lengths: lengths.filter(|length| *length > 0).collect() }
        }
        debug::TYPE_ENUM => {
            let value = |index| Some((record.text(index + 1), record.number(index)?.cast_signed().into()));
            let values = (8..record.operands.len()).step_by(2).filter_map(value).collect();
            SourceType::Enumeration { name, bits: record.constant(6)?, values }
        }
        debug::TYPE_COMPOSITE => {
            let members = record.operands.iter().skip(9).filter_map(|member| module.member(*member));
            let member = |member: debug::Member| SourceMember {
                name: Some(member.name).filter(|_| !member.is_base),
                ty: part(member.ty),
                first_bit: member.bits.start,
                bits: member.bits.len() as u32,
            };
            SourceType::Record { name, bits: record.constant(7).unwrap_or(0), members: members.map(member).collect() }
        }
        _ => return None,
    })
}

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

impl Writer<'_, '_> {
    /// Describes a private variable, if the note is of one.
    pub fn describe_noted(&mut self, note: Note, instruction: Instruction) {
        if let (Note::Variable { variable, value, is_address: true }, Some(_)) = (note, &self.translator.source)
            && let (Some(variable), Some((number, _))) =
                (self.module.variable(variable), self.variables.get(&self.root(value)))
        {
            self.describe(variable, &format!("%v{number}."), self.module.is_indirect(instruction));
        }
    }

    /// Lets a variable escape into a call, which inlining copies and gives the place of each copy.
    pub fn describe(&mut self, variable: debug::Variable, address: &str, is_indirect: bool) {
        let (module, function) = (self.module, self.function);
        let path = module.path(variable.position.file).unwrap_or_default();
        let is_made_up =
            variable.name.is_empty() || variable.name.starts_with("__") || variable.name.starts_with("_arg_");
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
        if index == 0 {
            let _ = writeln!(self.translator.header, "declare void @{DESCRIBE}(ptr, i32) nounwind willreturn");
        }
        self.emit(format_args!("call void @{DESCRIBE}(ptr {address}, i32 {index})"));
    }
}
