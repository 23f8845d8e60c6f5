//! How values are held, and the instructions without effects that make them.

use std::mem::offset_of;

use ir::{Binary, Builtin, Op, Space, Symbol, Type, Value, address};
use llvm::{Form, value};

use super::Emitter;
use super::shape::{Proof, Shape};
use crate::abi::{self, Group, Plan};

#[derive(Clone, Default)]
pub struct Held {
    /// Lane 0 of a linear or likely value.
    pub first: Option<String>,
    /// Whether a likely value is linear this time.
    pub linear: Option<String>,
    pub vector: Option<String>,
    /// A varying boolean as a mask. LLVM handles that better than a vector between blocks.
    pub bits: Option<String>,
}

impl Emitter<'_> {
    pub(super) fn ty(&self, value: Value) -> Type {
        self.function.type_of(value)
    }

    pub(super) fn first(&self, value: Value) -> String {
        self.held[value.index()].first.clone().expect("a linear value has a first lane")
    }

    pub(super) fn is_linear_now(&self, value: Value) -> String {
        self.held[value.index()].linear.clone().unwrap_or_else(|| "true".into())
    }

    pub(super) fn vector(&mut self, value: Value) -> String {
        match (&self.held[value.index()], self.shapes[value]) {
            (Held { vector: Some(vector), .. }, _) => vector.clone(),
            (_, Shape::Linear(line)) => self.line_from(self.ty(value), &self.first(value), line.stride),
            _ => {
                let bits = self.bits(value);
                self.expand(&bits)
            }
        }
    }

    pub(super) fn line_from(&mut self, ty: Type, first: &str, stride: i64) -> String {
        let form = self.wide(ty);
        let same = self.text.splat(form, first);
        if stride == 0 { same } else { value!(self.text, "add {form} {same}, {}", form.steps(stride)) }
    }

    /// A boolean as a mask.
    pub(super) fn bits(&mut self, value: Value) -> String {
        let mask = self.mask_form();
        self.held[value.index()].bits.clone().unwrap_or_else(|| {
            value!(self.text, "select i1 {}, {mask} {}, {mask} 0", self.first(value), mask.constant(-1))
        })
    }

    pub(super) fn expand(&mut self, bits: &str) -> String {
        value!(self.text, "bitcast {} {bits} to {}", self.mask_form(), self.wide(Type::BOOL))
    }

    pub(super) fn compress(&mut self, booleans: &str) -> String {
        value!(self.text, "bitcast {} {booleans} to {}", self.wide(Type::BOOL), self.mask_form())
    }

    /// The form in which variables and calls pass a value that is not linear.
    pub(super) fn spread_form(&self, ty: Type) -> Form {
        match ty {
            _ if self.lanes == 1 => Form::scalar(ty),
            Type::BOOL => self.mask_form(),
            _ => self.wide(ty),
        }
    }

    pub(super) fn form(&self, value: Value) -> Form {
        match self.shapes[value] {
            Shape::Linear(_) => Form::scalar(self.ty(value)),
            _ => self.spread_form(self.ty(value)),
        }
    }

    pub(super) fn spread(&mut self, value: Value) -> String {
        match self.ty(value) {
            _ if self.lanes == 1 => self.first(value),
            Type::BOOL => self.bits(value),
            _ => self.vector(value),
        }
    }

    /// Takes a value in its [`Emitter::form`].
    pub(super) fn hold(&mut self, value: Value, name: String) {
        self.held[value.index()] = match self.shapes[value] {
            Shape::Linear(_) => Held { first: Some(name), ..Held::default() },
            _ if self.ty(value) == Type::BOOL => Held { bits: Some(name), ..Held::default() },
            Shape::Varying => Held { vector: Some(name), ..Held::default() },
            Shape::Likely { stride, .. } => {
                let form = self.wide(self.ty(value));
                let first = value!(self.text, "extractelement {form} {name}, i64 0");
                let line = self.line_from(form.ty, &first, stride);
                let differ = value!(self.text, "icmp ne {form} {name}, {line}");
                let differ = self.compress(&differ);
                let linear = value!(self.text, "icmp eq {} {differ}, 0", self.mask_form());
                Held { first: Some(first), linear: Some(linear), vector: Some(name), bits: None }
            }
        };
    }

    pub(super) fn pure(&mut self, op: &Op, result: Value) {
        let (ty, operands) = (self.ty(result), op.operands());
        let shape = self.shapes[result];
        if operands.is_empty() {
            let leaf = self.leaf(op, ty);
            return self.hold(result, leaf);
        }
        if let Shape::Linear(_) = shape {
            let firsts: Vec<String> = operands.iter().map(|operand| self.first(*operand)).collect();
            let first = self.compute(op, Form::scalar(ty), &firsts);
            return self.hold(result, first);
        }
        if ty == Type::BOOL {
            return self.boolean(op, result);
        }
        let mut vectors: Vec<String> = operands.iter().map(|operand| self.vector(*operand)).collect();
        if let Op::Select(condition, ..) = *op
            && self.shapes[condition].is_uniform()
        {
            vectors[0] = self.first(condition);
        }
        let vector = self.compute(op, self.wide(ty), &vectors);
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
    fn prove(&mut self, op: &Op, ty: Type, stride: i64, proof: Proof) -> (String, String) {
        let operands = op.operands();
        let mut firsts: Vec<String> = operands.iter().map(|operand| self.first(*operand)).collect();
        let first = self.compute(op, Form::scalar(ty), &firsts);
        let mut linear = "true".to_owned();
        for operand in &operands {
            linear = self.text.both(&linear, &self.is_linear_now(*operand));
        }
        let (Proof::NoWrap { signed } | Proof::Ends { signed }) = proof else { return (first, linear) };
        let last_lane = i64::from(self.lanes) - 1;
        let (input, input_stride) =
            (Form::scalar(self.ty(operands[0])), self.shapes[operands[0]].stride().unwrap_or(0));
        let last = value!(self.text, "add {input} {}, {}", firsts[0], input.constant(input_stride * last_lane));
        let order = format!("{}{}", if signed { 's' } else { 'u' }, if input_stride > 0 { "lt" } else { "gt" });
        let steady = value!(self.text, "icmp {order} {input} {}, {last}", firsts[0]);
        linear = self.text.both(&linear, &steady);
        if matches!(proof, Proof::Ends { .. }) {
            firsts[0] = last;
            let end = self.compute(op, input, &firsts);
            let distance = value!(self.text, "sub {input} {end}, {first}");
            let right = value!(self.text, "icmp eq {input} {distance}, {}", input.constant(stride * last_lane));
            linear = self.text.both(&linear, &right);
        }
        (first, linear)
    }

    /// Computes a likely value's vector again, so that code which finds it linear need not compute it at all.
    pub(super) fn fresh_vector(&mut self, value: Value, depth: u32) -> String {
        match (self.shapes[value], self.definitions.op(value)) {
            (Shape::Likely { proof, .. }, Some(op)) if proof != Proof::Lanes && depth > 0 => {
                let operands: Vec<String> =
                    op.operands().iter().map(|value| self.fresh_vector(*value, depth - 1)).collect();
                self.compute(op, self.wide(self.ty(value)), &operands)
            }
            _ => self.vector(value),
        }
    }

    fn boolean(&mut self, op: &Op, result: Value) {
        let operands = op.operands();
        let logical = matches!(op, Op::Select(..) | Op::Binary(Binary::And | Binary::Or | Binary::Xor, ..));
        let has_vector = |value: &Value| self.held[value.index()].vector.is_some() || self.shapes[*value].is_uniform();
        let vector = (!logical || operands.iter().all(has_vector)).then(|| {
            let mut vectors: Vec<String> = operands.iter().map(|operand| self.vector(*operand)).collect();
            if matches!(op, Op::Select(..)) && self.shapes[operands[0]].is_uniform() {
                vectors[0] = self.first(operands[0]);
            }
            self.compute(op, self.wide(Type::BOOL), &vectors)
        });
        let bits = match (&vector, op) {
            (Some(vector), _) if !logical => self.compress(vector),
            _ => {
                let masks: Vec<String> = operands.iter().map(|operand| self.bits(*operand)).collect();
                match &masks[..] {
                    [condition, a, b] => self.blend_bits(condition, a, b),
                    _ => self.compute(op, self.mask_form(), &masks),
                }
            }
        };
        self.held[result.index()] = Held { vector, bits: Some(bits), ..Held::default() };
    }

    pub(super) fn blend_bits(&mut self, condition: &str, then: &str, otherwise: &str) -> String {
        let form = self.mask_form();
        let differing = value!(self.text, "xor {form} {then}, {otherwise}");
        let flipped = value!(self.text, "and {form} {differing}, {condition}");
        value!(self.text, "xor {form} {flipped}, {otherwise}")
    }

    fn leaf(&mut self, op: &Op, ty: Type) -> String {
        let form = Form::scalar(ty);
        match *op {
            Op::Constant(bits) => form.constant(bits),
            Op::Argument(offset) => self.text.fixed_field(form, "%arguments", offset as usize),
            Op::Builtin(builtin) => self.builtin(builtin),
            Op::Symbol(Symbol::Arguments) => address::of(address::ARGUMENTS, 0).to_string(),
            Op::Symbol(Symbol::Variable(id))
                if self.module.prepared.kernel.variables[id.index()].space == Space::Local =>
            {
                address::of(address::LOCAL, id.0.into()).to_string()
            }
            Op::Symbol(Symbol::Variable(id)) => self.private_address(id),
            _ => form.constant(0),
        }
    }

    pub(super) fn private_address(&mut self, id: ir::VariableId) -> String {
        let (number, _) = self.frame.find(id).expect("a private variable is in its function's frame");
        value!(self.text, "add i64 %variables, {}", address::of(address::PRIVATE, number as u64))
    }

    fn builtin(&mut self, builtin: Builtin) -> String {
        let size = self.module.layout.sub_group_size;
        let mut fixed = |field: usize, axis: u8| self.text.fixed_field("i64", "%group", field + 8 * usize::from(axis));
        match builtin {
            Builtin::GlobalSize(axis) => fixed(offset_of!(Group, global_size), axis),
            Builtin::GlobalOffset(axis) => fixed(offset_of!(Group, global_offset), axis),
            Builtin::LocalSize(axis) => fixed(offset_of!(Group, local_size), axis),
            Builtin::FullLocalSize(axis) => fixed(offset_of!(Group, full_size), axis),
            Builtin::GroupCount(axis) => fixed(offset_of!(Group, count), axis),
            Builtin::GroupId(axis) => self.text.field("i64", "%group", offset_of!(Group, id) + 8 * usize::from(axis)),
            Builtin::LocalId(axis) => self.local_id(axis).1,
            Builtin::GlobalId(axis) => {
                let (form, local) = self.local_id(axis);
                let first =
                    self.text.field("i64", "%group", offset_of!(Group, first_global_id) + 8 * usize::from(axis));
                let first = self.text.splat(form, &first);
                value!(self.text, "add {form} {first}, {local}")
            }
            Builtin::Dimensions => self.text.fixed_field("i32", "%group", offset_of!(Group, dimensions)),
            Builtin::SubGroupMaxSize => size.to_string(),
            Builtin::SubGroupId | Builtin::SubGroupLocalId | Builtin::SubGroupSize | Builtin::SubGroupCount => {
                let item = self.text.field("i32", "%plan", offset_of!(Plan, first_item));
                let items = self.text.fixed_field("i32", "%group", offset_of!(Group, items));
                match builtin {
                    Builtin::SubGroupId => value!(self.text, "udiv i32 {item}, {size}"),
                    Builtin::SubGroupLocalId if size == self.lanes => "0".into(),
                    Builtin::SubGroupLocalId => value!(self.text, "urem i32 {item}, {size}"),
                    Builtin::SubGroupCount => {
                        let padded = value!(self.text, "add i32 {items}, {}", size - 1);
                        value!(self.text, "udiv i32 {padded}, {size}")
                    }
                    _ => {
                        let start = value!(self.text, "and i32 {item}, -{size}");
                        let left = value!(self.text, "sub i32 {items}, {start}");
                        value!(self.text, "call i32 @llvm.umin(i32 {left}, i32 {size})")
                    }
                }
            }
        }
    }

    fn local_id(&mut self, axis: u8) -> (Form, String) {
        let linear = self.module.layout.rows || self.lanes == 1;
        let stored = if linear { Form::scalar(Type::I16) } else { self.wide(Type::I16) };
        let id = self.text.field(stored, "%plan", offset_of!(Plan, local_id) + 2 * abi::MAX_LANES * usize::from(axis));
        (stored.with(Type::I64), value!(self.text, "zext {stored} {id} to {}", stored.with(Type::I64)))
    }
}
