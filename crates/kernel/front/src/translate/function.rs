//! Translates one function, after a survey of it.

use spirv::debug::Note;
use spirv::{Instruction, Op};

use super::locations::Cursor;
use super::opcodes::{has_result, numbered_has_result};
use super::translator::Translator;
use super::writer::Writer;
use crate::error::{Result, unsupported, untranslatable};
use crate::form::Meaning;
use crate::link::Item;
use crate::visits::{self, Marked};

/// Gives the functions that it calls.
pub fn translate(translator: &mut Translator, function: Item) -> Result<Vec<Item>> {
    let module = translator.linked.module(function);
    let definition = translator.definition(function)?;
    if !definition.is(Op::Function) {
        return Err(definition.error("is called as a function").into());
    }
    // A module may hold ordinary kernels beside ESIMD ones.
    let is_marked = module.decoration(function.id, spirv::Decoration::VectorComputeFunctionINTEL).is_some();
    let is_esimd = module.is_esimd && (is_marked || translator.sub_group_size == Some(1));
    translator.has_esimd |= is_esimd;

    let (declared, address) = (translator.function(function)?, translator.linked.number(function));
    let name = module.name(function.id).unwrap_or_else(|| declared.name().to_owned());
    translator.symbols.meanings.insert(declared.name().to_owned(), Meaning::Function { name, address });
    let (b, cursor) =
        (translator.symbols.module.define(declared), Cursor::new(&mut translator.metadata, module, function));
    cursor.iter().for_each(|cursor| cursor.subprogram.describe(declared));
    let mut writer = Writer {
        translator,
        module,
        b,
        function,
        is_esimd,
        survey: Default::default(),
        values: Default::default(),
        stand_ins: Default::default(),
        variables: Default::default(),
        places: Default::default(),
        blocks: Default::default(),
        block: 0,
        callees: Vec::new(),
        kept: Default::default(),
        cursor,
        prologue: b.block(),
        depth: 0,
    };
    writer.survey()?;

    let (mut parameters, mut first, mut marked) = (declared.parameters(), None, Vec::new());
    let coverage = Some(writer.translator.linked).filter(|_| writer.translator.marks_visits).map(|it| it.coverage());
    for instruction in module.body(function.id) {
        if let Some(note) = module.note(instruction) {
            writer.cursor.iter_mut().for_each(|cursor| cursor.follow(note));
            writer.describe_noted(note, instruction);
            continue;
        }
        let location = writer.locate();
        let ends_block = [Op::Branch, Op::BranchConditional, Op::Switch, Op::Return, Op::ReturnValue, Op::Unreachable];
        if let Some(marks) = coverage.and_then(|coverage| coverage.marks_of(function.with(writer.block)))
            && ends_block.into_iter().any(|op| instruction.is(op))
        {
            marked.push(Marked { first: writer.block_of(writer.block), last: b.block(), marks });
        }
        if instruction.is(Op::FunctionParameter) {
            let parameter = parameters.next().ok_or_else(|| instruction.error("is not in the function's type"))?;
            writer.parameter(instruction, parameter)?;
        } else {
            writer.instruction(instruction)?;
        }
        if instruction.is(Op::Label) {
            first.get_or_insert((b.block(), location));
        }
    }
    let Some((first, location)) = first else { return Err(definition.error("has no code").into()) };
    b.resume(writer.prologue);
    b.set_location(location);
    b.jump(first);

    for (id, stand_in) in writer.stand_ins {
        match writer.values.get(&id) {
            Some(&value) if stand_in.is_instruction() && value.ty() == stand_in.ty() => {
                b.module().replace(stand_in, value)
            }
            _ => return untranslatable(format!("%{id} is used as a value that it is not")),
        }
    }
    if !marked.is_empty() {
        visits::mark(b.module(), declared, &marked);
    }
    Ok(writer.callees)
}

impl Writer<'_, '_> {
    fn survey(&mut self) -> Result<()> {
        let (mut block, mut leading) = (0, true);
        for instruction in self.module.body(self.function.id) {
            if let Some(has_result) = numbered_has_result(instruction) {
                if has_result {
                    self.survey.types.insert(instruction.word(1)?, instruction.word(0)?);
                }
                leading = false;
                continue;
            }
            let Some(op) = instruction.op() else { return unsupported(format!("the {instruction}")) };
            if let Some(note) = self.module.note(instruction) {
                if let Note::Variable { variable, value, is_address } = note {
                    let root = self.root(value);
                    let records = if is_address { &mut self.survey.records } else { &mut self.survey.value_records };
                    records.entry(root).or_insert(variable);
                }
                continue;
            }
            if has_result(op) && instruction.operands.len() >= 2 {
                self.survey.types.insert(instruction.word(1)?, instruction.word(0)?);
            }
            let targets = match op {
                Op::Label => {
                    leading &= block == 0;
                    block = instruction.word(0)?;
                    continue;
                }
                Op::Branch => vec![instruction.word(0)?],
                Op::BranchConditional => vec![instruction.word(1)?, instruction.word(2)?],
                Op::Switch => self.cases(instruction)?.iter().map(|case| case.1).chain(instruction.get(1)).collect(),
                Op::Store if leading => {
                    self.survey.stored_first.insert(self.root(instruction.word(0)?));
                    continue;
                }
                Op::FunctionParameter | Op::Variable => continue,
                Op::Undef => {
                    self.survey.undefined.insert(instruction.word(1)?);
                    continue;
                }
                _ if self.is_alias(op, instruction)? => {
                    self.survey.aliases.insert(instruction.word(1)?, self.root(instruction.word(2)?));
                    continue;
                }
                _ => Vec::new(),
            };
            leading = false;
            targets.into_iter().for_each(|target| *self.survey.edges.entry((block, target)).or_default() += 1);
        }
        Ok(())
    }

    pub fn is_alias(&mut self, op: Op, instruction: Instruction) -> Result<bool> {
        Ok(match op {
            Op::PtrCastToGeneric | Op::GenericCastToPtr | Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => true,
            Op::PtrCastToCrossWorkgroupALTERA | Op::CrossWorkgroupCastToPtrALTERA | Op::ArithmeticFenceEXT => true,
            Op::Bitcast if self.ty(instruction.word(0)?)?.is_pointer() => {
                self.type_of(instruction.word(2)?).is_ok_and(|source| source.is_pointer())
            }
            _ => false,
        })
    }
}
