//! Shifts by the width of their type or more. OpenCL C reduces the count, so only other languages have this fault.

use ir::{Binary, Builder, Compare, Value};
use protocol::{Finding, Kind};

use crate::{Hit, Placement, Question, Rule, Spread, Wording};

pub(crate) const RULES: &[Rule] = &[TOO_FAR];

const TOO_FAR: Rule = Rule {
    is_on: |checks| checks.arithmetic,
    placement: Placement::Marked(Spread::Forbidden),
    ..Rule::new("shift", word)
};

/// A shift of the source, whose result is undefined for such a count.
pub fn shift(builder: &mut Builder, kind: Binary, value: Value, count: Value) -> Value {
    let (ty, result) = (builder.type_of(value), builder.binary(kind, value, count));
    if (8..=64).contains(&ty.bits()) {
        let width = builder.constant(ty, ty.bits().into());
        let is_too_far = builder.compare(Compare::ULe, width, count);
        let question = Question::tagged(builder, is_too_far, kind as u32, &[value, count]);
        TOO_FAR.mark(builder, result, &question);
    }
    result
}

fn word(hit: &Hit) -> Wording {
    let (value, count, kind) = (&hit.operands[1], hit.operands[2].signed(), hit.tag().detail());
    let (bits, sign) = (value.ty.bits(), if kind == Binary::Shl as u64 { "<<" } else { ">>" });
    let shown = if kind == Binary::LShr as u64 { value.bits.to_string() } else { value.signed().to_string() };
    let (fault, help) = match count {
        ..0 => ("by a negative count".into(), "shift the other way"),
        _ if count < 64 && bits < 64 => {
            (format!("an integer that has only {bits} bits"), "make the left operand 64 bits wide, as in `1ull << n`")
        }
        _ => (format!("an integer that has only {bits} bits"), "test the count first, or reduce it"),
    };
    Finding::warning(Kind::InvalidShift, format!("{shown} {sign} {count} shifts {fault}"))
        .note(format!(
            "the kernel shifts by {} instead; other devices shift all bits out",
            count.rem_euclid(bits.into())
        ))
        .help(help)
        .into()
}
