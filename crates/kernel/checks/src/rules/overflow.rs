//! Signed integers that overflow.
//!
//! The compiler marks the arithmetic that the source does in a signed type, and that is all there is to go by: code
//! that is built with `-fwrapv` has no marks. An index that overflows is left to the check on bounds, which sees it
//! land gigabytes away, so the address arithmetic of inner loops costs nothing here.

use ir::{Binary, Builder, Cast, Compare, Instruction, Math, Op, Type, Value};
use protocol::{Finding, Kind};

use crate::{Context, Hit, Placement, Question, Range, Rule, Spread, Wording};

pub(crate) const RULES: &[Rule] = &[Rule {
    is_on: |checks| checks.arithmetic,
    placement: Placement::WhereUsed(Spread::Forbidden, ask),
    ..Rule::new("overflow", word)
}];

/// The detail is the character of the operation's sign.
fn ask(builder: &mut Builder, instruction: &Instruction, context: &Context) -> Option<Question> {
    let (&Op::Binary(kind, a, b), &[result]) = (&instruction.op, &instruction.results[..]) else { return None };
    let (ty, is_promised) = (builder.type_of(a), builder.function.no_signed_wrap.contains(&result));
    if !matches!(ty, Type::I32 | Type::I64) || context.only_indexes(result) {
        return None;
    }
    let [of_a, of_b] = [a, b].map(|value| context.range(value, builder.block));
    let lowest = Range::of(ty).lowest;
    let (condition, b, sign) = match (kind, context.definitions.constant(a), context.definitions.constant(b)) {
        (Binary::SDiv, ..) if of_a.contains(lowest) && of_b.contains(-1) => {
            let (is_lowest, negates) =
                (builder.compare_with(Compare::Eq, a, lowest as i64), builder.compare_with(Compare::Eq, b, -1));
            (builder.binary(Binary::And, is_lowest, negates), b, '/')
        }
        _ if !is_promised || Range::exact(kind, of_a, of_b)?.fits(ty) => return None,
        (Binary::Add, ..) => (sum_wraps(builder, [a, b, result], of_b), b, '+'),
        (Binary::Sub, ..) => (sum_wraps(builder, [result, b, a], of_b), b, '-'),
        (Binary::Mul, _, Some(factor)) => (multiple_wraps(builder, a, factor), b, '*'),
        (Binary::Mul, Some(factor), _) => (multiple_wraps(builder, b, factor), b, '*'),
        (Binary::Mul, ..) => (product_wraps(builder, a, b, result), b, '*'),
        // A shift of the source has no mark, so this is what the optimiser has made of a product.
        (Binary::Shl, _, Some(count)) if count < i64::from(ty.bits()) - 1 => {
            (multiple_wraps(builder, a, 1 << count), builder.constant(ty, 1 << count), '*')
        }
        _ => return None,
    };
    Some(Question::tagged(builder, condition, sign.into(), &[a, b]))
}

/// A sum that wraps is on the wrong side of its first term.
fn sum_wraps(builder: &mut Builder, [a, b, sum]: [Value; 3], of_b: Range) -> Value {
    if of_b.lowest >= 0 {
        builder.compare(Compare::SLt, sum, a)
    } else if of_b.highest <= 0 {
        builder.compare(Compare::SLt, a, sum)
    } else {
        let (from_a, from_b) = (builder.binary(Binary::Xor, sum, a), builder.binary(Binary::Xor, sum, b));
        let from_both = builder.binary(Binary::And, from_a, from_b);
        builder.compare_with(Compare::SLt, from_both, 0)
    }
}

/// The numbers whose multiples fit are an interval, which takes one unsigned comparison.
fn multiple_wraps(builder: &mut Builder, value: Value, factor: i64) -> Value {
    let (ty, factor) = (builder.type_of(value), i128::from(factor));
    let all = Range::of(ty);
    let [one_end, other_end] = [all.lowest, all.highest].map(|end| (end / factor).min(all.highest));
    let above_lowest = builder.binary_with(Binary::Sub, value, one_end.min(other_end) as i64);
    let width = builder.constant(ty, one_end.abs_diff(other_end) as i64);
    builder.compare(Compare::ULt, width, above_lowest)
}

/// A product that wraps is off by a multiple of 2^bits. Floats are off by far less than half of that multiple, so they
/// tell exactly, and vectors need no lanes of twice the width.
fn product_wraps(builder: &mut Builder, a: Value, b: Value, product: Value) -> Value {
    let half = Range::of(builder.type_of(a)).highest as f32;
    let [a, b, wrapped] = [a, b, product].map(|value| builder.cast(Cast::SignedToFloat, value, Type::F32));
    let estimate = builder.binary(Binary::FMul, a, b);
    let error = builder.binary(Binary::FSub, estimate, wrapped);
    let (half, distance) = (builder.constant(Type::F32, half.to_bits().into()), builder.math(Math::Fabs, &[error]));
    builder.compare(Compare::FLt, half, distance)
}

fn word(hit: &Hit) -> Wording {
    let [a, b] = [1, 2].map(|number| i128::from(hit.operands[number].signed()));
    let (sign, bits) = (char::from(hit.tag().detail() as u8), hit.operands[1].ty.bits());
    let exact = match sign {
        '+' => a + b,
        '-' => a - b,
        '*' => a * b,
        _ => -a,
    };
    // An optimiser turns `a - 5` into `a + -5`.
    let (sign, b) = if sign == '+' && b < 0 { ('-', -b) } else { (sign, b) };
    let wrapped = exact << (128 - bits) >> (128 - bits);
    let wider = if bits < 64 { "convert an operand to 64 bits first" } else { "keep the operands smaller" };
    Finding::warning(Kind::IntegerOverflow, format!("{a} {sign} {b} does not fit a signed integer of {bits} bits"))
        .note(format!(
            "the kernel goes on with {wrapped} in place of {exact}; a compiler may assume that this never happens"
        ))
        .help(format!("{wider}, or use an unsigned type if it is meant to wrap"))
        .into()
}
