//! Copies single instructions and constants, without their flags, attributes and metadata.

use llvm::{Attribute, Block, Builder, Opcode, Shape, Value};
use rustc_hash::FxHashMap;

use super::linker::Linker;
use crate::form::{Meaning, NO_SIGNED_WRAP};
use crate::subscripts::{Place, component};

/// Copies the code of one function.
pub struct Copier<'l, 'm> {
    pub linker: &'l mut Linker<'m>,
    pub b: Builder<'m>,
    pub values: FxHashMap<Value<'m>, Value<'m>>,
    /// Those that can be reached.
    pub blocks: FxHashMap<Block<'m>, Block<'m>>,
    /// By the old addresses.
    pub places: FxHashMap<Value<'m>, Place>,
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

    /// Where clang sees that a cast pointer leads into a private array of bytes, it states that array's alignment and
    /// not the one that the source's type needs.
    fn alignment(&self, access: Value<'m>) -> u32 {
        let is_bytes = |ty: llvm::Type| {
            ty.part(0).filter(|_| matches!(ty.shape(), Shape::Array(..))).unwrap_or(ty).scalar() == Some(ir::Type::I8)
        };
        let steps_in_bytes = |pointer: &Value| {
            pointer.is(Opcode::LLVMAddrSpaceCast)
                || pointer.is(Opcode::LLVMGetElementPtr) && is_bytes(pointer.indexed_type())
        };
        let mut pointers = std::iter::successors(Some(access.address()), |pointer| pointer.operands().next());
        let start = pointers.find(|pointer| !steps_in_bytes(pointer));
        let is_cast = start.is_some_and(|it| it.is(Opcode::LLVMAlloca) && is_bytes(it.allocated_type()));
        let needed = access.accessed_type().scalar().filter(|_| is_cast && !self.linker.has_unaligned_types);
        access.align().max(needed.map_or(1, |element| element.bytes().next_power_of_two()))
    }

    /// Those of a `getelementptr`.
    fn marked_indices(&mut self, old: Value<'m>, indices: &[Value<'m>]) -> Option<Vec<Value<'m>>> {
        let Some(&first) = indices.first() else { return Some(Vec::new()) };
        let (mut ty, mut marked) = (self.linker.ty(old.indexed_type()), vec![first]);
        let (module, arrays) = (self.linker.module, &mut self.linker.symbols.arrays);
        let mut place = arrays.step_over(ty, first, self.places.get(&old.operand(0)).copied().unwrap_or_default());
        // Alone, the first index is a subscript of the source.
        if indices.len() == 1 && first.int() == Some(0) {
            place = Place::FirstElement;
        }
        for &index in &indices[1..] {
            let own;
            (own, place, ty) = match ty.shape() {
                Shape::Struct(members) => {
                    let (member, later) = members.get(index.int()? as usize..)?.split_first()?;
                    (index, Place::of_member(module, later), *member)
                }
                _ => {
                    let (own, place) = arrays.subscript(self.b, ty, index, place);
                    (own, place, ty.part(0).unwrap_or(ty))
                }
            };
            marked.push(own);
        }
        self.places.insert(old, place);
        Some(marked)
    }

    fn compute(&mut self, old: Value<'m>) -> Option<Value<'m>> {
        use Opcode::*;
        let (b, ty) = (self.b, self.linker.ty(old.ty()));
        let operands = old.operands().map(|operand| self.value(operand)).collect::<Option<Vec<_>>>()?;
        Some(match (old.opcode()?, &operands[..]) {
            (LLVMLoad, &[address]) => b.load(ty, address).aligned(self.alignment(old)).set_volatile(old.is_volatile()),
            (LLVMStore, &[value, address]) => {
                b.store(value, address).aligned(self.alignment(old)).set_volatile(old.is_volatile())
            }
            (LLVMGetElementPtr, [base, indices @ ..]) => {
                let indices = if old.is_instruction() { self.marked_indices(old, indices)? } else { indices.to_vec() };
                b.index(self.linker.ty(old.indexed_type()), *base, &indices)
            }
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
            (LLVMExtractElement, &[vector, lane]) => b.lane(vector, component(b, vector, lane)),
            (LLVMInsertElement, &[vector, element, lane]) => b.with_lane(vector, component(b, vector, lane), element),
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
