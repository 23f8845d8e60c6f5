//! Copies single instructions and constants, without their flags, attributes and metadata.

use llvm::{Attribute, Block, Builder, Opcode, Value};
use rustc_hash::FxHashMap;

use super::linker::Linker;
use crate::form::{Meaning, NO_SIGNED_WRAP};

/// Copies the code of one function.
pub struct Copier<'l, 'm> {
    pub linker: &'l mut Linker<'m>,
    pub b: Builder<'m>,
    pub values: FxHashMap<Value<'m>, Value<'m>>,
    /// Those that can be reached.
    pub blocks: FxHashMap<Block<'m>, Block<'m>>,
}

impl<'m> Copier<'_, 'm> {
    /// What a value has become. Nothing for one that no kernel computes with, such as assembly.
    pub fn value(&mut self, old: Value<'m>) -> Option<Value<'m>> {
        if let Some(&known) = self.values.get(&old).or(self.linker.addresses.get(&old)) {
            return Some(known);
        }
        let ty = Some(self.linker.ty(old.ty())).filter(|ty| ty.is_sized() && old.is_constant())?;
        match () {
            _ if old.is_poison() => Some(ty.poison()),
            _ if old.is_undefined() => Some(ty.undefined()),
            _ if old.opcode().is_some() => self.compute(old),
            _ if self.linker.module.words_of(old).is_some() => Some(old),
            _ if old.is_zero() && !matches!(ty.shape(), llvm::Shape::Other) => Some(ty.zero()),
            _ => {
                let elements = (0..).map_while(|index| old.element(index)).map(|element| self.value(element));
                ty.composite(&elements.collect::<Option<Vec<_>>>()?)
            }
        }
    }

    /// Copies anything but a phi. What cannot be copied fails the kernels that reach it.
    pub fn instruction(&mut self, old: Value<'m>) {
        let block = old.block().filter(|block| block.terminator() == Some(old));
        let is_copied = match block {
            Some(block) => self.terminator(old, block).is_some(),
            None => self.compute(old).map(|new| self.values.insert(old, new)).is_some(),
        };
        if !is_copied {
            let name = format!("unsupported.{}", self.linker.symbols.meanings.len());
            self.values.insert(old, self.b.call_named(&name, self.linker.ty(old.ty()), &[], &[]));
            self.linker.symbols.meanings.insert(name, Meaning::Unsupported(format!("`{old}`")));
            block.inspect(|_| self.b.unreachable());
        }
    }

    fn terminator(&mut self, old: Value<'m>, block: Block<'m>) -> Option<()> {
        let (b, targets) = (self.b, block.successors().iter().map(|target| self.blocks[target]).collect::<Vec<_>>());
        match (old.opcode()?, &targets[..]) {
            (Opcode::LLVMBr, &[target]) => b.jump(target),
            (Opcode::LLVMBr, &[then, otherwise]) => _ = b.branch(self.value(old.operand(0))?, then, otherwise),
            (Opcode::LLVMSwitch, &[default, ..]) => {
                let cases: Vec<_> = old.cases().map(|(value, target)| (value, self.blocks[&target])).collect();
                b.switch(self.value(old.operand(0))?, default, &cases);
            }
            (Opcode::LLVMRet, _) if old.operand_count() == 0 => b.ret(None),
            (Opcode::LLVMRet, _) => b.ret(Some(self.value(old.operand(0))?)),
            (Opcode::LLVMUnreachable, _) => b.unreachable(),
            _ => return None,
        }
        Some(())
    }

    fn compute(&mut self, old: Value<'m>) -> Option<Value<'m>> {
        use Opcode::*;
        let (b, ty) = (self.b, self.linker.ty(old.ty()));
        let operands = old.operands().map(|operand| self.value(operand)).collect::<Option<Vec<_>>>()?;
        Some(match (old.opcode()?, &operands[..]) {
            (LLVMLoad, &[address]) => b.load(ty, address).aligned(old.align()).set_volatile(old.is_volatile()),
            (LLVMStore, &[value, address]) => {
                b.store(value, address).aligned(old.align()).set_volatile(old.is_volatile())
            }
            (LLVMGetElementPtr, [base, indices @ ..]) => b.index(self.linker.ty(old.indexed_type()), *base, indices),
            (LLVMCall, [arguments @ .., callee]) if callee.is_function() && callee.is_variadic() => {
                b.call(*callee, arguments)
            }
            (LLVMCall, [arguments @ .., callee]) => {
                // The checks of a copy need to know how it is aligned.
                let call = b.call_address(*callee, ty, arguments);
                for index in (0..2).filter(|index| old.calls("llvm.mem") && old.argument_align(*index) > 1) {
                    call.add_parameter_attribute(index, Attribute::Align(old.argument_align(index)));
                }
                call
            }
            (opcode, &[x, y]) if old.has_no_signed_wrap() => b.binary(opcode, x, y).mark(NO_SIGNED_WRAP),
            (LLVMFNeg, &[x]) => b.fneg(x),
            (LLVMFreeze, &[x]) => b.freeze(x),
            (LLVMICmp, &[x, y]) => b.icmp(old.int_predicate(), x, y),
            (LLVMFCmp, &[x, y]) => b.fcmp(old.real_predicate(), x, y),
            (LLVMSelect, &[condition, x, y]) => b.select(condition, x, y),
            (LLVMExtractElement, &[vector, lane]) => b.lane(vector, lane),
            (LLVMInsertElement, &[vector, element, lane]) => b.with_lane(vector, lane, element),
            (LLVMShuffleVector, &[x, y]) if old.is_instruction() => {
                b.shuffle(x, y, old.mask().map(|pick| pick.map(|pick| pick as u32)))
            }
            (LLVMExtractValue, &[whole]) => {
                old.indices().into_iter().fold(whole, |outer, index| b.member(outer, index))
            }
            (LLVMInsertValue, &[whole, part]) => b.with_member(whole, &old.indices(), part),
            (opcode @ (LLVMTrunc | LLVMZExt | LLVMSExt | LLVMFPTrunc | LLVMFPExt | LLVMBitCast), &[x])
            | (opcode @ (LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP), &[x])
            | (opcode @ (LLVMPtrToInt | LLVMIntToPtr | LLVMAddrSpaceCast), &[x]) => b.cast(opcode, x, ty),
            (opcode @ (LLVMAdd | LLVMSub | LLVMMul | LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem), &[x, y])
            | (opcode @ (LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr | LLVMXor), &[x, y])
            | (opcode @ (LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem), &[x, y]) => b.binary(opcode, x, y),
            _ => return None,
        })
    }
}
