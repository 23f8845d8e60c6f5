//! Loads, stores and copies.

use ir::{Binary, Op, Type, Value};
use llvm::{Opcode, Shape};
use smallvec::smallvec;

use super::lifter::{Lifter, Place};
use super::scalars::{Leaves, Scalars};
use super::values::leaf_types;
use crate::clean::SOURCE_VOLATILE;
use crate::error::Result;
use crate::form::Meaning;

/// A scalar or a vector within a value, which is one access.
struct Run {
    offset: u64,
    element: Type,
    count: usize,
}

/// What elements are kept in: themselves, unless their width is one that memory does not have.
fn stored_types(element: Type, count: usize) -> Vec<Type> {
    if matches!(element.bits(), 8 | 16 | 32 | 64) {
        return vec![element; count];
    }
    let bytes = (element.bits() as usize * count).div_ceil(8);
    let piece = 1 << (bytes | 8).trailing_zeros();
    vec![Type::Int(piece as u16 * 8); bytes / piece]
}

impl<'a> Lifter<'a, '_> {
    fn runs(&self, ty: llvm::Type, offset: u64, runs: &mut Vec<Run>) {
        let module = &self.form.module;
        match ty.shape() {
            Shape::Scalar(element) => runs.push(Run { offset, element, count: 1 }),
            Shape::Vector(_, count) => {
                runs.extend(ty.scalar().map(|element| Run { offset, element, count: count as usize }))
            }
            Shape::Array(element, count) if module.size_of(element) > 0 => {
                (0..count).for_each(|index| self.runs(element, offset + index * module.size_of(element), runs));
            }
            _ => (0..)
                .map_while(|index| module.member_of(ty, index))
                .for_each(|(at, member)| self.runs(member, offset + at, runs)),
        }
    }

    pub(super) fn load(&mut self, Place { address, align, volatile }: Place, element: Type, count: usize) -> Leaves {
        let loaded = self.b.values(Op::Load { address, align, volatile }, stored_types(element, count));
        self.b.repack(&loaded, &vec![element; count])
    }

    /// The values are of one type, and not none.
    pub(super) fn store(&mut self, Place { address, align, volatile }: Place, values: &[Value]) {
        let values = self.b.repack(values, &stored_types(self.b.type_of(values[0]), values.len()));
        self.b.effect(Op::Store { address, values, align, volatile });
    }

    pub(super) fn transfer_elements(&mut self, from: Place, to: Place, element: Type, count: usize) {
        let values = self.load(from, element, count);
        self.store(to, &values);
    }

    /// A place that is aligned to its elements, some of them on from a pointer.
    pub(super) fn element_at(&mut self, pointer: Value, index: Value, step: u32, element: Type) -> Place {
        let index = self.b.resize(index, Type::I64);
        let bytes = self.b.binary_with(Binary::Mul, index, i64::from(step) * i64::from(element.bytes()));
        let address = self.b.value(Op::Offset(pointer, bytes), Type::Pointer);
        Place { address, align: element.bytes().next_power_of_two(), volatile: false }
    }

    /// Whether an access to a variable stores that variable's own marker.
    fn unwrites(&self, access: llvm::Value<'a>) -> bool {
        let (form, value, alloca) = (self.form, access.operand(0), access.address());
        let marker = value.is(Opcode::LLVMLoad).then(|| form.meaning(value.address())).flatten();
        let Some(Meaning::Unwritten(number)) = marker else { return false };
        let is_own = form.declaration_of(alloca).is_some_and(|own| std::ptr::eq(own, &form.declarations[*number]));
        access.is(Opcode::LLVMStore) && is_own && value.ty() == alloca.allocated_type()
    }

    pub(super) fn access(&mut self, access: llvm::Value<'a>) -> Result<Leaves> {
        let types = leaf_types(access.accessed_type())?;
        let (origin, distance) = self.form.module.origin(access.address());
        match self.form.meaning(origin).filter(|_| access.is(Opcode::LLVMLoad)) {
            Some(Meaning::Unwritten(number)) => {
                let variable = self.tables.variable(*number, ir::Space::Private);
                return Ok(types.into_iter().map(|ty| self.b.value(Op::Undefined(variable), ty)).collect());
            }
            Some(Meaning::BuiltIn(which)) => return self.read_built_in(*which, access.address(), distance, &types),
            _ => {}
        }
        if let Some(&variable) = self.frame.get(&access.address()).filter(|_| self.unwrites(access)) {
            self.b.effect(Op::Declare(variable));
            return Ok(smallvec![]);
        }
        self.check_subscripts(access.address())?;
        let pointer = self.scalar(access.address())?;
        let volatile = access.is_volatile() && access.is_marked(SOURCE_VOLATILE);
        let stored = access.is(Opcode::LLVMStore).then(|| self.leaves(access.operand(0))).transpose()?;
        let (mut runs, mut loaded, mut done) = (Vec::new(), Leaves::new(), 0);
        self.runs(access.accessed_type(), 0, &mut runs);
        for Run { offset, element, count } in runs {
            let align = 1 << (offset | u64::from(access.align().max(1))).trailing_zeros();
            let place = Place { address: self.b.offset_by(pointer, offset as i64), align, volatile };
            match &stored {
                Some(values) => self.store(place, &values[done..done + count]),
                None => loaded.extend(self.load(place, element, count)),
            }
            done += count;
        }
        Ok(loaded)
    }

    /// `llvm.memcpy`, `llvm.memmove` or `llvm.memset`.
    pub(super) fn block_operation(&mut self, call: llvm::Value<'a>) -> Result<Leaves> {
        let module = &self.form.module;
        let (source, distance) = module.origin(call.operand(1));
        let meaning = self.form.meaning(source);
        if let (Some(Meaning::Unwritten(_)), Some(&variable)) =
            (meaning, self.frame.get(&module.origin(call.operand(0)).0))
        {
            self.b.effect(Op::Declare(variable));
            return Ok(smallvec![]);
        }
        if call.operand(2).int().is_some_and(|bytes| bytes > 0) {
            call.arguments().take(2).try_for_each(|address| self.check_subscripts(address))?;
        }
        let (to, bytes, align) = (self.scalar(call.operand(0))?, self.scalar(call.operand(2))?, call.argument_align(0));
        let bytes = self.b.resize(bytes, Type::I64);
        // SPIR-V has no fill, so it copies from a constant of zeros.
        let zeros = match (meaning, distance, call.operand(2).int()) {
            (Some(Meaning::Global(id)), Some(0), Some(size)) => {
                let global = &self.form.kernel.globals[id.index()];
                global.read_only
                    && global.initial.is_empty()
                    && global.relocations.is_empty()
                    && size as u64 <= global.size
            }
            _ => false,
        };
        let op = if zeros {
            Op::Fill { to, byte: self.b.constant(Type::I8, 0), bytes, align }
        } else if call.calls("llvm.memset") {
            Op::Fill { to, byte: self.scalar(call.operand(1))?, bytes, align }
        } else {
            Op::Copy { to, from: self.scalar(call.operand(1))?, bytes, align: align.min(call.argument_align(1)) }
        };
        self.b.effect(op);
        Ok(smallvec![])
    }
}
