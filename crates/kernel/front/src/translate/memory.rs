//! Private variables, addresses, loads, stores and copies.

use std::fmt::Write;
use std::rc::Rc;

use spirv::{Id, Instruction, Op, StorageClass};

use super::constants::chain_has_element;
use super::function::Writer;
use super::names;
use super::types::{Kind, Type};
use crate::form::{Declaration, Intrinsic, Meaning};
use crate::lift::{EsimdMessage, EsimdOperation};
use crate::{Result, unsupported};

/// One set of memory operands.
#[derive(Clone, Copy, Default)]
struct Access {
    align: Option<u64>,
    volatile: bool,
    /// The index of the operand after the set.
    end: usize,
}

impl Access {
    fn read(instruction: Instruction, index: usize) -> Option<Access> {
        const VOLATILE: u32 = 1;
        const ALIGNED: u32 = 2;
        const WITH_OPERAND: u32 = ALIGNED | 0x8 | 0x10 | 0x1_0000 | 0x2_0000;
        let mask = instruction.get(index)?;
        let align = instruction.get(index + 1).filter(|&align| mask & ALIGNED != 0 && align != 0).map(u64::from);
        Some(Access {
            align,
            volatile: mask & VOLATILE != 0,
            end: index + 1 + (mask & WITH_OPERAND).count_ones() as usize,
        })
    }

    fn keyword(self) -> &'static str {
        if self.volatile { "volatile " } else { "" }
    }
}

impl Writer<'_, '_> {
    /// Tells whether the instruction is of this subject.
    pub fn memory(&mut self, op: Op, instruction: Instruction) -> Result<bool> {
        match op {
            Op::Variable | Op::UntypedVariableKHR => self.variable(instruction)?,
            Op::LifetimeStart => self.unwrite(self.root(instruction.word(0)?)),
            Op::Load => {
                let (ty, pointer) = (self.ty(instruction.word(0)?)?, self.accessed(instruction, 2)?);
                let access = Access::read(instruction, 3).unwrap_or_default();
                let align = access.align.unwrap_or(ty.layout.align);
                self.define(instruction, format_args!("load {}{ty}, {pointer}, align {align}", access.keyword()))?;
            }
            Op::Store => {
                let (pointer, value) = (self.accessed(instruction, 0)?, self.operand_at(instruction, 1)?);
                let access = Access::read(instruction, 2).unwrap_or_default();
                let align = access.align.unwrap_or(value.ty.layout.align);
                self.emit(format_args!("store {}{value}, {pointer}, align {align}", access.keyword()));
            }
            Op::CopyMemory | Op::CopyMemorySized => self.copy_memory(op, instruction)?,
            Op::MaskedGatherINTEL | Op::MaskedScatterINTEL => {
                let [pointers, mask, data] = if op == Op::MaskedGatherINTEL { [2, 4, 5] } else { [1, 3, 0] };
                let ids = [instruction.word(pointers)?, instruction.word(mask)?, instruction.word(data)?];
                let is_local =
                    matches!(self.type_of(ids[0])?.scalar().kind, Kind::Pointer { class: StorageClass::Workgroup, .. });
                let message = EsimdOperation::Message(EsimdMessage::Masked { local: is_local && self.is_esimd });
                let arguments = self.arguments(&ids)?;
                self.intrinsic(instruction, Intrinsic::Esimd(message), &arguments, false)?;
            }
            Op::GenericCastToPtrExplicit => {
                let space = match StorageClass::from_u32(instruction.word(3)?) {
                    Some(StorageClass::Function) => ir::Space::Private,
                    Some(StorageClass::Workgroup) => ir::Space::Local,
                    Some(StorageClass::CrossWorkgroup) => ir::Space::Global,
                    _ => return unsupported(format!("the storage class of {instruction}")),
                };
                let pointer = self.operand_at(instruction, 2)?;
                self.intrinsic(instruction, Intrinsic::CastTo(space), &[pointer.to_string()], true)?;
            }
            Op::PtrDiff => {
                let (a, b) = (self.operand_at(instruction, 2)?, self.operand_at(instruction, 3)?);
                let (ty, size) = (self.ty(instruction.word(0)?)?, self.translator.pointee(&a.ty)?.layout.size.max(1));
                let [a, b] = [a, b].map(|pointer| self.temporary(format_args!("ptrtoint {pointer} to {ty}")));
                let bytes = self.temporary(format_args!("sub {ty} {a}, {b}"));
                self.define(instruction, format_args!("sdiv {ty} {bytes}, {size}"))?;
            }
            _ => match chain_has_element(op) {
                Some(has_element) => self.access_chain(op, instruction, has_element)?,
                None => return Ok(false),
            },
        }
        Ok(true)
    }

    fn access_chain(&mut self, op: Op, instruction: Instruction, has_element: bool) -> Result<()> {
        let untyped = op as u32 >= Op::UntypedAccessChainKHR as u32;
        let first = 2 + usize::from(untyped);
        let base = self.operand_at(instruction, first)?;
        let pointee = match untyped {
            true => self.translator.ty(self.function.with(instruction.word(2)?))?,
            false => self.translator.pointee(&base.ty)?,
        };
        let chain = self.translator.chain(self.function, pointee, has_element, instruction.rest(first + 1), 0)?;
        let mut pointer = base.text;
        let mut step = format!("i8, ptr {pointer}, i64 {}", chain.constant);
        for (position, (index, bytes)) in chain.scaled.into_iter().enumerate() {
            if position > 0 || chain.constant != 0 {
                pointer = self.temporary(format_args!("getelementptr {step}"));
            }
            step = format!("[{bytes} x i8], ptr {pointer}, {}", self.operand(index)?);
        }
        self.define(instruction, format_args!("getelementptr {step}"))
    }

    fn copy(&mut self, (to, to_align): (&str, u64), (from, from_align): (&str, u64), bytes: &dyn std::fmt::Display) {
        self.emit(format_args!(
            "call void @llvm.memcpy.p0.p0.i64(ptr align {to_align} {to}, ptr align {from_align} {from}, i64 {bytes}, i1 false)"
        ));
    }

    fn copy_memory(&mut self, op: Op, instruction: Instruction) -> Result<()> {
        let (to, from) = (self.operand_at(instruction, 0)?, self.operand_at(instruction, 1)?);
        let (bytes, natural, first) = if op == Op::CopyMemory {
            let layout = self.translator.pointee(&to.ty)?.layout;
            (layout.size.to_string().into(), layout.align, 2)
        } else {
            let size = self.operand_at(instruction, 2)?;
            (if size.ty.bits() < 64 { self.temporary(format_args!("zext {size} to i64")) } else { size.text }, 1, 3)
        };
        let write = Access::read(instruction, first);
        let read = write.and_then(|write| Access::read(instruction, write.end)).or(write);
        let align = |access: Option<Access>| access.and_then(|access| access.align).unwrap_or(natural);
        self.copy((&to.text, align(write)), (&from.text, align(read)), &bytes);
        Ok(())
    }

    /// Makes room for a variable, and gives its address.
    fn declare(&mut self, id: Id, pointer: Id, ty: Rc<Type>, align: u32) -> Rc<str> {
        let source = self.survey.records.get(&id).and_then(|&record| self.module.variable(record));
        let name = source.as_ref().map(|source| source.name.clone()).or_else(|| self.module.name(id));
        let type_name =
            self.module.find(pointer).and_then(|pointer| self.module.name(pointer.get(2)?)).unwrap_or_default();
        let is_closure = matches!(ty.kind, Kind::Struct(_))
            && (name.as_deref() == Some(names::CLOSURE) || quirks::dpcpp::is_closure_type(&type_name));
        let number = self.translator.declarations.len();
        self.translator.declarations.push(Declaration {
            name: name.and_then(|name| names::user_name(&name)),
            size: ty.layout.size,
            align,
            declared: source.and_then(|source| names::declared_at(self.module, &source)),
            is_closure,
        });
        let address: Rc<str> = format!("%v{number}.").into();
        let _ = writeln!(self.allocas, "{address} = alloca {ty}, align {align}");
        self.spelled.insert(id, address.clone());
        self.variables.insert(id, (number, ty));
        address
    }

    /// Marks all of a variable as never written.
    fn unwrite(&mut self, id: Id) {
        let Some((number, ty)) = self.variables.get(&id).cloned() else { return };
        let marker = self.translator.symbol(format!("unwritten.{number}"), Meaning::Unwritten(number));
        let align = self.translator.declarations[number].align;
        if ty.is_aggregate() {
            return self.copy((&format!("%v{number}."), align.into()), (&marker, 1), &ty.layout.size);
        }
        let value = self.temporary(format_args!("load {ty}, ptr {marker}, align 1"));
        self.emit(format_args!("store {ty} {value}, ptr %v{number}., align {align}"));
    }

    fn variable(&mut self, instruction: Instruction) -> Result<()> {
        let id = instruction.word(1)?;
        let variable = self.translator.variable(self.function.with(id), instruction)?;
        if variable.class != Some(StorageClass::Function) {
            return unsupported(format!("the storage class of {instruction}, in a function,"));
        }
        // Most are the homes of parameters, which need no marker.
        let written = self.survey.stored_first.contains(&id) && variable.ty.leaves == 1 && !variable.ty.is_aggregate();
        let address = self.declare(id, instruction.word(0)?, variable.ty, variable.align);
        match variable.initial {
            Some(initial) => {
                let value = self.operand(initial.id)?;
                self.emit(format_args!("store {value}, ptr {address}, align {}", variable.align));
            }
            None if written => {}
            None => self.unwrite(id),
        }
        Ok(())
    }

    /// Gives the parameter as the function's head lists it.
    pub fn parameter(&mut self, instruction: Instruction) -> Result<String> {
        let (ty, id) = (self.ty(instruction.word(0)?)?, instruction.word(1)?);
        if let Some(copied) = self.translator.by_value(self.function.with(id), &ty)? {
            let (size, align) = (copied.layout.size, self.translator.alignment(self.function.with(id), &copied)?);
            let address = self.declare(id, instruction.word(0)?, copied, align);
            self.copy((&address, align.into()), (&format!("%r{id}"), align.min(8).into()), &size);
        }
        Ok(format!("{ty} %r{id}"))
    }
}
