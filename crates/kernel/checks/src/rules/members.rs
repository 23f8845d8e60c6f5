//! Arrays that are members of structs. An index can leave one without leaving the struct's memory.

use protocol::{Finding, Kind};

use crate::{Hit, Rule, Wording};

pub(crate) const RULES: &[Rule] = &[OUTSIDE];

/// The operands are the index and the array's length.
pub const OUTSIDE: Rule = Rule { is_on: |checks| checks.memory, ..Rule::new("outside_member", word) };

fn word(hit: &Hit) -> Wording {
    let (index, length) = (hit.operands[0].signed(), hit.operands[1].bits);
    let elements = if length == 1 { "element" } else { "elements" };
    let message = format!("index {index} is outside an array of {length} {elements} within a struct");
    let note = "the access is not skipped, and goes to what lies beside the array";
    Finding::error(Kind::OutOfBounds, message).note(note).into()
}
