//! Small building blocks over scalars.

use ir::{Binary, Builder, Builtin, Cast, Compare, Math, Op, Type, Unary, Value};

use crate::error::{Result, untranslatable};

/// The scalars of one value of LLVM, in order.
pub type Leaves = smallvec::SmallVec<[Value; 4]>;

pub trait Scalars {
    fn add(&mut self, a: Value, b: Value) -> Value;
    fn sub(&mut self, a: Value, b: Value) -> Value;
    fn mul(&mut self, a: Value, b: Value) -> Value;
    fn and(&mut self, a: Value, b: Value) -> Value;
    fn or(&mut self, a: Value, b: Value) -> Value;
    fn unary(&mut self, kind: Unary, a: Value) -> Value;
    /// A float of the type of `like`.
    fn float(&mut self, like: Value, value: f64) -> Value;
    fn compare_float(&mut self, kind: Compare, a: Value, value: f64) -> Value;
    fn abs(&mut self, float: Value) -> Value;
    fn is_nan(&mut self, float: Value) -> Value;
    fn is_infinite(&mut self, float: Value) -> Value;
    /// The highest bit of an integer or a float.
    fn sign_bit(&mut self, a: Value) -> Value;
    fn bits_of(&mut self, a: Value) -> Value;
    /// Truncates or extends an integer.
    fn fit(&mut self, a: Value, to: Type, signed: bool) -> Value;
    /// The lowest and the highest integer of a type.
    fn limits(&mut self, ty: Type, signed: bool) -> (Value, Value);
    fn built_in(&mut self, which: Builtin) -> Value;
    /// The element that an index picks, or the first if it is out of range.
    fn pick(&mut self, elements: &[Value], index: Value) -> Value;
    /// The same bits as other scalars, from the lowest bit of the first on.
    fn repack(&mut self, from: &[Value], to: &[Type]) -> Leaves;
    /// Applies an operation to each element of its operands. A scalar operand serves every element.
    fn each<const N: usize>(
        &mut self,
        operands: &[Leaves],
        apply: impl FnMut(&mut Self, [Value; N]) -> Value,
    ) -> Result<Leaves>;
}

/// The first operands of a built-in function, which have one length, or are scalars.
pub fn leading<const N: usize>(operands: &[Leaves]) -> Result<(&[Leaves; N], usize)> {
    let Some(first) = operands.first_chunk::<N>() else {
        return untranslatable("a built-in function has too few operands");
    };
    let length = first.iter().map(|operand| operand.len()).max().unwrap_or(1).max(1);
    if first.iter().any(|operand| operand.len() != length && operand.len() != 1) {
        return untranslatable("the operands of a built-in function differ in length");
    }
    Ok((first, length))
}

/// An operand of a built-in function that is one scalar.
pub fn scalar_at(operands: &[Leaves], index: usize) -> Result<Value> {
    match operands.get(index).map(|operand| &operand[..]) {
        Some(&[scalar]) => Ok(scalar),
        _ => untranslatable(format!("operand {index} of a built-in function is missing, or not a scalar")),
    }
}

/// An operand of a built-in function that is a scalar or a vector.
pub fn leaves_at(operands: &[Leaves], index: usize) -> Result<&Leaves> {
    Ok(&leading::<1>(operands.get(index..).unwrap_or_default())?.0[0])
}

pub fn doubled(ty: Type) -> Type {
    Type::Int((ty.bits() as u16).saturating_mul(2))
}

impl Scalars for Builder<'_> {
    fn add(&mut self, a: Value, b: Value) -> Value {
        self.binary(if self.type_of(a).is_float() { Binary::FAdd } else { Binary::Add }, a, b)
    }

    fn sub(&mut self, a: Value, b: Value) -> Value {
        self.binary(if self.type_of(a).is_float() { Binary::FSub } else { Binary::Sub }, a, b)
    }

    fn mul(&mut self, a: Value, b: Value) -> Value {
        self.binary(if self.type_of(a).is_float() { Binary::FMul } else { Binary::Mul }, a, b)
    }

    fn and(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::And, a, b)
    }

    fn or(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::Or, a, b)
    }

    fn unary(&mut self, kind: Unary, a: Value) -> Value {
        self.value(Op::Unary(kind, a), self.type_of(a))
    }

    fn float(&mut self, like: Value, value: f64) -> Value {
        self.float_of(self.type_of(like), value)
    }

    fn compare_float(&mut self, kind: Compare, a: Value, value: f64) -> Value {
        let b = self.float(a, value);
        self.compare(kind, a, b)
    }

    fn abs(&mut self, float: Value) -> Value {
        self.math(Math::Fabs, &[float])
    }

    fn is_nan(&mut self, float: Value) -> Value {
        self.compare(Compare::FUnordered, float, float)
    }

    fn is_infinite(&mut self, float: Value) -> Value {
        let size = self.abs(float);
        self.compare_float(Compare::FEq, size, f64::INFINITY)
    }

    fn sign_bit(&mut self, a: Value) -> Value {
        let bits = self.bits_of(a);
        self.compare_with(Compare::SLt, bits, 0)
    }

    fn bits_of(&mut self, a: Value) -> Value {
        self.reinterpret(a, self.type_of(a).as_int())
    }

    fn fit(&mut self, a: Value, to: Type, signed: bool) -> Value {
        if signed && to.bits() > self.type_of(a).bits() {
            self.cast(Cast::SignExtend, a, to)
        } else {
            self.resize(a, to)
        }
    }

    fn limits(&mut self, ty: Type, signed: bool) -> (Value, Value) {
        let ones = self.constant(ty, -1);
        if !signed {
            return (self.constant(ty, 0), ones);
        }
        let highest = self.binary_with(Binary::LShr, ones, 1);
        (self.not(highest), highest)
    }

    fn built_in(&mut self, which: Builtin) -> Value {
        use Builtin::*;
        let narrow =
            matches!(which, Dimensions | SubGroupId | SubGroupLocalId | SubGroupSize | SubGroupMaxSize | SubGroupCount);
        self.value(Op::Builtin(which), if narrow { Type::I32 } else { Type::I64 })
    }

    fn pick(&mut self, elements: &[Value], index: Value) -> Value {
        let index = self.resize(index, Type::I64);
        elements.iter().zip(0..).skip(1).fold(elements[0], |otherwise, (&element, position)| {
            let here = self.compare_with(Compare::Eq, index, position);
            self.select(here, element, otherwise)
        })
    }

    fn repack(&mut self, from: &[Value], to: &[Type]) -> Leaves {
        let mut sources = from.iter().copied();
        // A source that is partly used, and how many of its bits are.
        let mut current = None;
        let next = |&ty: &Type| {
            let (mut whole, mut filled) = (None, 0);
            while filled < ty.bits() {
                let Some((source, used)) = current.take().or_else(|| Some((sources.next()?, 0))) else { break };
                let width = self.type_of(source).bits();
                if (filled, used, width) == (0, 0, ty.bits()) {
                    return self.reinterpret(source, ty);
                }
                let bits = self.bits_of(source);
                let rest = if used == 0 { bits } else { self.binary_with(Binary::LShr, bits, used.into()) };
                let part = self.resize(rest, ty.as_int());
                let part = if filled == 0 { part } else { self.binary_with(Binary::Shl, part, filled.into()) };
                whole = Some(whole.map_or(part, |whole| self.or(whole, part)));
                let taken = (width - used).min(ty.bits() - filled);
                filled += taken;
                current = (used + taken < width).then_some((source, used + taken));
            }
            let whole = whole.unwrap_or_else(|| self.constant(ty.as_int(), 0));
            self.reinterpret(whole, ty)
        };
        to.iter().map(next).collect()
    }

    fn each<const N: usize>(
        &mut self,
        operands: &[Leaves],
        mut apply: impl FnMut(&mut Self, [Value; N]) -> Value,
    ) -> Result<Leaves> {
        let (operands, length) = leading::<N>(operands)?;
        Ok((0..length)
            .map(|index| apply(self, operands.each_ref().map(|operand| operand[index % operand.len()])))
            .collect())
    }
}
