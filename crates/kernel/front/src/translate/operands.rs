//! The values behind ids. A constant is built when a function first uses it.

use llvm::{Opcode, Value};
use spirv::{Id, Instruction, Op};

use super::images::constant_sampler;
use super::locations::Cursor;
use super::names;
use super::types::Kind;
use super::writer::{Operand, Writer};
use crate::error::{Result, untranslatable};

impl<'p> Writer<'_, 'p> {
    pub fn value(&mut self, id: Id) -> Result<Value<'p>> {
        let root = self.root(id);
        if let Some(&known) = self.values.get(&root) {
            return Ok(known);
        }
        if self.survey.types.contains_key(&root) {
            let ty = self.type_of(root)?.llvm;
            return Ok(self.stand_in(root, ty));
        }
        let outer = self.depth;
        self.depth = self.translator.descend(outer)?;
        let constant = self.constant(root)?;
        self.depth = outer;
        self.values.insert(root, constant);
        Ok(constant)
    }

    pub fn value_at(&mut self, instruction: Instruction, index: usize) -> Result<Value<'p>> {
        self.value(instruction.word(index)?)
    }

    pub fn arguments(&mut self, ids: &[Id]) -> Result<Vec<Value<'p>>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    pub fn operand(&mut self, id: Id) -> Result<Operand<'p>> {
        Ok(Operand { ty: self.type_of(id)?, value: self.value(id)? })
    }

    pub fn operand_at(&mut self, instruction: Instruction, index: usize) -> Result<Operand<'p>> {
        self.operand(instruction.word(index)?)
    }

    pub fn operands(&mut self, ids: &[Id]) -> Result<Vec<Operand<'p>>> {
        ids.iter().map(|&id| self.operand(id)).collect()
    }

    fn constant(&mut self, id: Id) -> Result<Value<'p>> {
        let (b, definition, ty) = (self.b, self.module.definition(id)?, self.type_of(id)?);
        Ok(match definition.op() {
            Some(Op::Variable | Op::UntypedVariableKHR) => self.global_address(id)?,
            Some(Op::ConstantSampler) => b.i64(constant_sampler(definition)?),
            Some(Op::ConstantNull | Op::Undef) => ty.zero(),
            Some(Op::ConstantComposite | Op::SpecConstantComposite) => {
                let members = self.operands(&self.module.members(definition, 2))?;
                match ty.llvm.composite(&members.iter().map(|member| member.value).collect::<Vec<_>>()) {
                    Some(whole) => whole,
                    None => self.hoist(|writer| writer.construct(&ty, &members))?,
                }
            }
            Some(Op::SpecConstantOp) => {
                let operands = [definition.operands.get(..2).unwrap_or_default(), definition.rest(3)].concat();
                let instruction = Instruction { opcode: definition.word(2)? as u16, operands: &operands, ..definition };
                if instruction.op().map(|op| self.is_alias(op, instruction)).transpose()? == Some(true) {
                    return self.value_at(instruction, 2);
                }
                self.hoist(|writer| writer.instruction(instruction))?;
                let Some(&value) = self.values.get(&id) else {
                    return untranslatable(format!("{definition} gives no value"));
                };
                value
            }
            Some(Op::Constant) if ty.bits() > 64 => {
                definition.rest(2).iter().rev().fold(ty.zero(), |high, word| b.or(b.shl(high, 32), *word))
            }
            _ => {
                let bits = self.translator.integer(self.function.with(id))?;
                match ty.kind {
                    Kind::Float(_) => ty.llvm.constant(bits as i64),
                    Kind::Int(width) => b.resize(b.i64(bits), ir::Type::Int(width as u16)),
                    Kind::Pointer { .. } => b.cast(Opcode::LLVMIntToPtr, b.i64(bits), ty.llvm),
                    _ => return untranslatable(format!("{definition} is no scalar")),
                }
            }
        })
    }

    fn global_address(&mut self, id: Id) -> Result<Value<'p>> {
        let (known, address) =
            (self.translator.declarations.len(), self.translator.address_of(self.function.with(id))?);
        if self.translator.declarations.len() > known && names::is_group_local_memory(self.module, id) {
            self.name_local_memory(known, id);
        }
        if self.translator.source.is_some()
            && let Some(variable) = self.module.global_variable(id).filter(|it| self.module.scope(it.scope).is_some())
        {
            self.hoist(|writer| {
                writer.describe(variable, address, false);
                Ok(())
            })?;
        }
        Ok(address)
    }

    fn name_local_memory(&mut self, declaration: usize, variable: Id) {
        let module = self.module;
        let cast_of = |id: &Id| module.find(*id).filter(|cast| cast.is(Op::SpecConstantOp))?.get(3);
        let holds_it = |value| std::iter::successors(Some(self.root(value)), cast_of).take(8).any(|id| id == variable);
        let asked = self.cursor.as_ref().map(Cursor::outermost);
        if let Some(owner) = names::local_memory_owner(module, self.function.id, holds_it, asked) {
            self.translator.note_static(self.function, &owner);
            let declaration = &mut self.translator.declarations[declaration];
            (declaration.declared, declaration.name) = (names::declared_at(module, &owner), Some(owner.name));
        }
    }
}
