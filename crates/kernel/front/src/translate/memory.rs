//! Private variables, loads, stores and copies.

use std::rc::Rc;

use llvm::{Opcode, Value};
use quirks::dpcpp::device_code::CLOSURE;
use spirv::{Id, Instruction, Op, StorageClass, debug};

use super::constants::chain_has_element;
use super::names;
use super::opcodes::PREDICATED_LOAD;
use super::types::{Kind, Type};
use super::writer::{Private, Writer};
use crate::error::{Result, invalid, unsupported};
use crate::esimd;
use crate::form::{Declaration, Intrinsic};
use crate::symbols::Effects;

/// One set of memory operands.
#[derive(Clone, Copy, Default)]
struct Access {
    align: Option<u32>,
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
        let align = instruction.get(index + 1).filter(|&align| mask & ALIGNED != 0 && align != 0);
        Some(Access {
            align,
            volatile: mask & VOLATILE != 0,
            end: index + 1 + (mask & WITH_OPERAND).count_ones() as usize,
        })
    }

    /// The alignment that is stated, or else the natural one.
    fn align(self, natural: u64) -> Result<u32> {
        match self.align.unwrap_or(natural as u32) {
            align if align.is_power_of_two() => Ok(align),
            align => invalid(format!("{align} is not an alignment")),
        }
    }
}

impl<'p> Writer<'_, 'p> {
    /// Tells whether the instruction is of this subject.
    pub fn memory(&mut self, op: Op, instruction: Instruction) -> Result<bool> {
        let b = self.b;
        match op {
            Op::Variable | Op::UntypedVariableKHR => self.variable(instruction)?,
            Op::LifetimeStart => self.unwrite(self.root(instruction.word(0)?)),
            Op::Load => {
                let (ty, pointer) = (self.ty(instruction.word(0)?)?, self.accessed(instruction, 2)?);
                let access = Access::read(instruction, 3).unwrap_or_default();
                let load = b.load(ty.llvm, pointer).aligned(access.align(ty.layout.align)?);
                self.define(instruction, load.set_volatile(access.volatile))?;
            }
            Op::Store => {
                let (pointer, stored) = (self.accessed(instruction, 0)?, self.operand_at(instruction, 1)?);
                let access = Access::read(instruction, 2).unwrap_or_default();
                b.store(stored.value, pointer)
                    .aligned(access.align(stored.ty.layout.align)?)
                    .set_volatile(access.volatile);
            }
            Op::CopyMemory | Op::CopyMemorySized => self.copy_memory(op, instruction)?,
            Op::MaskedGatherINTEL | Op::MaskedScatterINTEL => {
                let [pointers, mask, data] = if op == Op::MaskedGatherINTEL { [2, 4, 5] } else { [1, 3, 0] };
                let ids = [instruction.word(pointers)?, instruction.word(mask)?, instruction.word(data)?];
                let is_local =
                    matches!(self.type_of(ids[0])?.scalar().kind, Kind::Pointer { class: StorageClass::Workgroup, .. });
                let message = esimd::Operation::Message(esimd::Message::Masked { local: is_local && self.is_esimd });
                let arguments = self.arguments(&ids)?;
                self.intrinsic(instruction, (Intrinsic::Esimd(message), Effects::Any), &arguments)?;
            }
            Op::GenericCastToPtrExplicit => {
                let space = match StorageClass::from_u32(instruction.word(3)?) {
                    Some(StorageClass::Function) => ir::Space::Private,
                    Some(StorageClass::Workgroup) => ir::Space::Local,
                    Some(StorageClass::CrossWorkgroup) => ir::Space::Global,
                    _ => return unsupported(format!("the storage class of {instruction}")),
                };
                let pointer = self.value_at(instruction, 2)?;
                self.intrinsic(instruction, (Intrinsic::CastTo(space), Effects::None), &[pointer])?;
            }
            Op::PtrDiff => {
                let (end, start) = (self.operand_at(instruction, 2)?, self.value_at(instruction, 3)?);
                let (ty, size) = (self.ty(instruction.word(0)?)?, self.translator.pointee(&end.ty)?.layout.size.max(1));
                let [end, start] = [end.value, start].map(|pointer| b.cast(Opcode::LLVMPtrToInt, pointer, ty.llvm));
                self.define(instruction, b.binary(Opcode::LLVMSDiv, b.sub(end, start), size))?;
            }
            _ => match chain_has_element(op) {
                Some(has_element) => self.access_chain(op, instruction, has_element)?,
                None => return Ok(false),
            },
        }
        Ok(true)
    }

    /// Its branch is in a function of its own, since each block of SPIR-V has to stay one for the sake of phis.
    pub fn predicated(&mut self, instruction: Instruction) -> Result<()> {
        let loads = instruction.opcode == PREDICATED_LOAD;
        let [pointer, condition, value, access] = if loads { [2, 3, 4, 5] } else { [0, 2, 1, 3] };
        let (value, module) = (self.operand_at(instruction, value)?, self.b.module());
        let arguments = [self.accessed(instruction, pointer)?, self.value_at(instruction, condition)?, value.value];
        let align = Access::read(instruction, access).unwrap_or_default().align(value.ty.layout.align)?;
        let function = module.add_function("predicated", value.ty.llvm, &arguments.map(Value::ty), false);
        let (b, given) = (module.define(function), function.parameters().collect::<Vec<_>>());
        let [made, skipped] = [(); 2].map(|()| b.new_block());
        b.branch(given[1], made, skipped);
        b.begin(made);
        let access = if loads { b.load(value.ty.llvm, given[0]) } else { b.store(given[2], given[0]) }.aligned(align);
        b.ret(Some(if loads { access } else { given[2] }));
        b.begin(skipped);
        b.ret(Some(given[2]));
        let result = self.b.call(function.make_internal(), &arguments);
        if loads { self.define(instruction, result) } else { Ok(()) }
    }

    fn copy_memory(&mut self, op: Op, instruction: Instruction) -> Result<()> {
        let (b, to, from) = (self.b, self.operand_at(instruction, 0)?, self.value_at(instruction, 1)?);
        let (bytes, natural, first) = if op == Op::CopyMemory {
            let layout = self.translator.pointee(&to.ty)?.layout;
            (b.i64(layout.size), layout.align, 2)
        } else {
            (b.resize(self.value_at(instruction, 2)?, ir::Type::I64), 1, 3)
        };
        let write = Access::read(instruction, first);
        let read = write.and_then(|write| Access::read(instruction, write.end)).or(write);
        let align = |access: Option<Access>| access.unwrap_or_default().align(natural);
        b.copy((to.value, align(write)?), (from, align(read)?), bytes, false);
        Ok(())
    }

    /// Makes room for a variable, and gives its address.
    fn declare(&mut self, id: Id, pointer: Id, ty: Rc<Type<'p>>, align: u32) -> Value<'p> {
        let source = self.survey.records.get(&id).and_then(|&record| self.module.variable(record));
        let name = source.as_ref().map(|source| source.name.clone()).or_else(|| self.module.name(id));
        let type_name =
            self.module.find(pointer).and_then(|pointer| self.module.name(pointer.get(2)?)).unwrap_or_default();
        let is_closure = matches!(ty.kind, Kind::Struct(_))
            && (name.as_deref() == Some(CLOSURE) || quirks::dpcpp::is_closure_type(&type_name));
        // An optimiser also makes scalars of the parts of a struct.
        let is_whole = source.as_ref().map_or_else(|| self.is_unoptimised(), |source| self.is_scalar(source));
        let number = self.translator.declarations.len();
        self.translator.declarations.push(Declaration {
            name: name.and_then(|name| names::user_name(&name)),
            size: ty.layout.size,
            align,
            declared: source.and_then(|source| names::declared_at(self.module, &source)),
            is_closure,
            holds: if is_whole { Declaration::holding(ty.llvm) } else { ir::Holds::Bytes },
        });
        let address = self.b.at_entry().alloca(ty.llvm).aligned(align).named(&Declaration::alloca_name(number));
        self.values.insert(id, address);
        self.variables.insert(id, Private { declaration: number, ty, address });
        address
    }

    fn is_scalar(&self, variable: &debug::Variable) -> bool {
        matches!(self.module.debug_type(variable.ty), Some(debug::Type::Other | debug::Type::Pointer { .. }))
    }

    fn is_unoptimised(&self) -> bool {
        let control = self.module.find(self.function.id).and_then(|function| function.get(2));
        control.is_some_and(|control| control & spirv::FunctionControl::OPT_NONE_EXT.bits() != 0)
    }

    /// Marks all of a variable as never written.
    fn unwrite(&mut self, id: Id) {
        let Some(Private { declaration, ty, address }) = self.variables.get(&id) else { return };
        let (b, marker) = (self.b, self.translator.symbols.unwritten(*declaration));
        let align = self.translator.declarations[*declaration].align;
        if ty.is_aggregate() {
            return b.copy((*address, align), (marker, 1), b.i64(ty.layout.size), false);
        }
        b.store(b.load(ty.llvm, marker).aligned(1), *address).aligned(align);
    }

    /// What a phi starts from where the optimiser has left a scalar variable of the source without a value. Other
    /// values that it leaves open are its own business.
    pub fn unset_value(&mut self, phi: Id, input: Id, ty: &Type<'p>) -> Result<Option<Value<'p>>> {
        let is_open =
            self.survey.undefined.contains(&input) || self.module.find(input).is_some_and(|it| it.is(Op::Undef));
        let record = self.survey.value_records.get(&phi).filter(|_| is_open && !ty.is_aggregate() && ty.leaves == 1);
        let Some(source) = record.and_then(|record| self.module.variable(*record)).filter(|it| self.is_scalar(it))
        else {
            return Ok(None);
        };
        let marker = self.translator.symbols.unwritten(self.translator.declarations.len());
        self.translator.declarations.push(Declaration {
            name: names::user_name(&source.name),
            size: ty.layout.size,
            align: ty.layout.align as u32,
            declared: names::declared_at(self.module, &source),
            is_closure: false,
            holds: ir::Holds::Scalar,
        });
        self.hoist(|writer| Ok(Some(writer.b.load(ty.llvm, marker).aligned(1))))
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
            Some(initial) => _ = self.b.store(self.value(initial.id)?, address).aligned(variable.align),
            None if written => {}
            None => self.unwrite(id),
        }
        Ok(())
    }

    pub fn parameter(&mut self, instruction: Instruction, passed: Value<'p>) -> Result<()> {
        let (ty, id) = (self.ty(instruction.word(0)?)?, instruction.word(1)?);
        let Some(copied) = self.translator.by_value(self.function.with(id), &ty)? else {
            return self.define(instruction, passed);
        };
        let (size, align) = (copied.layout.size, self.translator.alignment(self.function.with(id), &copied)?);
        let address = self.declare(id, instruction.word(0)?, copied, align);
        self.b.copy((address, align), (passed, align.min(8)), self.b.i64(size), false);
        Ok(())
    }
}
