//! `assert` in a kernel.

use protocol::{Finding, Frame, Kind};

use crate::{Hit, Rule, Wording};

pub(crate) const RULES: &[Rule] = &[FAILED];

/// The operands are those of C's `__assert_fail`: the expression, the file, the line and the function.
pub const FAILED: Rule = Rule { aborts: true, ..Rule::new("assertion", word) };

fn word(hit: &Hit) -> Wording {
    let [expression, file, function] = [0, 1, 3].map(|operand| hit.operands[operand].text.clone());
    let line = hit.operands[2].bits as u32;
    let [global, local] = [hit.global_id, hit.local_id].map(|[x, y, z]| format!("[{x},{y},{z}]"));
    Wording {
        output: format!(
            "{file}:{line}: {function}: global id: {global}, local id: {local} Assertion `{expression}` failed.\n"
        ),
        place: Some(Frame { function: Some(function), file: Some(file), line: Some(line), column: None }),
        ..Finding::error(Kind::Assertion, format!("`{expression}` failed")).into()
    }
}
