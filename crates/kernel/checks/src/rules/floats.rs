//! The operation that makes a NaN of operands that are none, or an infinity of finite ones.

use ir::{Binary, Builder, Builtin, Cast, Collective, Combine, Compare, Instruction, Math, Op, Tag};
use ir::{Type, Value};
use protocol::{Finding, Kind};

use crate::{Context, Hit, Placement, Question, Rule, Spread, Wording};

pub(crate) const RULES: &[Rule] = &[MADE];

/// The detail has an [`Operation`], a bit for a NaN, and then the local id of the work-item, if it can be another than
/// the one that uses the result.
const MADE: Rule = Rule {
    is_on: |checks| checks.floats,
    placement: Placement::WhereUsed(Spread::NotFinite, ask),
    ..Rule::new("not_finite", word)
};

const IS_NAN: u64 = 1 << 8;
const HAS_ID: u64 = 1 << 9;
const FIRST_ID_BIT: u32 = 10;
const ID_BITS: u32 = ir::Geometry::MOST_ITEMS_IN_GROUP.ilog2();

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Sign(char),
    Function(Math),
    Conversion(&'static str),
    OfGroup(&'static str),
}

impl Operation {
    fn all() -> impl Iterator<Item = Operation> {
        let functions = <Math as strum::VariantArray>::VARIANTS.iter().copied().map(Operation::Function);
        (['+', '-', '*', '/'].map(Operation::Sign).into_iter())
            .chain(["half", "bfloat16", "float"].map(Operation::Conversion))
            .chain(["sum", "product"].map(Operation::OfGroup))
            .chain(functions)
    }

    /// Never zero.
    fn code(self) -> u32 {
        1 + Operation::all().take_while(|other| *other != self).count() as u32
    }
}

/// Whether a float is a NaN or an infinity.
pub fn is_not_finite(builder: &mut Builder, float: Value) -> Value {
    let (size, infinity) =
        (builder.math(Math::Fabs, &[float]), builder.float_of(builder.type_of(float), f64::INFINITY));
    let is_finite = builder.compare(Compare::FLt, size, infinity);
    builder.not(is_finite)
}

/// 0 for a number, 1 for an infinity and 2 for a NaN. An operation has made what is above all its operands.
fn rank(builder: &mut Builder, value: Value) -> Value {
    if !builder.type_of(value).is_float() {
        return builder.constant(Type::I32, 0);
    }
    let flags = [is_not_finite(builder, value), builder.compare(Compare::FUnordered, value, value)];
    let [not_finite, nan] = flags.map(|flag| builder.resize(flag, Type::I32));
    builder.binary(Binary::Add, not_finite, nan)
}

fn operation_of(op: &Op, result: Type) -> Option<Operation> {
    use Math::{Ceil, Copysign, Fabs, Floor, Fmax, Fmin, FrexpFraction, Rint, Round, Trunc};
    Some(match *op {
        Op::Binary(Binary::FAdd, ..) => Operation::Sign('+'),
        Op::Binary(Binary::FSub, ..) => Operation::Sign('-'),
        Op::Binary(Binary::FMul, ..) => Operation::Sign('*'),
        Op::Binary(Binary::FDiv, ..) => Operation::Sign('/'),
        Op::Math(Ceil | Copysign | Fabs | Floor | Fmax | Fmin | FrexpFraction | Rint | Round | Trunc, _) => {
            return None;
        }
        Op::Math(function, _) => Operation::Function(function),
        Op::Cast(Cast::FloatResize | Cast::SignedToFloat | Cast::UnsignedToFloat, _) if result == Type::F16 => {
            Operation::Conversion("half")
        }
        Op::Cast(Cast::FloatResize, _) if result == Type::F32 => Operation::Conversion("float"),
        _ => return None,
    })
}

fn ask(builder: &mut Builder, instruction: &Instruction, context: &Context) -> Option<Question> {
    let result = *instruction.results.first().filter(|result| builder.type_of(**result).is_float())?;
    let (operation, operands, before) = match context.collective(&instruction.op) {
        Some(like) => {
            let (kind, combine) = like.kind.recombined(Combine::UMax)?;
            let name = [(Combine::Add, "sum"), (Combine::Mul, "product")].into_iter().find(|it| it.0 == combine)?.1;
            let value = rank(builder, like.value);
            let highest = builder.value(Op::Collective(Collective { kind, value, ..like }), Type::I32);
            (Operation::OfGroup(name), vec![like.value], highest)
        }
        None => {
            let (operation, operands) =
                (operation_of(&instruction.op, builder.type_of(result))?, instruction.op.operands());
            if operands.iter().any(|operand| builder.type_of(*operand).bits() > 64) {
                return None;
            }
            let ranks = Vec::from_iter(operands.iter().map(|operand| rank(builder, *operand)));
            (operation, operands.to_vec(), ranks.into_iter().reduce(|a, b| builder.binary(Binary::UMax, a, b))?)
        }
    };
    let after = rank(builder, result);
    let condition = builder.compare(Compare::ULt, before, after);
    let is_nan = builder.compare(Compare::FUnordered, result, result);
    let code = u64::from(operation.code()) | if context.has_collectives() { HAS_ID } else { 0 };
    let ty = if context.has_collectives() { Type::I64 } else { Type::I32 };
    let [with_nan, without] =
        [code | IS_NAN, code].map(|detail| builder.constant(ty, (detail << Tag::SITE_BITS) as i64));
    let mut tag = builder.select(is_nan, with_nan, without);
    for axis in (0..3).filter(|_| context.has_collectives()) {
        let id = builder.value(Op::Builtin(Builtin::LocalId(axis)), Type::I64);
        let placed =
            builder.binary_with(Binary::Shl, id, (Tag::SITE_BITS + FIRST_ID_BIT + ID_BITS * u32::from(axis)).into());
        tag = builder.binary(Binary::Or, tag, placed);
    }
    Some(Question { condition, operands: [vec![tag], operands].concat() })
}

/// For the bits of a `bfloat16` that a float has been rounded to.
pub fn check_bfloat16(builder: &mut Builder, float: Value, rounded: Value) {
    const INFINITY: i64 = 0x7f80;
    let size = builder.binary_with(Binary::And, rounded, i16::MAX.into());
    let (is_infinite, was_not_finite) =
        (builder.compare_with(Compare::Eq, size, INFINITY), is_not_finite(builder, float));
    let was_finite = builder.not(was_not_finite);
    let condition = builder.binary(Binary::And, is_infinite, was_finite);
    let question = Question::tagged(builder, condition, Operation::Conversion("bfloat16").code(), &[float]);
    MADE.mark(builder, rounded, &question);
}

fn word(hit: &Hit) -> Wording {
    let detail = hit.tag().detail();
    let number = |it: &crate::Operand| if it.ty.is_float() { it.float() } else { it.signed().to_string() };
    let operands = Vec::from_iter(hit.operands[1..].iter().map(number));
    let ty = match hit.operands[1].ty {
        Type::F16 => "half",
        Type::F64 => "double",
        _ => "float",
    };
    let (expression, ty) = match (Operation::all().nth((detail % IS_NAN) as usize - 1), &operands[..]) {
        (Some(Operation::Sign(sign)), [a, b]) => (format!("{a} {sign} {b}"), ty),
        (Some(Operation::Function(Math::Fma | Math::Mad)), [a, b, c]) => (format!("{a} * {b} + {c}"), ty),
        (Some(Operation::Function(function)), _) => (format!("{function}({})", operands.join(", ")), ty),
        (Some(Operation::OfGroup(name)), [own]) => (format!("the {name} of {own} and the rest of its group"), ty),
        (Some(Operation::Conversion(to)), _) => (operands.join(", "), to),
        _ => (operands.join(", "), ty),
    };
    let (what, help) = if detail & IS_NAN == 0 {
        ("infinite", "scale or clamp the operands, or use a wider type")
    } else {
        (
            "NaN",
            "test the operands first; NaN comes of inf - inf, 0 * inf, 0 / 0, or an argument outside a function's domain",
        )
    };
    let finding = Finding::warning(Kind::NotFinite, format!("{expression} is {what} as a {ty}")).help(help);
    let id = |axis: u32| (detail >> (FIRST_ID_BIT + ID_BITS * axis)) % (1 << ID_BITS);
    Wording { culprit: (detail & HAS_ID != 0).then(|| [0, 1, 2].map(id)), ..finding.into() }
}
