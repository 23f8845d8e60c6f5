//! One function: its values, its operands and the lines of its assembly.

use std::fmt::{self, Arguments, Display, Write};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::debug::Note;
use spirv::{Id, Instruction, Module, Op};

use super::instruction::has_result;
use super::locations::Cursor;
use super::types::{Kind, Type};
use super::{Translated, Translator, matrices, names};
use crate::form::Meaning;
use crate::link::Item;
use crate::{Result, unsupported};

/// The most scalars in one value, each of which becomes a value of its own.
const MAX_LEAVES: u64 = 1 << 16;
const MAX_CONSTANT_TEXT: usize = 1 << 22;

/// Displays with its type.
#[derive(Clone)]
pub struct Operand {
    pub ty: Rc<Type>,
    pub text: Rc<str>,
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
}

/// What has to be known before a function's first instruction is written.
#[derive(Default)]
pub struct Survey {
    types: FxHashMap<Id, Id>,
    /// Values that are others under a new name, such as casts of pointers.
    pub aliases: FxHashMap<Id, Id>,
    /// How many ways lead from one block to another.
    pub edges: FxHashMap<(Id, Id), usize>,
    /// The debug record of each variable.
    pub records: FxHashMap<Id, Id>,
    /// Variables that the function's first stores write.
    pub stored_first: FxHashSet<Id>,
}

pub struct Writer<'t, 'p> {
    pub(super) translator: &'t mut Translator<'p>,
    pub module: &'p Module,
    pub function: Item,
    pub is_esimd: bool,
    pub survey: Survey,
    /// The text of constants and variables.
    pub spelled: FxHashMap<Id, Rc<str>>,
    /// The declaration of each variable.
    pub variables: FxHashMap<Id, (usize, Rc<Type>)>,
    pub block: Id,
    pub callees: Vec<Item>,
    pub allocas: String,
    cursor: Option<Cursor<'p>>,
    /// Computes constants, ahead of all code.
    prologue: String,
    pub code: String,
    temporaries: usize,
    depth: usize,
}

pub(super) fn translate(translator: &mut Translator, function: Item) -> Result<Translated> {
    let module = translator.linked.module(function);
    let definition = translator.definition(function)?;
    if !definition.is(Op::Function) {
        return Err(definition.error("is called as a function").into());
    }
    // A module may hold ordinary kernels beside ESIMD ones.
    let is_marked = module.decoration(function.id, spirv::Decoration::VectorComputeFunctionINTEL).is_some();
    let is_esimd = module.is_esimd && (is_marked || translator.sub_group_size == Some(1));
    translator.has_esimd |= is_esimd;
    let mut writer = Writer {
        is_esimd,
        cursor: Cursor::new(&mut translator.metadata, module, function),
        translator,
        module,
        function,
        survey: Survey::default(),
        spelled: FxHashMap::default(),
        variables: FxHashMap::default(),
        block: 0,
        callees: Vec::new(),
        allocas: String::new(),
        prologue: String::new(),
        code: String::new(),
        temporaries: 0,
        depth: 0,
    };
    writer.survey()?;
    let mut parameters = Vec::new();
    for instruction in module.body(function.id) {
        if let Some(note) = module.note(instruction) {
            writer.cursor.iter_mut().for_each(|cursor| cursor.follow(note));
            writer.describe_noted(note, instruction);
        } else if instruction.is(Op::FunctionParameter) {
            parameters.push(writer.parameter(instruction)?);
        } else {
            writer.instruction(instruction)?;
        }
    }
    if writer.block == 0 {
        return Err(definition.error("has no code").into());
    }

    let result = writer.ty(definition.word(0)?)?;
    let Writer { translator, cursor, allocas, prologue, code, mut callees, .. } = writer;
    let symbol = translator.function_symbol(function);
    let name = module.name(function.id).unwrap_or_else(|| symbol[1..].to_owned());
    let address = translator.linked.number(function);
    translator.meanings.insert(symbol[1..].to_owned(), Meaning::Function { name, address });
    let debug = cursor.map(|cursor| format!("!dbg !{}", cursor.subprogram)).unwrap_or_default();
    let text =
        format!("{result} {symbol}({}) {debug} {{\nstart:\n{allocas}{prologue}{code}}}\n", parameters.join(", "));
    callees.reverse();
    Ok(Translated { text, callees })
}

impl Writer<'_, '_> {
    fn survey(&mut self) -> Result<()> {
        let (mut block, mut leading) = (0, true);
        for instruction in self.module.body(self.function.id) {
            if let Some(opcode) = matrices::Opcode::of(instruction) {
                if opcode.has_result() {
                    self.survey.types.insert(instruction.word(1)?, instruction.word(0)?);
                }
                leading = false;
                continue;
            }
            let Some(op) = instruction.op() else { return unsupported(format!("the {instruction}")) };
            if let Some(note) = self.module.note(instruction) {
                if let Note::Variable { variable, value, is_address: true } = note {
                    self.survey.records.entry(self.root(value)).or_insert(variable);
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

    fn is_alias(&mut self, op: Op, instruction: Instruction) -> Result<bool> {
        Ok(match op {
            Op::PtrCastToGeneric | Op::GenericCastToPtr | Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => true,
            Op::PtrCastToCrossWorkgroupALTERA | Op::CrossWorkgroupCastToPtrALTERA | Op::ArithmeticFenceEXT => true,
            Op::Bitcast if self.ty(instruction.word(0)?)?.is_pointer() => {
                self.type_of(instruction.word(2)?).is_ok_and(|source| source.is_pointer())
            }
            _ => false,
        })
    }

    pub fn root(&self, id: Id) -> Id {
        self.survey.aliases.get(&id).copied().unwrap_or(id)
    }

    /// The type of a value.
    pub fn ty(&mut self, id: Id) -> Result<Rc<Type>> {
        let ty = self.translator.ty(self.function.with(id))?;
        if ty.leaves > MAX_LEAVES { unsupported(format!("a value of more than {MAX_LEAVES} scalars")) } else { Ok(ty) }
    }

    pub fn type_of(&mut self, value: Id) -> Result<Rc<Type>> {
        match self.survey.types.get(&value) {
            Some(&ty) => self.ty(ty),
            None => self.ty(self.module.definition(value)?.word(0)?),
        }
    }

    pub fn operand(&mut self, id: Id) -> Result<Operand> {
        let (ty, root) = (self.type_of(id)?, self.root(id));
        let text = match self.spelled.get(&root) {
            Some(text) => text.clone(),
            None if self.survey.types.contains_key(&root) => format!("%r{root}").into(),
            None => {
                let outer = self.depth;
                self.depth = self.translator.descend(outer)?;
                let text = self.constant(root)?;
                self.depth = outer;
                self.spelled.entry(root).or_insert(text).clone()
            }
        };
        Ok(Operand { ty, text })
    }

    pub fn operand_at(&mut self, instruction: Instruction, index: usize) -> Result<Operand> {
        self.operand(instruction.word(index)?)
    }

    pub fn operands(&mut self, ids: &[Id]) -> Result<Vec<Operand>> {
        ids.iter().map(|&id| self.operand(id)).collect()
    }

    fn constant(&mut self, id: Id) -> Result<Rc<str>> {
        let (item, definition, ty) = (self.function.with(id), self.module.definition(id)?, self.type_of(id)?);
        let text = match definition.op() {
            Some(Op::Variable | Op::UntypedVariableKHR) => {
                let (known, address) = (self.translator.declarations.len(), self.translator.address_of(item)?);
                if self.translator.declarations.len() > known && names::is_group_local_memory(self.module, id) {
                    self.name_local_memory(known, id);
                }
                if self.translator.source.is_some()
                    && let Some(variable) =
                        self.module.global_variable(id).filter(|it| self.module.scope(it.scope).is_some())
                {
                    self.hoist(|writer| {
                        writer.describe(variable, &address, false);
                        Ok(())
                    })?;
                }
                address
            }
            Some(Op::ConstantSampler) => super::images::constant_sampler(definition)?.to_string(),
            Some(Op::ConstantNull | Op::Undef) => "zeroinitializer".into(),
            Some(Op::ConstantComposite | Op::SpecConstantComposite) => {
                let members = self.operands(&self.module.members(definition, 2))?;
                if ty.matrix.is_some()
                    || members.iter().any(|member| {
                        member.text.starts_with('%') || member.text.len() > MAX_CONSTANT_TEXT / members.len()
                    })
                {
                    return self.hoist(|writer| Ok(writer.construct(&ty, &members)?.text));
                }
                let list = members.iter().map(Operand::to_string).collect::<Vec<_>>().join(", ");
                let packed = || self.module.decoration(definition.operands[0], spirv::Decoration::CPacked).is_some();
                match ty.kind {
                    Kind::Vector(..) => format!("<{list}>"),
                    Kind::Array(..) => format!("[{list}]"),
                    _ if packed() => format!("<{{{list}}}>"),
                    _ => format!("{{{list}}}"),
                }
            }
            Some(Op::SpecConstantOp) => {
                let operands = [definition.operands.get(..2).unwrap_or_default(), definition.rest(3)].concat();
                let instruction = Instruction { opcode: definition.word(2)? as u16, operands: &operands, ..definition };
                return match instruction.op() {
                    Some(op) if self.is_alias(op, instruction)? => Ok(self.operand_at(instruction, 2)?.text),
                    _ => self.hoist(|writer| writer.instruction(instruction).map(|()| format!("%r{id}").into())),
                };
            }
            Some(Op::Constant) if ty.bits() > 64 => {
                definition.rest(2).iter().rev().fold("u0x".into(), |text: String, word| format!("{text}{word:08X}"))
            }
            _ => {
                let bits = self.translator.integer(item)?;
                match ty.kind {
                    Kind::Float(width) => format!("bitcast (i{width} {bits} to {ty})"),
                    Kind::Pointer { .. } => format!("inttoptr (i64 {bits} to ptr)"),
                    _ => bits.to_string(),
                }
            }
        };
        Ok(text.into())
    }

    fn name_local_memory(&mut self, declaration: usize, variable: Id) {
        let module = self.module;
        let cast_of = |id: &Id| module.find(*id).filter(|cast| cast.is(Op::SpecConstantOp))?.get(3);
        let holds_it = |value| std::iter::successors(Some(self.root(value)), cast_of).take(8).any(|id| id == variable);
        let asked = self.cursor.as_ref().map(Cursor::outermost);
        if let Some(owner) = names::local_memory_owner(module, self.function.id, holds_it, asked) {
            let declaration = &mut self.translator.declarations[declaration];
            (declaration.declared, declaration.name) = (names::declared_at(module, &owner), Some(owner.name));
        }
    }

    /// Puts what `write` emits into the prologue.
    fn hoist<T>(&mut self, write: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let code = std::mem::take(&mut self.code);
        let result = write(self);
        self.prologue += &std::mem::replace(&mut self.code, code);
        result
    }

    pub fn emit(&mut self, line: Arguments) {
        let _ = match &mut self.cursor {
            Some(cursor) => writeln!(self.code, "{line}, !dbg !{}", cursor.location(&mut self.translator.metadata)),
            None => writeln!(self.code, "{line}"),
        };
    }

    /// Emits the line that gives an instruction's result.
    pub fn define(&mut self, instruction: Instruction, line: Arguments) -> Result<()> {
        self.emit(format_args!("%r{} = {line}", instruction.word(1)?));
        Ok(())
    }

    /// Makes a value that exists already an instruction's result.
    pub fn define_as(&mut self, instruction: Instruction, value: &Operand) -> Result<()> {
        self.define(instruction, format_args!("select i1 true, {value}, {value}"))
    }

    /// Emits a line, and gives the name of its result.
    pub fn temporary(&mut self, line: Arguments) -> Rc<str> {
        self.temporaries += 1;
        let name = format!("%t{}", self.temporaries);
        self.emit(format_args!("{name} = {line}"));
        name.into()
    }
}
