//! When an undefined operand makes the result of a pure operation undefined.

use ir::edit::Definitions;
use ir::{Binary, Builder, Cast, Compare, Math, Op, Type, Value, scalar};
use rustc_hash::FxHashMap;

use super::shadow::{Shadow, join};
use crate::rule::Spread;
use crate::rules::floats::is_not_finite;

#[derive(Clone, Copy, PartialEq)]
pub enum Passes {
    Always,
    /// Unless the other operands decide the result.
    Sometimes,
    Never,
}

/// Of the operand at that position.
pub fn passes(spread: Spread, definitions: &Definitions, op: &Op, position: usize) -> Passes {
    match *op {
        _ if spread == Spread::NotFinite && classifies(definitions, op) => Passes::Never,
        Op::Select(_, a, b) if a == b && position > 0 => [Passes::Always, Passes::Never][position - 1],
        Op::Select(..) if position > 0 => Passes::Sometimes,
        _ if let Some((other, absorbing)) = absorber(spread, op, position) => match definitions.constant(other) {
            Some(constant) if constant != absorbing => Passes::Always,
            _ => Passes::Sometimes,
        },
        _ => Passes::Always,
    }
}

/// The other operand, and the value with which that alone decides the result.
fn absorber(spread: Spread, op: &Op, position: usize) -> Option<(Value, i64)> {
    let (operands, absorbing) = match op {
        Op::Binary(Binary::And, ..) => (op.operands(), 0),
        Op::Binary(Binary::Or, ..) => (op.operands(), -1),
        // A factor of zero is a usual way to leave a lane out.
        Op::Binary(Binary::Mul | Binary::FMul, ..) | Op::Math(Math::Fma | Math::Mad, _) if spread == Spread::Lane => {
            (op.operands(), 0)
        }
        _ => return None,
    };
    Some((operands[1usize.checked_sub(position)?], absorbing))
}

/// Whether an operation asks what kind of number a float is, or leaves the floats by a way that has another check.
fn classifies(definitions: &Definitions, op: &Op) -> bool {
    let is_extreme = |value: Value| {
        let is_in = |bits: i64, ty: Type| {
            let (infinity, magnitude) = (scalar::from_float(ty, f64::INFINITY) as i64, i64::MAX >> (64 - ty.bits()));
            bits >> (ty.bits() - 1) == bits >> 63 && (infinity - 1..=infinity).contains(&(bits & magnitude))
        };
        definitions
            .constant(value)
            .is_some_and(|bits| [Type::F16, Type::F32, Type::F64].iter().any(|ty| is_in(bits, *ty)))
    };
    match *op {
        Op::Compare(Compare::FEq | Compare::FNe | Compare::FLt | Compare::FLe, a, b) => {
            a == b || is_extreme(a) || is_extreme(b)
        }
        Op::Compare(..) | Op::Cast(Cast::FloatToSigned | Cast::FloatToUnsigned, _) => true,
        Op::Math(function, _) => function.gives_integer(),
        _ => false,
    }
}

/// There is none if the result is always defined.
pub fn shadow_of(
    (builder, spread): (&mut Builder, Spread),
    definitions: &Definitions,
    shadows: &FxHashMap<Value, Shadow>,
    op: &Op,
    result: Value,
) -> Option<Shadow> {
    let mut parts = Vec::new();
    for (position, operand) in op.operands().into_iter().enumerate() {
        let Some(shadow) = shadows.get(&operand).cloned() else { continue };
        let matters = match (passes(spread, definitions, op, position), op, absorber(spread, op, position)) {
            (Passes::Never, ..) => continue,
            (Passes::Sometimes, &Op::Select(condition, ..), _) if position == 1 => Some(condition),
            (Passes::Sometimes, &Op::Select(condition, ..), _) => Some(builder.not(condition)),
            (Passes::Sometimes, _, Some((other, absorbing))) => {
                let kind = if builder.type_of(other).is_float() { Compare::FNe } else { Compare::Ne };
                let lets_through = builder.compare_with(kind, other, absorbing);
                let is_undefined = shadows.get(&other).map(|shadow| shadow.flag);
                Some(is_undefined.map_or(lets_through, |flag| builder.binary(Binary::Or, lets_through, flag)))
            }
            _ => None,
        };
        parts.push(matters.into_iter().fold(shadow, |shadow, matters| shadow.only_if(builder, matters)));
    }
    let shadow = join(builder, parts)?;
    let computes = !matches!(op, Op::Select(..) | Op::Cast(Cast::Bits, _));
    Some(if computes { unless_a_number(builder, spread, shadow, result) } else { shadow })
}

/// Arithmetic can make a number of an infinity, and some functions even of a NaN.
pub fn unless_a_number(builder: &mut Builder, spread: Spread, shadow: Shadow, result: Value) -> Shadow {
    if spread != Spread::NotFinite || !builder.type_of(result).is_float() {
        return shadow;
    }
    let stays = is_not_finite(builder, result);
    shadow.only_if(builder, stays)
}
