//! Floats that are converted to an integer type that cannot hold them.

use ir::{Binary, Builder, Cast, Compare, Type, Value, scalar};
use protocol::{Finding, Kind};

use crate::{Hit, Placement, Question, Rule, Spread, Wording};

pub(crate) const RULES: &[Rule] = &[DOES_NOT_FIT];

/// The detail is twice the integer's bits, and one more if it is signed.
const DOES_NOT_FIT: Rule = Rule {
    is_on: |checks| checks.arithmetic,
    placement: Placement::Marked(Spread::Forbidden),
    ..Rule::new("conversion", word)
};

/// The lowest integer of a type, and the first that is too high.
fn ends(bits: u32, is_signed: bool) -> [f64; 2] {
    let end = 2f64.powi(bits.cast_signed() - i32::from(is_signed));
    [if is_signed { -end } else { 0.0 }, end]
}

/// A conversion of the source that does not say that it saturates.
pub fn to_integer(builder: &mut Builder, is_signed: bool, float: Value, to: Type) -> Value {
    let result = builder.cast(if is_signed { Cast::FloatToSigned } else { Cast::FloatToUnsigned }, float, to);
    if to.bits() > 64 {
        return result;
    }
    let (ty, [lowest, end]) = (builder.type_of(float), ends(to.bits(), is_signed));
    // The fraction is dropped first, so all above the next lower integer fits. A float may lack that integer.
    let below = scalar::to_float(ty, scalar::from_float(ty, lowest - 1.0));
    let kind = if below == lowest { Compare::FLe } else { Compare::FLt };
    let [below, end] = [below, end].map(|limit| builder.float_of(ty, limit));
    let (high_enough, low_enough) = (builder.compare(kind, below, float), builder.compare(Compare::FLt, float, end));
    let fits = builder.binary(Binary::And, high_enough, low_enough);
    let condition = builder.not(fits);
    let question = Question::tagged(builder, condition, 2 * to.bits() + u32::from(is_signed), &[float]);
    DOES_NOT_FIT.mark(builder, result, &question);
    result
}

fn word(hit: &Hit) -> Wording {
    let (float, bits, is_signed) = (&hit.operands[1], hit.tag().detail() as u32 / 2, hit.tag().detail() % 2 == 1);
    let (value, [lowest, end]) = (scalar::to_float(float.ty, float.bits.into()), ends(bits, is_signed));
    let result = (value as i128).clamp(lowest as i128, end as i128 - 1);
    let ty = if is_signed { "a signed" } else { "an unsigned" };
    let help = if value.is_nan() {
        "test for NaN first; --checks=all,floats shows where it is made"
    } else {
        "clamp the value while it is still a float, or use a conversion that saturates"
    };
    Finding::warning(Kind::InvalidConversion, format!("{} does not fit {ty} integer of {bits} bits", float.float()))
        .note(format!("the kernel goes on with {result}; other devices give other numbers"))
        .help(help)
        .into()
}
