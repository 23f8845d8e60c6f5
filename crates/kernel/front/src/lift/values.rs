//! The leaves of values and constants.

use ir::{Binary, Op, Symbol, Type};
use llvm::Shape;
use smallvec::{SmallVec, smallvec};

use super::lifter::{Lifter, PROLOGUE};
use super::scalars::Leaves;
use crate::error::{Result, internal, unsupported, untranslatable};
use crate::form::{Declaration, Meaning};

const MAX_LEAVES: usize = 1 << 16;

pub type LeafTypes = SmallVec<[Type; 4]>;

pub fn leaf_types(ty: llvm::Type) -> Result<LeafTypes> {
    let too_many = || unsupported(format!("a value of more than {MAX_LEAVES} scalars"));
    match ty.shape() {
        Shape::Void => Ok(smallvec![]),
        Shape::Scalar(scalar) => Ok(smallvec![scalar]),
        Shape::Array(_, 0) => Ok(smallvec![]),
        Shape::Vector(element, count) | Shape::Array(element, count) => {
            let element = leaf_types(element)?;
            let total = element.len().saturating_mul(count as usize);
            if total > MAX_LEAVES { too_many() } else { Ok(element.iter().copied().cycle().take(total).collect()) }
        }
        Shape::Struct(members) => members.into_iter().try_fold(LeafTypes::new(), |mut all, member| {
            all.extend(leaf_types(member)?);
            if all.len() > MAX_LEAVES { too_many() } else { Ok(all) }
        }),
        Shape::Other => unsupported("a value that is neither an integer, a pointer nor an IEEE float"),
    }
}

/// The leaves of a part of an aggregate.
pub fn leaf_range(mut ty: llvm::Type, path: &[u32]) -> Result<std::ops::Range<usize>> {
    let mut start = 0;
    for &index in path {
        match ty.shape() {
            Shape::Array(element, _) => (start, ty) = (start + index as usize * leaf_types(element)?.len(), element),
            Shape::Struct(members) => {
                for &before in &members[..index as usize] {
                    start += leaf_types(before)?.len();
                }
                ty = members[index as usize];
            }
            _ => return internal("the front end indexed a scalar"),
        }
    }
    Ok(start..start + leaf_types(ty)?.len())
}

impl<'a> Lifter<'a, '_> {
    /// Gives leaves to a parameter or a phi.
    pub(super) fn fresh(&mut self, value: llvm::Value<'a>) -> Result<Leaves> {
        let leaves: Leaves = leaf_types(value.ty())?.into_iter().map(|ty| self.b.function.new_value(ty)).collect();
        self.values.insert(value, leaves.clone());
        Ok(leaves)
    }

    /// Lifts an instruction or a constant expression.
    pub(super) fn define(&mut self, value: llvm::Value<'a>) -> Result<Leaves> {
        let types = leaf_types(value.ty())?;
        let leaves = self.instruction(value, &types)?;
        if !leaves.iter().map(|&leaf| self.b.type_of(leaf)).eq(types) {
            let meaning = value.callee().and_then(|callee| self.form.meaning(callee));
            return untranslatable(format!("the result of {meaning:?} has the wrong type in `{value}`"));
        }
        self.values.insert(value, leaves.clone());
        Ok(leaves)
    }

    pub(super) fn leaves(&mut self, value: llvm::Value<'a>) -> Result<Leaves> {
        if let Some(known) = self.values.get(&value) {
            return Ok(known.clone());
        }
        if !value.is_constant() {
            return unsupported(format!("the operand `{value}`"));
        }
        let leaves = self.in_prologue(|lifter| lifter.constant(value))?;
        self.values.insert(value, leaves.clone());
        Ok(leaves)
    }

    pub(super) fn in_prologue<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (std::mem::replace(&mut self.b.block, PROLOGUE), self.b.location.take());
        let result = emit(self);
        (self.b.block, self.b.location) = outer;
        result
    }

    pub(super) fn scalar(&mut self, value: llvm::Value<'a>) -> Result<ir::Value> {
        match self.leaves(value)?[..] {
            [scalar] => Ok(scalar),
            _ => untranslatable(format!("`{value}` is used as a scalar")),
        }
    }

    pub(super) fn flatten(&mut self, values: impl Iterator<Item = llvm::Value<'a>>) -> Result<Vec<ir::Value>> {
        let mut all = Vec::new();
        for value in values {
            all.extend(self.leaves(value)?);
        }
        Ok(all)
    }

    fn constant(&mut self, value: llvm::Value<'a>) -> Result<Leaves> {
        if value.is_global() {
            return Ok(smallvec![self.symbol(value)?]);
        }
        if value.opcode().is_some() {
            return self.define(value);
        }
        let types = leaf_types(value.ty())?;
        if value.is_zero_or_undefined() {
            return Ok(types.into_iter().map(|ty| self.b.constant(ty, 0)).collect());
        }
        if !matches!(value.ty().shape(), Shape::Scalar(_)) {
            return Ok(self.flatten((0..).map_while(|index| value.element(index)))?.into());
        }
        let Some(words) = self.form.module.words_of(value) else {
            return unsupported(format!("the constant `{value}`"));
        };
        let ty = types[0];
        if words[1..].iter().all(|&word| word == words[0] >> 63) {
            return Ok(smallvec![self.b.constant(ty, words[0])]);
        }
        let mut whole = self.b.constant(ty, 0);
        for &word in words.iter().rev() {
            let (high, low) = (self.b.binary_with(Binary::Shl, whole, 64), self.b.constant(Type::I64, word));
            let low = self.b.resize(low, ty);
            whole = self.b.binary(Binary::Or, high, low);
        }
        Ok(smallvec![whole])
    }

    fn thread_variable(&mut self, declaration: usize, initial: ir::GlobalId) -> Result<ir::Value> {
        if !self.is_entry {
            return unsupported(
                "an `ESIMD_PRIVATE` variable in a function that is recursive or called through a pointer",
            );
        }
        let variable = self.tables.variable(declaration, ir::Space::Private);
        self.b.function.frame.push(variable);
        let [to, from] =
            [Symbol::Variable(variable), Symbol::Global(initial)].map(|it| self.b.value(Op::Symbol(it), Type::Pointer));
        let Declaration { size, align, .. } = self.form.declarations[declaration];
        let bytes = self.b.constant(Type::I64, size as i64);
        self.b.effect(Op::Copy { to, from, bytes, align });
        Ok(to)
    }

    fn symbol(&mut self, value: llvm::Value<'a>) -> Result<ir::Value> {
        let symbol = match self.form.meaning(value) {
            Some(Meaning::Arguments) => Symbol::Arguments,
            Some(Meaning::Global(id)) => Symbol::Global(*id),
            Some(Meaning::Local(number)) => Symbol::Variable(self.tables.variable(*number, ir::Space::Local)),
            Some(Meaning::Private { declaration, initial }) => return self.thread_variable(*declaration, *initial),
            Some(Meaning::Function { address, .. }) => return Ok(self.b.constant(Type::Pointer, (*address).into())),
            Some(Meaning::BuiltIn(_) | Meaning::Unwritten(_)) => {
                let placeholder = self.b.constant(Type::Pointer, 0);
                self.placeholders.push(placeholder);
                return Ok(placeholder);
            }
            Some(Meaning::Intrinsic(_) | Meaning::Unsupported(_)) | None => {
                return unsupported(format!("the address of {}", value.name()));
            }
        };
        Ok(self.b.value(Op::Symbol(symbol), Type::Pointer))
    }
}
