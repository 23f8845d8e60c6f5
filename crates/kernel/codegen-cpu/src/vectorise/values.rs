//! How values are held, and the instructions without effects that make them.

use std::mem::offset_of;

use ir::{Binary, Builtin, Op, Space, Symbol, Type, Value, address};
use llvm::IntPredicate::{LLVMIntSGT, LLVMIntSLT, LLVMIntUGT, LLVMIntULT};

use super::emitter::{Emitter, Held};
use super::shape::{Proof, Shape};
use crate::abi::{self, Group, Plan};

impl<'a> Emitter<'a> {
    pub(super) fn first(&self, value: Value) -> llvm::Value<'a> {
        self.held[value.index()].first.expect("a linear value has a first lane")
    }

    pub(super) fn is_linear_now(&self, value: Value) -> llvm::Value<'a> {
        self.held[value.index()].linear.unwrap_or_else(|| self.b.bool(true))
    }

    pub(super) fn vector(&self, value: Value) -> llvm::Value<'a> {
        match (self.held[value.index()].vector, self.shapes[value]) {
            (Some(vector), _) => vector,
            (_, Shape::Linear(line)) => self.line_from(self.first(value), line.stride),
            _ => self.expand(self.bits(value)),
        }
    }

    pub(super) fn line_from(&self, first: llvm::Value<'a>, stride: i64) -> llvm::Value<'a> {
        let ty = first.ty().vector(self.lanes);
        let same = self.b.splat(ty, first);
        if stride == 0 { same } else { self.b.add(same, ty.steps(stride)) }
    }

    /// A boolean as a mask.
    pub(super) fn bits(&self, value: Value) -> llvm::Value<'a> {
        let all_or_none = || self.b.select(self.first(value), self.unit.mask_type().constant(-1), 0);
        self.held[value.index()].bits.unwrap_or_else(all_or_none)
    }

    /// The type in which a value is kept: a scalar if it is linear, and else spread.
    pub(super) fn held_type(&self, value: Value) -> llvm::Type<'a> {
        match self.shapes[value] {
            Shape::Linear(_) => self.b.number(self.ty(value)),
            _ => self.unit.spread_type(self.ty(value)),
        }
    }

    /// A value as variables and calls pass it.
    pub(super) fn spread(&self, value: Value) -> llvm::Value<'a> {
        match self.ty(value) {
            _ if self.lanes == 1 => self.first(value),
            Type::BOOL => self.bits(value),
            _ => self.vector(value),
        }
    }

    /// A scalar for a uniform value, and else a vector.
    pub(super) fn narrowest(&self, value: Value) -> llvm::Value<'a> {
        if self.shapes[value].is_uniform() { self.first(value) } else { self.vector(value) }
    }

    /// Takes a value in its [`Emitter::held_type`].
    pub(super) fn hold(&mut self, value: Value, code: llvm::Value<'a>) {
        let b = self.b;
        self.held[value.index()] = match self.shapes[value] {
            Shape::Linear(_) => Held { first: Some(code), ..Held::default() },
            _ if self.ty(value) == Type::BOOL => Held { bits: Some(code), ..Held::default() },
            Shape::Varying => Held { vector: Some(code), ..Held::default() },
            Shape::Likely { stride, .. } => {
                let first = b.lane(code, b.i64(0));
                let linear = b.eq(self.compress(b.ne(code, self.line_from(first, stride))), 0);
                Held { first: Some(first), linear: Some(linear), vector: Some(code), bits: None }
            }
        };
    }

    /// The vectors of an operation's operands, but for a select's uniform condition.
    fn vectors(&self, op: &Op) -> Vec<llvm::Value<'a>> {
        let of = |(position, operand): (usize, &Value)| match (op, position) {
            (Op::Select(..), 0) => self.narrowest(*operand),
            _ => self.vector(*operand),
        };
        op.operands().iter().enumerate().map(of).collect()
    }

    pub(super) fn pure(&mut self, op: &Op, result: Value) {
        let (ty, operands) = (self.ty(result), op.operands());
        let shape = self.shapes[result];
        if operands.is_empty() {
            return self.hold(result, self.leaf(op, self.b.number(ty)));
        }
        if let Shape::Linear(_) = shape {
            let firsts: Vec<_> = operands.iter().map(|operand| self.first(*operand)).collect();
            let first = self.compute(op, self.b.number(ty), &firsts);
            return self.hold(result, first);
        }
        if ty == Type::BOOL {
            return self.boolean(op, result);
        }
        let vector = self.compute(op, self.wide(ty), &self.vectors(op));
        match shape {
            Shape::Likely { stride, proof } if proof != Proof::Lanes => {
                let (first, linear) = self.prove(op, ty, stride, proof);
                self.held[result.index()] =
                    Held { first: Some(first), linear: Some(linear), vector: Some(vector), bits: None };
            }
            _ => self.hold(result, vector),
        }
    }

    /// Lane 0 of a likely value, and whether the others follow it, in scalar code.
    fn prove(&mut self, op: &Op, ty: Type, stride: i64, proof: Proof) -> (llvm::Value<'a>, llvm::Value<'a>) {
        let (b, operands) = (self.b, op.operands());
        let mut firsts: Vec<_> = operands.iter().map(|operand| self.first(*operand)).collect();
        let first = self.compute(op, b.number(ty), &firsts);
        let mut linear = operands.iter().fold(b.bool(true), |all, operand| b.both(all, self.is_linear_now(*operand)));
        let (Proof::NoWrap { signed } | Proof::Ends { signed }) = proof else { return (first, linear) };
        let (last_lane, input_stride) = (i64::from(self.lanes) - 1, self.shapes[operands[0]].stride().unwrap_or(0));
        let last = b.add(firsts[0], input_stride * last_lane);
        let order = match (signed, input_stride > 0) {
            (true, true) => LLVMIntSLT,
            (true, false) => LLVMIntSGT,
            (false, true) => LLVMIntULT,
            (false, false) => LLVMIntUGT,
        };
        linear = b.both(linear, b.icmp(order, firsts[0], last));
        if matches!(proof, Proof::Ends { .. }) {
            firsts[0] = last;
            let end = self.compute(op, last.ty(), &firsts);
            linear = b.both(linear, b.eq(b.sub(end, first), stride * last_lane));
        }
        (first, linear)
    }

    /// Computes a likely value's vector again, so that code which finds it linear need not compute it at all.
    pub(super) fn fresh_vector(&mut self, value: Value, depth: u32) -> llvm::Value<'a> {
        match (self.shapes[value], self.definitions.op(value)) {
            (Shape::Likely { proof, .. }, Some(op)) if proof != Proof::Lanes && depth > 0 => {
                let operands: Vec<_> = op.operands().iter().map(|value| self.fresh_vector(*value, depth - 1)).collect();
                self.compute(op, self.wide(self.ty(value)), &operands)
            }
            _ => self.vector(value),
        }
    }

    fn boolean(&mut self, op: &Op, result: Value) {
        let operands = op.operands();
        let logical = matches!(op, Op::Select(..) | Op::Binary(Binary::And | Binary::Or | Binary::Xor, ..));
        let has_vector = |value: &Value| self.held[value.index()].vector.is_some() || self.shapes[*value].is_uniform();
        let vector = (!logical || operands.iter().all(has_vector))
            .then(|| self.compute(op, self.wide(Type::BOOL), &self.vectors(op)));
        let bits = match vector {
            Some(vector) if !logical => self.compress(vector),
            _ => match operands.iter().map(|operand| self.bits(*operand)).collect::<Vec<_>>()[..] {
                [condition, then, otherwise] => self.blend_bits(condition, then, otherwise),
                ref masks => self.compute(op, self.unit.mask_type(), masks),
            },
        };
        self.held[result.index()] = Held { vector, bits: Some(bits), ..Held::default() };
    }

    pub(super) fn blend_bits(
        &self,
        condition: llvm::Value<'a>,
        then: llvm::Value<'a>,
        otherwise: llvm::Value<'a>,
    ) -> llvm::Value<'a> {
        self.b.xor(self.b.and(self.b.xor(then, otherwise), condition), otherwise)
    }

    fn leaf(&self, op: &Op, ty: llvm::Type<'a>) -> llvm::Value<'a> {
        match *op {
            Op::Constant(bits) => ty.constant(bits),
            Op::Argument(offset) => self.b.field(ty, self.to.arguments, offset).invariant(),
            Op::Builtin(builtin) => self.builtin(builtin),
            Op::Symbol(Symbol::Arguments) => self.b.i64(address::of(address::ARGUMENTS, 0)),
            Op::Symbol(Symbol::Variable(id))
                if self.unit.prepared.kernel.variables[id.index()].space == Space::Local =>
            {
                self.b.i64(address::of(address::LOCAL, id.0.into()))
            }
            Op::Symbol(Symbol::Variable(id)) => self.private_address(id),
            _ => ty.zero(),
        }
    }

    pub(super) fn private_address(&self, id: ir::VariableId) -> llvm::Value<'a> {
        let (number, _) = self.frame.find(id).expect("a private variable is in its function's frame");
        self.b.add(self.variables, address::of(address::PRIVATE, number as u64))
    }

    fn builtin(&self, builtin: Builtin) -> llvm::Value<'a> {
        let (b, size, word) = (self.b, self.unit.layout.sub_group_size, self.b.number(Type::I32));
        let of_group =
            |field: usize, axis: u8| b.field(b.number(Type::I64), self.to.group, field + 8 * usize::from(axis));
        match builtin {
            Builtin::GlobalSize(axis) => of_group(offset_of!(Group, global_size), axis).invariant(),
            Builtin::GlobalOffset(axis) => of_group(offset_of!(Group, global_offset), axis).invariant(),
            Builtin::LocalSize(axis) => of_group(offset_of!(Group, local_size), axis).invariant(),
            Builtin::FullLocalSize(axis) => of_group(offset_of!(Group, full_size), axis).invariant(),
            Builtin::GroupCount(axis) => of_group(offset_of!(Group, count), axis).invariant(),
            Builtin::GroupId(axis) => of_group(offset_of!(Group, id), axis),
            Builtin::LocalId(axis) => self.local_id(axis),
            Builtin::GlobalId(axis) => {
                let local = self.local_id(axis);
                b.add(b.splat(local.ty(), of_group(offset_of!(Group, first_global_id), axis)), local)
            }
            Builtin::Dimensions => b.field(word, self.to.group, offset_of!(Group, dimensions)).invariant(),
            Builtin::SubGroupMaxSize => b.i32(size),
            Builtin::SubGroupId | Builtin::SubGroupLocalId | Builtin::SubGroupSize | Builtin::SubGroupCount => {
                let item = b.field(word, self.to.plan, offset_of!(Plan, first_item));
                let items = b.field(word, self.to.group, offset_of!(Group, items)).invariant();
                match builtin {
                    Builtin::SubGroupId => b.udiv(item, size),
                    Builtin::SubGroupLocalId if size == self.lanes => word.zero(),
                    Builtin::SubGroupLocalId => b.urem(item, size),
                    Builtin::SubGroupCount => b.udiv(b.add(items, size - 1), size),
                    _ => b.lanewise("umin", &[b.sub(items, b.and(item, size.wrapping_neg())), b.i32(size)]),
                }
            }
        }
    }

    fn local_id(&self, axis: u8) -> llvm::Value<'a> {
        let linear = self.unit.layout.rows || self.lanes == 1;
        let stored = if linear { self.b.number(Type::I16) } else { self.wide(Type::I16) };
        let offset = offset_of!(Plan, local_id) + 2 * abi::MAX_LANES * usize::from(axis);
        self.b.resize(self.b.field(stored, self.to.plan, offset), Type::I64)
    }
}
