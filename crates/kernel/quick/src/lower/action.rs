//! Which operations have a step of their own.

use ir::{Binary, Cast, Compare, Math, Op, Type, Unary};

use crate::steps::{Action, Class, Number};

/// Whether tuned code does a function without a routine.
pub fn is_instruction(function: Math) -> bool {
    use Math::*;
    matches!(function, Ceil | Copysign | Fabs | Floor | Fma | Fmax | Fmin | Mad | Rint | Round | Rsqrt | Sqrt | Trunc)
}

/// `operand` is the type of the first one.
pub fn of(op: &Op, operand: Type, result: Type) -> Option<Action> {
    let (class, bits) = (Class::of(operand), operand.bits() as u8);
    let either = |word, double| match class {
        _ if operand == Type::F16 => None,
        Class::Word => Some(word),
        Class::Double => Some(double),
        Class::Mask | Class::Quad => None,
    };
    match *op {
        Op::Binary(Binary::And, ..) if class == Class::Mask => Some(Action::MaskAnd),
        Op::Binary(Binary::Or, ..) if class == Class::Mask => Some(Action::MaskOr),
        Op::Binary(Binary::Xor, ..) | Op::Compare(Compare::Ne, ..) if class == Class::Mask => Some(Action::MaskXor),
        Op::Binary(Binary::Shl | Binary::LShr | Binary::AShr, ..) if !bits.is_power_of_two() => None,
        Op::Binary(kind, ..) => either(Action::Word(kind, bits), Action::Double(kind, bits)),
        Op::Offset(..) => Some(Action::Double(Binary::Add, 64)),
        Op::Compare(kind, ..) => either(Action::CompareWords(kind, bits), Action::CompareDoubles(kind, bits)),
        Op::Select(..) => match Class::of(result) {
            Class::Mask => Some(Action::MaskSelect),
            Class::Word => Some(Action::SelectWords),
            Class::Double => Some(Action::SelectDoubles),
            Class::Quad => None,
        },
        Op::Math(function, _) if is_instruction(function) => {
            either(Action::MathOnWords(function), Action::MathOnDoubles(function))
        }
        Op::Unary(Unary::FNeg, _) => either(Action::NegateWords, Action::NegateDoubles),
        Op::Cast(kind, _) => cast(kind, operand, result),
        Op::InSpace(space, _) => Some(Action::InSpace(space)),
        _ => None,
    }
}

fn cast(kind: Cast, operand: Type, result: Type) -> Option<Action> {
    let signed = matches!(kind, Cast::SignExtend | Cast::FloatToSigned | Cast::SignedToFloat);
    let number = |ty| match (ty, signed) {
        (Type::F32, _) => Some(Number::F32),
        (Type::F64, _) => Some(Number::F64),
        (Type::I32, true) => Some(Number::I32),
        (Type::I32, false) => Some(Number::U32),
        (Type::I64, true) => Some(Number::I64),
        (Type::I64, false) => Some(Number::U64),
        _ => None,
    };
    match kind {
        Cast::Truncate | Cast::ZeroExtend | Cast::SignExtend | Cast::Bits | Cast::PtrToInt | Cast::IntToPtr => {
            let (from, to) = (Class::of(operand), Class::of(result));
            (from != Class::Quad && to != Class::Quad && [from, to] != [Class::Mask; 2]).then(|| {
                let unused = if signed { 64 - operand.bits() as u8 } else { 0 };
                Action::Resize { from, to, unused, bits: result.bits() as u8 }
            })
        }
        _ => Some(Action::Convert(number(operand)?, number(result)?)),
    }
}
