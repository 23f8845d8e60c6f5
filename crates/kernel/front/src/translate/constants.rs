//! Works out constants that are needed as numbers: lengths, member indices and initial values.

use std::rc::Rc;

use spirv::{Decoration, Id, Instruction, Op};

use super::translator::Translator;
use super::types::{Kind, Type};
use crate::error::{Result, unsupported};
use crate::link::Item;

pub const MAX_DEPTH: usize = 160;

/// A number, plus the address of a variable if there is one.
#[derive(Clone, Copy, Default)]
pub struct Scalar {
    pub bits: u64,
    pub base: Option<Item>,
}

/// What an access chain adds to its pointer.
#[derive(Default)]
pub struct Chain {
    pub constant: i64,
    /// Indices, each with the bytes of one step.
    pub scaled: Vec<(Id, u64)>,
}

fn sign_extend(bits: u64, width: u32) -> i64 {
    let unused = 64 - width.min(64);
    (bits as i64) << unused >> unused
}

/// Whether the first index of an access chain steps over whole pointees, if this is an access chain.
pub fn chain_has_element(op: Op) -> Option<bool> {
    use Op::*;
    match op {
        AccessChain | InBoundsAccessChain | UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR => Some(false),
        PtrAccessChain | InBoundsPtrAccessChain | UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR => {
            Some(true)
        }
        _ => None,
    }
}

/// Whether an access chain names the type that it walks, ahead of its pointer.
pub fn is_untyped_chain(op: Op) -> bool {
    op as u32 >= Op::UntypedAccessChainKHR as u32
}

impl<'p> Translator<'p> {
    /// Counts a step into a constant, whose parts may be shared or form a cycle.
    pub(super) fn descend(&mut self, depth: usize) -> Result<usize> {
        if depth > MAX_DEPTH || self.fuel == 0 {
            return unsupported("a constant that is so large or so deeply nested");
        }
        self.fuel -= 1;
        Ok(depth + 1)
    }

    pub(super) fn type_of_constant(&mut self, item: Item) -> Result<Rc<Type<'p>>> {
        let ty = self.definition(item)?.word(0)?;
        self.ty(item.with(ty))
    }

    pub(super) fn integer(&mut self, item: Item) -> Result<u64> {
        Ok(self.scalar(item, 0)?.bits)
    }

    pub(super) fn scalar(&mut self, item: Item, depth: usize) -> Result<Scalar> {
        let depth = self.descend(depth)?;
        let definition = self.definition(item)?;
        let unit = &self.linked.units[item.unit];
        let given = || unit.specializations.get(&unit.module.decoration(item.id, Decoration::SpecId)?).copied();
        let literal = || u64::from(definition.get(2).unwrap_or(0)) | u64::from(definition.get(3).unwrap_or(0)) << 32;
        let number = |bits| Scalar { bits, base: None };
        let mut scalar = match definition.op() {
            Some(Op::Constant) => number(literal()),
            Some(Op::SpecConstant) => number(given().unwrap_or_else(literal)),
            Some(Op::ConstantTrue) => number(1),
            Some(Op::ConstantFalse | Op::ConstantNull | Op::Undef) => number(0),
            // The host gives a boolean as a byte or more.
            Some(op @ (Op::SpecConstantTrue | Op::SpecConstantFalse)) => {
                number(given().map_or(op == Op::SpecConstantTrue, |bits| bits != 0).into())
            }
            Some(Op::Variable | Op::UntypedVariableKHR) => Scalar { bits: 0, base: Some(item) },
            Some(Op::ConstantFunctionPointerINTEL) => {
                number(self.linked.number(self.linked.resolve(item.with(definition.word(2)?))?).into())
            }
            Some(Op::SpecConstantOp) => self.operation(item, definition, depth)?,
            _ => return unsupported(format!("{definition} as a scalar constant")),
        };
        scalar.bits &= u64::MAX >> (64 - self.type_of_constant(item)?.bits().min(64));
        Ok(scalar)
    }

    fn signed(&mut self, item: Item, depth: usize) -> Result<i64> {
        Ok(sign_extend(self.scalar(item, depth)?.bits, self.type_of_constant(item)?.bits()))
    }

    fn operation(&mut self, item: Item, definition: Instruction<'p>, depth: usize) -> Result<Scalar> {
        use Op::*;
        let unknown = || unsupported(format!("the operation of {definition} in an initial value or a type"));
        let Some(op) = Op::from_u32(definition.word(2)?) else { return unknown() };
        let first = item.with(definition.word(3)?);
        if op == CompositeExtract {
            let mut part = first;
            for &index in definition.rest(4) {
                let composite = self.definition(part)?;
                if composite.is(ConstantComposite) || composite.is(SpecConstantComposite) {
                    part = item.with(composite.word(2 + index as usize)?);
                }
            }
            return self.scalar(part, depth);
        }
        if let Some(has_element) = chain_has_element(op) {
            let (base, pointee) = if is_untyped_chain(op) {
                (4, self.ty(first)?)
            } else {
                let pointer = self.type_of_constant(first)?;
                (3, self.pointee(&pointer)?)
            };
            let a = self.scalar(item.with(definition.word(base)?), depth)?;
            let chain = self.chain(item, pointee, has_element, definition.rest(base + 1), depth)?;
            let mut bits = a.bits.wrapping_add(chain.constant as u64);
            for (index, step) in chain.scaled {
                bits = bits.wrapping_add((self.signed(item.with(index), depth)? as u64).wrapping_mul(step));
            }
            return Ok(Scalar { bits, ..a });
        }
        let (a, width) = (self.scalar(first, depth)?, self.type_of_constant(first)?.bits());
        let operand = |index| definition.word(index).map(|id| item.with(id));
        let b = match op {
            Bitcast | UConvert | ConvertPtrToU | ConvertUToPtr | PtrCastToGeneric | GenericCastToPtr => return Ok(a),
            Select => return self.scalar(operand(if a.bits != 0 { 4 } else { 5 })?, depth),
            SConvert | SNegate | Not | LogicalNot => Scalar::default(),
            _ => self.scalar(operand(4)?, depth)?,
        };
        if b.base.is_some() || (a.base.is_some() && !matches!(op, IAdd | ISub)) {
            return unknown();
        }
        let (x, y, sx, sy) = (a.bits, b.bits, sign_extend(a.bits, width), sign_extend(b.bits, width));
        let bits = match op {
            SConvert => sx as u64,
            SNegate => x.wrapping_neg(),
            Not | LogicalNot => !x,
            IAdd => x.wrapping_add(y),
            ISub => x.wrapping_sub(y),
            IMul => x.wrapping_mul(y),
            UDiv => x.checked_div(y).unwrap_or(0),
            UMod => x.checked_rem(y).unwrap_or(0),
            SDiv => sx.checked_div(sy).unwrap_or(0) as u64,
            SRem => sx.checked_rem(sy).unwrap_or(0) as u64,
            ShiftLeftLogical => x.wrapping_shl(y as u32),
            ShiftRightLogical => x.wrapping_shr(y as u32),
            ShiftRightArithmetic => sx.wrapping_shr(y as u32) as u64,
            BitwiseAnd | LogicalAnd => x & y,
            BitwiseOr | LogicalOr => x | y,
            BitwiseXor => x ^ y,
            IEqual | LogicalEqual => (x == y).into(),
            INotEqual | LogicalNotEqual => (x != y).into(),
            ULessThan => (x < y).into(),
            ULessThanEqual => (x <= y).into(),
            UGreaterThan => (x > y).into(),
            UGreaterThanEqual => (x >= y).into(),
            SLessThan => (sx < sy).into(),
            SLessThanEqual => (sx <= sy).into(),
            SGreaterThan => (sx > sy).into(),
            SGreaterThanEqual => (sx >= sy).into(),
            _ => return unknown(),
        };
        Ok(Scalar { bits, ..a })
    }

    /// Follows indices, which are ids of the module of `at`, into a type.
    pub(super) fn chain(
        &mut self,
        at: Item,
        mut ty: Rc<Type<'p>>,
        has_element: bool,
        indices: &[Id],
        depth: usize,
    ) -> Result<Chain> {
        let mut chain = Chain::default();
        for (position, &id) in indices.iter().enumerate() {
            let index = at.with(id);
            if position > 0 || !has_element {
                if let Kind::Array(element, _) | Kind::Vector(element, _) = &ty.kind {
                    ty = element.clone();
                } else {
                    let (offset, member) = ty.part(self.scalar(index, depth)?.bits)?;
                    (chain.constant, ty) = (chain.constant.wrapping_add(offset as i64), member);
                    continue;
                }
            }
            if self.linked.module(at).find(id).is_some_and(|index| index.is(Op::Constant)) {
                let bytes = self.signed(index, depth)?.wrapping_mul(ty.layout.size as i64);
                chain.constant = chain.constant.wrapping_add(bytes);
            } else {
                chain.scaled.push((id, ty.layout.size));
            }
        }
        Ok(chain)
    }
}
