//! Indexes that leave their array without leaving its memory.

use ir::{Builder, Compare, Value};
use protocol::{Finding, Kind};

use crate::{Hit, Operand, Placement, Question, Rule, Spread};

pub(crate) const RULES: &[Rule] = &[MEMBER, ROW, ACCESSOR, COMPONENT];

/// The operands of each are the index and the length.
pub const MEMBER: Rule = Rule {
    is_on: |checks| checks.memory,
    is_subscript: true,
    ..Rule::new("outside_member", |hit| {
        let message = format!("{} within a struct", outside_of(hit, "an array"));
        not_skipped(message, "what lies beside the array").into()
    })
};

/// An array that is an element of another, or of which nothing more is known.
pub const ROW: Rule = Rule {
    is_on: |checks| checks.memory,
    is_subscript: true,
    ..Rule::new("outside_row", |hit| {
        not_skipped(outside_of(hit, "an array"), "the next or the previous row, or what else lies there").into()
    })
};

/// A third operand is the dimension.
pub const ACCESSOR: Rule = Rule {
    is_on: |checks| checks.memory,
    is_subscript: true,
    ..Rule::new("outside_accessor", |hit| {
        let of = hit.array.map(|name| format!(" of `{name}`")).unwrap_or_default();
        let message =
            format!("{} in dimension {}{of}", outside("an accessor's range", hit.operands), hit.operands[2].bits);
        not_skipped(message, "another part of the same memory")
            .help("an accessor counts each index from its own offset, and up to its own range")
            .into()
    })
};

const COMPONENT: Rule = Rule {
    is_on: |checks| checks.memory,
    placement: Placement::Marked(Spread::Forbidden),
    ..Rule::new("outside_vector", |hit| {
        Finding::error(Kind::OutOfBounds, outside("a vector", &hit.operands[1..])).into()
    })
};

/// For what a vector's subscript has read, or for the vector that it has changed.
pub fn check_component(builder: &mut Builder, index: Value, length: Value, results: &[Value]) {
    let is_outside = builder.compare(Compare::ULe, length, index);
    let question = Question::tagged(builder, is_outside, 0, &[index, length]);
    results.iter().for_each(|result| COMPONENT.mark(builder, *result, &question));
}

fn outside_of(hit: &Hit, what: &str) -> String {
    let place = hit.element.or(hit.array).map(|name| format!("in `{name}`, ")).unwrap_or_default();
    place + &outside(what, hit.operands)
}

fn outside(what: &str, operands: &[Operand]) -> String {
    let (index, length) = (operands[0].signed(), operands[1].bits);
    format!("index {index} is outside {what} of {length} element{}", if length == 1 { "" } else { "s" })
}

fn not_skipped(message: String, target: &str) -> Finding {
    Finding::error(Kind::OutOfBounds, message).note(format!("the access is not skipped, and goes to {target}"))
}
